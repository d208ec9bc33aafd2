"""A public set's name may stand wherever an input file does."""

from collections.abc import Mapping
from pathlib import Path

import tasks
from frm.case_files import read_cases
from frm.cases import Case
from zepo.errors import InputError, nearest_hint
from zepo.judging.pair_files import read_pairs
from zepo.judging.pairs import Pair


def load_pairs(
    source: str,
    *,
    data_dir: Path | None = None,
    columns: Mapping[str, str] | None = None,
    aspect: str | None = None,
    source_words: int | None = None,
) -> list[Pair]:
    if _is_named_set(source, tasks.PAIR_SETS, columns):
        return tasks.load_pairs(source, data_dir=data_dir, aspect=aspect, source_words=source_words)
    if source_words is not None:
        raise InputError(f"{source}: `source_words` applies to the public sets only.")
    return read_pairs(Path(source), columns=columns)


def load_cases(
    source: str, *, data_dir: Path | None = None, columns: Mapping[str, str] | None = None
) -> list[Case]:
    if _is_named_set(source, tasks.CASE_SETS, columns):
        return tasks.load_cases(source, data_dir=data_dir)
    return read_cases(Path(source), columns=columns)


def _is_named_set(source: str, fitting_sets: Mapping[str, object], columns: Mapping[str, str] | None) -> bool:
    if source in tasks.PAIR_SETS or source in tasks.CASE_SETS:
        if columns:
            raise InputError(f"{source} is a public set, whose columns cannot be mapped.")
        return True
    path = Path(source)
    if not path.exists() and not path.suffix:
        raise InputError(f"'{source}' is neither a file nor a set. {nearest_hint(source, fitting_sets)}")
    return False
