"""Ratios of rates, by Donner and Zou's method: the two rates' own intervals and their correlation."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from zepo.stats.clusters import Floats
from zepo.stats.differences import contenders
from zepo.stats.estimate import Estimate
from zepo.stats.statistic import ALPHA, Statistic

_NO_DIVISOR = Statistic.missing("not estimable: the rate to divide by is zero")


def ratio(part: Statistic, whole: Statistic, *, picked_from: float = 1) -> Estimate:
    """One rate over another. Where it is the least of several, the upper bound is widened by Bonferroni."""
    if reason := part.reason or whole.reason:
        return Estimate.missing(reason)
    if not whole.value:
        return _NO_DIVISOR.estimate()
    value, difference = part.value / whole.value, part - whole
    if reason := difference.estimate().reason:
        return Estimate(value=value, n=difference.n, reason=reason)
    first, second, both = (float(it.deviations @ it.deviations) for it in (part, whole, difference))
    correlation = (first + second - both) / (2 * math.sqrt(first * second)) if first * second else 0.0
    # The added hit and miss are independent, so that twins that never differ do not prove a ratio of just 1.
    for variance, rate in ((first, part), (second, whole)):
        correlation *= math.sqrt(variance / (variance + 1 / (rate.effective_rows or rate.n) ** 2))
    low = _lowest(part, whole, correlation)
    inverse = _lowest(_widened(whole, picked_from), _widened(part, picked_from), correlation)
    return Estimate(value=value, low=min(low, value), high=max(1 / inverse, value), n=difference.n)


def lowest_over_highest(rates: Sequence[Statistic]) -> Estimate:
    """The ratio of the extremes among two or more rates. It is to a ratio what `gap` is to a difference."""
    pairs, chosen = contenders(rates, scale=logarithm)
    found = [ratio(rates[bottom], rates[top], picked_from=pairs) for top, bottom in chosen]
    seen = found[0].model_copy(update={"n": sum(rate.n for rate in rates)})
    if seen.value is None or seen.reason:
        return seen
    low = min(it.low for it in found if it.low is not None)
    high = min(it.high for it in found if it.high is not None)
    return seen.model_copy(update={"low": low, "high": min(max(high, seen.value), 1.0)})


def linear_lowest_over_highest(rates: Sequence[Statistic]) -> Statistic:
    """The same ratio by the delta method, so that two arms' can be paired."""
    pairs, ((top, bottom), *_) = contenders(rates, scale=logarithm)
    part, whole = rates[bottom], rates[top]
    if not whole.value:
        return _NO_DIVISOR
    value = part.value / whole.value
    found = (part - whole * value) * (1 / whole.value)
    return replace(found, value=value, limits=(0.0, 1.0), picked_from=(1, pairs))


def logarithm(rates: Floats) -> Floats:
    """A rate of zero is far below all others, yet finite."""
    return np.log(np.maximum(rates, 1e-300))


def _lowest(part: Statistic, whole: Statistic, correlation: float) -> float:
    """The r at which the lower bound of `part - r * whole` is zero."""
    low, high = part.bounds()[0], whole.bounds()[1]
    middle = part.value * whole.value - correlation * (part.value - low) * (high - whole.value)
    first, last = low * (2 * part.value - low), high * (2 * whole.value - high)
    return first / (middle + math.sqrt(max(middle**2 - first * last, 0))) if first else 0.0


def _widened(rate: Statistic, picked_from: float) -> Statistic:
    """Wilson's interval depends on the level only through rows / z ** 2."""
    factor = float(ndtri(ALPHA / 2) / ndtri(ALPHA / max(2, picked_from))) ** 2
    return replace(rate, effective_rows=rate.effective_rows and rate.effective_rows * factor)
