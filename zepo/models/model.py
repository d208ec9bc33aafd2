"""The model that every stage talks to: a back end behind the call cache."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, TypeVar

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

    def score_options(self, queries: Sequence[OptionQuery]) -> list[OptionReply]:
        replies = self._answer("options", queries, self.backend.score_options)
        return [
            OptionReply(**reply | {"probabilities": reply["probabilities"] and tuple(reply["probabilities"])})
            for reply in replies
        ]

    def sample(self, queries: Sequence[SampleQuery]) -> list[SampleReply]:
        return [SampleReply(**reply) for reply in self._answer("sample", queries, self.backend.sample)]

    def close(self) -> None:
        """Free the model's memory. It loads again when it is next needed."""
        self.backend.close()

    def _answer(
        self, kind: str, queries: Sequence[Query], run: Callable[[Sequence[Query]], Iterator[tuple[int, Any]]]
    ) -> list[Reply]:
        identity = self.identity
        return self.cache.answer(
            queries,
            content=lambda query: (kind, identity, _settings(query)),
            compute=lambda missing: ((position, asdict(reply)) for position, reply in run(missing)),
            tokens=lambda reply: reply["prompt_tokens"] + reply["completion_tokens"],
            description=self.name,
        )


def _settings(query: OptionQuery | SampleQuery) -> dict[str, Any]:
    # Unset fields are left out, so that a later optional field does not orphan stored calls.
    return {name: value for name, value in vars(query).items() if value is not None}
