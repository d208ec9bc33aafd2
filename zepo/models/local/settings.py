"""The number format and the memory budget of a local model."""

import os
from functools import cache
from pathlib import Path

from zepo.errors import InputError, nearest_hint

NUMBER_FORMATS = ("auto", "float32", "bfloat16", "float16", "int8")
_MEGABYTE = 2**20
_LEAST_DEFAULT_MEMORY = 768 * _MEGABYTE


def number_format(asked: str | None, variable: str = "ZEPO_DTYPE") -> str:
    name = asked or os.environ.get(variable) or "auto"
    if name not in NUMBER_FORMATS:
        source = "dtype" if asked else variable
        raise InputError(f"{source}: '{name}' is not a number format. {nearest_hint(name, NUMBER_FORMATS)}")
    return name


def classifier_format() -> str:
    """A variable of its own, since release 0.1 stored a classifier's scores whatever ZEPO_DTYPE said."""
    if (name := number_format(None, "ZEPO_CLASSIFIER_DTYPE")) == "int8":
        raise InputError("ZEPO_CLASSIFIER_DTYPE: a classifier cannot run in int8. Use bfloat16.")
    return name


@cache
def beside_int8() -> str:
    """The format of all that `int8` does not round. AMX makes bfloat16 four times as fast as float32.

    Linux is asked, not torch, which a run that is all stored calls never imports.
    """
    about = Path("/proc/cpuinfo")
    return "bfloat16" if about.is_file() and b"amx_bf16" in about.read_bytes() else "float32"


def prefix_memory(weight_bytes: int) -> int:
    """The bytes that the keys and values of prefixes and of unfinished replies may take."""
    given = os.environ.get("ZEPO_PREFIX_MEMORY_MB", "").strip()
    if not given:
        return max(_LEAST_DEFAULT_MEMORY, weight_bytes // 2)
    if not given.isdecimal() or not int(given):
        raise InputError(f"ZEPO_PREFIX_MEMORY_MB: '{given}' is not a whole number of megabytes above 0.")
    return int(given) * _MEGABYTE
