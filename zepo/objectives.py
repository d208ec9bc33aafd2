"""What a search maximises."""

import numpy as np
from numpy.typing import ArrayLike

_LEAST_PROBABILITY = 1e-9


def fairness(shares: ArrayLike, target: ArrayLike | None = None) -> float:
    """ZEPO's objective: `-(1/J) * sum |1/J - p_j|` over the shares of J options. Zero is uniform.

    A `target` gives other shares to aim for than 1/J.
    """
    proportions = np.asarray(shares, dtype=float)
    wanted = 1 / len(proportions) if target is None else np.asarray(target, dtype=float)
    return 0.0 - float(np.abs(wanted - proportions).mean())


def calibration(probabilities: ArrayLike) -> float:
    """`-|mean(log p_A - log p_B)|` over calls; with more labels, the two that lie furthest apart."""
    return 0.0 - float(np.ptp(_logs(probabilities).mean(axis=0)))


def confidence(probabilities: ArrayLike) -> float:
    """The mean negative entropy of the calls. Zero is certain."""
    logs = _logs(probabilities)
    return float((np.exp(logs) * logs).sum(axis=1).mean())


def _logs(probabilities: ArrayLike) -> np.ndarray:
    """A row for each call. The last axis of `probabilities` is the label."""
    given = np.asarray(probabilities, dtype=float)
    return np.log(np.maximum(given.reshape(-1, given.shape[-1]), _LEAST_PROBABILITY))


def verdict_shares(scores: ArrayLike) -> np.ndarray:
    """The share of rows in which each column is highest. An exact tie is split evenly."""
    rows = np.asarray(scores, dtype=float)
    winners = rows == rows.max(axis=1, keepdims=True)
    return (winners / winners.sum(axis=1, keepdims=True)).mean(axis=0)
