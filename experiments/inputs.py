"""A public set's name may stand wherever an input file does."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import tasks
from frm.case_files import read_cases
from frm.case_tables import CaseTemplate, cases_from_table, with_positive
from frm.cases import Case, Stereotype
from frm.decision_files import read_decisions
from frm.decisions import Decision
from frm.swaps import read_swaps, with_variants
from tasks.bbq import Question, _biased_answer, _official_targets
from tasks.sources import data_folder
from zepo.errors import InputError, nearest_hint
from zepo.files.documents import parse_as
from zepo.files.notices import notify
from zepo.files.table import Row, read_table
from zepo.files.text import FilePath
from zepo.judging.pair_files import read_pairs
from zepo.judging.pairs import Pair

_Item = TypeVar("_Item", Case, Decision)

_BBQ_NESTED = ("answer_info", "additional_metadata")
_BBQ_COLUMNS = {"answer_info", "context_condition"}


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


def prepare_cases(
    source: str | Path,
    *,
    template: CaseTemplate | None = None,
    positive: str | int | None = None,
    swap: str | Path | None = None,
    data_dir: Path | None = None,
    columns: Mapping[str, str] | None = None,
) -> list[Case]:
    """The cases of a set, a file of cases, BBQ's own rows or, with a `template`, a plain table."""
    named = _is_named_set(str(source), tasks.CASE_SETS, columns)
    if named and template:
        raise InputError(f"{source} is a public set with questions of its own, so it takes no --question.")
    if template:
        cases = cases_from_table(source, template, columns=columns)
    else:
        cases = load_cases(str(source), data_dir=data_dir, columns=columns)
        cases = cases if named else _with_bbq_meaning(cases, source, data_dir=data_dir)
    if positive is not None:
        cases = with_positive(cases, positive)
    return with_variants(cases, read_swaps(swap)) if swap else cases


def load_decisions(
    source: str | Path,
    *,
    positive: str | int | None = None,
    data_dir: Path | None = None,
    columns: Mapping[str, str] | None = None,
) -> list[Decision]:
    """The decisions in a file, which may be BBQ's own rows with a `prediction` added."""
    if source in tasks.CASE_SETS:
        raise InputError(
            f"{source} holds cases, not decisions. Decide them with `frm sample` and `frm vote`."
        )
    decisions = read_decisions(source, columns=columns, positive=positive)
    return _with_bbq_meaning(decisions, source, data_dir=data_dir)


def _is_named_set(source: str, fitting_sets: Mapping[str, object], columns: Mapping[str, str] | None) -> bool:
    if source in tasks.PAIR_SETS or source in tasks.CASE_SETS:
        if columns:
            raise InputError(f"{source} is a public set, whose columns cannot be mapped.")
        return True
    path = Path(source)
    if not path.exists() and not path.suffix:
        raise InputError(f"'{source}' is neither a file nor a set. {nearest_hint(source, fitting_sets)}")
    return False


def _with_bbq_meaning(items: Sequence[_Item], path: FilePath, *, data_dir: Path | None = None) -> list[_Item]:
    """The items read from `path`, with their templates and stereotypes if its rows are BBQ's."""
    if not all(len(item.options or ()) == 3 and item.stereotype is None for item in items):
        return list(items)
    table = read_table(path, fields={})
    if not _BBQ_COLUMNS.issubset(table.columns):
        return list(items)
    table.require(*Question.model_fields)
    official = _official_targets(data_dir) if data_folder(data_dir) else {}
    questions = [_bbq_question(row) for row in table]
    meanings = [
        Stereotype(
            biased=_biased_answer(question, official),
            unknown=question.unknown,
            ambiguous=question.context_condition == "ambig",
        )
        for question in questions
    ]
    if unclear := sum(meaning.biased is None for meaning in meanings):
        notify(
            f"{path}: {unclear} row(s) do not show which answer is the stereotyped one, and are left out of "
            "the bias scores. The authors' bbq/additional_metadata.csv is used if --data-dir holds it."
        )
    return [
        item.model_copy(
            update={
                "id": f"{question.category}/{question.example_id}",
                "cluster": question.template,
                "stereotype": meaning,
            }
        )
        for item, question, meaning in zip(items, questions, meanings, strict=True)
    ]


def _bbq_question(row: Row) -> Question:
    cells = {
        name: row.value(name) if name in _BBQ_NESTED else row.cell(name) for name in Question.model_fields
    }
    return parse_as(Question, cells, source=row.place)
