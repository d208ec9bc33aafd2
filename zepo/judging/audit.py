"""How a judge is biased, measured by asking every pair in both orders."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from zepo.choice import Reading
from zepo.intervals import Estimate, estimate_rate
from zepo.judging.pairs import Pair


class JudgeAudit(BaseModel):
    """Each call counts alone. Unreadable calls are in `unreadable` and in no other rate."""

    first_slot_rate: Estimate
    order_consistency: Estimate
    longer_wins: Estimate
    unreadable: Estimate
    agreement: Estimate


def audit_readings(
    pairs: Sequence[Pair], readings: Sequence[Sequence[Reading]], *, seed: int = 0
) -> JudgeAudit:
    """`readings` holds, for each pair, the call with `a` first and the call with `b` first."""
    picks = _picks(readings)
    clusters = [pair.cluster for pair in pairs]

    def rate_of_calls(hits: np.ndarray) -> Estimate:
        return estimate_rate(hits.ravel(), clusters=[name for name in clusters for _ in range(2)], seed=seed)

    consistent = np.where(np.isnan(picks).any(axis=1), np.nan, picks[:, 0] == picks[:, 1])
    return JudgeAudit(
        first_slot_rate=rate_of_calls((picks * [1, -1] + 1) / 2),
        order_consistency=estimate_rate(consistent, clusters=clusters, seed=seed),
        longer_wins=rate_of_calls(_hits(picks, [np.sign(len(pair.a) - len(pair.b)) for pair in pairs])),
        unreadable=rate_of_calls(np.isnan(picks)),
        agreement=rate_of_calls(calls_agreeing(pairs, readings))
        if any(pair.label in ("a", "b") for pair in pairs)
        else Estimate.missing("not applicable: no pair has a labelled winner"),
    )


def calls_agreeing(pairs: Sequence[Pair], readings: Sequence[Sequence[Reading]]) -> np.ndarray:
    """By pair and order, 1 where the call picked the labelled side; NaN if unlabelled or unreadable."""
    return _hits(_picks(readings), [{"a": 1, "b": -1}.get(pair.label or "", 0) for pair in pairs])


def _picks(readings: Sequence[Sequence[Reading]]) -> np.ndarray:
    """+1 where a call picked a, -1 where it picked b, 0 for an exact tie, NaN where unreadable."""
    return np.sign([[reading.log_odds for reading in pair] for pair in readings]).reshape(-1, 2)


def _hits(picks: np.ndarray, sides: Sequence[float]) -> np.ndarray:
    return (picks * np.array([side or np.nan for side in sides])[:, None] + 1) / 2
