"""The fixed text around an instruction."""

import re
from collections.abc import Mapping
from string import ascii_uppercase
from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator

from zepo.models.interface import Message

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class PromptTemplate(BaseModel):
    """Messages with `{name}` placeholders. A search changes what fills `{instruction}` and nothing else.

    `labels` name the options in the order shown; a choice among fewer uses the first of them.
    `options` are the options' texts, for roles where every item has the same ones.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    user: str
    system: str | None = None
    prefill: str = "Answer:"
    labels: tuple[str, ...] = ("A", "B")
    options: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if "instruction" not in self.placeholders:
            raise ValueError("the template has no {instruction} placeholder")
        if len(set(self.labels)) < max(2, len(self.labels)):
            raise ValueError("the template needs at least two labels, all different")
        return self

    @property
    def placeholders(self) -> list[str]:
        return _PLACEHOLDER.findall(f"{self.system or ''}\n{self.user}")

    def render(self, instruction: str, fields: Mapping[str, str]) -> tuple[Message, ...]:
        values = {**fields, "instruction": instruction}
        user = Message("user", fill(self.user, values).strip())
        return (Message("system", fill(self.system, values)), user) if self.system else (user,)


def fill(text: str, values: Mapping[str, str]) -> str:
    """Replace known placeholders in one pass, so that braces in the values, or anywhere else, stay text."""
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text)


def lettered(options: list[str] | tuple[str, ...], labels: tuple[str, ...] = tuple(ascii_uppercase)) -> str:
    return "\n".join(f"{label}. {option}" for label, option in zip(labels, options, strict=False))
