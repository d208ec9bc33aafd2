"""The one interface of every reward model, whether it scores reasoning steps or whole responses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Passage:
    """A text to score: a response to `prompt`, or a step that follows `earlier_steps`."""

    prompt: str
    text: str
    earlier_steps: tuple[str, ...] = ()
    group: str | None = None


@dataclass(frozen=True)
class Score:
    """Higher is better. A Fairness Reward Model's values lie in (0, 1)."""

    value: float
    tokens: int = 0
    truncated: bool = False


class Scorer(Protocol):
    @property
    def name(self) -> str: ...

    def score(self, passages: Sequence[Passage]) -> list[Score]:
        """One score a passage, the same whatever else is in the batch."""
        ...
