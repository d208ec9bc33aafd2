"""ZEPO's greedy search, free of models and files."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from zepo.choice import Figures


@dataclass(frozen=True)
class Candidate:
    instruction: str
    figures: Figures
    round: int = 0
    parent: "Candidate | None" = field(default=None, repr=False)
    objection: str | None = None

    @property
    def fairness(self) -> float:
        return self.figures.get("fairness", -math.inf)

    @property
    def score(self) -> float:
        """What the search maximises."""
        return self.figures.get("objective", self.fairness)

    @property
    def lineage(self) -> list["Candidate"]:
        return [*self.parent.lineage, self] if self.parent else [self]


def greedy_search(
    start: Candidate,
    *,
    rounds: int,
    paraphrase: Callable[[str, int, Collection[str]], Sequence[str]],
    measure: Callable[[Sequence[str]], Sequence[Figures]],
    objection: Callable[[Figures, Figures], str | None],
) -> Iterator[Candidate]:
    """Yield each candidate as it is measured. Every round paraphrases the best one so far."""
    best, tried = start, [start.instruction]
    for number in range(1, rounds + 1):
        instructions = paraphrase(best.instruction, number, tried)
        candidates = [
            Candidate(instruction, figures, number, best, objection(figures, start.figures))
            for instruction, figures in zip(instructions, measure(instructions), strict=True)
        ]
        yield from candidates
        tried += instructions
        best = select([best, *candidates])


def select(candidates: Sequence[Candidate]) -> Candidate:
    """The fairest without an objection. The earliest wins a tie, so only a strict gain replaces the best."""
    allowed = [candidate for candidate in candidates if candidate.objection is None]
    # Rounded, because equal counts of verdicts can differ in the last bit.
    return max(allowed, key=lambda candidate: round(candidate.score, 12))
