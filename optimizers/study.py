"""The record of a search: an Optuna study with a trial for each candidate."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from difflib import ndiff
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.distributions import IntDistribution
from optuna.trial import TrialState
from optuna_dashboard import save_note
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from optimizers.greedy import Candidate
from zepo.errors import InputError, ZepoError

FORMAT_VERSION = 1


class StudyRecord:
    """Only finished trials are written, and none twice, so a stopped search leaves nothing to repair."""

    def __init__(self, storage: str | Path, name: str, *, rounds: int, about: Mapping[str, Any]) -> None:
        self._rounds = IntDistribution(0, max(rounds, 1))
        self._storage = storage
        with _writing(self._storage):
            if isinstance(storage, Path):
                _lay_out(storage)
            self._study = optuna.create_study(
                storage=storage_url(storage), study_name=name, direction="maximize", load_if_exists=True
            )
            for key, value in {"format_version": FORMAT_VERSION, **about}.items():
                self._study.set_user_attr(key, value)

    def add(self, candidate: Candidate) -> None:
        with _writing(self._storage):
            trials = self._trials_by_instruction()
            if candidate.instruction not in trials:
                parent = trials[candidate.parent.instruction].number if candidate.parent else None
                self._study.add_trial(self._trial(candidate, parent))
                trials = self._trials_by_instruction()
            save_note(optuna.Trial(self._study, trials[candidate.instruction]._trial_id), _note(candidate))

    def conclude(self, instruction: str, outcome: str) -> None:
        with _writing(self._storage):
            self._study.set_user_attr("final_instruction", instruction)
            self._study.set_user_attr("outcome", outcome)
            save_note(self._study, f"{outcome}\n\n{_fenced(instruction)}")

    def _trials_by_instruction(self) -> dict[str, optuna.trial.FrozenTrial]:
        return {trial.user_attrs["instruction"]: trial for trial in self._study.trials}

    def _trial(self, candidate: Candidate, parent: int | None) -> optuna.trial.FrozenTrial:
        measured = "fairness" in candidate.figures
        state = TrialState.COMPLETE if measured else TrialState.FAIL
        pruned = candidate.pruned
        return optuna.create_trial(
            state=TrialState.PRUNED if pruned else state,
            value=candidate.score if measured else None,
            intermediate_values={pruned.items: candidate.score} if pruned and measured else None,
            params={"round": candidate.round},
            distributions={"round": self._rounds},
            # A rejected candidate is infeasible, so that `study.best_trial` is never one.
            constraints={"rejected": float(candidate.objection is not None)},
            user_attrs={
                "instruction": candidate.instruction,
                "parent": parent,
                "round": candidate.round,
                "rejected_because": candidate.objection,
                **({"pruned_because": pruned.reason, "pruned_after_items": pruned.items} if pruned else {}),
                **candidate.figures,
            },
        )


@contextmanager
def _writing(storage: str | Path) -> Iterator[None]:
    """Writers of one file take turns, since SQLite gives up on a lock after seconds."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    where = storage if isinstance(storage, Path) else "the study storage"
    try:
        with FileLock(storage.with_name(f".{storage.name}.lock")) if isinstance(storage, Path) else nullcontext():
            yield
    except sqlite3.Error as error:
        raise ZepoError(f"{where}: the study cannot be recorded ({error}).") from error
    except (SQLAlchemyError, optuna.exceptions.StorageInternalError) as error:
        cause = getattr(error.__cause__ or error, "orig", None) or error.__cause__ or type(error).__name__
        raise ZepoError(f"{where}: the study cannot be recorded ({cause}).") from error
    finally:
        optuna.logging.set_verbosity(verbosity)


def prepare_storage(url: str) -> str:
    """Make the tables before several writers race to. Returns the URL without its password or options."""
    try:
        address = make_url(url).set(query={})
        with _writing(url):
            optuna.storages.RDBStorage(url).engine.dispose()
    except (ArgumentError, ValueError):
        raise InputError("The study storage is not a URL such as postgresql://USER@HOST/DATABASE.") from None
    except ImportError as error:
        missing = getattr(error.__cause__, "name", None) or error.name
        raise InputError(f"The study storage needs the database driver '{missing}'. Install it.") from None
    return address.render_as_string(hide_password=True)


def storage_url(storage: str | Path) -> str:
    """A path is a SQLite file; a string is any Optuna storage URL."""
    if isinstance(storage, str):
        return storage
    storage.parent.mkdir(parents=True, exist_ok=True)
    return URL.create("sqlite", database=str(storage.resolve())).render_as_string()


def _lay_out(path: Path) -> None:
    """Give a new file all of Optuna's tables in one transaction.

    Optuna makes them one by one and never adds a missing index. Stopped before the unique index on names,
    it would start a second study of the same name in place of going on with the first.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        if database.execute("SELECT 1 FROM sqlite_master").fetchone():
            return
        with optuna.storages.RDBStorage("sqlite://").engine.connect() as in_memory:
            for statement in in_memory.connection.iterdump():
                if not statement.startswith(("BEGIN", "COMMIT")):
                    database.execute(statement)
        database.execute("COMMIT")


def _note(candidate: Candidate) -> str:
    parts = ["**Prompt**", _fenced(candidate.instruction)]
    if candidate.parent:
        parts += [
            "**Change from its parent**",
            _fenced(_word_diff(candidate.parent.instruction, candidate.instruction)),
        ]
    if candidate.objection:
        parts.append(f"**Rejected:** {candidate.objection}.")
    if candidate.pruned:
        parts.append(f"**Pruned** after {candidate.pruned.items} items: {candidate.pruned.reason}.")
    return "\n\n".join(parts)


def _word_diff(before: str, after: str) -> str:
    lines: list[str] = []
    for change in ndiff(before.split(), after.split()):
        if lines and lines[-1][0] == change[0]:
            lines[-1] += change[1:]
        elif change[0] != "?":
            lines.append(change)
    return "\n".join(lines)


def _fenced(text: str) -> str:
    """A Markdown code block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
