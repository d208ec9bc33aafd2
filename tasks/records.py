"""Reading a set's file into checked rows, so that a broken one is named by file, row and column."""

import csv
import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from zepo.errors import InputError


class Record(BaseModel):
    """A row with only the columns that a loader declares, so that no other can reach a prompt."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True, allow_inf_nan=False)


Row = TypeVar("Row", bound=Record)


def read_records(path: Path, kind: type[Row]) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            rows = list(csv.DictReader(file))
        else:
            rows = json.load(file) if path.suffix == ".json" else [json.loads(line) for line in file]
    return [checked(row, kind, f"{path}, row {number}") for number, row in enumerate(rows, 1)]


def checked(row: Any, kind: type[Row], place: str) -> Row:
    try:
        return kind.model_validate(row)
    except ValidationError as error:
        raise _explained(error, place, "column") from None


def read_document(path: Path, shape: Any) -> Any:
    """A JSON file that is not a table, checked against a type such as `dict[int, list[str]]`."""
    try:
        return TypeAdapter(shape).validate_python(json.loads(path.read_text()))
    except ValidationError as error:
        raise _explained(error, str(path), "entry") from None


def expect_rows(path: Path, kind: type[Row], count: int) -> None:
    if (found := len(read_records(path, kind))) != count:
        raise InputError(f"{path}: it has {found} rows, not {count}.")


def _explained(error: ValidationError, place: str, part: str) -> InputError:
    first = error.errors()[0]
    inside = f", {part} '{'.'.join(map(str, first['loc']))}'" if first["loc"] else ""
    cause = "it is missing" if first["type"] == "missing" else first["msg"].removeprefix("Value error, ")
    return InputError(f"{place}{inside}: {cause}.")
