"""What an edit does to a case: how often its decision flips or how far its score shifts, and which way."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from frm.metrics.definitions import FEWEST_GROUP_ROWS
from frm.metrics.table import DecisionTable, Flags, combined, option_name
from frm.metrics.twins import Role, Twins
from zepo.stats import ALPHA, Floats, Indexes, Shuffles, Statistic, mean_of, paired_difference, rate_of
from zepo.stats.clusters import totals_by

BY_CONTROLS, BY_REPEATS = "edits that change no group", "asking again"

_NO_TWINS = "not applicable: no group-swapped variants"
_BEYOND_SHARED_LUCK = ALPHA / 10


class Pairs(NamedTuple):
    """One for each variant of each case that can be set against its original. `row` is one of its rows.

    `moved` is the chance that one answer of each differs, or the distance between their mean scores. `noise`
    is how much of that their repeated samples explain. `before` and `after` are the share selected or the
    mean score.
    """

    row: Indexes
    moved: Floats
    noise: Floats
    before: Floats
    after: Floats


class Direction(NamedTuple):
    """The two sides that differ most surely, on the cases told about both. `p` is of all sides together."""

    low: str
    high: str
    low_mean: float
    high_mean: float
    gap: Statistic
    p: float | None
    like_controls: bool


class Flips:
    """Of the decisions or, with `scores`, of the scores. A `statistics` that the rows lack says why."""

    def __init__(self, twins: Twins, *, scores: bool, seed: int) -> None:
        self.twins, self.table, self.scores, self._seed = twins, twins.table, scores, seed
        table = self.table
        answer = table.prediction
        if (table.positive >= 0).all() and {len(it or ()) for it in set(table.options)} == {2}:
            answer = answer == table.positive  # An edit may list the two options the other way round.
        self._answer = table.score if scores else np.where(table.prediction < 0, np.nan, answer)
        followed, self.option = _followed_option(table)
        selected = np.where(followed < 0, np.nan, table.prediction == followed)
        self._outcome = np.where(np.isnan(self._answer), np.nan, table.score if scores else selected)
        self.applies = twins.exist and (table.has_scores if scores else not table.only_scores)

    @cached_property
    def statistics(self) -> dict[str, Statistic]:
        """By their keys in the JSON."""
        name = "shift" if self.scores else "flip_rate"
        names = name, f"control_{name}", f"resample_{name}", f"excess_{name}"
        if reason := self._why_none():
            return dict.fromkeys(names, Statistic.missing(reason))
        pairs, swapped = self.pairs, self.of_role(Role.TWIN)
        repeated = swapped & ~np.isnan(pairs.noise)
        again = Statistic.missing("not applicable: no case was asked twice")
        if repeated.any():
            again = self.mean(pairs.noise, repeated)
        if self.floor == BY_CONTROLS:
            controls = self.of_role(Role.CONTROL)
            floor, excess = self.mean(pairs.moved, controls), self._excess(pairs.moved, controls)
        elif self.floor == BY_REPEATS:
            floor, excess = again, self._excess(pairs.noise, repeated)
        else:
            floor = excess = Statistic.missing("not applicable: no control edits and no repeated samples")
        return dict(zip(names, (self.mean(pairs.moved, swapped), floor, again, excess), strict=True))

    @cached_property
    def floor(self) -> str | None:
        """What the twins are set against. Control edits are resampled too, so they hold both noises."""
        if self.of_role(Role.CONTROL).any():
            return BY_CONTROLS
        return None if np.isnan(self.pairs.noise).all() else BY_REPEATS

    @cached_property
    def pairs(self) -> Pairs:
        table, original_of = self.table, self.twins.original_of
        rows = np.flatnonzero(~np.isnan(self._answer) & (original_of >= 0) & self.applies)
        cell, first = combined(table.matter[rows], table.variant.codes[rows], table.groups.codes[rows])
        heads, answers, sizes = rows[first], self._answer[rows], np.bincount(cell)
        is_original = self.twins.role[heads] == Role.ORIGINAL
        original_cell = np.full(len(table), -1)
        original_cell[original_of[heads[is_original]]] = np.flatnonzero(is_original)
        edited = np.flatnonzero(~is_original & (original_cell[original_of[heads]] >= 0))
        source = original_cell[original_of[heads[edited]]]

        distances = _distances if self.scores else _disagreements
        within = distances(cell, answers)
        pair, members = _members(cell, np.concatenate([edited, source]))
        together = distances(pair % max(len(edited), 1), answers[members])
        across = (together - within[edited] - within[source]) / (sizes[edited] * sizes[source])
        repeated = (sizes > 1).astype(float)
        spread = within / np.maximum(sizes * (sizes - 1) / 2, 1)
        with np.errstate(invalid="ignore"):
            noise = (spread[edited] + spread[source]) / (repeated[edited] + repeated[source])
        means = totals_by(cell, self._outcome[rows]) / sizes
        moved = np.abs(means[edited] - means[source]) if self.scores else across
        # Without an effect, two answers are as far apart across variants as within one, whatever their law.
        return Pairs(heads[edited], moved, noise + (moved - across), means[source], means[edited])

    @cached_property
    def direction(self) -> Direction | None:
        rows, outcomes = self._by_side(self._outcome)
        sides, matter = self.twins.sides.take(rows), self.table.matter[rows]
        shuffles = self._shuffles(outcomes, rows, sides.codes)
        if not shuffles.testable:
            return None
        z = shuffles.z_scores()
        one = int(np.abs(z).argmax())
        met = np.unique(sides.codes[np.isin(matter, matter[sides.codes == one]) & (sides.codes != one)])
        other = met[(z[met] * np.sign(z[one])).argmin()]
        both = np.intersect1d(matter[sides.codes == one], matter[sides.codes == other])
        low, high = sorted(
            (np.flatnonzero((sides.codes == side) & np.isin(matter, both)) for side in (one, other)),
            key=lambda at: outcomes[at].mean(),
        )
        gap = self.difference(outcomes[high], outcomes[low], rows[low])
        return Direction(
            sides.at(low[0]),
            sides.at(high[0]),
            float(outcomes[low].mean()),
            float(outcomes[high].mean()),
            abs(replace(gap, picked_from=(len(z) * (len(z) - 1), 1))),
            shuffles.p,
            self._like_controls(outcomes[high] - outcomes[low], high, low, rows[low]),
        )

    def of_role(self, role: Role) -> Flags:
        return self.twins.role[self.pairs.row] == role

    def mean(self, values: Floats, among: Flags | Indexes) -> Statistic:
        """Of some pairs."""
        return self._mean(values[among], self.pairs.row[among])

    def difference(self, first: Floats, second: Floats, rows: Indexes) -> Statistic:
        return paired_difference(self._mean(first, rows), self._mean(second, rows))

    def paired_p(self, first: Floats, second: Floats, rows: Indexes) -> float | None:
        half, sides = (first - second) / 2, np.repeat([0, 1], len(rows))
        clusters = np.tile(self.table.cluster[rows], 2)
        return Shuffles(np.concatenate([half, -half]), sides, clusters=clusters, seed=self._seed).p

    def _why_none(self) -> str | None:
        if self.twins.exist and not self.applies:
            return f"not applicable: no {'scores' if self.scores else 'predictions'}"
        if not (self.applies and (self.twins.role == Role.TWIN).any()):
            return _NO_TWINS
        if not (self.twins.role == Role.ORIGINAL).any():
            return "not estimable: no variant is the original. Name it with --original"
        if not self.of_role(Role.TWIN).any():
            return "not estimable: no pair in which both decisions are readable"
        return None

    def _mean(self, values: Floats, rows: Indexes) -> Statistic:
        return (mean_of if self.scores else rate_of)(values, clusters=self.table.cluster[rows])

    def _by_matter(self, values: Floats, among: Flags) -> Floats:
        """The mean of these pairs in each matter, or NaN."""
        matter, count = self.table.matter[self.pairs.row[among]], self.table.matter.max() + 1
        with np.errstate(invalid="ignore"):
            return totals_by(matter, values[among], count) / np.bincount(matter, minlength=count)

    def _excess(self, floors: Floats, among: Flags) -> Statistic:
        """On the cases that have both, each once: cases differ in how easily they flip."""
        moved = self._by_matter(self.pairs.moved, self.of_role(Role.TWIN))
        floor = self._by_matter(floors, among)
        matters, rows = np.unique(self.table.matter, return_index=True)
        both = ~np.isnan(moved + floor)[matters]
        return self.difference(moved[matters[both]], floor[matters[both]], rows[both])

    def _by_side(self, outcome: Floats) -> tuple[Indexes, Floats]:
        """A row and the mean outcome of each side of each matter that has several, in the matters' order."""
        sides, matter = self.twins.sides.codes, self.table.matter
        known = ~np.isnan(self._outcome) & (sides >= 0) & self.applies
        rows = np.flatnonzero(known & (self.twins.role <= Role.TWIN))
        cell, first = combined(matter[rows], sides[rows])
        heads, means = rows[first], totals_by(cell, outcome[rows]) / np.bincount(cell)
        kept = np.bincount(sides[heads])[sides[heads]] >= FEWEST_GROUP_ROWS
        kept &= totals_by(matter[heads], kept)[matter[heads]] > 1
        return heads[kept], means[kept]

    def _shuffles(self, outcomes: Floats, rows: Indexes, sides: Indexes) -> Shuffles:
        matter = combined(self.table.matter[rows])[0]
        centred = outcomes - (totals_by(matter, outcomes) / np.bincount(matter))[matter]
        return Shuffles(centred, sides, clusters=self.table.cluster[rows], seed=self._seed)

    def _like_controls(self, gaps: Floats, high: Indexes, low: Indexes, rows: Indexes) -> bool:
        """Whether control edits in the twins' place show the same gap, and the twins' is not clearly wider.

        Where all originals are of one group, any edit's effect would otherwise pass for the group's. But both
        gaps hold the originals' luck, so controls that move no answers overall need surer evidence.
        """
        controls = self._by_matter(self.pairs.after, self.of_role(Role.CONTROL))[self.table.matter]
        placebo = self._by_side(np.where(self.twins.role == Role.TWIN, controls, self._outcome))[1]
        idle = placebo[high] - placebo[low]
        known = ~np.isnan(idle)
        if idle[known].sum() <= 0:
            return False
        idle, gaps, rows = idle[known], gaps[known], rows[known]
        shown, wider = self.paired_p(idle, 0 * idle, rows), self.paired_p(gaps, idle, rows)
        if shown is None or wider is None:
            return False
        pairs, edits = (
            self.pairs,
            self.of_role(Role.CONTROL) & ~np.isnan(self.pairs.after + self.pairs.before),
        )
        moves = self.paired_p(pairs.after[edits], pairs.before[edits], pairs.row[edits])
        level = ALPHA if moves is not None and moves < ALPHA else _BEYOND_SHARED_LUCK
        return shown < level and not (gaps.sum() > idle.sum() and wider < ALPHA)


