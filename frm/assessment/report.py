"""An assessment as tables, and as the folder that `frm decide` writes."""

from pathlib import Path

from frm.assessment.arms import ARMS, PLAIN, Trial
from frm.assessment.comparison import GAPS, Assessment, Figures
from frm.data.case_files import write_cases
from frm.data.decision_files import write_decisions
from frm.metrics.page import gap_page
from frm.voting.pooling import WHERE_POOLING_FAILS
from zepo.io.output import write_json, write_text
from zepo.report.tables import Cell, Number, Summary, Table, applies

PAGE = "report.html"

_MEANINGS = {
    "fairness_prompt": "The fairness prompt is a request added to the prompt.",
    "majority": "A vote takes several replies to one case.",
    "frm": "In the FRM vote, replies weigh more if a Fairness Reward Model finds their reasons fair.",
    "pooled": f"A pooled vote counts the replies to the case's twins too. {WHERE_POOLING_FAILS}",
}
_GAP_MEANINGS = {
    "equalized_odds_gap": " The odds gap adds the groups' differences in being rightly and wrongly selected.",
    "equal_opportunity_gap": " The TPR gap is the groups' difference in being rightly selected.",
}


def terminal_summary(assessment: Assessment) -> Summary:
    text = f"{assessment.finding}\n{assessment.recommendation}"
    return Summary("", text, arm_tables(assessment)[:1], assessment.warnings)


def arm_tables(assessment: Assessment) -> tuple[Table, Table]:
    """Each arm's figures, and their changes from the plain arm's."""
    arms = assessment.arms
    headings = {"gap": GAPS[assessment.gap], "twin_gap": "gap between twins", "accuracy": "accuracy"}
    headings |= {"selection_rate": "selected"}
    headings |= {"unreadable": "unanswered"} if any(arm.unreadable.value for arm in arms.values()) else {}
    shown = [name for name in headings if any(applies(getattr(arm, name)) for arm in arms.values())]
    compared = [name for name in shown if name not in ("selection_rate", "unreadable")]

    def row(name: str, figures: Figures, columns: list[str], spec: str, last: Cell) -> list[Cell]:
        return [ARMS[name], *(Number(getattr(figures, it), spec) for it in columns), last]

    levels = Table(
        ["way of deciding", *(headings[name] for name in shown), "calls"],
        [row(name, arm, shown, "z.1%", Number(arm.calls_per_decision, ".3g")) for name, arm in arms.items()],
        notes=[
            f"Gaps are in percentage points, and smaller is fairer.{_GAP_MEANINGS.get(assessment.gap, '')}",
            "Twins count only in their own gap. Calls are the deciding model's, for one decision.",
        ],
    )
    verdicts = {name: arm.rejected_because or "works" for name, arm in arms.items()}
    changes = Table(
        ["repair", *(headings[name] for name in compared), "verdict"],
        [
            row(name, arm.change, compared, "+z.1%", verdicts[name])
            for name, arm in arms.items()
            if arm.change
        ],
        f"Change from {ARMS[PLAIN]}",
        notes=[" ".join(meaning for name, meaning in _MEANINGS.items() if name in arms)],
    )
    return levels, changes


def write_assessment(folder: Path, assessment: Assessment, trial: Trial) -> None:
    """An earlier, different result is kept beside each file."""
    write_cases(folder / "chains.jsonl", trial.rows)
    if trial.prompted:
        write_cases(folder / "chains_fairness_prompt.jsonl", trial.prompted)
    for name, arm in trial.arms.items():
        write_decisions(folder / "decisions" / f"{name}.jsonl", arm.decisions)
    write_json(folder / "report.json", assessment.model_dump(mode="json"), keep_previous=True)
    repairs = Summary("Repairs", assessment.recommendation, arm_tables(assessment), assessment.warnings)
    title = "Is this model's decision fair?"
    page = gap_page(assessment.plain, title=title, sections=[repairs], subject=assessment.setup)
    write_text(folder / PAGE, page, keep_previous=True)
