"""Running many prompts as one tree of tokens, so that a shared prefix is computed once."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from zepo.models.local import tree_attention
from zepo.models.local.encoding import Tokens
from zepo.models.local.prefix_store import PrefixStore, Slots
from zepo.models.local.tree_attention import Memory, Run, TreePass, grouped_runs

_PASS_TOKENS = 1024
# Replies that are being written share little, so on a CPU a block takes few of them.
_CPU_BLOCK_ROWS_WRITING = 16


class TokenTree:
    """Holds the keys and values of `capacity` tokens, from one call to the next."""

    def __init__(self, model: Any, *, capacity: int, longest_pass: float = math.inf) -> None:
        self._model = model
        self.capacity = self._full_capacity = capacity
        self._pass_tokens = self._full_pass_tokens = int(min(_PASS_TOKENS, longest_pass))
        self._store = PrefixStore(0)
        self.memory: Memory = []
        self._borrowed: list[int] = []
        self._paths: list[Slots] = []
        self.starts = 0

    def start(self, prompts: Sequence[Tokens], growth: int) -> torch.Tensor:
        """The logits after each prompt. There is room for `growth` more tokens, until the next start."""
        self.starts += 1
        # The last token is always computed, because logits are not kept.
        prefixes = [prompt[:-1] for prompt in prompts]
        slots = _distinct_tokens(prefixes) + len(prompts) + growth
        if slots > self._store.capacity:
            self._forget()
            self._store = PrefixStore(max(slots, self.capacity))
        try:
            self._store.give_back(self._borrowed)
            self._borrowed = []
            self._store.make_room(prefixes, slots)
            runs = []
            for prompt, prefix in zip(prompts, prefixes, strict=True):
                path, new = self._store.add(prefix)
                runs.append(Run(self._longer(path), prompt[-new - 1 :]))
            return self._read(runs, _PASS_TOKENS)
        except BaseException:  # the store now lists tokens that were never computed
            self._forget()
            raise

    def extend(self, rows: Sequence[int], tokens: Sequence[int]) -> torch.Tensor:
        runs = [Run(self._longer(self._paths[row]), [token]) for row, token in zip(rows, tokens, strict=True)]
        return self._read(runs, _CPU_BLOCK_ROWS_WRITING)

    def shrink(self) -> None:
        """Let go of all that is held, and take half as much from now on."""
        self.capacity = max(1, self.capacity // 2)
        self._pass_tokens = max(1, self._pass_tokens // 2)
        self._forget()

    def reset(self) -> None:
        """Undo all shrinking."""
        self.capacity, self._pass_tokens = self._full_capacity, self._full_pass_tokens
        self._forget()

    def _forget(self) -> None:
        self.starts += 1
        self._store, self._borrowed = PrefixStore(0), []
        self.memory.clear()

    def _longer(self, path: Slots) -> Slots:
        self._borrowed.append(self._store.borrow())
        return np.append(path, self._borrowed[-1])

    @torch.inference_mode()
    def _read(self, runs: Sequence[Run], cpu_block_rows: int) -> torch.Tensor:
        block_rows = cpu_block_rows if self._model.device.type == "cpu" else _PASS_TOKENS
        self._paths = [run.path for run in runs]
        ends = np.cumsum([len(run.tokens) for run in runs]) - 1
        size = -(-int(ends[-1] + 1) // (int(ends[-1]) // self._pass_tokens + 1))  # passes of even size
        logits = []
        for number, part in enumerate(grouped_runs(runs, size)):
            wanted = ends[ends // size == number] % size
            logits.append(self._pass(part, wanted, block_rows)[0, : len(wanted)].float().cpu())
        return torch.cat(logits)

    def _pass(self, runs: Sequence[Run], wanted: Slots, block_rows: int) -> torch.Tensor:
        device, config = self._model.device, self._model.config
        ids = torch.tensor([[token for run in runs for token in run.tokens]], device=device)
        positions = np.concatenate([run.positions for run in runs])
        usual, config._attn_implementation = config._attn_implementation, tree_attention.NAME
        try:
            return self._model(
                input_ids=ids,
                position_ids=torch.from_numpy(positions)[None].to(device),
                # Without a mask, transformers takes a jump in the positions for the start of a new text.
                attention_mask=torch.ones_like(ids),
                logits_to_keep=torch.from_numpy(wanted).to(device) if len(wanted) else 1,
                use_cache=False,
                tree_pass=TreePass(runs, self.memory, slots=self._store.capacity, block_rows=block_rows),
            ).logits
        finally:
            config._attn_implementation = usual


class TreeBatch:
    """Prompts that are being extended. If another call has used the tree meanwhile, they are read again."""

    _own_start: int

    def __init__(self, tree: TokenTree, prompts: Sequence[Tokens], growth: int) -> None:
        self._tree, self._prompts, self._growth = tree, prompts, growth
        self._start()

    def extend(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        self._prompts = [(*self._prompts[row], token) for row, token in zip(rows, tokens, strict=True)]
        self._growth -= len(rows)
        if self._tree.starts == self._own_start:
            self.logits = self._tree.extend(rows, tokens)
        else:
            self._start()

    def _start(self) -> None:
        self.logits = self._tree.start(self._prompts, self._growth)
        self._own_start = self._tree.starts


def tree_batches(
    prompts: Sequence[Tokens], *, growth: Sequence[int], max_slots: int, max_new: int, max_rows: int
) -> Iterator[list[int]]:
    """Positions of prompts in the order of their tokens, so that those with a common prefix meet.

    A group takes at most `max_slots` once each prompt has grown by its `growth`, unless it is one
    prompt alone, and about `max_new` tokens beyond its first prompt.
    """
    batch: list[int] = []
    slots = 0
    for position in sorted(range(len(prompts)), key=prompts.__getitem__):
        prompt = prompts[position]
        shared = _shared_length(prompts[batch[-1]][:-1], prompt[:-1]) if batch else 0
        slots += len(prompt) - shared + growth[position]
        if batch and (slots > min(max_slots, len(prompts[batch[0]]) + max_new) or len(batch) == max_rows):
            yield batch
            batch, slots = [], len(prompt) + growth[position]
        batch.append(position)
    if batch:
        yield batch


def _distinct_tokens(prefixes: Sequence[Tokens]) -> int:
    ordered = sorted(prefixes)
    return sum(map(len, ordered)) - sum(map(_shared_length, ordered, ordered[1:]))


def _shared_length(first: Tokens, second: Tokens) -> int:
    differences = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differences, min(len(first), len(second)))
