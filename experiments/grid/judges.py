"""The judge's arms: the starting and the optimised prompt on the same held-out pairs."""

from collections.abc import Iterator, Sequence

import numpy as np

from experiments.grid.config import JudgeTask, ModelSpec
from experiments.grid.results import Row
from experiments.grid.workspace import Workspace
from optimizers.search import split_items
from tasks import PAIR_SETS
from zepo.intervals import estimate_mean
from zepo.judging.audit import audit_readings, calls_agreeing
from zepo.judging.pairs import Pair
from zepo.judging.problem import JudgeProblem
from zepo.models.usage import metered
from zepo.progress import announce


def judge_rows(
    work: Workspace, task: JudgeTask, pairs: Sequence[Pair], spec: ModelSpec, seed: int
) -> Iterator[Row]:
    aspect = task.aspect or (PAIR_SETS[task.data].aspects[0] if task.data in PAIR_SETS else None)
    problem, settings = JudgeProblem(task.instruction, aspect=aspect), work.config.search.judge
    test = split_items(pairs, settings, seed=seed).test
    work.close_models(keep=(spec, work.config.models.paraphraser))

    def row(instruction: str, **about: object) -> tuple[Row, np.ndarray]:
        with metered() as usage:
            (readings,) = problem.read_items(work.model(spec), [instruction], test)
        figures = dict(audit_readings(test, readings, seed=seed))
        figures = {"accuracy": figures.pop("agreement"), **figures}
        cell = {"task": task.name, "kind": "judge", "model": spec.name, "seed": seed, "items": len(test)}
        return Row(**cell, **about, figures=figures, tokens=usage.tokens), calls_agreeing(test, readings)

    announce(f"Judging: {task.name}, {spec.name}, seed {seed}")
    start, start_hits = row(problem.instruction, arm="judge_start")
    if "judge_start" in work.config.arms:
        yield start
    if "judge_optimised" in work.config.arms:
        artifact = work.search(problem, pairs, task=task.name, spec=spec, settings=settings, seed=seed)
        optimised, hits = row(
            artifact.instruction,
            arm="judge_optimised",
            kept_start=not artifact.improved,
            setup_tokens=artifact.search.tokens,
        )
        clusters = [pair.cluster for pair in test for _ in range(2)]
        optimised.figures["accuracy_gain"] = estimate_mean(
            (hits - start_hits).ravel(), clusters=clusters, seed=seed
        )
        yield optimised
