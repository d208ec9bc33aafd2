"""Intervals, paired differences and tests: the same rows get the same answer in every command."""

from zepo.stats.clusters import Clusters, Floats, Indexes, cluster_codes
from zepo.stats.correlation import concordance_of, spearman_of
from zepo.stats.differences import gap, over_seeds, paired_difference
from zepo.stats.estimate import Estimate
from zepo.stats.estimators import (
    auc_of,
    estimate_mean,
    estimate_rate,
    from_rows,
    from_totals,
    mean_of,
    rate_of,
)
from zepo.stats.ratios import linear_lowest_over_highest, lowest_over_highest, ratio
from zepo.stats.shuffles import Shuffles
from zepo.stats.significance import holm, permutation_p_value
from zepo.stats.statistic import ALPHA, FEWEST_CLUSTERS, TOO_FEW_CLUSTERS, Statistic

__all__ = [
    "ALPHA",
    "FEWEST_CLUSTERS",
    "TOO_FEW_CLUSTERS",
    "Clusters",
    "Estimate",
    "Floats",
    "Indexes",
    "Shuffles",
    "Statistic",
    "auc_of",
    "cluster_codes",
    "concordance_of",
    "estimate_mean",
    "estimate_rate",
    "from_rows",
    "from_totals",
    "gap",
    "holm",
    "linear_lowest_over_highest",
    "lowest_over_highest",
    "mean_of",
    "over_seeds",
    "paired_difference",
    "permutation_p_value",
    "rate_of",
    "ratio",
    "spearman_of",
]
