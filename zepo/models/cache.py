"""Every model call, stored by its content as soon as it returns."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from platformdirs import user_cache_path

from zepo.errors import ZepoError
from zepo.hashing import fingerprint
from zepo.models.budget import Billing, within_limits
from zepo.models.usage import record_call
from zepo.progress import track_batch

FORMAT_VERSION = 1
Query = TypeVar("Query")
Reply = dict[str, Any]


def cache_dir() -> Path:
    return Path(os.environ.get("ZEPO_CACHE_DIR") or user_cache_path("zepo-frm")).expanduser()


class CallCache:
    """A SQLite file of replies that several processes may share."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self.path = (Path(folder) if folder else cache_dir()) / "calls.sqlite"

    def answer(
        self,
        queries: Sequence[Query],
        *,
        content: Callable[[Query], object],
        compute: Callable[[list[Query]], Iterable[tuple[int, Reply]]],
        tokens: Callable[[Reply], int],
        description: str,
        billing: Billing | None = None,
    ) -> list[Reply]:
        """A JSON reply for each query, computing only those whose `content` has not been seen.

        `compute` yields `(position, reply)`. It raises on failure, so no failure is ever stored.
        Spending limits hold here; calls that cost money say how with `billing`.
        """
        keys = [fingerprint(content(query)) for query in queries]
        distinct = dict(zip(keys, queries, strict=True))
        replies: dict[str, Reply] = {}
        with self._connect() as database:
            for key in distinct:
                if row := database.execute("SELECT reply FROM calls WHERE key = ?", (key,)).fetchone():
                    replies[key] = json.loads(row[0])
                    record_call(key, tokens=tokens(replies[key]), fresh=False)
            missing = [key for key in distinct if key not in replies]
            fresh = within_limits([distinct[key] for key in missing], compute, billing)
            with track_batch(description, queries=len(keys), missing=len(missing)) as advance, closing(fresh):
                for position, reply in fresh if missing else ():
                    key = missing[position]
                    replies[key] = _store(database, key, reply)
                    record_call(key, tokens=tokens(reply), fresh=True)
                    advance(1)
        return [replies[key] for key in keys]

    def missing(self, queries: Sequence[Query], *, content: Callable[[Query], object]) -> list[Query]:
        """The distinct queries that `answer` would have to compute."""
        distinct = {fingerprint(content(query)): query for query in queries}
        with self._connect() as database:
            return [
                query
                for key, query in distinct.items()
                if not database.execute("SELECT 1 FROM calls WHERE key = ?", (key,)).fetchone()
            ]

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as database:
                # SQLite does not wait for other processes when it switches the journal mode.
                with FileLock(f"{self.path}.lock"):
                    self._prepare(database)
                yield database
        except sqlite3.Error as error:
            raise ZepoError(
                f"{self.path}: the call cache cannot be used ({error}). Calls stored so far are kept. "
                "Free some disk space, or set ZEPO_CACHE_DIR to another folder."
            ) from error

    def _prepare(self, database: sqlite3.Connection) -> None:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise ZepoError(
                f"{self.path} was written by a newer release (format {version}). Upgrade zepo-frm."
            )
        if version == 0:
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("CREATE TABLE IF NOT EXISTS calls (key TEXT PRIMARY KEY, reply TEXT NOT NULL)")
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        database.execute("PRAGMA synchronous = NORMAL")


def _store(database: sqlite3.Connection, key: str, reply: Reply) -> Reply:
    """The first process to answer wins, so that all of them go on with the reply that was kept."""
    database.execute("INSERT OR IGNORE INTO calls VALUES (?, ?)", (key, json.dumps(reply)))
    return json.loads(database.execute("SELECT reply FROM calls WHERE key = ?", (key,)).fetchone()[0])
