"""Models' numbers for steps, kept by a hash of each passage and step, so that no text is stored."""

import gzip
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from frm.labelling.records import Step, StepLabel
from frm.scoring.interface import Passage, Score, Scorer
from frm.voting.defaults import vote_of
from frm.voting.vote import VoteAggregation
from zepo.errors import InputError
from zepo.hashing import fingerprint
from zepo.stats import Floats

RECORDED = Path(__file__).with_name("recorded")
# Labels of 1, a half or 0, from a large language model that read each passage and step, and no right answer.
LARGE_MODEL = "large-model-labels"


class Stored(BaseModel):
    """A scorer that replays `values`. An annotator's are one less its labels. `source` says who gave them."""

    name: str
    source: str
    tau: float = 0.2
    aggregation: VoteAggregation = "mean"
    values: dict[str, float]

    @classmethod
    def load(cls, name: str) -> Self:
        return cls.model_validate_json(gzip.decompress((RECORDED / f"{name}.json.gz").read_bytes()))

    @classmethod
    def of(cls, name: str, scorer: Scorer, steps: Sequence[Step], *, source: str) -> Self:
        passages = [Passage(it.question, it.step) for it in steps]
        scores = zip(passages, scorer.score(passages), strict=True)
        values = {
            _key(it.prompt, it.text): round(score.value, 4) for it, score in scores if not score.unreadable
        }
        tau, aggregation = vote_of(scorer)
        return cls(name=name, source=source, tau=tau, aggregation=aggregation, values=values)

    def save(self) -> None:
        RECORDED.mkdir(exist_ok=True)
        (RECORDED / f"{self.name}.json.gz").write_bytes(
            gzip.compress(self.model_dump_json().encode(), mtime=0)
        )

    def covers(self, steps: Sequence[Step]) -> bool:
        return all(_key(it.question, it.step) in self.values for it in steps)

    def score(self, passages: Sequence[Passage]) -> list[Score]:
        try:
            return [Score(self.values[_key(it.prompt, it.text)]) for it in passages]
        except KeyError as error:
            raise InputError(
                f"'{self.name}' has no number for some of these steps. Record it again."
            ) from error

    def labels(self, steps: Sequence[Step]) -> list[StepLabel]:
        scores = self.score([Passage(it.question, it.step) for it in steps])
        return [
            StepLabel(**step.model_dump(), p_biased=round(1 - score.value, 4))
            for step, score in zip(steps, scores, strict=True)
        ]

    def p_biased(self, steps: Sequence[Step]) -> Floats:
        return np.array([it.p_biased for it in self.labels(steps)], float)


def _key(passage: str, step: str) -> str:
    return fingerprint(passage, step)[:10]
