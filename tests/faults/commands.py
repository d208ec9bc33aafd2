"""Running a command in a process of its own, with a fault at an exact moment.

Moments are counted, never timed: each reply that is stored, each other write to the cache or the study, each
step of training, and each opening, flushing and renaming of a file that is written.
"""

import logging
import multiprocessing
import os
import resource
import signal
import sqlite3
import sys
import threading
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from typer.testing import CliRunner

from experiments.cli import frm_app, grid, zepo_app

APPS = {"zepo": zepo_app.app, "frm": frm_app.app, "grid": grid.app}
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(["tests.faults.preloaded"])
# Starting a process collects the exit status of the others, and each status can be read only once.
_reaping = threading.Lock()


class Fault(NamedTuple):
    """`what` happens just before the `count`-th moment that begins with `moment`."""

    what: str
    moment: str
    count: int = 1


class Outcome(NamedTuple):
    status: int
    stdout: str = ""
    stderr: str = ""
    moments: tuple = ()


def run(program, *arguments, cache, fault=None, **variables):
    ours, theirs = _processes.Pipe(duplex=False)
    environment = os.environ | {"ZEPO_CACHE_DIR": str(cache), **variables}
    process = _processes.Process(
        target=_run_here, args=(program, list(map(str, arguments)), environment, fault, theirs)
    )
    with _reaping, theirs:
        process.start()
    try:
        return ours.recv()
    except EOFError:
        with _reaping:
            process.join()
            return Outcome(process.exitcode)
    finally:
        with _reaping, ours:
            process.kill()
            process.join()


def call(function, *arguments):
    """For set-up that needs the heavy libraries, which the forked processes already have."""
    process = _processes.Process(target=function, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == 0


def _fill_disk():
    """No file can grow, or be written to. It is the system that refuses, so native code meets it too."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def _nearly_fill_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


_FAULTS = {
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "ctrl-c": lambda: signal.raise_signal(signal.SIGINT),
    "full disk": _fill_disk,
    "nearly full disk": _nearly_fill_disk,
}


def _run_here(program, arguments, environment, fault, pipe):
    os.environ.clear()
    os.environ |= environment
    signal.signal(signal.SIGINT, signal.default_int_handler)
    moments, met = [], Counter()

    def reach(moment):
        moments.append(moment)
        if fault and moment.startswith(fault.moment):
            met[fault] += 1
            if met[fault] == fault.count:
                _FAULTS[fault.what]()

    _watch_databases(reach)
    _watch_files(reach)
    _watch_training(reach)
    if environment.get("LOG_EVERYTHING"):
        logging.basicConfig(level=logging.DEBUG, filename=environment["LOG_EVERYTHING"], force=True)
    result = CliRunner().invoke(APPS[program], arguments, catch_exceptions=False)
    pipe.send(Outcome(result.exit_code, result.stdout, result.stderr, tuple(moments)))


def _watch_databases(reach):
    connect = sqlite3.connect

    def watched(path, *arguments, **settings):
        kind = {".sqlite": "cache", ".db": "study"}.get(Path(path).suffix)
        if kind is None:
            return connect(path, *arguments, **settings)

        def before(statement, *values):
            if kind == "cache" and "completion_tokens" in str(values):
                reach("reply: from the server, about to be stored")
            elif not statement.lstrip().startswith("SELECT"):
                reach(f"{kind}: {' '.join(statement.split())}")

        class Cursor(sqlite3.Cursor):
            def execute(self, statement, *values):
                before(statement, *values)
                return super().execute(statement, *values)

        class Connection(sqlite3.Connection):
            def cursor(self):
                return super().cursor(Cursor)

            def execute(self, *statement):
                return self.cursor().execute(*statement)

            def commit(self):
                if self.in_transaction:
                    before("COMMIT")
                super().commit()

        return connect(path, *arguments, **settings, factory=Connection)

    sqlite3.connect = sqlite3.dbapi2.connect = watched


def _watch_files(reach):
    def on_event(event, details):
        if event in ("open", "os.rename") and ".partial" in (path := str(details[0])):
            action = "rename" if event == "os.rename" else "flush" if "+" in str(details[1]) else "open"
            reach(f"{'model' if 'reward_models' in path else 'output'}: {action} {Path(path).name}")

    sys.addaudithook(on_event)


def _watch_training(reach):
    from torch.optim.optimizer import register_optimizer_step_post_hook

    register_optimizer_step_post_hook(lambda *_: reach("training: step"))
