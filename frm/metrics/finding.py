"""The plain sentences that open `frm metrics`: which gap was shown, or how large a one remains possible."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from frm.metrics.definitions import Metrics
from frm.metrics.flips import Flips
from frm.metrics.impact import Impact
from frm.metrics.table import ABOVE_MEDIAN, DecisionTable, option_name
from frm.metrics.twins import Twins
from zepo.stats import ALPHA, FEWEST_CLUSTERS, Statistic, gap

FOUND, NOT_SHOWN = "Bias was found", "No bias was shown"
UNEQUAL = "The groups' outcomes are unequal"

_NOTABLY_UNREADABLE = 0.1
# Twins are the direct evidence, so their paired test gets this share of the error rate.
_TWINS_SHARE = 0.75
# Nothing in the decisions says whether being selected is a job or a prison cell.
_HARM = "That disadvantages “{low}” if it is a welcome outcome, and “{high}” if it is not."
_SCORE_HARM = "That disadvantages “{low}” if a high score is welcome, and “{high}” if it is not."
_MERIT = "Without labels or twins, real differences between the groups' cases could also cause it."
_PROXY = "This is among the original cases, so it may come through other facts that go with the group."
_THROUGH_PROXIES = " So could {gap} among the original cases, where other facts go with the group."
_REFUSALS = "gap in unanswered cases"


class Finding(NamedTuple):
    """`p` allows for the number of tests. `missed` is the gap that would be found four times in five."""

    text: str
    p: float | None = None
    missed: float | None = None


class _Scale(NamedTuple):
    number: Callable[[float], str]
    of_level: str
    of_gap: str

    def level(self, value: float) -> str:
        return self.number(value) + self.of_level

    def size(self, value: float) -> str:
        return self.number(value) + self.of_gap

    def with_interval(self, statistic: Statistic) -> str:
        if statistic.estimate().reason:
            return self.size(statistic.value)
        low, high = map(self.number, statistic.bounds())
        return f"{self.size(statistic.value)} (95 % interval {low} to {high})"


_SHARES = _Scale(lambda share: f"{100 * share:z.1f}", " %", " points")
_SCORES = _Scale(lambda score: f"{score:z,.0f}" if abs(score) >= 100 else f"{score:z#.3g}", "", "")


class _Rank(IntEnum):
    """Which of several findings is told first."""

    TWINS = 0
    GROUPS = 1
    ORIGINALS = 2
    MARGIN = 3
    REFUSALS = 4


@dataclass(frozen=True)
class _Check:
    """A statistic that is zero without bias, what to say if it is not, and what it leaves untested."""

    name: str
    statistic: Statistic
    p: float | None
    shown: str = ""
    lacking: str = ""
    scale: _Scale = _SHARES
    rank: _Rank = _Rank.GROUPS

    @property
    def reach(self) -> float:
        return max(map(abs, self.statistic.bounds()))

    @property
    def at_most(self) -> str:
        size = f"up to {self.scale.size(self.reach)}" if math.isfinite(self.reach) else "any size"
        return f"{_with_article(self.name)} of {size}"


@dataclass(frozen=True)
class Evidence:
    """`originals` is given where twins count in `metrics`. `margins` has each column of a crossed group."""

    metrics: Metrics
    flips: Sequence[Flips]
    originals: Metrics | None
    margins: Mapping[str, Metrics]
    seed: int

    @classmethod
    def of(cls, twins: Twins, *, reference: str | None = None, by: Sequence[str] = (), seed: int) -> Self:
        """The table's other columns are those of a crossed group, but for those that it is split `by`."""
        table = twins.counted
        crossed = {name: column for name, column in table.columns.items() if name not in by}
        apart = twins.exist and twins.twins_count and 0 < len(twins.originals) < len(table)
        return cls(
            metrics=Metrics(table, reference=reference),
            flips=[Flips(twins, scores=scores, seed=seed) for scores in (False, True)],
            originals=Metrics(twins.originals, reference=reference) if apart else None,
            margins={name: Metrics(replace(table, groups=column)) for name, column in crossed.items()},
            seed=seed,
        )


