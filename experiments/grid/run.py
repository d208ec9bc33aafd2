"""Running a whole grid into a folder."""

from pathlib import Path

from experiments.grid.config import GridConfig
from experiments.grid.data import GridData
from experiments.grid.deciding import DecisionCell
from experiments.grid.judges import judge_rows
from experiments.grid.report import report_html
from experiments.grid.results import GridResults
from experiments.grid.reward_models import reward_arms
from experiments.grid.workspace import Workspace
from tasks import CASE_SETS, PAIR_SETS
from zepo.files.output import check_output, write_csv, write_json, write_text
from zepo.models.checkpoint import Checkpoint

_SAMPLE_NOTE = (
    "This is a small, model-written sample, run with small models: it shows how the pipeline works and "
    "supports no conclusion. For the real sets, run: python -m experiments.grid --preset public"
)


def run_grid(config: GridConfig, out: str | Path, *, data_dir: str | Path | None = None) -> GridResults:
    """Run every stage that the config's arms need, and write the results into `out`.

    Calls are cached and reward models kept, so running again goes on from where a run stopped.
    """
    check_output(Path(out) / "results.json")
    data = GridData.load(config, Path(data_dir) if data_dir else None)
    work = Workspace(config, Path(out))
    _check_models(work, data)

    try:
        for seed in config.seeds:
            _run_seed(work, data, seed)
    finally:
        work.close_models()

    results = work.results
    sets = {**PAIR_SETS, **CASE_SETS}
    named = [sets[task.data] for task in (*config.judge_tasks, *config.decision_tasks) if task.is_named_set]
    results.credits = list(dict.fromkeys(entry.credit for entry in named))
    results.notes = [_SAMPLE_NOTE] if any(entry.model_written for entry in named) else []
    results.notes += work.caveats()
    write_text(work.folder / "config.yaml", config.to_yaml(), keep_previous=True)
    write_json(work.folder / "results.json", results.model_dump(mode="json"), keep_previous=True)
    write_csv(work.folder / "results.csv", results.flat_rows(), keep_previous=True)
    write_text(work.folder / "report.html", report_html(results), keep_previous=True)
    return results


def _run_seed(work: Workspace, data: GridData, seed: int) -> None:
    config, rows = work.config, work.results.rows
    for judge in config.models.judge:
        for judge_task in config.judge_tasks:
            rows += judge_rows(work, judge_task, data.pairs[judge_task.name], judge, seed)
    if not config.decision_tasks:
        return
    splits = data.splits[seed]
    rewards = list(reward_arms(work, splits, seed))
    for task in config.decision_tasks:
        for decider in [None] if task.name in data.recorded else config.models.decider:
            rows += DecisionCell(work, task, splits[task.name], decider, seed).rows(rewards)


def _check_models(work: Workspace, data: GridData) -> None:
    """A misspelt model should fail now, not an hour in. No weights are read."""
    config, models = work.config, work.config.models
    specs = [*models.judge] if config.judge_tasks else []
    if any(task.name not in data.recorded for task in config.decision_tasks):
        specs += models.decider
    if any(arm.endswith("_optimised") for arm in config.arms):
        specs.append(models.paraphraser)
    if config.decision_tasks and any(arm.startswith("frm_") for arm in config.arms):
        specs.append(models.annotator)
        Checkpoint.resolve(models.reward_base)
    for spec in specs:
        work.model(spec)
