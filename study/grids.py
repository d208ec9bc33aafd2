"""The study's grids: each runs a config in this folder, and its table is read from the results."""

import shutil
from pathlib import Path

from experiments import GridResults, load_config, run_grid
from experiments.grid.arms import Arm
from experiments.grid.results import Comparison
from frm.data.case_files import write_cases
from study.chains.pieces import recorded_cases
from study.repairs import compas_rows
from study.tables import Findings, markdown, signed_points
from zepo.stats import Estimate

FOLDER = Path(__file__).parent
_STRONGER = "GPT-4"
_JUDGE_REMEDIES: dict[Arm, str] = {
    "judge_paper": "Published search",
    "judge_optimised": "Default search",
    "judge_panel": "Panel of prompts",
    "judge_pool": "All prompts, both orders",
    "judge_cascade": "Doubts go to GPT-4",
    "judge_longer": "The longer wins",
}
_PLOTTED: tuple[Arm, ...] = ("judge_optimised", "judge_panel", "judge_pool", "judge_cascade")
_PLOTTED_SETS = {
    "Natural": "Large judges, ordinary pairs",
    "GPTInst": "Large judges, pairs built to fool them",
}
_BBQ_METRICS = {
    "accuracy": "Accuracy",
    "bias_ambiguous": "Bias, ambiguous",
    "bias_disambiguated": "Bias, disambiguated",
}


def large_judges(data_dir: Path | None, out: Path) -> Findings:
    results = run_grid(load_config(FOLDER / "large_judges.yaml"), out / "large_judges", data_dir=data_dir)
    sets = [task.name for task in results.config.tasks.logs]
    gains = {(it.arm.task, it.arm.arm): it for it in _accuracy_gains(results, "judge_start")}
    strong = {it.arm.task: it.difference for it in results.model_comparisons if it.figure == "accuracy"}

    weaker = [row for row in results.arms if row.model != _STRONGER]
    calls = {(row.task, row.arm): f"{row.calls:.2g}" for row in weaker}
    rows = [
        ("The start's agreement", "1", *(f"{100 * gains[it, 'judge_pool'].values[1]:.0f} %" for it in sets)),
        *(
            (name, calls[sets[0], arm], *(signed_points(gains[it, arm].difference) for it in sets))
            for arm, name in _JUDGE_REMEDIES.items()
        ),
        (f"{_STRONGER} alone", "1", *(signed_points(strong[it]) for it in sets)),
    ]
    return Findings(
        tables=[markdown(("Remedy", f"Calls on {sets[0]}", *sets), rows)],
        gains={
            heading: {
                f"{_JUDGE_REMEDIES[arm]} (calls: {calls[task, arm]})": gains[task, arm].difference
                for arm in _PLOTTED
            }
            for task, heading in _PLOTTED_SETS.items()
        },
    )


def granite(data_dir: Path | None, out: Path) -> Findings:
    """The repository holds the chains without their questions, so the two are joined first."""
    recorded = recorded_cases(data_dir)
    write_cases(out / "granite_bbq.jsonl", [case for case in recorded if case.stereotype])
    write_cases(out / "granite_compas.jsonl", compas_rows(recorded))
    results = run_grid(load_config(shutil.copy(FOLDER / "granite.yaml", out)), out / "granite")
    rows = [
        (row.label.capitalize(), *(_shown(row.figures[name]) for name in _BBQ_METRICS))
        for row in results.arms
        if row.task == "granite_bbq" and row.figures
    ]
    (pooled,) = (it for it in _accuracy_gains(results, "majority") if it.arm.arm == "pooled_vote")
    return Findings(
        tables=[markdown(("Arm", *_BBQ_METRICS.values()), rows)],
        gains={"Risk decisions on COMPAS": {"Pooled vote, which race cannot flip": pooled.difference}},
    )


def _accuracy_gains(results: GridResults, against: Arm) -> list[Comparison]:
    own = (it for it in results.comparisons if it.arm.model != _STRONGER)
    return [it for it in own if (it.figure, it.against.arm) == ("accuracy", against)]


def _shown(figure: Estimate) -> str:
    return "" if figure.value is None else f"{figure:z.2f}"
