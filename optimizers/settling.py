"""Whether further rounds of a search are still worth their calls."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from optimizers.answers import Answers
from optimizers.pool import Pool
from zepo.prompts.prompt import Prompt
from zepo.stats import Floats

PATIENCE = 2
# Closeness runs from 0 to 1 while agreement runs from a half to 1, so this is one point of agreement.
_LEAST_CLOSENESS = 0.98


class _Standing(NamedTuple):
    best: Prompt
    tried: int
    pool: Floats


class Settling:
    """A search has settled when its last rounds have changed neither its best prompt nor the pool's mind."""

    def __init__(self, answers: Answers[Any]) -> None:
        self._answers = answers
        self._standings: list[_Standing] = []

    def is_over(self, best: Prompt, tried: Sequence[Prompt]) -> bool:
        """Ask before each round. One that had no candidate to measure says nothing, and is not counted."""
        if self._standings and self._standings[-1].tried == len(tried):
            return False
        self._standings.append(now := _Standing(best, len(tried), Pool(self._answers, tried).opinion()))
        if len(self._standings) <= PATIENCE or (then := self._standings[-1 - PATIENCE]).best != best:
            return False
        # The pool cannot have moved on rows that the race spared the newcomers.
        newcomers = np.array([self._answers.overall(it) for it in tried[then.tried :]])
        rows = ~np.isnan(newcomers).all(axis=(0, 2))
        return self._answers.problem.closeness(then.pool[rows, None], now.pool[rows]) >= _LEAST_CLOSENESS
