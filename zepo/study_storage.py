"""Where Optuna studies are kept: a SQLite file that several writers may share, or a database."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path

import optuna
from filelock import FileLock
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from zepo.errors import ZepoError


def storage_url(storage: str | Path) -> str:
    """A path is a SQLite file; a string is any Optuna storage URL."""
    if isinstance(storage, str):
        return storage
    storage.parent.mkdir(parents=True, exist_ok=True)
    return URL.create("sqlite", database=str(storage.resolve())).render_as_string()


@contextmanager
def quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


@contextmanager
def writing_studies(storage: str | Path) -> Iterator[None]:
    """Writers of one file take turns, since SQLite gives up on a lock after seconds."""
    where = storage if isinstance(storage, Path) else "the study storage"
    try:
        with quiet_optuna(), _turn(storage):
            yield
    except sqlite3.Error as error:
        raise ZepoError(f"{where}: the study cannot be recorded ({error}).") from error
    except (SQLAlchemyError, optuna.exceptions.StorageInternalError) as error:
        cause = getattr(error.__cause__ or error, "orig", None) or error.__cause__ or type(error).__name__
        raise ZepoError(f"{where}: the study cannot be recorded ({cause}).") from error


def _turn(storage: str | Path) -> AbstractContextManager[object]:
    return (
        FileLock(storage.with_name(f".{storage.name}.lock")) if isinstance(storage, Path) else nullcontext()
    )


def lay_out_tables(path: Path) -> None:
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
