"""The rows measured so far, as a file and as a Markdown table."""

import os
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from benchmarks.harness import CLOCK_VARIABLE, Line
from zepo.errors import InputError
from zepo.io.output import write_text

# Each is a module with `measure(options)`.
ROWS = (
    *("scoring", "panel", "prefix_cache", "search", "racing", "settling", "audit", "formats", "steps"),
    *("two_jobs", "sampling", "vote", "grid", "scale"),
)
_SETTINGS = ("OMP_NUM_THREADS", "OMP_WAIT_POLICY", "ZEPO_DTYPE", "ZEPO_PREFIX_MEMORY_MB", CLOCK_VARIABLE)


class Row(BaseModel):
    machine: str
    seconds: float
    lines: list[dict[str, str | bool | None]]


class Results(BaseModel):
    format_version: Literal[1] = 1
    smoke: bool = False
    rows: dict[str, Row] = {}

    @classmethod
    def load(cls, path: Path, *, smoke: bool) -> Self:
        if not path.exists():
            return cls(smoke=smoke)
        try:
            results = cls.model_validate_json(path.read_bytes())
        except (OSError, ValidationError) as error:
            raise InputError(
                f"{path} does not hold benchmark results. Name another --results file."
            ) from error
        if results.smoke != smoke:
            raise InputError(
                f"{path}: smoke runs and real ones cannot share a file. Name another --results file."
            )
        return results

    def add(self, name: str, lines: Sequence[Line], seconds: float, path: Path) -> None:
        kept = [(line._replace(met=None) if self.smoke else line)._asdict() for line in lines]
        self.rows[name] = Row(machine=_machine(), seconds=round(seconds), lines=kept)
        write_text(path, self.model_dump_json(indent=2) + "\n")

    def markdown(self) -> str:
        table, notes = ["| # | Work | Against | Measured | Target | Met |", "| --- " * 6 + "|"], []
        lines = [Line(**line) for name in ROWS if name in self.rows for line in self.rows[name].lines]
        for number, line in enumerate(lines, start=1):
            met = {True: "yes", False: "**no**", None: ""}[line.met]
            cells = [str(number), line.work, line.against, line.measured, line.target, met]
            table.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
            notes += [f"- **{number}.** {line.note}"] if line.note else []
        machines: dict[str, list[str]] = {}
        for name, row in self.rows.items():
            machines.setdefault(row.machine, []).append(name)
        closing = [f"Measured on {machine}: {', '.join(names)}." for machine, names in machines.items()]
        if absent := [name for name in ROWS if name not in self.rows]:
            closing.append(f"Not run: {', '.join(absent)}.")
        if self.smoke:
            closing.append("A smoke run: these figures say nothing about speed.")
        return "\n\n".join(filter(None, ["\n".join(table), "\n".join(notes), *closing]))


def _machine() -> str:
    described = Path("/proc/cpuinfo").read_text().splitlines() if Path("/proc/cpuinfo").exists() else []
    names = [line.partition(":")[2].strip() for line in described if line.startswith("model name")]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    parts = [names[0] if names else platform.processor() or platform.machine(), f"{cores} cores"]
    parts += _accelerators()
    parts += [f"{name}={os.environ[name]}" for name in _SETTINGS if os.environ.get(name)]
    return ", ".join([*parts, *(f"{name} {version(name)}" for name in ("torch", "transformers"))])


def _accelerators() -> list[str]:
    """Models move to one unasked, so its figures must not pass for the CPU's."""
    if version("torch").endswith("+cpu"):
        return []
    import torch

    device = torch.accelerator.current_accelerator(check_available=True)
    if device is None:
        return []
    return [torch.cuda.get_device_name() if device.type == "cuda" else device.type.upper()]
