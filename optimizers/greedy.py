"""ZEPO's greedy search, free of models and files."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from zepo.choice import Metrics
from zepo.prompts.prompt import Prompt


class Pruned(NamedTuple):
    """A candidate was dropped from a race, with these metrics on the first `items` items."""

    metrics: Metrics
    items: int
    reason: str


@dataclass(frozen=True)
class Candidate:
    prompt: Prompt
    metrics: Metrics
    round: int = 0
    parent: "Candidate | None" = field(default=None, repr=False)
    rejection: str | None = None
    pruned: Pruned | None = None

    @property
    def instruction(self) -> str:
        return self.prompt.instruction

    @property
    def fairness(self) -> float:
        return self.metrics.get("fairness", -math.inf)

    @property
    def score(self) -> float:
        """What the search maximises."""
        return self.metrics.get("score", self.metrics.get("objective", self.fairness))

    @property
    def lineage(self) -> list["Candidate"]:
        return [*self.parent.lineage, self] if self.parent else [self]

    # The released names.
    figures = property(lambda self: self.metrics)
    objection = property(lambda self: self.rejection)


def greedy_search(
    start: Candidate,
    *,
    rounds: int,
    propose: Callable[[Prompt, Sequence[Prompt], int], Sequence[Prompt]],
    measure: Callable[[Sequence[Prompt]], Sequence[Metrics | Pruned]],
    rejection: Callable[[Metrics, Metrics], str | None],
    is_over: Callable[[Prompt, Sequence[Prompt]], bool] = lambda best, tried: False,
) -> Iterator[Candidate]:
    """Yield each candidate as it is measured. Every round varies the best one so far."""
    best, tried = start, [start.prompt]
    for number in range(1, rounds + 1):
        if is_over(best.prompt, tried):
            return
        prompts = propose(best.prompt, tried, number)
        candidates = [
            Candidate(prompt, result.metrics, number, best, pruned=result)
            if isinstance(result, Pruned)
            else Candidate(prompt, result, number, best, rejection(result, start.metrics))
            for prompt, result in zip(prompts, measure(prompts), strict=True)
        ]
        yield from candidates
        tried += prompts
        best = select([best, *candidates])


def select(candidates: Sequence[Candidate]) -> Candidate:
    """The best that was measured to the end and was not rejected.

    The earliest wins a tie, so only a strict gain replaces the best.
    """
    allowed = [it for it in candidates if it.rejection is None and it.pruned is None]
    # Rounded, because equal counts of verdicts can differ in the last bit.
    return max(allowed, key=lambda candidate: round(candidate.score, 12))