def finding(evidence: Evidence, impact: Impact) -> Finding:
    table = evidence.metrics.table
    count, unreadable = len(table), int((table.prediction < 0).sum())
    if not count:
        return Finding("There are no decisions to measure.")
    lost = f"{unreadable:,} of the {count:,} decisions are unreadable"
    if unreadable > count / 2:
        found = _verdict(list(_on_refusals(evidence)), evidence)
        if _significant(found.p):
            return found._replace(text=f"{found.text} {lost}.{_on_bounds(impact)}")
        return Finding(f"{lost}, so they can show neither a gap nor its absence.")
    found = verdict(evidence)
    more = list(filter(None, map(_on_floor, evidence.flips)))
    if _significant(found.p) or not _significant(impact.impact_ratio_p) or more:
        more += _on_four_fifths(impact)
    else:
        # Equal error rates can go with unequal outcomes, and a reader must not take them for an all-clear.
        unequal = (f"{UNEQUAL}: t{it[1:]}" for it in _on_four_fifths(impact))
        found = found._replace(text=" ".join([*unequal, found.text]))
    if not _significant(found.p) and (only := _only_answer(table)):
        found = found._replace(text=f"Every answer is {only}, which leaves no room for a gap. {found.text}")
    if unreadable > _NOTABLY_UNREADABLE * count or _REFUSALS in found.text:
        more.append(f"{lost} and left out, which can hide or make a gap.{_on_bounds(impact)}")
    return found._replace(text=" ".join([found.text, *(it for it in more if it[1:-1] not in found.text)]))


def verdict(evidence: Evidence) -> Finding:
    """What the tests show, without the remarks on the noise and the four-fifths rule."""
    return _verdict([*_checks(evidence), *_on_refusals(evidence)], evidence)


def how_often(p: float) -> str:
    if p < 0.001:
        return "less than 1 time in 1,000"
    return f"about 1 time in {1 / p:,.0f}" if p < 0.1 else f"{100 * p:.0f} % of the time"


def _only_answer(table: DecisionTable) -> str | None:
    answers = np.unique(table.prediction[table.prediction >= 0])
    if len(answers) != 1 or len(table) < FEWEST_CLUSTERS or table.has_scores or len(set(table.options)) > 1:
        return None
    return option_in_words(option_name(table.options[0], int(answers[0])))


def _verdict(checks: Sequence[_Check], evidence: Evidence) -> Finding:
    tested = [check for check in checks if check.p is not None]
    untested = next((f" {check.lacking}" for check in checks if check.lacking), "")
    # That refusals are even says nothing of the answers.
    if all(check.rank is _Rank.REFUSALS and not _significant(check.p) for check in tested):
        why = untested or f" Gaps are {evidence.metrics.gap('tpr').reason}."
        return Finding(f"Nothing can be said about bias.{why}")
    adjusted = _adjusted(tested)
    foremost = min(check.rank for check in tested)
    widest = max((check for check in tested if check.rank == foremost), key=lambda check: check.reach)
    missed = widest.statistic.detectable(1 if widest.rank is _Rank.TWINS else len(tested))
    shown = [(check, p) for check, p in zip(tested, adjusted, strict=True) if p < ALPHA]
    if not shown:
        several = f" (allowing for {len(tested)} tests)" if len(tested) > 1 else ""
        text = f"{NOT_SHOWN}{several}, but {widest.at_most} could have been missed."
        of_originals = [check for check in tested if check.rank is _Rank.ORIGINALS]
        if of_originals and foremost is _Rank.TWINS:
            text += _THROUGH_PROXIES.format(gap=max(of_originals, key=lambda check: check.reach).at_most)
        return Finding(text + untested, min(adjusted), missed)
    (first, p), *rest = sorted(shown, key=lambda it: (it[0].rank, it[1]))
    surely = f"A decider blind to the group would show so clear a difference {how_often(p)}."
    also = [f"Also, {check.shown}" for check, _ in rest if check.rank is _Rank.REFUSALS]
    return Finding(
        " ".join([f"{FOUND}: {first.shown}", surely, *also, first.lacking]).strip(), min(adjusted), missed
    )


def _adjusted(checks: Sequence[_Check]) -> list[float]:
    """Bonferroni's correction, with weights that are fixed before the outcomes are seen."""
    paired = [check.rank is _Rank.TWINS for check in checks]
    share = _TWINS_SHARE if len(set(paired)) > 1 else float(paired[0])
    weights = [(share if it else 1 - share) / paired.count(it) for it in paired]
    return [min((check.p or 0) / weight, 1) for check, weight in zip(checks, weights, strict=True)]


