"""A grid's data, read and checked before any model is touched."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from experiments.grid.config import DecisionTask, GridConfig
from experiments.grid.held_out import CaseSplit, split_tasks
from experiments.inputs import load_pairs, prepare_cases
from frm.cases import Case
from frm.variant_rows import separate_variants
from optimizers.search import split_items
from zepo.errors import InputError
from zepo.judging.pairs import Pair


@dataclass(frozen=True)
class GridData:
    """`splits` is by seed and task name. `recorded` names the tasks whose cases come with chains."""

    pairs: dict[str, list[Pair]]
    splits: dict[int, dict[str, CaseSplit]]
    recorded: frozenset[str]

    @classmethod
    def load(cls, config: GridConfig, data_dir: Path | None) -> Self:
        pairs = {
            task.name: load_pairs(
                task.data,
                data_dir=data_dir,
                columns=task.columns,
                aspect=task.aspect,
                source_words=task.source_words,
            )
            for task in config.judge_tasks
        }
        cases = {task.name: _cases(task, data_dir) for task in config.decision_tasks}
        recorded = frozenset(name for name, rows in cases.items() if any(case.chains for case in rows))
        splits = {seed: split_tasks(config.decision_tasks, cases, seed=seed) for seed in config.seeds}
        data = cls(pairs, splits, recorded)
        data._check_searches_can_split(config)
        return data

    def _check_searches_can_split(self, config: GridConfig) -> None:
        searched: list[tuple[str, list]] = list(self.pairs.items())
        if "fairness_optimised" in config.arms:
            searched += [
                (name, split.development)
                for splits in self.splits.values()
                for name, split in splits.items()
                if name not in self.recorded
            ]
        for name, items in searched:
            try:
                split_items(items, config.search.judge, seed=0)
            except InputError as error:
                raise InputError(f"Task {name}: {error}") from None


def _cases(task: DecisionTask, data_dir: Path | None) -> list[Case]:
    rows = prepare_cases(
        task.data, positive=task.positive, swap=task.swap, data_dir=data_dir, columns=task.columns
    )
    cases = separate_variants(rows).originals
    without = [case.id for case in cases if not case.chains]
    if 0 < len(without) < len(cases):
        raise InputError(
            f"{task.data}: {len(without)} of {len(cases)} cases have no chains, the first being "
            f"'{without[0]}'. Give chains for all cases, or for none to have them sampled."
        )
    return cases
