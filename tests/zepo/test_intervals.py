import numpy as np
import pytest
from scipy import stats

from zepo.intervals import Estimate, estimate_from_rows, estimate_mean, estimate_rate


def test_independent_rows_give_students_interval():
    values = np.random.default_rng(0).normal(size=60)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    by_totals = estimate_mean(values, clusters=range(60))
    by_rows = estimate_from_rows(lambda rows: {"mean": values[rows].mean()}, clusters=range(60))["mean"]
    for estimate in (by_totals, by_rows):
        assert (estimate.low, estimate.high) == pytest.approx(tuple(expected), abs=0.03)


def test_intervals_cover_the_truth_when_rows_come_in_clusters():
    rng, clusters = np.random.default_rng(0), np.repeat(range(20), 10).tolist()
    covered = []
    for seed in range(300):
        rate = estimate_rate(
            rng.random(200) < np.repeat(rng.beta(2, 2, 20), 10), clusters=clusters, seed=seed
        )
        covered.append(rate.low <= 0.5 <= rate.high)
    assert 0.92 <= np.mean(covered) <= 0.98


def test_no_hit_in_a_few_rows_is_not_certainty():
    wilson = stats.binomtest(0, 16).proportion_ci(method="wilson")
    assert estimate_rate([0] * 16, clusters=range(16)).high == pytest.approx(wilson.high)


def test_an_estimate_is_stored_in_one_of_two_shapes():
    assert set(estimate_mean([1, 2, np.nan], clusters="abc").model_dump()) == {"value", "low", "high", "n"}
    missing = estimate_mean([np.nan], clusters="a")
    assert missing.model_dump() == {"value": None, "reason": "not estimable: no rows"}
    assert Estimate.model_validate_json(missing.model_dump_json()) == missing
