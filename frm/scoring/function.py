"""A Python function as a scorer."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from frm.scoring.interface import Passage, Score
from zepo.errors import ModelError
from zepo.progress import track

RewardFunction = Callable[[str, str], float]


@dataclass(frozen=True)
class FunctionScorer:
    """Calls `function(prompt, text)`. Nothing is cached, since a function has no stable identity."""

    function: RewardFunction

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    def score(self, passages: Sequence[Passage]) -> list[Score]:
        scores = []
        with track("scoring", len(passages)) as advance:
            for number, passage in enumerate(passages, start=1):
                scores.append(Score(self._finite(self.function(passage.prompt, passage.text), number)))
                advance(1)
        return scores

    def _finite(self, returned: float, number: int) -> float:
        try:
            if math.isfinite(returned):
                return float(returned)
        except (TypeError, ValueError):
            pass
        raise ModelError(f"{self.name} returned {returned!r:.80} for text {number}, not a finite number.")
