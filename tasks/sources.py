"""Finding a public file: in the user's data folder, or in the cache after one checked download."""

import hashlib
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from zepo.errors import InputError, ZepoError
from zepo.files.atomic import atomic_path
from zepo.models.cache import cache_dir
from zepo.progress import announce

GITHUB = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 60

DataDir = str | Path | None


@dataclass(frozen=True)
class Source:
    """A file's `path` in a data folder and its `address` on GitHub, pinned to a commit.

    Where no checksum is known, `check` reads the download and raises `InputError` if it is not whole.
    """

    path: str
    address: str
    sha256: str | None = None
    check: Callable[[Path], object] | None = None


def data_folder(data_dir: DataDir) -> Path | None:
    """The folder named by the argument or by ZEPO_DATA_DIR, or None when files are to be downloaded."""
    named = data_dir or os.environ.get("ZEPO_DATA_DIR")
    if not named:
        return None
    folder = Path(named).expanduser()
    if not folder.is_dir():
        raise InputError(f"{folder}: {'the data folder' if data_dir else 'ZEPO_DATA_DIR'} is not a folder.")
    return folder


def locate(source: Source, data_dir: DataDir) -> Path:
    """A user's copy is taken as it is, and its absence never starts a download."""
    folder = data_folder(data_dir)
    if folder is None:
        return _cached(source)
    if not (folder / source.path).is_file():
        raise missing(folder / source.path, f"{GITHUB}/{source.address}")
    return folder / source.path


def missing(path: Path, origin: str) -> InputError:
    return InputError(
        f"{path}: no such file. Put it there (it comes from {origin}), or leave out --data-dir and "
        "ZEPO_DATA_DIR to have it downloaded."
    )


def _cached(source: Source) -> Path:
    target = cache_dir() / "data" / source.path
    if target.is_file() and source.sha256 in (None, _sha256(target)):
        return target
    url = f"{GITHUB}/{source.address}"
    announce(f"Downloading {url}")
    # The file being checked keeps its suffix, which tells the reader its format.
    with atomic_path(target) as scratch:
        download = scratch.with_name(f"{scratch.name}{target.suffix}")
        try:
            _fetch(url, download, source.path)
            _verify(source, download, url)
            download.replace(scratch)
        finally:
            download.unlink(missing_ok=True)
    return target


def _fetch(url: str, download: Path, path: str) -> None:
    with download.open("wb") as file:
        try:
            with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
                shutil.copyfileobj(response, file)
                if response.length:
                    raise HTTPException("the connection closed early")
        except (OSError, HTTPException) as error:
            raise ZepoError(
                f"{url}: cannot be downloaded ({error}). Try again, or save it as {path} in a folder and "
                "name that folder with --data-dir."
            ) from error


def _verify(source: Source, download: Path, url: str) -> None:
    if source.sha256 and (found := _sha256(download)) != source.sha256:
        raise ZepoError(f"{url}: its SHA-256 is {found}, not {source.sha256}. Nothing was kept.")
    try:
        if source.check:
            source.check(download)
    except InputError as error:
        cause = str(error).replace(str(download), source.path)
        raise ZepoError(f"{url}: not the expected file, so nothing was kept. {cause}") from error


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
