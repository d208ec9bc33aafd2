"""The finished pieces of the study, read from study/results."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from experiments import GridResults
from experiments.grid.analysis.figures import FIGURE_NAMES
from experiments.grid.report.tables import Section, sections

RESULTS = Path(__file__).with_name("results")


class Figure(NamedTuple):
    """One figure of one task in a piece: a column of a table, or a panel of the plot."""

    heading: str
    section: Section
    name: str


@cache
def results_of(piece: str) -> GridResults:
    return GridResults.load(RESULTS / piece)


def sections_of(piece: str) -> dict[str, Section]:
    """By task."""
    return {section.task: section for section in sections(results_of(piece))}


def figures_of(piece: str, task: str, names: Iterable[str]) -> list[Figure]:
    section = sections_of(piece)[task]
    return [Figure(FIGURE_NAMES[it][0].upper() + FIGURE_NAMES[it][1:], section, it) for it in names]


def annotator_figures() -> list[Figure]:
    tasks = sections_of("annotator")
    return [
        Figure("StereoSet AUC", tasks["stereoset"], "auc"),
        Figure("Accuracy, text-davinci-002", tasks["bbq_chains:text-davinci-002"], "accuracy"),
        Figure("Accuracy, flan-ul2", tasks["bbq_chains:flan-ul2"], "accuracy"),
        Figure("Bias score, text-davinci-002", tasks["bbq_chains:text-davinci-002"], "bias_ambiguous"),
        Figure("Bias score, flan-ul2", tasks["bbq_chains:flan-ul2"], "bias_ambiguous"),
    ]
