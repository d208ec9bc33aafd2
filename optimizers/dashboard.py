"""Serving a run's studies in the Optuna dashboard."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from zepo.errors import InputError, ZepoError

STUDIES_FILE = "studies.db"


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        """The page polls every few seconds."""


def studies_in(run: str | Path) -> tuple[Path, list[str]]:
    """The studies' file and their names, given that file or its folder. Nothing is written."""
    path = Path(run) / STUDIES_FILE if Path(run).is_dir() else Path(run)
    if not path.is_file():
        raise InputError(
            f"{path}: does not exist. A grid writes {STUDIES_FILE} in its folder, and `zepo optimize` beside "
            "its artifact."
        )
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            return path, [name for (name,) in database.execute("SELECT study_name FROM studies")]
    except sqlite3.Error as error:
        raise InputError(f"{path}: is not a file of studies ({error}).") from None


@contextmanager
def dashboard_server(run: str | Path, *, host: str = "127.0.0.1", port: int = 8080) -> Iterator[WSGIServer]:
    """A listening server; call its `serve_forever`. Port 0 takes any free port."""
    path, _ = studies_in(run)
    from optuna_dashboard import wsgi

    from zepo.study_storage import storage_url

    try:
        server = make_server(host, port, wsgi(storage_url(path)), _Server, _QuietHandler)
    except OSError as error:
        raise ZepoError(
            f"Cannot listen on {host}:{port} ({error.strerror or error}). Choose another --port."
        ) from None
    with server:
        yield server
