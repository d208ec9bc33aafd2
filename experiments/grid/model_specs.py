"""How a config names a model or a scorer, with no key or password in it."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    PositiveInt,
    model_validator,
)

from experiments.grid.sections import Section
from zepo.errors import InputError
from zepo.models.loading import SERVED_PREFIX
from zepo.models.served.endpoint import Endpoint
from zepo.models.server_settings import ServerSettings


def _refuse_keys(variable: str) -> str:
    """The config is stored with the results. A key has a hyphen, or a long run without an underscore."""
    if not re.fullmatch(r"\w+", variable) or re.search(r"[^_]{20}", variable):
        raise ValueError("give the name of an environment variable, such as MY_KEY, and never the key")
    return variable


_KeyVariable = Annotated[str, AfterValidator(_refuse_keys)]


class _Named(Section):
    """A name, with the settings of the server that it may lead to."""

    name: str
    api_key_env: _KeyVariable | None = None
    concurrency: PositiveInt = 32
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    batch: bool = False

    @model_validator(mode="after")
    def _check_server(self) -> Self:
        try:
            _ = self.server
        except InputError as error:
            raise ValueError(str(error)) from None
        return self

    @property
    def server(self) -> ServerSettings:
        return ServerSettings(self.api_key_env, self.concurrency, self.extra_body, batch=self.batch)


class ModelSpec(_Named):
    """A model's name alone, or with its number format or the settings of its server."""

    dtype: Literal["auto", "float32", "bfloat16", "float16", "int8"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check_address(self) -> Self:
        _refuse_passwords(self.name)
        if self.dtype and self.name.startswith(SERVED_PREFIX):
            raise ValueError("`dtype` applies to local models; a server chooses its own")
        if (self.extra_body or self.batch) and not self.name.startswith(SERVED_PREFIX):
            raise ValueError(f"`{'batch' if self.batch else 'extra_body'}` applies to served models")
        return self

    def __hash__(self) -> int:
        return hash((self.name, self.dtype))

    @property
    def label(self) -> str:
        """What the results call it. One model counts as two if its number format or extra body differs."""
        fields = [f"{name}={value}" for name, value in sorted(self.extra_body.items())]
        return "+".join(filter(None, [self.name, self.dtype, *fields]))


def _refuse_passwords(name: str) -> None:
    """The config is stored with the results, so even an unused address may hold none."""
    if re.search(r"://[^/\s]*@", name):
        raise ValueError("an address may hold no password; name the variable of a key in `api_key_env`")
    for served in name.split(SERVED_PREFIX)[1:]:
        if "@" in served:
            Endpoint.parse(SERVED_PREFIX + re.split(r"[#+]", served)[0].strip())


class ScorerSpec(_Named):
    """A reward model by any name that `frm vote` takes, or a file of `labels` to train one on."""

    model: str | None = None
    labels: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _named_after_source(cls, given: Any) -> Any:
        given = {"model": given} if isinstance(given, str) else given
        if isinstance(given, dict) and "name" not in given:
            return given | {"name": str(given.get("model") or given.get("labels"))}
        return given

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.model is None) == (self.labels is None):
            raise ValueError("a scorer needs either `model` or `labels`")
        _refuse_passwords(self.model or "")
        return self
