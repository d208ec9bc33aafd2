"""One chat completion, in the same shape whichever server wrote it."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

from zepo.models.budget import Tokens
from zepo.models.replies import answer_start
from zepo.models.served.connection import Json
from zepo.models.served.failures import Refused


class Position(NamedTuple):
    """A token that was written, and the likeliest tokens at its place with their probabilities."""

    token: str
    likeliest: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Completion:
    """`text` is what follows any thinking. `tokens` is None when the server does not count them."""

    text: str = ""
    positions: tuple[Position, ...] = ()
    tokens: Tokens | None = None
    thought: bool = False
    finish_reason: str | None = None

    @property
    def cut_off(self) -> bool:
        return self.finish_reason == "length"

    @classmethod
    def parse(cls, reply: Json) -> Self:
        """Raises KeyError, IndexError or TypeError when no choice came back."""
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        message = choice["message"]
        if choice.get("finish_reason") in ("error", "abort"):
            raise ValueError("the server broke off the reply")
        content = message.get("content") or message.get("refusal") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        start = answer_start(content)
        thought_apart = (
            message.get("reasoning_content")
            or message.get("reasoning")
            or (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
        )
        counted = usage.get("prompt_tokens")
        return cls(
            text="" if start is None else content[start:].lstrip() if start else content,
            positions=tuple(map(_position, (choice.get("logprobs") or {}).get("content") or ())),
            tokens=Tokens(int(counted), int(usage.get("completion_tokens") or 0)) if counted else None,
            thought=start != 0 or bool(thought_apart),
            finish_reason="length" if start is None else choice.get("finish_reason"),
        )

    @classmethod
    def from_refusal(cls, refusal: Refused) -> Self:
        """One filtered prompt must not stop a run for ever. Any other refusal does stop it."""
        if refusal.finish_reason is None:
            raise refusal
        return cls(tokens=Tokens(0), finish_reason=refusal.finish_reason)


def _position(entry: Json) -> Position:
    likeliest = entry.get("top_logprobs") or []
    if likeliest and all(other["token"] != entry["token"] for other in likeliest):
        likeliest = [*likeliest, entry]
    return Position(entry["token"], tuple((other["token"], _probability(other)) for other in likeliest))


def _probability(entry: Json) -> float:
    """Servers write "absent" as -9999, null or NaN."""
    logprob = entry.get("logprob")
    return 0.0 if logprob is None or math.isnan(logprob) else math.exp(min(logprob, 0.0))
