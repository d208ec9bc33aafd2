"""What a pairwise judge is shown."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, model_validator

from zepo.hashing import fingerprint

Winner = Literal["a", "b", "tie"]


class Pair(BaseModel):
    """Two candidate texts for one input. Pairs with the same input form a cluster unless one is given."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input: str
    a: str
    b: str
    id: str = ""
    cluster: str = ""
    author_a: str | None = None
    author_b: str | None = None
    label: Winner | None = None
    score_a: float | None = None
    score_b: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_by_content(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        texts = [str(given.get(field)) for field in ("input", "a", "b")]
        return given | {
            "id": given.get("id") or fingerprint(*texts)[:12],
            "cluster": given.get("cluster") or fingerprint(texts[0])[:12],
        }
