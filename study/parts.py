"""The parts of the study, in the order of docs/results.md."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from study import grids, repairs, simulations
from study.builtin import report
from study.builtin.split import Split
from study.judges.ratings import hanna_table, rater_table
from study.judges.searches import small_judges
from study.tables import Findings
from zepo.io.output import write_json
from zepo.stats import Estimate

PLOTTED = ("large_judges", "small_judges", "reward_model", "granite")


def parts(data_dir: Path | None, out: Path, *, live: bool) -> dict[str, Callable[[], Findings]]:
    return {
        "large_judges": partial(grids.large_judges, data_dir, out),
        "small_judges": partial(small_judges, data_dir, live=live),
        "ratings": lambda: Findings(tables=[hanna_table(data_dir), rater_table(data_dir, live=live)]),
        "compare": partial(simulations.compared, data_dir),
        "granite": partial(grids.granite, data_dir, out),
        "reward_model": lambda: _reward_model(Split(data_dir)),
        "compas": lambda: Findings(tables=repairs.tables(data_dir)),
        "flagging": simulations.flagged,
    }


def keep(name: str, findings: Findings, out: Path) -> None:
    write_json(out / f"{name}.json", findings.model_dump(mode="json"))


def kept_gains(out: Path) -> dict[str, dict[str, Estimate]] | None:
    """Those of each part's latest run, or None until every plotted part has had one."""
    paths = [out / f"{name}.json" for name in PLOTTED]
    if not all(path.is_file() for path in paths):
        return None
    kept = (Findings.model_validate_json(path.read_bytes()) for path in paths)
    return {heading: gains for findings in kept for heading, gains in findings.gains.items()}


def _reward_model(split: Split) -> Findings:
    gains = {"Votes weighted by the reward model": report.gains(split)}
    return Findings(tables=list(report.tables(split)), gains=gains)