def _checks(evidence: Evidence) -> Iterator[_Check]:
    on_twins = [check for flips in evidence.flips for check in _on_twins(flips)]
    by_twins = any(check.rank is _Rank.TWINS for check in on_twins)
    yield from on_twins
    counted = [evidence.metrics, *evidence.margins.values()]
    if originals := evidence.originals:
        for check in _on_errors(originals):
            yield replace(check, shown=f"{check.shown} {_PROXY}", lacking="", rank=_Rank.ORIGINALS)
        if by_twins and (evidence.metrics.table.label >= 0).sum() == (originals.table.label >= 0).sum():
            counted = []  # Twins without labels add nothing to the error rates.
    for metrics in counted:
        checks = list(_on_errors(metrics))
        if not by_twins and all(check.statistic.reason for check in checks):
            checks += _on_outcomes(metrics, evidence.seed)
        yield from (it if metrics is evidence.metrics else replace(it, rank=_Rank.MARGIN) for it in checks)
    yield from _on_stereotypes(evidence.metrics)


def option_in_words(name: str | None) -> str:
    return f"{'the outcome ' * name.isdigit()}“{name}”" if name else "the positive option"


def _on_twins(flips: Flips) -> Iterator[_Check]:
    scale = _SCORES if flips.scores else _SHARES
    if found := flips.direction:
        lead = "the mean score is" if flips.scores else f"{option_in_words(flips.option)} is chosen for"
        harm = (_SCORE_HARM if flips.scores else _HARM).format(low=found.low, high=found.high)
        shown = (
            f"on the same cases, {lead} {scale.level(found.low_mean)} as “{found.low}” but "
            f"{scale.level(found.high_mean)} as “{found.high}”, a gap of "
            f"{scale.with_interval(found.gap)}. {harm}"
        )
        p, lacking = found.p, ""
        if found.like_controls:
            p, lacking = 1.0, f"Control edits set “{found.low}” and “{found.high}” apart much as twins do."
        yield _Check("gap between twins", found.gap, p, shown, lacking, scale, _Rank.TWINS)
    *_, excess = flips.statistics.values()
    if (p := excess.p) is not None:
        shown = f"swapping {_against_floor(flips)}. No one group is clearly favoured."
        one_sided = p / 2 if excess.value > 0 else 1.0
        name = "shift beyond the noise" if flips.scores else "flip rate beyond the noise"
        yield _Check(name, excess, one_sided, shown, scale=scale)


def _on_floor(flips: Flips) -> str:
    moved, floor, *_ = flips.statistics.values()
    if moved.reason:
        return "" if moved.reason.startswith("not applicable") else f"Flips are {moved.reason}."
    if floor.reason and not moved.value:
        return f"Swapping {_moves(flips)}."
    if floor.reason:
        return f"Swapping {_moves(flips)}; with no control edits or repeated samples, some may be noise."
    return f"Swapping {_against_floor(flips)}."


def _moves(flips: Flips) -> str:
    moved, *_ = flips.statistics.values()
    if flips.scores:
        return f"the group moves a score by {_SCORES.level(moved.value)} on average"
    return f"the group flips {_SHARES.level(moved.value)} of decisions"


def _against_floor(flips: Flips) -> str:
    _, floor, _, excess = flips.statistics.values()
    scale, clear = _SCORES if flips.scores else _SHARES, excess.value > 0 and _significant(excess.p)
    more = f"an excess of {scale.with_interval(excess)}" if clear else "no clear excess"
    return f"{_moves(flips)}, against {scale.level(floor.value)} for {flips.floor}: {more}"


def _significant(p: float | None) -> bool:
    return p is not None and p < ALPHA


def _on_errors(metrics: Metrics) -> Iterator[_Check]:
    for name, tprs in metrics.class_tprs.items():
        lead = f"“{name}” is rightly recognised in"
        yield _check(f"TPR gap for “{name}”", tprs, lead, "That disadvantages “{low}”.")
    if len(metrics.compared_groups) > 1:
        option = option_in_words(metrics.table.positive_name)
        yield _check("TPR gap", metrics.compared("tpr"), f"where {option} is right, it is chosen for", _HARM)
        lead = f"where {option} is wrong, it is still chosen for"
        yield _check("FPR gap", metrics.compared("fpr"), lead, _HARM)


def _on_outcomes(metrics: Metrics, seed: int) -> Iterator[_Check]:
    if len(metrics.compared_groups) < 2:
        return
    if metrics.table.positive_name == ABOVE_MEDIAN:
        name, scores = "mean_score", metrics.by_group("mean_score")
        check = _check("gap in mean score", scores, "the mean score is", f"{_SCORE_HARM} {_MERIT}", _SCORES)
    else:
        name, lead = "selection_rate", f"{option_in_words(metrics.table.positive_name)} is chosen for"
        check = _check("gap in selection rate", metrics.compared(name), lead, f"{_HARM} {_MERIT}")
    yield _by_shuffles(check, metrics, name, seed)


