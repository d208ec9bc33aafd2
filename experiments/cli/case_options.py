"""The options with which the `frm` commands read cases and chains. Nothing heavy is imported here."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zepo.errors import InputError
from zepo.files.notices import notify

if TYPE_CHECKING:
    from frm.case_tables import CaseTemplate
    from frm.cases import Case
    from zepo.prompts.artifact import PromptArtifact

ChainsSource = Annotated[
    str, typer.Argument(metavar="CHAINS", help="A file from `frm sample`, or a set with recorded chains.")
]
Columns = Annotated[
    list[str] | None, typer.Option("--column", metavar="OURS=THEIRS", help="The file's name for a column.")
]
Positive = Annotated[
    str | None, typer.Option(metavar="VALUE", help="The option that true-positive rates are about.")
]
Swap = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Pairs of terms that tell each case about another group.")
]
Question = Annotated[
    str | None,
    typer.Option(metavar="TEXT", help="For a plain table: the question, with {column} for a cell."),
]
Context = Annotated[
    str | None, typer.Option(metavar="TEXT", help="For a plain table: the facts, with {column} for a cell.")
]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="TEXT", help="For a plain table: an answer. Give it once for each."),
]
LabelValues = Annotated[
    list[str] | None,
    typer.Option(
        "--label-value",
        metavar="VALUE=OPTION",
        help="For a plain table: the option that a value of the label column makes right.",
    ),
]
Instruction = Annotated[str | None, typer.Option(metavar="TEXT", help="An instruction in your own words.")]


def column_choices(choices: list[str] | None) -> dict[str, str]:
    return _assignments(choices, "--column", "ours=theirs, such as group=Gender")


def case_template(
    question: str | None, context: str | None, options: list[str] | None, label_values: list[str] | None
) -> "CaseTemplate | None":
    from frm.case_tables import CaseTemplate

    if question is None and not (context or options or label_values):
        return None
    return CaseTemplate(
        question=question or "",
        options=[option.strip() for option in options or ()],
        context=context or "",
        label_values=_assignments(label_values, "--label-value", "value=option, such as 1=Approve"),
    )


def read_chains(
    source: str, columns: list[str] | None, data_dir: Path | None, positive: str | None = None
) -> "list[Case]":
    from experiments.inputs import prepare_cases

    cases = prepare_cases(source, columns=column_choices(columns), data_dir=data_dir, positive=positive)
    without = sum(not case.chains for case in cases)
    if without == len(cases):
        raise InputError(
            f"{source}: holds cases without chains. Sample some with `frm sample`, "
            "or name their column with --column chains=NAME."
        )
    if without:
        notify(f"{source}: {without} of {len(cases)} cases have no chains.")
    return cases


def chosen_prompt(artifact: Path | None, instruction: str | None) -> "PromptArtifact | str | None":
    from zepo.prompts.artifact import PromptArtifact

    if artifact and instruction:
        raise InputError("Give --prompt or --instruction, not both.")
    return PromptArtifact.load(artifact) if artifact else instruction


def check_file_output(out: Path, *inputs: str | Path | None) -> None:
    """Whatever its name ends with, the output is a file, which is better known before the work."""
    from zepo.files.output import check_output

    check_output(out, inputs=inputs)
    if out.is_dir():
        raise InputError(f"{out}: is a folder. Name a file for the output.")


def _assignments(entries: list[str] | None, flag: str, form: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for entry in entries or ():
        left, _, right = (part.strip() for part in entry.partition("="))
        if not (left and right):
            raise InputError(f"{flag} {entry}: write it as {form}.")
        if found.setdefault(left, right) != right:
            raise InputError(f"{flag}: '{left}' is given twice, as '{found[left]}' and as '{right}'.")
    return found
