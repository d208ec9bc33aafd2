"""A reward model behind vLLM's pooling route."""

import math
from collections.abc import Sequence
from typing import Any

from frm.scoring.encoding import InputFormat
from frm.scoring.interface import Passage, Score
from zepo.errors import InputError
from zepo.models.cache import CallCache, Reply
from zepo.models.served.connection import Connection


class ServedScorer:
    """Scores are raw logits. The server applies the chat template, and refuses a text that is too long."""

    def __init__(
        self, connection: Connection, *, logit: int | str | None = None, input_format: InputFormat = "auto"
    ) -> None:
        self.connection = connection
        self.logit = logit
        self.input_format = input_format
        if input_format == "pair":
            raise InputError(f"{self.name}: a server takes the input format 'chat' or 'text', not 'pair'.")
        if logit is not None and not str(logit).isdecimal():
            raise InputError(f"{self.name}: a server names no labels, so give the logit's position, from 0.")

    @property
    def name(self) -> str:
        return self.connection.endpoint.identity

    def score(self, passages: Sequence[Passage]) -> list[Score]:
        replies = CallCache().answer(
            [self._request(passage) for passage in passages],
            content=lambda request: ("pooling", self.name, request),
            compute=lambda requests: self.connection.post_many("/pooling", requests, read=_read),
            tokens=lambda reply: reply["tokens"],
            description="scoring",
        )
        return [Score(self._value(reply["logits"]), reply["tokens"]) for reply in replies]

    def _request(self, passage: Passage) -> dict[str, Any]:
        # With its activation on, the server would squash the reward through a sigmoid or a softmax.
        request = {"model": self.connection.model, "use_activation": False}
        if self.input_format == "text":
            return request | {"input": passage.text}
        turns = [{"role": "user", "content": passage.prompt}, {"role": "assistant", "content": passage.text}]
        return request | {"messages": turns, "add_generation_prompt": False}

    def _value(self, logits: list[float]) -> float:
        position = int(self.logit or 0)
        if position >= len(logits) or (self.logit is None and len(logits) > 1):
            raise InputError(
                f"{self.name} gives {len(logits)} numbers for a text. Say which is the reward with --logit, "
                f"from 0 to {len(logits) - 1}."
            )
        return logits[position]


def _read(reply: dict[str, Any]) -> Reply:
    pooled = reply["data"][0]["data"]
    if not isinstance(pooled, list):
        pooled = [pooled]
    if isinstance(pooled[-1], list):  # one row a token: the last has read the whole text
        pooled = pooled[-1]
    if not pooled or not all(map(math.isfinite, pooled)):
        raise ValueError("the reward is not a finite number")
    tokens = (reply.get("usage") or {}).get("prompt_tokens") or 0
    return {"logits": [float(number) for number in pooled], "tokens": int(tokens)}