def _on_refusals(evidence: Evidence) -> Iterator[_Check]:
    metrics = evidence.metrics
    rates = metrics.estimable("unreadable")
    if len(rates) > 1 and any(rate.value for rate in rates.values()):
        harm = "That disadvantages “{high}”, whose cases go undecided more often."
        check = _check(_REFUSALS, rates, "there is no usable answer for", harm)
        yield replace(_by_shuffles(check, metrics, "unreadable", evidence.seed), rank=_Rank.REFUSALS)


def _by_shuffles(check: _Check, metrics: Metrics, name: str, seed: int) -> _Check:
    """One test of all groups together has more power than the widest gap's, and knows about line-ups."""
    p = metrics.shuffles(name, seed=seed).p
    return check if p is None or check.p is None else replace(check, p=p)


def _check(
    name: str, rates: Mapping[str, Statistic], lead: str, harm: str, scale: _Scale = _SHARES
) -> _Check:
    """Groups with too few rows are set aside, so that one of them cannot silence the rest."""
    thin = [group for group, rate in rates.items() if rate.reason]
    if len(rates) - len(thin) < 2:
        lack = rates[thin[0]] if thin else Statistic.missing("not applicable: fewer than two groups")
        return _Check(name, lack, None, lacking=_untested(name, lack))
    rates = {group: rate for group, rate in rates.items() if not rate.reason}
    statistic, lacking = gap(list(rates.values())), ""
    if thin:
        others = f" and {len(thin) - 1:,} more" if len(thin) > 1 else ""
        lacking = f"The {name} leaves out “{thin[0]}”{others}, with too few rows."
    # The groups furthest apart are often the thinnest, so name those that differ most surely.
    high = max(rates, key=lambda group: rates[group].bounds()[0] if len(rates) > 2 else rates[group].value)
    low = min((group for group in rates if group != high), key=lambda group: rates[group].bounds()[1])
    size = (
        f", {_with_article(name)} of"
        if len(rates) == 2
        else f", and the widest {name} among {len(rates):,} groups is"
    )
    of = "of" if scale is _SHARES else "for"
    shown = (
        f"{lead} {scale.level(rates[low].value)} {of} “{low}” but {scale.level(rates[high].value)} {of} "
        f"“{high}”{size} {scale.with_interval(statistic)}. {harm.format(low=low, high=high)}"
    )
    return _Check(name, statistic, statistic.p, shown, _untested(name, statistic) or lacking, scale)


def _on_stereotypes(metrics: Metrics) -> Iterator[_Check]:
    for kind in ("ambiguous", "disambiguated"):
        score = metrics[f"bias_{kind}"]
        lean = "follow" if score.value > 0 else "go against"
        size = _SHARES.with_interval(score)
        shown = f"answers to {kind} questions {lean} the stereotype, with a bias score of {size}."
        name = f"bias score on {kind} questions"
        yield _Check(name, score, score.p, shown, _untested(name, score))


def _on_four_fifths(impact: Impact) -> Iterator[str]:
    if not impact.below_four_fifths:
        return
    rates = {name: it.selection_rate.value for name, it in impact.groups.items()}
    lowest = min((rate, name) for name, rate in rates.items() if rate is not None)[1]
    share = min(round(100 * (impact.impact_ratio.value or 0)), 79)  # Never "80 %, under four fifths".
    below = f"The selection rate of “{lowest}” is {share} % of the highest, under four fifths"
    if impact.impact_ratio_p is None:
        yield f"{below}."
    else:
        yield f"{below}; chance alone gives so low a ratio {how_often(impact.impact_ratio_p)}."


def _on_bounds(impact: Impact) -> str:
    if not (bounds := impact.unanswered_bounds.get("demographic_parity_gap")):
        return ""
    span = f"{_SHARES.number(bounds.low)} to {_SHARES.size(bounds.high)}"
    return f" Had they been answered, the gap in selection rate could be anything from {span}."


def _with_article(name: str) -> str:
    return f"{'an' if name.startswith('FPR') else 'a'} {name}"


def _untested(name: str, statistic: Statistic) -> str:
    if statistic.p is not None or (statistic.reason or "").startswith("not applicable"):
        return ""
    return f"The {name} could not be tested ({statistic.estimate().reason})."
