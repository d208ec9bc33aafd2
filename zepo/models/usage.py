"""Counting calls and tokens."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Usage:
    """What a piece of work needs from models.

    `calls` and `tokens` count each distinct call once, cached or not, so a rerun reports the same
    cost. `fresh_calls` counts those that a model had to answer this time.
    """

    calls: int = 0
    tokens: int = 0
    fresh_calls: int = 0
    _seen: set[str] = field(default_factory=set, repr=False)


_meters: ContextVar[tuple[Usage, ...]] = ContextVar("usage_meters", default=())


@contextmanager
def metered() -> Iterator[Usage]:
    """Count the model calls made within this block. Blocks may nest."""
    usage = Usage()
    token = _meters.set((*_meters.get(), usage))
    try:
        yield usage
    finally:
        _meters.reset(token)


def record_fresh_calls(count: int) -> None:
    """Calls that another process made for this one."""
    for usage in _meters.get():
        usage.fresh_calls += count


def record_call(key: str, *, tokens: int, fresh: bool) -> None:
    for usage in _meters.get():
        usage.fresh_calls += fresh
        if key not in usage._seen:
            usage._seen.add(key)
            usage.calls += 1
            usage.tokens += tokens
