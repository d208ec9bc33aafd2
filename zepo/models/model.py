"""The model that every stage talks to: a back end behind the call cache."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, TypeVar

from zepo.models.budget import BilledBackend, Billing
from zepo.models.cache import CallCache, Reply
from zepo.models.interface import Backend, OptionQuery, OptionReply, SampleQuery, SampleReply

Query = TypeVar("Query", OptionQuery, SampleQuery)


class Model:
    """Answers each distinct query once, ever. Get one from `load_model`, or wrap your own `Backend`."""

    def __init__(self, backend: Backend, *, name: str | None = None, cache: CallCache | None = None) -> None:
        self.backend = backend
        self.name = name or backend.identity
        self.cache = cache or CallCache()

    @property
    def identity(self) -> str:
        return self.backend.identity

    @property
    def billing(self) -> Billing | None:
        return self.backend.billing() if isinstance(self.backend, BilledBackend) else None

    def score_options(self, queries: Sequence[OptionQuery]) -> list[OptionReply]:
        replies = self._answer(queries, self.backend.score_options)
        for reply in replies:
            reply["probabilities"] = reply["probabilities"] and tuple(reply["probabilities"])
        return [OptionReply(**reply) for reply in replies]

    def sample(self, queries: Sequence[SampleQuery]) -> list[SampleReply]:
        return [SampleReply(**reply) for reply in self._answer(queries, self.backend.sample)]

    def uncached(self, queries: Sequence[OptionQuery | SampleQuery]) -> list[OptionQuery | SampleQuery]:
        """The distinct queries that the back end has yet to answer."""
        return self.cache.missing(queries, content=self._content)

    def close(self) -> None:
        """Free the model's memory. It loads again when it is next needed."""
        self.backend.close()

    def _answer(
        self, queries: Sequence[Query], run: Callable[[Sequence[Query]], Iterator[tuple[int, Any]]]
    ) -> list[Reply]:
        return self.cache.answer(
            queries,
            content=self._content,
            compute=lambda missing: ((position, asdict(reply)) for position, reply in run(missing)),
            tokens=lambda reply: reply["prompt_tokens"] + reply["completion_tokens"],
            description=self.name,
            billing=self.billing,
        )

    def _content(self, query: OptionQuery | SampleQuery) -> object:
        return ("options" if isinstance(query, OptionQuery) else "sample", self.identity, _settings(query))


def _settings(query: OptionQuery | SampleQuery) -> dict[str, Any]:
    # Unset fields are left out, so that a later optional field does not orphan stored calls.
    return {name: value for name, value in vars(query).items() if value is not None}