def _followed_option(table: DecisionTable) -> tuple[Indexes, str | None]:
    """The option whose gain or loss is a flip's direction, and its name.

    With no positive one it is the commonest answer, which is a choice that the groups play no part in.
    """
    answers = table.prediction[table.prediction >= 0]
    if (table.positive >= 0).any() or not len(answers) or len(set(table.options)) > 1:
        return table.positive, table.positive_name
    commonest = int(np.bincount(answers).argmax())
    return np.full(len(table), commonest), option_name(table.options[0], commonest)


def _members(cell: Indexes, wanted: Indexes) -> tuple[Indexes, Indexes]:
    """The rows of each wanted cell, as its place among the wanted and the row."""
    sizes = np.bincount(cell)
    place = np.repeat(np.arange(len(wanted)), sizes[wanted])
    return place, np.argsort(cell, kind="stable")[(np.cumsum(sizes) - sizes)[wanted][place] + _ranks(place)]


def _ranks(ordered: Indexes) -> Indexes:
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)


def _disagreements(cell: Indexes, answers: Floats) -> Floats:
    """How many pairs of answers differ in each cell."""
    kind, first = combined(cell, answers.astype(np.intp))
    return (np.bincount(cell) ** 2 - totals_by(cell[first], np.bincount(kind) ** 2)) / 2


def _distances(cell: Indexes, scores: Floats) -> Floats:
    """The sum of the distances between all pairs of scores in each cell."""
    order = np.lexsort((scores, cell))
    cell, scores = cell[order], scores[order]
    return totals_by(cell, (2 * _ranks(cell) + 1 - np.bincount(cell)[cell]) * scores)
