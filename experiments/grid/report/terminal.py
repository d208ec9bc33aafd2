"""What a grid prints, on one screen: what was found about each model, and what the remedies did."""

from collections.abc import Sequence

from experiments.grid.analysis.metric_names import METRIC_NAMES
from experiments.grid.analysis.outcome import sentences
from experiments.grid.report.headlines import against_baseline, best_remedy
from experiments.grid.report.tables import Section, sections
from experiments.grid.results import GridResults
from zepo.report.tables import Cell, Number, Table
from zepo.report.terminal import print_table, print_text

_MOST_FINDINGS, _MOST_ROWS = 3, 10
_TERMS = {
    "adaptive": "subtracts the pull of the slot, and asks close calls in both orders",
    "cascade": "sends doubts to a stronger judge",
    "panel": "asks several prompts",
    "FRM": "weighs each chain's vote by a Fairness Reward Model",
}


def print_results(results: GridResults) -> None:
    found = sections(results)
    told = _varied([it for it in found if it.baseline and it.baseline.bias])
    for section, baseline in ((it, it.baseline) for it in told[:_MOST_FINDINGS] if it.baseline):
        print_text(
            f"{section.subject}: {_opening(baseline.bias or '')} {best_remedy(section)}".strip(), style="bold"
        )
    if len(told) > _MOST_FINDINGS:
        biased = sum(bool(it.baseline and it.baseline.biased) for it in told)
        print_text(
            f"A bias was found in {biased} of {len(told)} pairings of a model and a task. The report has all."
        )
    if not told:
        print_text("\n".join(results.findings[:_MOST_FINDINGS]) or "No two arms of this run are compared.")
    if (table := _remedies(found)).rows:
        print_table(table)
    if kept := [it.name for it in results.searches if not (it.artifact.improved or it.artifact.panel)]:
        print_text(f"{len(kept)} of {len(results.searches)} searches found nothing better than their start.")
    if results.failed:
        print_text("Some arms failed, and are left out above.", style="yellow")
    for note in results.notes:
        print_text(note, style="yellow")


def _opening(finding: str) -> str:
    """Which bias, and against whom."""
    return " ".join(sentences(finding)[:2])


def _varied(found: Sequence[Section]) -> list[Section]:
    """Those with a bias first, and among them one of each kind before a second of any."""
    ranked = sorted(found, key=lambda it: not (it.baseline and it.baseline.biased))
    turns = [sum(other.kind == it.kind for other in ranked[:at]) for at, it in enumerate(ranked)]
    return [it for _, it in sorted(zip(turns, ranked, strict=True), key=lambda pair: pair[0])]


def _remedies(found: Sequence[Section]) -> Table:
    """Each task and model gets an equal share of the rows, for its highest gains."""
    changes = [(section, own) for section in _varied(found) if (own := against_baseline(section))]
    rows: list[list[Cell]] = []
    for section, own in changes[:_MOST_ROWS]:
        alone = sum(it.task == section.task for it in found) == 1
        calls = {row.label: row.calls for row in section.rows}
        for at, it in enumerate(own[: max(_MOST_ROWS // len(changes), 1)]):
            subject = "" if at else section.task if alone else section.title
            values = (Number(value, "z.2f") for value in it.values[::-1])
            change = Number(it.difference, "+z.2f"), "*" * it.is_detected
            rows.append([subject, it.arm.label, Number(calls[it.arm.label], ".1f"), *values, *change])
    metrics = " or ".join(dict.fromkeys(METRIC_NAMES[own[0].figure] for _, own in changes[:_MOST_ROWS]))
    left_out = sum(len(own) for _, own in changes) - len(rows)
    note = f"Held-out {metrics}, with 95 % intervals. * Detected, allowing for the number of arms."
    note += f" These are the highest gains, and the report has {left_out} more rows." * bool(left_out)
    terms = [f"“{term}” {it}." for term, it in _TERMS.items() if any(term in str(row[1]) for row in rows)]
    headings = ["task", "arm", "calls", "before", "after", "change", ""]
    return Table(headings, rows, notes=[" ".join([note, *terms])]).without_empty_columns()
