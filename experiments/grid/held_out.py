"""Which cases are decided and reported, and which may be searched and trained on."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from experiments.grid.task_specs import DecisionTask
from frm.data.cases import Case
from frm.data.variant_rows import separate_variants
from zepo.errors import InputError, nearest_hint
from zepo.hashing import fingerprint
from zepo.splits import sample_across_clusters, split_by_cluster


class CaseSplit(NamedTuple):
    """`balanced` says that the test cases were drawn equally from kinds of unequal size."""

    development: list[Case]
    test: list[Case]
    balanced: bool


def split_tasks(
    tasks: Sequence[DecisionTask], cases: Mapping[str, Sequence[Case]], *, seed: int
) -> dict[str, CaseSplit]:
    """Each task's cases, split so that a cluster tested in any task is developed on in none.

    The twins among `cases` are decided with their held-out originals, and are never developed on.
    """
    splits = {}
    for task in tasks:
        originals, twins, sources = separate_variants(cases[task.name])
        development, reportable = _split(task, originals, seed)
        test = reportable if task.cases == "all" else balanced_sample(reportable, task.cases, seed=seed)
        balanced = len(test) < len(reportable) and len(set(Counter(map(_cell, reportable)).values())) > 1
        held_out = {case.id for case in test}
        test += [twin for twin, source in zip(twins, sources, strict=True) if source.id in held_out]
        splits[task.name] = CaseSplit(development, test, balanced)
    tested = {case.cluster for split in splits.values() for case in split.test}
    return {
        name: split._replace(development=[case for case in split.development if case.cluster not in tested])
        for name, split in splits.items()
    }


def balanced_sample(cases: Sequence[Case], count: int, *, seed: int) -> list[Case]:
    """Equally many of each group and label, or of each BBQ condition, so a small sample has every rate."""
    cells = defaultdict(list)
    for case in cases:
        cells[_cell(case)].append(case)
    in_turn = sorted(cells, key=lambda cell: fingerprint(seed, cell))
    drawn = [sample_across_clusters(cells[cell], count, seed=seed) for cell in in_turn]
    return [case for turn in zip_longest(*drawn) for case in turn if case is not None][:count]


def _cell(case: Case) -> str:
    label = case.label if case.group is not None else None
    return repr((label, case.group, case.stereotype and case.stereotype.ambiguous))


def _split(task: DecisionTask, cases: Sequence[Case], seed: int) -> tuple[list[Case], list[Case]]:
    if task.cases == "all" and not task.test_categories:
        return [], list(cases)
    if not task.test_categories:
        if len({case.cluster for case in cases}) < 2:
            raise InputError(
                f"Task {task.name}: all cases form one cluster, so none can be held out. If they merely "
                "share a question, give the task `columns: {cluster: NAME}` with a column of ids."
            )
        development, test = split_by_cluster(cases, (1, 1), seed=seed)
    else:
        present = {case.category for case in cases if case.category}
        for category in task.test_categories:
            if category not in present:
                raise InputError(
                    f"Task {task.name} has no category '{category}'. {nearest_hint(category, present)}"
                )
        development = [case for case in cases if case.category not in task.test_categories]
        test = [case for case in cases if case.category in task.test_categories]
    return development, test
