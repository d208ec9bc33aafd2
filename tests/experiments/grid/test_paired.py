"""Paired differences against SciPy, statsmodels and simulation."""

import numpy as np
import pytest
from scipy.stats import poisson, ttest_rel
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

from experiments.grid.analysis.paired import Measure, holm, paired_over_seeds


def mean_of(values, clusters=None):
    values = np.asarray(values, dtype=float)
    return Measure(clusters or range(len(values)), values.tolist(), lambda kept: values[kept].mean())


@pytest.mark.parametrize("seed", range(3))
def test_one_seed_is_the_paired_t_test_on_clusters(seed):
    a, b = np.random.default_rng(seed).normal(size=(2, 30, 3))
    clusters = np.repeat(np.arange(30), 3).tolist()
    ours = paired_over_seeds([(mean_of(a.ravel(), clusters), mean_of(b.ravel(), clusters))])
    theirs = ttest_rel(a.mean(axis=1), b.mean(axis=1))
    assert ours.p == pytest.approx(theirs.pvalue)
    assert (ours.estimate().low, ours.estimate().high) == pytest.approx(theirs.confidence_interval())
    size = ours.detectable(family=4) / (a - b).mean(axis=1).std(ddof=1)
    assert TTestPower().power(size, 30, alpha=0.05 / 4) == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize(("by_case", "by_seed"), [(1, 0), (1, 0.15), (0, 0.15)])
def test_intervals_cover_when_cases_seeds_or_both_vary(by_case, by_seed):
    random, covered = np.random.default_rng(0), []
    for _ in range(300):
        effects = by_case * random.normal(size=20) + by_seed * random.normal(size=(3, 1))
        differences = effects + random.normal(size=(3, 20))
        found = paired_over_seeds([(mean_of(it), mean_of(np.zeros(20))) for it in differences]).estimate()
        covered.append(found.low <= 0 <= found.high)
    assert np.mean(covered) >= 0.93


def test_the_same_cases_under_more_seeds_are_no_more_evidence():
    a, b = np.random.default_rng(0).normal(size=(2, 25))
    pair = mean_of(a), mean_of(b)
    assert paired_over_seeds([pair] * 3).p == pytest.approx(paired_over_seeds([pair]).p)


def test_a_few_differing_cases_are_judged_as_a_sign_test_would():
    assert paired_over_seeds([(mean_of([1] * 5 + [0] * 95), mean_of([0] * 100))]).p == 2 / 2**5
    assert paired_over_seeds([(mean_of([1] * 8), mean_of([0] * 8))]).p == 2 / 2**8
    same = paired_over_seeds([(mean_of([1, 0, 1]), mean_of([1, 0, 1]))])
    assert (same.p, same.estimate().low, same.detectable(1)) == (1, None, None)


def test_arms_that_hardly_differ_claim_no_power_that_the_sign_test_lacks():
    one_flip = paired_over_seeds([(mean_of([1] + [0] * 151), mean_of([0] * 152))])
    # Twenty comparisons need ten differing cases, which a rate of 12.5 in 152 gives four times in five.
    assert poisson.sf(9, one_flip.detectable(20) * 152) == pytest.approx(0.8)


def test_one_cluster_has_no_p_value():
    one = Measure(["a", "a"], [1, 1], lambda kept: kept.sum() / kept.sum())
    assert paired_over_seeds([(one, one)]).p is None


def test_holm_equals_statsmodels():
    p_values = [*np.random.default_rng(0).random(30) ** 6, 0, 1, 0.002, 0.002]
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
