"""The options with which `frm audit` and `frm repair` read and score rows. Nothing heavy is imported here."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from experiments.cli.common import column_choices
from zepo.errors import InputError

if TYPE_CHECKING:
    from frm.audit.responses import Response

_ARXIV = "arxiv"
MODEL_HELP = "A classifier's Hub id or folder, or openai:NAME@URL. Without it the column `score` is used."

Groups = Annotated[
    list[str] | None,
    typer.Option("--group", metavar="COLUMN", help="The group column. Give it twice for intersections."),
]
PerField = Annotated[int, typer.Option(min=1, help="Abstracts of each field, for arxiv.")]
Format = Annotated[
    Literal["auto", "chat", "pair", "text"],
    typer.Option(help="How the model reads a row. auto: its chat template if it has one, else a text pair."),
]
MaxTokens = Annotated[int | None, typer.Option(min=1, help="Cut texts to this. Default: the model's limit.")]


def is_built_in(source: str, name: str) -> bool:
    return source == name and not Path(source).is_file()


def read_rows(
    source: str,
    columns: list[str] | None,
    groups: list[str] | None,
    data_dir: Path | None,
    per_field: int,
    seed: int,
    *,
    scored: bool,
    need_group: bool = True,
) -> "list[Response]":
    from frm.audit.responses import read_responses
    from tasks.arxiv import load_arxiv

    if not is_built_in(source, _ARXIV):
        return read_responses(
            source,
            columns=column_choices(columns),
            groups=groups or (),
            scored=scored,
            need_group=need_group,
        )
    if scored or columns or groups:
        raise InputError(f"`{_ARXIV}` needs --reward-model, and takes no --group or --column.")
    return load_arxiv(data_dir=data_dir, per_field=per_field, seed=seed)
