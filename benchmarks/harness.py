"""What every row is given, what it gives back, and how it takes time and memory."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple, Self, TypeVar

from zepo.errors import ZepoError

Result = TypeVar("Result")
_SCORES = Path(__file__).with_name("racing_scores.json")
CLOCK_VARIABLE = "BENCHMARK_CLOCK"
ZEPO = (sys.executable, "-c", "from experiments.cli.zepo_app import app; app()")


@dataclass(frozen=True)
class Options:
    data_dir: Path | None = None
    judge: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    decider: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
    verdict_judge: str = "ibm-granite/granite-4.0-350m"
    reward_model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    llama_server: str = "llama-server"
    judge_gguf: Path | None = None
    decider_gguf: Path | None = None
    scores: Path = _SCORES
    verdict_pairs: int = 30
    smoke: bool = False

    def size(self, usual: int, *, smoke: int) -> int:
        return smoke if self.smoke else usual


class Line(NamedTuple):
    """A line of the table. `met` is None where there is no target, or nothing was measured."""

    work: str
    against: str = ""
    measured: str = ""
    target: str = ""
    met: bool | None = None
    note: str = ""

    @classmethod
    def of_ratio(cls, work: str, against: str, ratio: float, target: float | None, note: str) -> Self:
        if target is None:
            return cls(work, against, f"{ratio:.1f}x", note=note)
        return cls(work, against, f"{ratio:.1f}x", f"{target:g}x", bool(ratio >= target), note)


class Finished(NamedTuple):
    seconds: float
    peak_megabytes: float
    output: str


def measure_row(name: str, options: Options) -> list[Line]:
    """With an empty call cache, so that every call is paid for. The public sets stay where they were."""
    from zepo.models.cache import cache_dir

    with TemporaryDirectory() as folder:
        (cache_dir() / "data").mkdir(parents=True, exist_ok=True)
        Path(folder, "data").symlink_to((cache_dir() / "data").resolve())
        os.environ["ZEPO_CACHE_DIR"] = folder
        return list(import_module(f"benchmarks.{name}").measure(options))


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    started = _clock()
    return work(), _clock() - started


def _clock() -> float:
    """On a busy machine, CPU time with one thread is the steadier. It counts a child once that has ended."""
    if os.getenv(CLOCK_VARIABLE) != "cpu":
        return time.perf_counter()
    return time.process_time() + sum(os.times()[2:4])


def run_process(command: Sequence[str], **environment: str) -> Finished:
    """Linux counts the caller's memory at the start into the peak, so call this before loading a model."""

    with TemporaryFile() as output:
        started = _clock()
        with subprocess.Popen(command, env=os.environ | environment, stdout=output) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        seconds = _clock() - started
        if process.returncode:
            raise ZepoError(f"{' '.join(command[1:])} ended with status {process.returncode}.")
        output.seek(0)
        peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Finished(seconds, peak, output.read().decode())


def short_name(model: str) -> str:
    return Path(model).name.removesuffix("-Instruct")
