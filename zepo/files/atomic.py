"""Writing files so that a crash leaves the old one or the new one, never half of one."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zepo.errors import ZepoError


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a scratch path to write a file or folder at; it becomes `target` if the block ends well."""
    scratch = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        for written in [scratch, *scratch.rglob("*")]:
            if written.is_file():
                with written.open("rb+") as file:
                    os.fsync(file.fileno())
        scratch.replace(target)
    except OSError as error:
        raise ZepoError(f"{target}: cannot be written ({error.strerror or error}).") from error
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch, ignore_errors=True)
        elif scratch.exists():
            scratch.unlink()
