"""Which token of which prefix each slot of the attention memory holds."""

import numpy as np
from numpy.typing import NDArray

from zepo.models.local.encoding import Tokens

Slots = NDArray[np.int64]
_ROOT = -1


class PrefixStore:
    """A tree of tokens in a fixed number of slots. It outlives a call, so later rounds find their prefixes.

    A slot is used at least as often and as lately as those below it, so evicting the least used
    first never leaves a token without its prefix.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._children: dict[tuple[int, int], int] = {}
        self._edges: dict[int, tuple[int, int]] = {}
        self._free = list(range(capacity - 1, -1, -1))
        self._uses = np.zeros(capacity)
        self._last_used = np.zeros(capacity, dtype=np.int64)
        self._depth = np.zeros(capacity, dtype=np.int64)
        self._batch = 0

    def make_room(self, prefixes: list[Tokens], slots: int) -> None:
        """Begin a batch that needs `slots` in all. What is already held of its prefixes stays."""
        self._batch += 1
        for prefix in prefixes:
            self._last_used[self._held(prefix)] = self._batch
        missing = slots - int((self._last_used == self._batch).sum()) - len(self._free)
        if missing <= 0:
            return
        held = np.fromiter(self._edges, dtype=np.int64)
        idle = held[self._last_used[held] < self._batch]
        order = np.lexsort((-self._depth[idle], self._last_used[idle], self._uses[idle]))
        for slot in idle[order[:missing]].tolist():
            del self._children[self._edges.pop(slot)]
            self._free.append(slot)
        self._uses *= 1 - missing / self.capacity / 8  # what was popular long ago gives way in time

    def add(self, prefix: Tokens) -> tuple[Slots, int]:
        """The slots of the prefix's tokens, and how many at the end are new and must be computed."""
        path = self._held(prefix)
        new = len(prefix) - len(path)
        for token in prefix[len(path) :]:
            edge, slot = (path[-1] if path else _ROOT, token), self._free.pop()
            self._children[edge], self._edges[slot] = slot, edge
            self._uses[slot], self._depth[slot] = 0, len(path)
            path.append(slot)
        slots = np.array(path, dtype=np.int64)
        self._uses[slots] += 1
        self._last_used[slots] = self._batch
        return slots, new

    def borrow(self) -> int:
        """A slot outside the tree, for a token that no other prompt shares."""
        return self._free.pop()

    def give_back(self, slots: list[int]) -> None:
        self._free += slots

    def _held(self, prefix: Tokens) -> list[int]:
        path: list[int] = []
        slot: int | None = _ROOT
        for token in prefix:
            if slot is None or (slot := self._children.get((slot, token))) is None:
                break
            path.append(slot)
        return path
