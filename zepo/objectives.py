"""What a search maximises."""

import numpy as np
from numpy.typing import ArrayLike


def fairness(shares: ArrayLike) -> float:
    """ZEPO's objective: `-(1/J) * sum |1/J - p_j|` over the shares of J options. Zero is uniform."""
    proportions = np.asarray(shares, dtype=float)
    return 0.0 - float(np.abs(1 / len(proportions) - proportions).mean())


def verdict_shares(scores: ArrayLike) -> np.ndarray:
    """The share of rows in which each column is highest. An exact tie is split evenly."""
    rows = np.asarray(scores, dtype=float)
    winners = rows == rows.max(axis=1, keepdims=True)
    return (winners / winners.sum(axis=1, keepdims=True)).mean(axis=0)
