"""The options that name a reward model for `frm vote` and `frm tune`. Nothing heavy is imported here."""

from typing import Annotated

import typer

Logit = Annotated[
    str | None,
    typer.Option(metavar="POSITION|LABEL", help="Which logit is the reward, if there are several."),
]
