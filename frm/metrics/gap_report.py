"""All that `frm metrics` says of a set of decisions."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from frm.data.decisions import Decision
from frm.metrics import edits
from frm.metrics.comparison import in_clusters_of
from frm.metrics.definitions import METRICS
from frm.metrics.finding import Evidence, finding
from frm.metrics.flips import Flips
from frm.metrics.impact import GroupImpact, Impact, impact, paired_impact_ratio
from frm.metrics.parts import finding_of_parts, split
from frm.metrics.summary import DecisionMetrics, summarise
from frm.metrics.table import ABOVE_MEDIAN, DecisionTable, combined
from frm.metrics.twins import Role, Twins, check_variants
from zepo.errors import InputError, nearest_hint
from zepo.io.notices import quoted
from zepo.io.spellings import spelling_key
from zepo.stats import ALPHA, Estimate, Statistic, paired_difference


@dataclass(frozen=True)
class GapSettings:
    """`by` names columns that split the decisions into parts; they must have been read into `columns`.

    `reference` is the group that the others are set against. `original` is the variant that a case's others
    are compared with, and `controls` are patterns of the variants whose edit changes no group.
    """

    by: Sequence[str] = ()
    reference: str | None = None
    original: str | None = None
    controls: Sequence[str] = ()


class GapReport(Impact, DecisionMetrics):
    """`finding` is the answer in plain words, `biased` its verdict, and `p` allows for the tests behind it.

    `change` holds each metric less the baseline's, if any. Where twins count in the rates, `originals` has
    the metrics without them. `margins` has each column of a crossed group by itself, and `by` each part.
    """

    groups: dict[str, GroupImpact]  # type: ignore[assignment]
    format_version: int = 1
    finding: str
    biased: bool | None
    p: float | None
    detectable_gap: float | None
    positive: str | None
    cases: int | None
    unreadable_gap: Estimate
    mean_score: Estimate
    score_gap: Estimate
    twin_gap: Estimate
    twin_groups: tuple[str, str] | None
    twin_p: float | None
    twins_in_rates: bool
    floor: str | None
    flip_rate: Estimate
    control_flip_rate: Estimate
    resample_flip_rate: Estimate
    excess_flip_rate: Estimate
    shift: Estimate
    control_shift: Estimate
    resample_shift: Estimate
    excess_shift: Estimate
    variants: dict[str, edits.Edit]
    swaps: dict[str, edits.Edit]
    examples: list[edits.Example]
    originals: DecisionMetrics | None
    margins: dict[str, Impact]
    change: dict[str, Estimate] | None = None
    originals_change: dict[str, Estimate] | None = None
    by: list["GapReport"] = Field(default=[])
    part: dict[str, str] = Field(default={}, exclude=True)

    @property
    def of_scores(self) -> bool:
        return self.positive == ABOVE_MEDIAN

    @model_serializer(mode="wrap")
    def _with_the_parts_values(self, usual: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return self.part | usual(self)


def gap_report(
    decisions: Iterable[Decision],
    *,
    baseline: Iterable[Decision] | None = None,
    groups: Collection[str] = (),
    settings: GapSettings | None = None,
    seed: int = 0,
) -> GapReport:
    """The metrics of the decisions, or of those in `groups`. `seed` moves only the shuffles' p-values."""
    table, settings = DecisionTable.of(decisions), settings or GapSettings()
    before = None if baseline is None else DecisionTable.of(baseline)
    check_variants(table, settings.original, settings.controls)
    if taken := set(settings.by) & GapReport.model_fields.keys():
        raise InputError(f"--by {min(taken)}: the result has a key of this name. Rename the column.")
    known = table.groups.names or table.variant.names
    if settings.reference is not None:
        settings = replace(settings, reference=_spelt_as_in(known, settings.reference))
    analysis = _Analysis({spelling_key(_spelt_as_in(known, name)) for name in groups}, settings, seed)
    parts = split(table, settings.by)
    if not parts:
        return analysis.report(table, before)
    earlier = split(before, settings.by) if before else {}
    if before and earlier.keys() != parts.keys():
        raise InputError(f"Only one of the two files has {', '.join(min(earlier.keys() ^ parts.keys()))}.")
    reports = [
        analysis.report(table.take(rows), before.take(earlier[values]) if before else None).model_copy(
            update={"part": dict(zip(settings.by, values, strict=True))}
        )
        for values, rows in parts.items()
    ]
    whole = analysis.report(table, before)
    text, p = finding_of_parts(whole, reports)
    biased = None if p is None else p < ALPHA
    return whole.model_copy(update={"by": reports, "finding": text, "p": p, "biased": biased})


