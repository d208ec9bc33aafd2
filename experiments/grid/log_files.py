"""Reading a task of recorded answers."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from experiments.grid.task_specs import LogTask
from experiments.inputs import load_decisions
from frm.data.decisions import Decision
from frm.metrics.table import DecisionTable
from frm.metrics.twins import check_variants
from tasks.registry import locate_log
from zepo.errors import InputError, check_name
from zepo.judging.calls import Calls
from zepo.judging.log_reading import read_logs
from zepo.judging.ratings.logs import read_rating_logs

# By the values of the task's columns `by`.
Parts = Mapping[tuple[str, ...], Calls | list[Decision]]


def read_log_task(task: LogTask, data_dir: Path | None) -> Parts:
    """Empty for a set that has no download, unless the data folder holds it."""
    source: Any = locate_log(task.data, data_dir=data_dir) if task.is_named_set else task.data
    if source is None:
        return {}
    with task.read.applied():
        parts = _read(task, source, [*task.by, *task.only])
    for at, (column, value) in enumerate(task.only.items(), len(task.by)):
        check_name(f"{column} in {task.name} named", value, {values[at] for values in parts})
    wanted = tuple(task.only.values())
    kept = {values[: len(task.by)]: it for values, it in parts.items() if values[len(task.by) :] == wanted}
    if not kept:
        raise InputError(f"Task {task.name}: no row has all the values in `only`.")
    for part in kept.values():
        _check(task, part)
    return kept


def _read(task: LogTask, source: Any, by: list[str]) -> Parts:
    if task.kind == "verdicts":
        return read_logs(source, by=by, columns=task.columns)
    if task.kind == "ratings":
        return read_rating_logs(source, by=by, scale=task.scale, columns=task.columns)
    parts = defaultdict(list)
    for it in load_decisions(source, positive=task.positive, columns=task.columns, groups=task.groups, by=by):
        parts[tuple(dict(it.columns).get(name) or "" for name in by)].append(it)
    return parts


def _check(task: LogTask, part: Calls | list[Decision]) -> None:
    if isinstance(part, list):
        check_variants(DecisionTable.of(part), task.original, task.controls)
        return
    if task.kind == "verdicts" and part.options != 2:
        raise InputError(f"Task {task.name}: the grid compares pairs, but this log shows more texts.")
    for what, name, names in (("prompt", task.start, part.prompt), ("judge", task.escalate_to, part.judge)):
        if name is not None:
            check_name(f"{what} in {task.name} named", name, set(names))
