"""The options that name a reward model for `frm vote` and `frm tune`. Nothing heavy is imported here."""

from typing import TYPE_CHECKING, Annotated

import typer

from zepo.errors import InputError

if TYPE_CHECKING:
    from frm.scoring.interface import Scorer

Logit = Annotated[
    str | None,
    typer.Option(metavar="POSITION|LABEL", help="Which logit is the reward, if there are several."),
]


def open_scorer(
    name: str, *, logit: str | None, api_key_env: str | None, concurrency: int, max_cost: float | None
) -> "Scorer":
    from frm.scoring.loading import load_scorer
    from zepo.models.loading import SERVED_PREFIX

    if max_cost is not None and SERVED_PREFIX in name:
        raise InputError("A served reward model's cost is not counted. Limit it with --max-calls instead.")
    return load_scorer(name, logit=logit, api_key_env=api_key_env, concurrency=concurrency)
