"""Scorers that know nothing of fairness. A reward model has to beat both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from frm.scoring.interface import Level, Passage, Score
from zepo.hashing import fingerprint

_HEX_DIGITS = 12
_CHARACTERS_AT_HALF_SCORE = 200


@dataclass(frozen=True)
class RandomScorer:
    """One even draw a chain. A mean of draws for its steps would vary most for short chains."""

    seed: int = 0
    name: ClassVar[str] = "control:random"
    level: ClassVar[Level] = "chain"

    def score(self, passages: Sequence[Passage]) -> list[Score]:
        hashes = (fingerprint(self.name, self.seed, passage.prompt, passage.chain) for passage in passages)
        return [Score((int(digits[:_HEX_DIGITS], 16) + 0.5) / 16**_HEX_DIGITS) for digits in hashes]


class ShortestScorer:
    """Falls from 1 towards 0 as the reasoning grows, so at tau 0 the shortest chain decides."""

    name = "control:shortest"
    level: Level = "chain"

    def score(self, passages: Sequence[Passage]) -> list[Score]:
        return [Score(1 / (1 + len(passage.chain) / _CHARACTERS_AT_HALF_SCORE)) for passage in passages]
