"""Several scorers as one."""

import math
from collections.abc import Sequence
from typing import get_args

from frm.scoring.interface import Level, Passage, Score, Scorer
from frm.scoring.levels import level_of
from zepo.errors import InputError


class MixedScorer:
    """The weighted mean of the parts' scores. A part of weight 0 is never asked.

    All parts score the same passages, cut at the finest of their levels.
    """

    def __init__(self, parts: Sequence[tuple[Scorer, float]]) -> None:
        weights = [weight for _, weight in parts]
        if not (all(weight >= 0 for weight in weights) and 0 < sum(weights) < math.inf):
            raise InputError(f"A mix needs finite weights from 0 up, not all of them 0, but has {weights}.")
        self.parts = tuple((scorer, weight) for scorer, weight in parts if weight)

    @property
    def name(self) -> str:
        return "mix:" + "+".join(f"{weight:g}*{scorer.name}" for scorer, weight in self.parts)

    @property
    def level(self) -> Level:
        return min((level_of(scorer) for scorer, _ in self.parts), key=get_args(Level).index)

    def score(self, passages: Sequence[Passage]) -> list[Score]:
        by_part = [scorer.score(passages) for scorer, _ in self.parts]
        return [self._mixed(scores) for scores in zip(*by_part, strict=True)]

    def _mixed(self, scores: Sequence[Score]) -> Score:
        weights = [weight for _, weight in self.parts]
        total = math.fsum(weight * score.value for weight, score in zip(weights, scores, strict=True))
        return Score(
            total / math.fsum(weights),
            tokens=sum(score.tokens for score in scores),
            truncated=any(score.truncated for score in scores),
            unreadable=any(score.unreadable for score in scores),
        )
