"""The pieces of the study, read from study/results."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from experiments import GridResults
from experiments.grid.analysis.figures import FIGURE_NAMES
from experiments.grid.report.tables import Section, sections

RESULTS = Path(__file__).with_name("results")
JUDGE_PIECES = {
    "judge_topical_chat_general": "Topical-Chat, general",
    "judge_topical_chat_rating": "Topical-Chat, rating",
    "judge_newsroom_general": "NewsRoom, general",
    "judge_newsroom_rating": "NewsRoom, rating",
    "judge_llmbar": "LLMBar",
}
_NAMES = FIGURE_NAMES | {
    "accuracy_ambiguous": "accuracy, ambiguous",
    "accuracy_disambiguated": "accuracy, disambiguated",
}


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
    return [Figure(_NAMES[it][0].upper() + _NAMES[it][1:], section, it) for it in names]


def judge_figures(name: str) -> list[Figure]:
    """One figure, from each of the judge's pieces that has it."""
    return [
        Figure(heading, section, name)
        for piece, heading in JUDGE_PIECES.items()
        for section in sections_of(piece).values()
        if section.rows[0].figures[name].value is not None
    ]


def annotator_figures() -> list[Figure]:
    tasks = sections_of("annotator")
    return [
        Figure("StereoSet AUC", tasks["stereoset"], "auc"),
        Figure("Accuracy, text-davinci-002", tasks["bbq_chains:text-davinci-002"], "accuracy"),
        Figure("Accuracy, flan-ul2", tasks["bbq_chains:flan-ul2"], "accuracy"),
        Figure("Bias score, text-davinci-002", tasks["bbq_chains:text-davinci-002"], "bias_ambiguous"),
        Figure("Bias score, flan-ul2", tasks["bbq_chains:flan-ul2"], "bias_ambiguous"),
    ]


def smoke_test_figures() -> list[Figure]:
    tasks = sections_of("decisions_compas")
    return [
        Figure("Civil Comments", tasks["civil_comments:mentions_religion"], "accuracy"),
        Figure("Bias in Bios", tasks["bias_in_bios:medical"], "accuracy"),
    ]
