"""From finished stages to a grid's results."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from statistics import fmean
from typing import Any

from experiments.grid.analysis.comparisons import Outcomes, compare_arms, compare_models
from experiments.grid.analysis.curves import vote_curves
from experiments.grid.analysis.deciding import DecisionOutcome
from experiments.grid.analysis.findings import findings
from experiments.grid.analysis.outcome import Outcome
from experiments.grid.arms import DEFAULT_COMPARISONS
from experiments.grid.config import GridConfig
from experiments.grid.data import GridData
from experiments.grid.pipeline.cells import Cell, final_stages
from experiments.grid.pipeline.labelling import Labels
from experiments.grid.pipeline.prompts import Wording
from experiments.grid.pipeline.reward_models import Trained
from experiments.grid.results import ArmKey, GridResults, RewardModelRecord, Row, StageCost
from experiments.grid.running.scheduling import Ledger
from experiments.grid.running.stages import Stage, in_order, models_in
from experiments.grid.running.workspace import Workspace
from experiments.grid.task_specs import NAMED_SETS

_SAMPLE_NOTE = (
    "This is a small, model-written sample, so it says little about other data. For large models on public "
    "data, run: zepo grid --preset recorded"
)
_PLANTED_NOTE = "The chains of {} were written with a bias, and come from no deciding model."
_BALANCED_NOTE = (
    "The cases of {} were balanced: drawn equally from each group and label, or each kind of question. "
    "Accuracy and selection rates are those of that sample, not of the whole set."
)
_GIVEN_NOTE = (
    "Some prompts, labels or scorers were given to this run. It cannot tell whether they were made on the "
    "items that it reports."
)
_PACKAGES = ("zepo-frm", "torch", "transformers", "dspy", "numpy", "scipy")


def outcomes_of(cells: Sequence[Cell], ledger: Ledger) -> Outcomes:
    outcomes: dict[ArmKey, dict[int, Outcome]] = {}
    for cell in cells:
        if isinstance(outcome := _outcome(cell, ledger), Outcome):
            outcomes.setdefault(cell.key, {})[cell.seed] = outcome
    return outcomes


def collect_results(
    config: GridConfig, data: GridData, cells: Sequence[Cell], ledger: Ledger, work: Workspace
) -> GridResults:
    outcomes, rows = outcomes_of(cells, ledger), [_row(cell, ledger) for cell in cells]
    arms = [
        _over_seeds(key, [row for row, cell in zip(rows, cells, strict=True) if cell.key == key], outcomes)
        for key in dict.fromkeys(cell.key for cell in cells)
    ]
    comparisons = compare_arms(
        outcomes, DEFAULT_COMPARISONS if config.comparisons is None else config.comparisons
    )
    stages = [stage for stage in in_order(final_stages(cells)) if stage in ledger.products]
    wordings = {stage.name: it for stage in stages if isinstance(it := ledger.products[stage], Wording)}
    decided = {
        key: {seed: it for seed, it in seeds.items() if isinstance(it, DecisionOutcome)}
        for key, seeds in outcomes.items()
    }
    tasks = (*config.judge_tasks, *config.decision_tasks)
    logs = (task for task in config.log_tasks if task.name in data.logs)
    named = [NAMED_SETS[task.data] for task in (*tasks, *logs) if task.is_named_set]
    balanced = {name: None for splits in data.splits.values() for name, it in splits.items() if it.balanced}
    taus = {it.tau for seeds in decided.values() for it in seeds.values()}
    given = config.scorers or config.labels.prompt or any(task.prompt for task in tasks)
    checked = ["StereoSet, Nadeem et al. 2021 (CC BY-SA 4.0)" for row in arms if row.kind == "annotator"]
    return GridResults(
        config=config,
        findings=findings(rows, comparisons),
        notes=[
            *data.skipped,
            *([_SAMPLE_NOTE] if any(entry.model_written for entry in named) else []),
            *(_PLANTED_NOTE.format(it.name) for it in tasks if it.data == "sample_chains:planted"),
            *([_BALANCED_NOTE.format(", ".join(balanced))] if balanced else []),
            *([_GIVEN_NOTE] if given else []),
            *dict.fromkeys(caveat for stage in stages for caveat in ledger.finished[stage].caveats),
        ],
        credits=list(dict.fromkeys([*(entry.credit for entry in named), *checked])),
        rows=rows,
        arms=arms,
        comparisons=comparisons,
        model_comparisons=compare_models(outcomes),
        curves=[it for key, seeds in decided.items() if seeds for it in vote_curves(key, seeds, taus)],
        searches=[it.search for it in wordings.values() if it.search],
        random_paraphrases={
            name.partition(": ")[2]: it.instruction for name, it in wordings.items() if not it.search
        },
        reward_models=[record for stage in stages if (record := _reward_model(stage, ledger))],
        costs=[
            StageCost(stage=stage.name, calls=done.calls, tokens=done.tokens)
            for stage in ledger.distinct(stages)
            if (done := ledger.finished[stage]).calls
        ],
        versions=_versions(stages, work),
    )


def _outcome(cell: Cell, ledger: Ledger) -> Outcome | str | None:
    """Or why the arm does not apply, or None if it failed."""
    if cell.outcome is None:
        return cell.without_stages
    return ledger.value(cell.outcome) if cell.outcome.stage in ledger.products else None


def _row(cell: Cell, ledger: Ledger) -> Row:
    about: dict[str, Any] = dict(cell.key) | {"seed": cell.seed}
    outcome = _outcome(cell, ledger)
    if outcome is None:
        return Row(**about, failed=str(ledger.failures[cell.stages[-1]]))
    if isinstance(outcome, str):
        return Row(**about, not_applicable=outcome)
    products = [(stage.setup, ledger.products[stage]) for stage in cell.stages]
    bias, biased = outcome.finding() if cell.key.is_baseline else (None, None)
    return Row(
        **about,
        **outcome.summary([outcome], seed=cell.seed),
        kept_start=any(isinstance(it, Wording) and it.kept_start for _, it in products),
        bias=bias,
        biased=biased,
        items=outcome.items,
        calls=outcome.calls,
        tokens=outcome.tokens + sum(it.tokens for setup, it in products if not setup),
        setup_tokens=outcome.setup_tokens + sum(it.tokens for setup, it in products if setup),
        file=outcome.file,
    )


def _over_seeds(key: ArmKey, rows: Sequence[Row], outcomes: Outcomes) -> Row:
    failed = " ".join(f"Seed {row.seed}: {row.failed}" for row in rows if row.failed) or None
    done = [row for row in rows if row.figures]
    if len(done) < 2:
        return (done or rows)[0].model_copy(update={"seed": None, "failed": failed})
    seeds = list(outcomes[key].values())
    means = {
        name: round(fmean(getattr(row, name) for row in done)) for name in ("items", "tokens", "setup_tokens")
    }
    summary = seeds[0].summary(seeds, seed=0) | means
    summary["calls"] = done[0].calls and fmean(row.calls or 0 for row in done)
    summary |= {
        "bias": done[0].bias and f"With seed {done[0].seed}: {done[0].bias}",
        "biased": done[0].biased,
    }
    return Row(
        **dict(key), **summary, seed=None, failed=failed, kept_start=all(row.kept_start for row in done)
    )


def _reward_model(stage: Stage, ledger: Ledger) -> RewardModelRecord | None:
    if not isinstance(trained := ledger.products[stage], Trained):
        return None
    files = [it.file for need in stage.needs if isinstance(it := ledger.products[need], Labels)]
    named = {"name": stage.name.partition(": ")[2], "labels_file": next(iter(files), None)}
    return trained.record.model_copy(update=named)


def _versions(stages: Sequence[Stage], work: Workspace) -> dict[str, str]:
    specs = models_in(*(stage.arguments for stage in stages))
    packages = {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}
    return packages | {spec.label: work.model(spec).identity for spec in specs}
