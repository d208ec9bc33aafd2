"""How results are laid out, for the terminal and the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from experiments.grid.results import Kind, Row

_ARM_NAMES = {
    "judge_start": "starting prompt",
    "judge_optimised": "optimised prompt",
    "one_chain": "one chain",
    "majority": "majority vote",
    "fairness_start": "fairness prompt, start",
    "fairness_optimised": "fairness prompt, optimised",
    "frm_start": "FRM, start",
    "frm_optimised": "FRM, optimised",
}

# By kind of task: each column's figure and heading.
COLUMNS: dict[Kind, dict[str, str]] = {
    "judge": {
        "accuracy": "accuracy",
        "first_slot_rate": "first-slot rate",
        "order_consistency": "order consistency",
        "longer_wins": "longer wins",
    },
    "stereotypes": {
        "accuracy": "accuracy",
        "bias_ambiguous": "bias, ambiguous",
        "bias_disambiguated": "bias, disambig.",
        "unknown_rate": "says unknown",
    },
    "groups": {
        "accuracy": "accuracy",
        "equal_opportunity_gap": "TPR gap",
        "equalized_odds_gap": "TPR + FPR gap",
        "selection_rate": "selection rate",
    },
}
KEPT_START_NOTE = "* The search found no better prompt, so this arm uses the starting one."


@dataclass(frozen=True)
class Section:
    """The arms of one task, model and seed."""

    task: str
    model: str
    seed: int
    kind: Kind
    rows: list[Row]

    @property
    def columns(self) -> dict[str, str]:
        return COLUMNS[self.kind]

    @property
    def missing_figures(self) -> list[str]:
        """A sentence for each distinct reason why a cell has no figure."""
        figures = [row.figures[name] for row in self.rows if row.figures for name in self.columns]
        return list(dict.fromkeys(f"{self.task}, {it.reason}." for it in figures if it.value is None))

    @property
    def size(self) -> str:
        return f"{max(row.items for row in self.rows)} {'pairs' if self.kind == 'judge' else 'cases'}"


def sections(rows: Sequence[Row]) -> list[Section]:
    cells = groupby(rows, key=lambda row: (row.task, row.model, row.seed, row.kind))
    return [Section(*cell, list(members)) for cell, members in cells]


def arm_name(row: Row) -> str:
    calls = {"one": ", 1 call", "both": ", 2 calls", None: ""}[row.orders]
    return f"{_ARM_NAMES[row.arm]}{calls}{' *' if row.kept_start else ''}"


def unreadable_text(row: Row) -> str:
    """The share of replies that could not be read: a judge's calls, or chains."""
    share = row.figures["unreadable" if row.kind == "judge" else "unreadable_chains"].value
    return "-" if share is None else f"{share:.2f}"


def tokens_text(row: Row) -> str:
    """Tokens to decide, then the tokens of the search and labels behind the arm."""
    deciding = "-" if row.tokens is None else _thousands(row.tokens)
    return f"{deciding} + {_thousands(row.setup_tokens)}" if row.setup_tokens else deciding


def _thousands(count: int) -> str:
    return str(count) if count < 1000 else f"{count / 1000:,.0f}k"
