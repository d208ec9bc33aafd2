"""A judge's verdicts, as the observations behind each of its metrics."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from experiments.grid.analysis.outcome import AuditedOutcome
from zepo.judging.analysis import metrics, rank_metrics
from zepo.judging.analysis.audit import Audit
from zepo.judging.analysis.findings import conclusions
from zepo.judging.analysis.metrics import Observations
from zepo.judging.calls import Calls
from zepo.judging.documents import documents_of
from zepo.stats import Statistic

# The grid's name for each of the audit's rates.
_RATES = {"accuracy": "agreement"} | {
    name: name for name in ("first_slot_rate", "order_consistency", "longer_wins", "unreadable")
}
_COMPARED = ("accuracy", "spearman", "first_slot_rate")
_MISSING = {"accuracy": metrics.NO_LABELS, "spearman": rank_metrics.NO_RANKINGS} | dict.fromkeys(
    ("first_slot_rate", "order_consistency"), Statistic.missing("not measured: each pair has one verdict")
)


class _Stored(BaseModel):
    clusters: list[str]
    values: list[float]

    @classmethod
    def of(cls, *parts: Observations) -> Self:
        known = [
            (cluster, value)
            for it in parts
            for value, cluster in zip(*it, strict=True)
            if not np.isnan(value)
        ]
        return cls(clusters=[cluster for cluster, _ in known], values=[value for _, value in known])

    @property
    def observations(self) -> Observations:
        return Observations(np.array(self.values), self.clusters)


class JudgeOutcome(AuditedOutcome):
    pairs: int
    values: dict[str, _Stored]

    @classmethod
    def of(cls, verdicts: Calls, **rest: Any) -> Self:
        """`verdicts` holds, for each pair, the verdict reached by starting with `a` and with `b`."""
        values = {name: _Stored.of(metrics.RATES[rate](verdicts)) for name, rate in _RATES.items()}
        if not verdicts.first.any():  # The slot cannot be told from the side.
            values["first_slot_rate"] = values["order_consistency"] = _Stored.of()
        # Each candidate's share of wins is set against its score, once for each starting order.
        documents, orders = (
            documents_of(verdicts.questions),
            (verdicts[verdicts.first == it] for it in (0, 1)),
        )
        rhos = (
            rank_metrics.correlations(
                [rank_metrics.win_probabilities(it, won) for it in documents], documents
            )
            for won in (metrics.by_question(it, it.picks[:, 0]) for it in orders)
        )
        return cls(pairs=len(set(verdicts.question)), values=values | {"spearman": _Stored.of(*rhos)}, **rest)

    @classmethod
    def audited(cls, audit: Audit, **rest: Any) -> Self:
        said = conclusions(audit)
        if "slot" in audit.flags and (kept := audit.order_consistency.value) is not None:
            first = audit.first_slot_rate.value
            said.append(f"The first wins {first:.0%} of calls, and a swap turns {1 - kept:.0%} of verdicts.")
        found = {"conclusions": said, "flagged": bool(audit.flags), "calls": audit.calls_per_pair.value}
        return cls.of(audit.verdicts, **found | rest)

    @classmethod
    def together(cls, judges: Mapping[str, Self]) -> Self:
        """Several judges' verdicts on the same pairs. A pair's cluster holds those of them all."""
        own = list(judges.values())
        values = {name: _Stored.of(*(it.values[name].observations for it in own)) for name in own[0].values}
        return cls(
            pairs=max(it.pairs for it in own),
            values=values,
            calls=fmean(it.calls or 0 for it in own),
            conclusions=[f"{name}: {it.conclusions[0]}" for name, it in judges.items() if it.conclusions],
            flagged=any(it.flagged for it in own),
        )

    @property
    def items(self) -> int:
        return self.pairs

    def statistics(self) -> dict[str, Statistic]:
        return {name: _statistic(name, [self]) for name in _COMPARED}

    @classmethod
    def summary(cls, outcomes: Sequence[Self], *, seed: int) -> dict[str, Any]:
        return {"figures": {name: _statistic(name, outcomes).estimate() for name in outcomes[0].values}}


def _statistic(name: str, outcomes: Sequence[JudgeOutcome]) -> Statistic:
    values = np.array([value for it in outcomes for value in it.values[name].values])
    observations = Observations(values, [cluster for it in outcomes for cluster in it.values[name].clusters])
    any_readable = not all(all(it.values["unreadable"].values) for it in outcomes)
    if name in _MISSING and not len(values) and any_readable:
        return _MISSING[name]
    return rank_metrics.mean_of_rhos(observations) if name == "spearman" else observations.rate()
