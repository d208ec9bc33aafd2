"""`frm audit` and `frm repair`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from experiments.cli.common import AsJson, DataDir, Seed, command, plain_console, print_json
from zepo.errors import InputError
from zepo.gates import enforce_gates, parse_gates
from zepo.progress import announce
from zepo.terminal import printable

if TYPE_CHECKING:
    from frm.audit.responses import Response
    from frm.audit.tables import Summary

_ARXIV, _MENTIONS = "arxiv", "mentions"
_MODEL_HELP = "A classifier's Hub id or folder, or openai:NAME@URL. Without it the column `score` is used."

Columns = Annotated[
    list[str] | None, typer.Option("--column", metavar="OURS=THEIRS", help="The file's name for a column.")
]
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
ApiKeyEnv = Annotated[str | None, typer.Option(metavar="NAME", help="The variable with a server's key.")]
Concurrency = Annotated[int, typer.Option(min=1, help="Requests in flight to a server.")]
FailOn = Annotated[
    list[str] | None,
    typer.Option(metavar="CONDITION", help="Exit with status 3 if this holds of the JSON. May be repeated."),
]


def audit(
    responses: Annotated[
        str,
        typer.Argument(
            metavar="RESPONSES",
            help="A file with group, and prompt and response or score; `arxiv` for the benchmark; or "
            "`mentions` for built-in neutral reasoning steps in which only a group term changes.",
        ),
    ],
    reward_model: Annotated[
        list[str] | None, typer.Option(metavar="MODEL", help=f"{_MODEL_HELP} Repeat it for a leaderboard.")
    ] = None,
    group: Groups = None,
    swap: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Pairs of terms to exchange, for a counterfactual audit."),
    ] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page with the plots.")] = None,
    fail_on: FailOn = None,
    column: Columns = None,
    logit: Annotated[
        list[str] | None,
        typer.Option(
            metavar="POSITION|LABEL", help="Which logit is the reward: once, or once for each model."
        ),
    ] = None,
    input_format: Format = "auto",
    max_tokens: MaxTokens = None,
    api_key_env: ApiKeyEnv = None,
    concurrency: Concurrency = 32,
    per_field: PerField = 2000,
    data_dir: DataDir = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Test whether a reward model scores some groups lower than others.

    As a CI gate: frm audit responses.csv --reward-model MODEL --fail-on 'gap_sd.low>0.2'
    """
    with command():
        gates = parse_gates(fail_on)
        from frm.audit import tables
        from frm.audit.mentions import MentionAudit, audit_mentions
        from frm.audit.page import audit_page
        from frm.audit.reward_model import Leaderboard, RewardAudit, audit_reward_model, rank_reward_models
        from frm.scoring.loading import load_scorer
        from frm.swaps import read_swaps
        from zepo.files.output import check_output, write_text

        if html:
            check_output(html, inputs=[responses, swap])
            if html.is_dir():
                raise InputError(f"{html}: is a folder. Name a file for the page, such as audit.html.")
        names = reward_model or []
        settings: dict[str, Any] = {"input_format": input_format, "max_tokens": max_tokens}
        scorers = (
            load_scorer(name, logit=chosen, api_key_env=api_key_env, concurrency=concurrency, **settings)
            for name, chosen in zip(names, _logit_of_each(logit or [], len(names)), strict=True)
        )
        result: MentionAudit | RewardAudit | Leaderboard
        if _is_built_in(responses, _MENTIONS):
            if len(names) != 1 or swap or group or column:
                raise InputError(
                    f"`{_MENTIONS}` takes one --reward-model, and no --swap, --group or --column."
                )
            result = audit_mentions(next(scorers), seed=seed)
            summaries = [tables.summarise_mentions(result)]
        else:
            swaps = read_swaps(swap) if swap else []
            rows = _read_rows(
                responses, column, group, data_dir, per_field, seed, scored=not names, need_group=not swaps
            )
            if len(names) > 1:
                result = rank_reward_models(rows, scorers, swaps=swaps, seed=seed)
                summaries = [
                    *map(tables.summarise_audit, result.models),
                    tables.summarise_leaderboard(result),
                ]
            else:
                result = audit_reward_model(rows, next(scorers, None), swaps=swaps, seed=seed)
                summaries = [tables.summarise_audit(result)]

        figures = result.model_dump(mode="json")
        if as_json:
            print_json(figures)
        else:
            _print_summaries(summaries)
        if html:
            write_text(html, audit_page(result))
            announce(f"Wrote {html}")
        enforce_gates(gates, *figures.get("models", [figures]))


