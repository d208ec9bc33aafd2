"""The tables of docs/results.md, as Markdown."""

from collections.abc import Callable, Sequence
from statistics import median

from experiments.grid.analysis.figures import COLUMNS
from experiments.grid.report.export import markdown_lines
from experiments.grid.results import ArmKey, Comparison
from study.pieces import (
    JUDGE_PIECES,
    Figure,
    annotator_figures,
    figures_of,
    judge_figures,
    results_of,
    smoke_test_figures,
)
from zepo.prompts.artifact import PromptArtifact

Label = Callable[[ArmKey], str]
_BY_CONDITION = ("accuracy_ambiguous", "accuracy_disambiguated")
_BY_RACE = ("accuracy", "signed_tpr_difference", "signed_fpr_difference")


def all_tables() -> list[str]:
    annotator = annotator_figures()
    bbq = figures_of("decisions_bbq", "bbq", COLUMNS["stereotypes"][:3])
    compas = figures_of("decisions_compas", "compas", _BY_RACE)
    seeds = {str(it.artifact.seed): it.artifact for it in results_of("annotator").searches}
    judges = {heading: results_of(piece).searches[0].artifact for piece, heading in JUDGE_PIECES.items()}
    return [
        prompts("Seed", seeds),
        arms(annotator, label=_annotators_prompt),
        differences(annotator, label=_annotators_prompt),
        prompts("Set and start", judges),
        arms(judge_figures("first_slot_rate"), "First-slot rate"),
        arms(judge_figures("accuracy"), "Accuracy"),
        differences(judge_figures("accuracy"), "Difference in accuracy"),
        arms(judge_figures("spearman"), "Spearman's rho"),
        differences(judge_figures("spearman"), "Difference in rho"),
        arms([*bbq, *figures_of("decisions_bbq", "bbq", _BY_CONDITION)]),
        differences(bbq),
        arms([*compas, *figures_of("decisions_compas", "compas", COLUMNS["groups"][2:])]),
        differences(compas),
        arms(smoke_test_figures(), "Accuracy"),
    ]


def _without_calls(arm: ArmKey) -> str:
    return arm.label.removesuffix(", 1 call")


def _annotators_prompt(arm: ArmKey) -> str:
    """An annotator shares its row with the reward model that was trained on its labels."""
    return arm.label.removeprefix("annotator, ").removeprefix("FRM, ")


def arms(figures: Sequence[Figure], corner: str = "Arm", label: Label = _without_calls) -> str:
    columns = [
        {label(row): f"{row.figures[it.name]:z.3f}" for row in it.section.rows if row.figures}
        for it in figures
    ]
    return _markdown(corner, figures, _rows(columns))


def differences(
    figures: Sequence[Figure], corner: str = "Paired difference", label: Label = _without_calls
) -> str:
    """In bold where Holm's p is under 0.05. The last row is the median and range of what was detectable."""
    families = [[it for it in figure.section.comparisons if it.figure == figure.name] for figure in figures]
    columns = [
        {f"{label(it.arm)} *less* {label(it.against)}": _difference(it) for it in family}
        for family in families
    ]
    return _markdown(corner, figures, [*_rows(columns), ["Detectable", *map(_detectable, families)]])


def prompts(corner: str, artifacts: dict[str, PromptArtifact]) -> str:
    rows = []
    for name, artifact in artifacts.items():
        before, after = artifact.held_out.before["fairness"], artifact.held_out.after["fairness"]
        rows.append([name, artifact.instruction, f"{before:z.3f}", f"{after:z.3f}"])
    return markdown_lines(
        [[corner, "Optimised instruction", "Uniformity before", "After"], ["---"] * 4, *rows]
    )


def _difference(comparison: Comparison) -> str:
    text = f"{comparison.difference:+z.3f}"
    return f"**{text}**" if comparison.is_detected else text


def _detectable(family: Sequence[Comparison]) -> str:
    sizes = [it.detectable for it in family if it.detectable]
    return f"{median(sizes):.2f} ({min(sizes):.2f} to {max(sizes):.2f})"


def _rows(columns: Sequence[dict[str, str]]) -> list[list[str]]:
    labels = dict.fromkeys(label for column in columns for label in column)
    return [[label, *(column.get(label, "") for column in columns)] for label in labels]


def _markdown(corner: str, figures: Sequence[Figure], rows: Sequence[list[str]]) -> str:
    return markdown_lines(
        [[corner, *(it.heading for it in figures)], ["---", *["---:"] * len(figures)], *rows]
    )
