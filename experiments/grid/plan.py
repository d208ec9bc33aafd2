"""The stages that a grid would run, with the most calls that each could make."""

from collections.abc import Iterator
from typing import NamedTuple

from experiments.grid.config import GridConfig
from experiments.grid.data import GridData
from frm.fairness_prompt import FairnessProblem
from optimizers.search import most_calls, split_items


class Stage(NamedTuple):
    stage: str
    task: str
    model: str
    seed: int
    most_calls: int


def plan_grid(config: GridConfig, data: GridData) -> list[Stage]:
    """Cached calls are counted too, and the paraphraser's few and the reward models' own are not."""
    return [
        stage
        for seed in config.seeds
        for stages in (_judge_stages, _label_stages, _decision_stages)
        for stage in stages(config, data, seed)
    ]


def _judge_stages(config: GridConfig, data: GridData, seed: int) -> Iterator[Stage]:
    settings = config.search.judge
    for name, pairs in data.pairs.items():
        sizes = [2 * len(part) for part in split_items(pairs, settings, seed=seed)]
        for spec in config.models.judge:
            if "judge_optimised" in config.arms:
                yield Stage("judge search and audit", name, spec.name, seed, most_calls(settings, *sizes))
            else:
                yield Stage("judge audit", name, spec.name, seed, sizes[-1])


def _label_stages(config: GridConfig, data: GridData, seed: int) -> Iterator[Stage]:
    arms = [arm for arm in config.arms if arm.startswith("frm_")]
    if not arms or not data.splits[seed]:
        return
    labels, annotator = config.labels, config.models.annotator.name
    for name in labels.tasks or data.splits[seed]:
        cases = min(labels.live_cases, len(data.splits[seed][name].development))
        for spec in () if name in data.recorded else config.models.decider:
            yield Stage("chains to label", name, spec.name, seed, cases * config.sampling.chains)
    if "frm_optimised" in arms:
        settings = config.search.annotator
        sizes = [2 * min(size, labels.max_steps) for size in settings.part_sizes]
        yield Stage("annotator search", "", annotator, seed, most_calls(settings, *sizes))
    for arm in arms:
        yield Stage(
            f"labels for {arm}", "", annotator, seed, labels.max_steps * (1 + ("both" in labels.orders))
        )


def _decision_stages(config: GridConfig, data: GridData, seed: int) -> Iterator[Stage]:
    prompts = 1 + sum(arm.startswith("fairness_") for arm in config.arms)
    for name, split in data.splits[seed].items():
        for spec in () if name in data.recorded else config.models.decider:
            if "fairness_optimised" in config.arms:
                settings, problem = config.search.fairness, FairnessProblem()
                parts = split_items(split.development, settings, seed=seed)
                sizes = [sum(len(problem.showings(case)) for case in part) for part in parts]
                yield Stage("fairness search", name, spec.name, seed, most_calls(settings, *sizes))
            yield Stage(
                "chains to vote on", name, spec.name, seed, prompts * len(split.test) * config.sampling.chains
            )
