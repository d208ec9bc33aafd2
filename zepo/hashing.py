"""Fingerprints and seeds that are the same in every process and every release."""

import hashlib
import json
from pathlib import Path


def fingerprint(*parts: object) -> str:
    """SHA-256 of JSON values. Stored caches are keyed by it, so its encoding must never change."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def derived_seed(*parts: object) -> int:
    """A 31-bit seed that depends on the parts alone, not on what was drawn before."""
    return int(fingerprint(*parts)[:8], 16) >> 1


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
