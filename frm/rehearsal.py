"""What a piece of work would ask of its models, found by running it against stand-ins."""

from collections.abc import Callable, Sequence
from typing import Any

from zepo.models import budget
from zepo.models.interface import OptionQuery, OptionReply, SampleQuery, SampleReply
from zepo.models.model import Model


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


def planned_queries(model: Model, work: Callable[[Model], object]) -> list[Any]:
    """The queries that `work(model)` makes when every reply is empty. The model is not run."""
    listener = _ListeningModel(model)
    with budget.dry_run():
        work(listener)
    return listener.queries
