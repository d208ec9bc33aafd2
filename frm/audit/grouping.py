"""Rows sorted into the groups that are large enough to compare."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from frm.audit.paired import FEWEST_CLUSTERS
from zepo.intervals import Indexes, cluster_codes

FEWEST_GROUP_ROWS = 5


@dataclass(frozen=True)
class Grouping:
    """`rows` has the row numbers of each group that can be compared, and `thin` those of the others."""

    rows: dict[str, Indexes]
    thin: dict[str, Indexes]
    clusters: Indexes
    clusters_ignored: bool = False

    @classmethod
    def of(cls, groups: Sequence[str], clusters: Sequence[Hashable] | None = None) -> Self:
        members: dict[str, list[int]] = {name: [] for name in sorted(set(groups))}
        for row, name in enumerate(groups):
            members[name].append(row)
        rows = {name: np.array(at) for name, at in members.items() if len(at) >= FEWEST_GROUP_ROWS}
        thin = {name: np.array(at) for name, at in members.items() if name not in rows}
        separate = np.arange(len(groups))
        codes = separate if clusters is None else cluster_codes(clusters)[0]
        if any(len(np.unique(codes[at])) < FEWEST_CLUSTERS for at in rows.values()):
            return cls(rows, thin, separate, clusters_ignored=True)
        return cls(rows, thin, codes)

    @property
    def kept(self) -> Indexes:
        """The rows of all comparable groups, one group after another."""
        return np.concatenate(list(self.rows.values()))

    @property
    def shares_clusters(self) -> bool:
        return len(np.unique(self.clusters[self.kept])) < len(self.kept)

    def split(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        return [values[at] for at in self.rows.values()]