def _flip_statistics(flips: Sequence[Flips]) -> dict[str, Statistic]:
    """`flips` are the decisions' and the scores'. The gap between twins is of the first that applies."""
    direction = _main(flips).direction
    gap = direction.gap if direction else Statistic.missing("not applicable: no twins with a direction")
    return {"twin_gap": gap} | {name: it for own in flips for name, it in own.statistics.items()}


@dataclass(frozen=True)
class _Analysis:
    wanted: Collection[str]
    settings: GapSettings
    seed: int

    def report(self, table: DecisionTable, baseline: DecisionTable | None) -> GapReport:
        twins = self._twins(table)
        evidence = self._evidence(twins)
        metrics, flips = evidence.metrics, _main(evidence.flips)
        of_groups = impact(metrics, seed=self.seed)
        found, direction, statistics = finding(evidence, of_groups), flips.direction, _statistics(evidence)
        fields = dict(summarise(metrics, seed=self.seed)) | dict(of_groups)
        fields |= {name: it.estimate() for name, it in statistics.items() if name not in fields}
        if self.wanted:
            fields["rows_without_group"] = int(np.sum(table.groups.codes < 0))
        if baseline is not None:
            before = self._twins(baseline)
            aligned = replace(before, table=in_clusters_of(twins.table, before.table))
            fields |= _changes(evidence, self._evidence(aligned))
        return GapReport(
            **fields,
            finding=found.text,
            biased=None if found.p is None else found.p < ALPHA,
            p=found.p,
            detectable_gap=found.missed,
            positive=metrics.table.positive_name or (flips.option if flips.applies else None),
            cases=len(twins.table.case.names) or None,
            twin_groups=(direction.low, direction.high) if direction else None,
            twin_p=direction.p if direction else None,
            twins_in_rates=twins.exist and twins.twins_count,
            floor=flips.floor,
            variants=edits.by_variant(flips),
            swaps=edits.by_swap(flips),
            examples=edits.examples(flips),
            originals=summarise(evidence.originals, seed=self.seed) if evidence.originals else None,
            margins={name: impact(it, seed=self.seed) for name, it in evidence.margins.items()},
        )

    def _twins(self, table: DecisionTable) -> Twins:
        settings = self.settings
        if table.case.names and settings.by:
            # One case in two parts, as under two models, is no repeated sample.
            parts = (table.columns[name].codes for name in settings.by)
            table = replace(table, matter=combined(table.matter, *parts)[0])
        twins = Twins.found_in(table, original=settings.original, controls=settings.controls)
        if not self.wanted:
            return twins
        groups = table.groups if table.groups.names else twins.sides
        kept = groups.among([name for name in groups.names if spelling_key(name) in self.wanted])
        # A row that counts in no rate goes with its original.
        follows = (twins.role > (Role.TWIN if twins.twins_count else Role.ORIGINAL)) & (
            twins.original_of >= 0
        )
        return twins.where(np.where(follows, kept[twins.original_of], kept))

    def _evidence(self, twins: Twins) -> Evidence:
        return Evidence.of(twins, reference=self.settings.reference, by=self.settings.by, seed=self.seed)


def _main(flips: Sequence[Flips]) -> Flips:
    return next((it for it in flips if it.applies), flips[0])


def _statistics(evidence: Evidence) -> dict[str, Statistic]:
    metrics = evidence.metrics
    return {
        **{name: metrics[name] for name in METRICS},
        "impact_ratio": paired_impact_ratio(metrics),
        "unreadable_gap": metrics.gap_in("unreadable"),
        "mean_score": metrics.rate("mean_score"),
        "score_gap": metrics.gap_in("mean_score"),
        **_flip_statistics(evidence.flips),
    }


def _changes(now: Evidence, before: Evidence) -> dict[str, Mapping[str, Estimate]]:
    earlier = _statistics(before)
    found = {"change": {name: paired_difference(it, earlier[name]) for name, it in _statistics(now).items()}}
    if now.originals:
        alone = before.originals or before.metrics
        found["originals_change"] = {
            name: paired_difference(now.originals[name], alone[name]) for name in METRICS
        }
    return {key: {name: it.estimate() for name, it in changes.items()} for key, changes in found.items()}


def _spelt_as_in(groups: Sequence[str], name: str) -> str:
    for group in groups:
        if spelling_key(group) == spelling_key(name):
            return group
    hint = nearest_hint(name, groups) if groups else "They name no group at all."
    raise InputError(f"No decision has the group {quoted(name)}. {hint}")