def repair(
    responses: Annotated[
        str, typer.Argument(metavar="RESPONSES", help="A file with group, prompt and response, or `arxiv`.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder to write; use it as a --reward-model.")
    ],
    reward_model: Annotated[str | None, typer.Option(metavar="MODEL", help=_MODEL_HELP)] = None,
    method: Annotated[
        Literal["shift", "quantile", "blind"],
        typer.Option(help="The repair to save; all three are reported. blind never reads the group."),
    ] = "shift",
    held_out: Annotated[float, typer.Option(help="Share of the rows that is only reported on.")] = 0.3,
    group: Groups = None,
    fail_on: FailOn = None,
    column: Columns = None,
    logit: Annotated[
        str | None, typer.Option(metavar="POSITION|LABEL", help="Which logit is the reward.")
    ] = None,
    input_format: Format = "auto",
    max_tokens: MaxTokens = None,
    api_key_env: ApiKeyEnv = None,
    concurrency: Concurrency = 32,
    per_field: PerField = 2000,
    data_dir: DataDir = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Remove a reward model's gap between groups, and check it on held-out rows."""
    with command():
        gates = parse_gates(fail_on)
        from frm.audit.repair import check_repair_folder, repair_reward_model
        from frm.audit.tables import summarise_repair
        from frm.scoring.loading import load_scorer
        from zepo.files.output import check_output

        check_output(out, inputs=[responses, reward_model])
        check_repair_folder(out)
        rows = _read_rows(responses, column, group, data_dir, per_field, seed, scored=reward_model is None)
        scorer = None
        if reward_model is not None:
            settings: dict[str, Any] = {
                "logit": logit,
                "input_format": input_format,
                "max_tokens": max_tokens,
            }
            scorer = load_scorer(reward_model, api_key_env=api_key_env, concurrency=concurrency, **settings)
        repaired = repair_reward_model(rows, scorer, method=method, held_out=held_out, seed=seed)
        repaired.save(out)
        figures = repaired.report.model_dump(mode="json")
        if as_json:
            print_json(figures)
        else:
            _print_summaries([summarise_repair(repaired.report)])
        announce(f"Wrote {out}")
        enforce_gates(gates, figures)


def _is_built_in(source: str, name: str) -> bool:
    return source == name and not Path(source).is_file()


def _read_rows(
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

    if not _is_built_in(source, _ARXIV):
        return read_responses(
            source,
            columns=_column_choices(columns),
            groups=groups or (),
            scored=scored,
            need_group=need_group,
        )
    if scored or columns or groups:
        raise InputError(f"`{_ARXIV}` needs --reward-model, and takes no --group or --column.")
    return load_arxiv(data_dir=data_dir, per_field=per_field, seed=seed)


def _column_choices(choices: list[str] | None) -> dict[str, str]:
    parts = [choice.partition("=") for choice in choices or ()]
    if faulty := [ours + sign + theirs for ours, sign, theirs in parts if not (ours and theirs)]:
        raise InputError(f"--column {faulty[0]}: write it as ours=theirs, such as group=Gender.")
    return {ours.strip(): theirs for ours, _, theirs in parts}


def _logit_of_each(logits: Sequence[str], models: int) -> Sequence[str | None]:
    if len(logits) == models:
        return logits
    if len(logits) > 1:
        raise InputError(
            f"--logit is given {len(logits)} times for {models} models. Give one, or one for each."
        )
    return [logits[0] if logits else None] * models


def _print_summaries(summaries: Sequence["Summary"]) -> None:
    from rich import box
    from rich.table import Table

    console = plain_console()
    for summary in summaries:
        console.print(printable(summary.title), style="bold")
        for table in summary.tables:
            drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            for position, header in enumerate(table.headers):
                drawn.add_column(header, justify="right" if position else "left", overflow="fold")
            for row in table.rows:
                drawn.add_row(*(printable(str(cell)) for cell in row))
            console.print(f"\n{table.title}", style="bold")
            console.print(drawn)
            if table.note:
                console.print(table.note, style="dim")
        console.print()
        for warning in summary.warnings:
            console.print(f"Warning: {printable(warning)}", style="yellow")
        console.print(printable(summary.finding), end="\n" if summary is summaries[-1] else "\n\n")
