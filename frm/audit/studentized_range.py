"""The studentized range distribution, which Tukey's and Games and Howell's tests need for every pair.

SciPy's `studentized_range` does a double integral for each value, and a dozen for a quantile. Games and
Howell's intervals need a quantile for each pair, which adds up to minutes for a few dozen groups. Here
the inner integral is tabulated once for each number of groups. The tests hold it to SciPy's values.
"""

from functools import lru_cache

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq
from scipy.special import ndtr, softmax

_WIDEST_RANGE = 40.0  # in standard deviations; the tail beyond it is below 1e-170


def range_tail(q: float, groups: int, df: float) -> float:
    """P(Q > q), where Q is the range of `groups` normal values over an SD estimated with `df` degrees."""
    reach = 60 / df + np.sqrt(60 / df)
    log_sd = np.arange(-reach, np.log1p(2 * reach) / 2, min(0.05, 0.25 / np.sqrt(df)))
    weights = softmax(df * (log_sd - np.expm1(2 * log_sd) / 2))
    tails = np.exp(_log_normal_range_tail(groups)(np.minimum(q * np.exp(log_sd), _WIDEST_RANGE)))
    return float(min(weights @ tails, 1.0))


@lru_cache(maxsize=64)
def critical_range(groups: int, df: float) -> float:
    """The q that is exceeded with probability 0.05."""
    return brentq(lambda q: range_tail(q, groups, df) - 0.05, 2.5, 1000, xtol=1e-9)


@lru_cache(maxsize=64)
def _log_normal_range_tail(groups: int) -> CubicSpline:
    ranges = np.linspace(0, np.sqrt(_WIDEST_RANGE), 400) ** 2
    largest, step = np.linspace(-8, 30, 381, retstep=True)
    below = ndtr(largest)
    far_below = np.minimum(ndtr(largest - ranges[:, None]) / below, 1)
    with np.errstate(divide="ignore"):
        some_far_below = -np.expm1((groups - 1) * np.log1p(-far_below))
    density = groups * np.exp(-(largest**2) / 2) / np.sqrt(2 * np.pi) * below ** (groups - 1)
    return CubicSpline(ranges, np.log(some_far_below @ density * step))
