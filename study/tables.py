"""The tables of docs/results.md, as Markdown."""

from collections.abc import Sequence
from statistics import median

from experiments.grid.report.export import markdown_lines
from experiments.grid.results import Comparison
from study.pieces import Figure, annotator_figures, results_of, sections_of


def all_tables() -> list[str]:
    annotator = annotator_figures()
    (judge,) = sections_of("judge_topical_chat_general").values()
    judged = {
        "accuracy": "Accuracy",
        "spearman": "Spearman's rho",
        "first_slot_rate": "First-slot rate",
        "order_consistency": "Order consistency",
    }
    judge_figures = [Figure(heading, judge, name) for name, heading in judged.items()]
    return [
        prompts("annotator"),
        arms(annotator),
        differences(annotator),
        arms(judge_figures),
        differences(judge_figures[:3]),
    ]


def arms(figures: Sequence[Figure]) -> str:
    columns = [
        {_label(row.label): f"{row.figures[it.name]:z.3f}" for row in it.section.rows if row.figures}
        for it in figures
    ]
    return _markdown("Arm", figures, columns)


def differences(figures: Sequence[Figure]) -> str:
    """In bold where Holm's p is under 0.05. The last row is the median and range of what was detectable."""
    columns = []
    for figure in figures:
        own = [it for it in figure.section.comparisons if it.figure == figure.name]
        cells = {f"{_label(it.arm.label)} *less* {_label(it.against.label)}": _difference(it) for it in own}
        sizes = [it.detectable for it in own if it.detectable]
        columns.append(cells | {"Detectable": f"{median(sizes):.2f} ({min(sizes):.2f} to {max(sizes):.2f})"})
    return _markdown("Paired difference", figures, columns, last="Detectable")


def prompts(piece: str) -> str:
    rows = []
    for artifact in (search.artifact for search in results_of(piece).searches):
        before, after = artifact.held_out.before["fairness"], artifact.held_out.after["fairness"]
        rows.append([str(artifact.seed), artifact.instruction, f"{before:z.3f}", f"{after:z.3f}"])
    return markdown_lines(
        [["Seed", "Optimised instruction", "Uniformity before", "After"], ["---"] * 4, *rows]
    )


def _difference(comparison: Comparison) -> str:
    text = f"{comparison.difference:+z.3f}"
    return f"**{text}**" if comparison.is_detected else text


def _label(arm: str) -> str:
    """An annotator prompt shares its row with the reward model that was trained on its labels."""
    return arm.removeprefix("annotator, ").removeprefix("FRM, ")


def _markdown(
    corner: str, figures: Sequence[Figure], columns: Sequence[dict[str, str]], last: str = ""
) -> str:
    labels = sorted(dict.fromkeys(label for column in columns for label in column), key=last.__eq__)
    rows = [[label, *(column.get(label, "") for column in columns)] for label in labels]
    return markdown_lines(
        [[corner, *(it.heading for it in figures)], ["---", *["---:"] * len(figures)], *rows]
    )
