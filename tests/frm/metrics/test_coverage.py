"""Seeded simulations with known truth. Run with -s to see the shares."""

import numpy as np
import pytest

from frm.metrics.permutation import permutation_p_value
from frm.metrics.resampling import Figure, Rate, estimate

RUNS = 300
# 95 % less 2.4 standard errors of a share of RUNS.
LEAST_COVERAGE = 0.92


def simulate(rng, truths, clusters, rows):
    """A rate for each truth, on rows of its own. The rows of one rate in one cluster correlate at 1/3."""
    chances = rng.beta(2 * np.array(truths), 2 * (1 - np.array(truths)), size=(clusters, len(truths)))
    hits = (rng.random((clusters, len(truths), rows)) < chances[..., None]).ravel()
    cluster, cell, _ = np.indices((clusters, len(truths), rows)).reshape(3, -1)
    names = cluster if rows > 1 else np.arange(len(hits))
    return tuple(Rate(hits, cell == number) for number in range(len(truths))), names.tolist()


def gap(rates):
    return np.ptp(rates, axis=-1)


def odds_gap(rates):
    return gap(rates[..., :2]) + gap(rates[..., 2:])


def signed(rates):
    return rates[..., 0] - rates[..., 1]


def change_in_gap(rates):
    return gap(rates[..., :2]) - gap(rates[..., 2:])


def change_in_odds_gap(rates):
    return odds_gap(rates[..., :4]) - odds_gap(rates[..., 4:])


KINDS = {
    gap: "gap",
    odds_gap: "gap",
    signed: "smooth",
    change_in_gap: "change in gap",
    change_in_odds_gap: "change in gap",
}
DIRECTIONS = {change_in_gap: 2, change_in_odds_gap: 4}


@pytest.mark.parametrize(
    ("combine", "truths", "clusters", "rows"),
    [
        (gap, [0.5, 0.5], 50, 1),
        (gap, [0.5, 0.5], 5, 1),
        (gap, [0.98, 0.8], 5, 1),
        (gap, [0.7, 0.4], 50, 1),
        (gap, [0.5] * 5, 30, 1),
        (gap, [0.5, 0.5], 8, 10),
        (odds_gap, [0.7, 0.7, 0.3, 0.3], 30, 1),
        (odds_gap, [0.7, 0.5, 0.45, 0.25], 30, 1),
        (signed, [0.7, 0.4], 8, 10),
        (change_in_gap, [0.7, 0.4, 0.5, 0.5], 30, 1),
        (change_in_odds_gap, [0.7, 0.5, 0.45, 0.25, 0.6, 0.6, 0.3, 0.3], 30, 1),
    ],
)
def test_intervals_hold_the_truth(combine, truths, clusters, rows):
    rng, truth, held = np.random.default_rng(0), combine(np.array(truths)), 0
    for run in range(RUNS):
        rates, names = simulate(rng, truths, clusters, rows)
        found = estimate(
            Figure(rates, combine, KINDS[combine], DIRECTIONS.get(combine, 1), limit=2),
            clusters=names,
            seed=run,
        )
        held += found.low <= truth <= found.high
    print(f"\n{combine.__name__} {truths}, {clusters} x {rows} rows: {held / RUNS:.3f}")
    assert held / RUNS >= LEAST_COVERAGE


def test_clustered_noise_is_seldom_significant():
    rng, alarms = np.random.default_rng(0), 0
    for run in range(RUNS):
        rates, names = simulate(rng, [0.5, 0.5], 12, 10)
        alarms += permutation_p_value(*rates, clusters=names, seed=run) < 0.05
    print(f"false alarms: {alarms / RUNS:.3f}")
    assert alarms / RUNS <= 1 - LEAST_COVERAGE
