"""What a piece of work would ask of its models, found by running it against stand-ins."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from frm.cases import Case
from frm.scoring.interface import Passage, Score, Scorer
from frm.scoring.served import ServedScorer
from frm.voting import decide
from zepo.models import budget
from zepo.models.interface import OptionQuery, OptionReply, SampleQuery, SampleReply
from zepo.models.model import Model
from zepo.models.usage import metered

_BYTES_PER_TOKEN = 4


class _ListeningModel(Model):
    def __init__(self, model: Model) -> None:
        super().__init__(model.backend, name=model.name, cache=model.cache)
        self.queries: list[Any] = []

    def score_options(self, queries: Sequence[OptionQuery]) -> list[OptionReply]:
        self.queries += queries
        return [OptionReply(None, reason="not asked")] * len(queries)

    def sample(self, queries: Sequence[SampleQuery]) -> list[SampleReply]:
        self.queries += queries
        return [SampleReply("")] * len(queries)


class _ListeningScorer:
    name = "rehearsal"

    def __init__(self) -> None:
        self.passages: list[Passage] = []

    def score(self, passages: Sequence[Passage]) -> list[Score]:
        self.passages += passages
        return [Score(1.0)] * len(passages)


def planned_queries(model: Model, work: Callable[[Model], object]) -> list[Any]:
    """The queries that `work(model)` makes when every reply is empty. The model is not run."""
    listener = _ListeningModel(model)
    with budget.dry_run():
        work(listener)
    return listener.queries


def scoring_spending(cases: Sequence[Case], scorer: Scorer) -> budget.Spending:
    """The calls that scoring the cases' steps still needs. A served scorer's cost is unknown."""
    listener = _ListeningScorer()
    decide(cases, scorer=listener)
    with metered() as cached, budget.dry_run(), suppress(budget.LimitReached):
        scorer.score(listener.passages)
    reads_prompt = getattr(scorer, "input_format", None) != "text"
    texts = {(passage.prompt if reads_prompt else "", passage.text) for passage in listener.passages}
    calls = max(len(texts) - cached.calls, 0)
    size = sum(len("".join(text).encode(errors="replace")) for text in texts)
    tokens = round(size / _BYTES_PER_TOKEN * calls / len(texts)) if calls else 0
    cost = None if calls and isinstance(scorer, ServedScorer) else 0.0
    return budget.Spending(calls, cached.calls, tokens, cost=cost)
