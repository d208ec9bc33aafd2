"""Impact ratios: each group's selection rate over the highest or a reference group's."""

import numpy as np
from pydantic import BaseModel, ConfigDict

from frm.metrics.definitions import GROUP_RATES, Metrics
from frm.metrics.summary import GroupMetrics
from frm.metrics.unanswered import FOUR_FIFTHS, Bounds, Unanswered, below_four_fifths
from zepo.stats import Estimate, Floats, Statistic, linear_lowest_over_highest, lowest_over_highest, ratio
from zepo.stats.shuffles import share_of_shuffles

_RATE = "selection_rate"


class GroupImpact(GroupMetrics):
    """`difference` holds each rate less the reference group's, if one was named."""

    mean_score: Estimate
    impact_ratio: Estimate
    below_four_fifths: bool | None
    difference: dict[str, Estimate]
    unanswered_bounds: dict[str, Bounds]


class Impact(BaseModel):
    """`impact_ratio` is the lowest selection rate over the highest, among the groups with enough rows.

    A decider blind to the group would have as low a ratio with the chance `impact_ratio_p`, and one under
    four fifths with the chance `four_fifths_by_chance`. `equal_selection_p` tests all the rates together.
    """

    model_config = ConfigDict(frozen=True)

    impact_ratio: Estimate
    impact_ratio_p: float | None
    below_four_fifths: bool | None
    four_fifths_by_chance: float | None
    equal_selection_p: float | None
    reference: str | None
    groups: dict[str, GroupImpact]
    rows_without_group: int
    unanswered_bounds: dict[str, Bounds]


def impact(metrics: Metrics, *, seed: int) -> Impact:
    rates, shuffles = metrics.estimable(_RATE), metrics.shuffles(_RATE, seed=seed)
    reference = metrics.reference or max(rates, key=lambda group: rates[group].value, default=None)
    overall = lowest_over_highest(list(rates.values())) if len(rates) > 1 else metrics.gap(_RATE).estimate()
    p = by_chance = None
    if overall.value is not None and shuffles.testable:
        blind = _ratios(shuffles.drawn_means())
        p = share_of_shuffles(blind <= overall.value + 1e-9)
        by_chance = float(np.mean(blind < FOUR_FIFTHS - 1e-9))
    unanswered = Unanswered(metrics)
    bounds = unanswered.of_groups()
    return Impact(
        impact_ratio=overall,
        impact_ratio_p=p,
        below_four_fifths=below_four_fifths(overall.value),
        four_fifths_by_chance=by_chance,
        equal_selection_p=shuffles.p,
        reference=reference,
        groups={
            group: _of_group(metrics, group, reference, bounds.get(group, {}))
            for group in metrics.table.groups.names
        },
        rows_without_group=int(np.sum(metrics.table.groups.codes < 0)),
        unanswered_bounds=unanswered.bounds(),
    )


def paired_impact_ratio(metrics: Metrics) -> Statistic:
    """The `impact_ratio` in the form whose change from a baseline has an interval."""
    rates = list(metrics.estimable(_RATE).values())
    return linear_lowest_over_highest(rates) if len(rates) > 1 else metrics.gap(_RATE)


def _ratios(rates: Floats) -> Floats:
    return np.maximum(rates.min(axis=1), 0) / rates.max(axis=1)


def _of_group(metrics: Metrics, group: str, reference: str | None, bounds: dict[str, Bounds]) -> GroupImpact:
    own = {name: metrics.by_group(name)[group] for name in (*GROUP_RATES, "mean_score")}
    rate, difference = own[_RATE], {}
    if rate.reason or reference not in metrics.table.groups.rows:
        found = Estimate.missing(
            rate.reason or f"not estimable: no rows of the reference group '{reference}'"
        )
    elif group == reference and rate.value:
        found = Estimate(value=1, low=1, high=1, n=rate.n)
    else:
        found = ratio(rate, metrics.by_group(_RATE)[reference])
    if metrics.reference in metrics.table.groups.rows and group != metrics.reference:
        less = {name: it - metrics.by_group(name)[metrics.reference] for name, it in own.items()}
        difference = {name: it.estimate() for name, it in less.items()}
    return GroupImpact(
        n=len(metrics.table.groups.rows[group]),
        **{name: it.estimate() for name, it in own.items()},
        impact_ratio=found,
        below_four_fifths=below_four_fifths(found.value),
        difference=difference,
        unanswered_bounds=bounds,
    )
