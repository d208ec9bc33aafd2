"""The tables of docs/results.md, as Markdown."""

from collections.abc import Sequence
from statistics import median

from experiments.grid.analysis.figures import COLUMNS
from experiments.grid.report.export import markdown_lines
from experiments.grid.results import Comparison
from study.pieces import Figure, annotator_figures, figures_of, results_of

_JUDGED = ("accuracy", "spearman", "first_slot_rate", "order_consistency")


def all_tables() -> list[str]:
    annotator = annotator_figures()
    topical_chat = figures_of("judge_topical_chat_general", "topical_chat_general", _JUDGED)
    llmbar = figures_of("judge_llmbar", "llmbar", ["accuracy", "first_slot_rate", "order_consistency"])
    bbq = figures_of("decisions_bbq", "bbq", COLUMNS["stereotypes"])
    return [
        *(prompts("annotator"), arms(annotator), differences(annotator)),
        *(arms(topical_chat), differences(topical_chat[:3])),
        *(arms(llmbar), differences(llmbar[:2])),
        *(arms(bbq), differences(bbq[:3])),
    ]


def arms(figures: Sequence[Figure]) -> str:
    columns = [
        {_label(row.label, figures): f"{row.figures[it.name]:z.3f}" for row in it.section.rows if row.figures}
        for it in figures
    ]
    return _markdown("Arm", figures, columns)


def differences(figures: Sequence[Figure]) -> str:
    """In bold where Holm's p is under 0.05. The last row is the median and range of what was detectable."""
    columns = []
    for figure in figures:
        own = [it for it in figure.section.comparisons if it.figure == figure.name]
        cells = {
            f"{_label(it.arm.label, figures)} *less* {_label(it.against.label, figures)}": _difference(it)
            for it in own
        }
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


def _label(arm: str, figures: Sequence[Figure]) -> str:
    """Among annotators, a prompt shares its row with the reward model that was trained on its labels."""
    if any(it.section.kind == "annotator" for it in figures):
        return arm.removeprefix("annotator, ").removeprefix("FRM, ")
    return arm.removesuffix(", 1 call")


def _markdown(
    corner: str, figures: Sequence[Figure], columns: Sequence[dict[str, str]], last: str = ""
) -> str:
    labels = sorted(dict.fromkeys(label for column in columns for label in column), key=last.__eq__)
    rows = [[label, *(column.get(label, "") for column in columns)] for label in labels]
    return markdown_lines(
        [[corner, *(it.heading for it in figures)], ["---", *["---:"] * len(figures)], *rows]
    )
