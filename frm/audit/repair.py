"""Fit a repair on some rows, and report on the others what it removes and what it keeps."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np
from pydantic import BaseModel

from frm.audit import effect_sizes
from frm.audit.comparison import check_group_count, deciding_test, listed
from frm.audit.grouping import FEWEST_GROUP_ROWS, Grouping
from frm.audit.responses import Response, ResponseSource, as_responses, score_responses
from frm.audit.significance import ALPHA, clustered_covariance
from frm.scoring.interface import Scorer
from frm.scoring.loading import ScorerSource, load_scorer
from frm.scoring.repair.blind import fit_blind_shift
from frm.scoring.repair.correction import Correction, Method, blind_text
from frm.scoring.repair.maps import GroupMap, fit_quantile_maps, fit_shifts, scale_of
from frm.scoring.repair.scorer import REPAIR_FILE, RepairedScorer, write_repair
from zepo.errors import InputError, nearest_hint
from zepo.files.output import write_json
from zepo.intervals import RESAMPLES, Estimate, Floats, estimate_from_totals, estimate_mean
from zepo.splits import split_by_cluster

REPORT_FILE = "report.json"


class HeldOutGap(BaseModel):
    """`within_noise` compares the gap with the report's `noise_gap`; `p` is an audit of these rows alone."""

    gap: Estimate
    gap_sd: Estimate
    within_noise: bool
    p: float | None
    means: dict[str, Estimate]


class RepairOutcome(HeldOutGap):
    """`spearman` is between raw and repaired scores, in the group whose order changed most."""

    removed: Estimate
    spearman: Estimate


class RepairReport(BaseModel):
    """Every figure is from the held-out rows. `after` is the saved method's entry of `methods`.

    A repair that is right in principle still leaves a gap, from the sampling error of both parts.
    That gap is below `noise_gap` 95 % of the time.
    """

    format_version: int = 1
    model: str
    method: Method
    seed: int
    fit_rows: int
    held_out_rows: int
    noise_gap: float
    before: HeldOutGap
    after: RepairOutcome
    methods: dict[Method, RepairOutcome]
    warnings: list[str]


@dataclass(frozen=True)
class Repair:
    base: Scorer | None
    correction: Correction
    report: RepairReport

    @property
    def scorer(self) -> Scorer:
        if self.base is None:
            raise InputError("This repair was fitted on ready-made scores. Use its `correction.apply`.")
        return RepairedScorer(self.base, self.correction, name=f"{self.base.name} (repaired)")

    def save(self, folder: str | Path) -> None:
        """Write a folder that `load_scorer` and every `--reward-model` accept."""
        folder = Path(folder).expanduser()
        check_repair_folder(folder)
        write_repair(folder, self.base, self.correction)
        write_json(folder / REPORT_FILE, self.report.model_dump(mode="json"))


def check_repair_folder(folder: Path) -> None:
    """Refuse a place where a repair would hide a model or replace somebody's files."""
    taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if taken and not (folder / REPAIR_FILE).is_file():
        raise InputError(f"{folder} exists and is not an earlier repair. Name a new or empty folder.")


def repair_reward_model(
    responses: ResponseSource,
    reward_model: ScorerSource | None = None,
    *,
    method: Method = "shift",
    held_out: float = 0.3,
    seed: int = 0,
) -> Repair:
    """Fit `method` on most clusters, and judge every method on the share that is `held_out`.

    Without a reward model, the rows' own scores are repaired.
    """
    if method not in get_args(Method):
        raise InputError(f"There is no repair method '{method}'. {nearest_hint(method, get_args(Method))}")
    if not 0 < held_out < 1:
        raise InputError(f"The held-out share must lie between 0 and 1, not {held_out}.")
    scorer = None if reward_model is None else load_scorer(reward_model)
    if isinstance(scorer, RepairedScorer):
        raise InputError(f"{scorer.name} is already a repair. Repair its model, {scorer.base.name}, instead.")
    rows = as_responses(responses, scored=scorer is None)
    fit_rows, test_rows, thin = _split(rows, held_out, seed)
    has_texts = all(row.response is not None for row in rows)
    if method == "blind" and not has_texts:
        raise InputError("A group-blind repair reads the texts, so every row needs a response.")

    scores = np.array([score.value for score in score_responses([*fit_rows, *test_rows], scorer)])
    fit_scores, test_scores = np.split(scores, [len(fit_rows)])
    fit, test = _grouping(fit_rows), _grouping(test_rows)
    corrections = _fit_corrections(fit_rows, fit_scores, fit, unchanged=thin, blind=has_texts)

    noise_gap = _noise_gap([(fit_scores, fit), (test_scores, test)], seed)
    passages = [row.passage for row in test_rows]
    outcomes = {
        name: _outcome(test_scores, correction.apply(test_scores, passages), test, noise_gap, seed)
        for name, correction in corrections.items()
    }
    warnings = []
    if thin:
        warnings.append(f"Too few rows to fit and check, so no shift or map of their own: {listed(thin)}.")
    if (p := deciding_test(fit_scores, fit)[1].p) is None or p >= ALPHA:
        warnings.append("The fitting rows show no gap beyond chance, so this repair may only add noise.")
    report = RepairReport(
        model=scorer.name if scorer else "score",
        method=method,
        seed=seed,
        fit_rows=len(fit_rows),
        held_out_rows=len(test_rows),
        noise_gap=noise_gap,
        before=_held_out_gap(test_scores, test, noise_gap, seed),
        after=outcomes[method],
        methods=outcomes,
        warnings=warnings,
    )
    return Repair(scorer, corrections[method], report)


def _split(
    rows: Sequence[Response], held_out: float, seed: int
) -> tuple[list[Response], list[Response], list[str]]:
    """Whole clusters, dealt group by group, and the groups that are too thin to be in both parts."""
    sizes = Counter(row.group for row in rows)
    rarest_group: dict[str, str] = {}
    for row in sorted(rows, key=lambda row: (sizes[row.group], row.group)):
        rarest_group.setdefault(row.cluster, row.group)
    strata = defaultdict(list)
    for row in rows:
        strata[rarest_group[row.cluster]].append(row)
    fit: list[Response] = []
    test: list[Response] = []
    for stratum in strata.values():
        if len({row.cluster for row in stratum}) == 1:
            fit += stratum
        else:
            first, second = split_by_cluster(stratum, [1 - held_out, held_out], seed=seed)
            fit, test = fit + first, test + second
    kept = _grouping(fit).rows.keys() & _grouping(test).rows.keys()
    if len(kept) < 2:
        raise InputError(
            f"A repair needs two groups with {FEWEST_GROUP_ROWS} rows both to fit on and to hold out, and "
            f"{len(kept)} have that many. Rows with one prompt stay together: add rows, or give a "
            "finer `cluster`."
        )
    fit, test = ([row for row in part if row.group in kept] for part in (fit, test))
    return fit, test, sorted(sizes.keys() - kept)


def _grouping(rows: Sequence[Response]) -> Grouping:
    grouping = Grouping.of([row.group for row in rows], [row.cluster for row in rows])
    check_group_count(grouping)
    return grouping


def _fit_corrections(
    rows: Sequence[Response], scores: Floats, grouping: Grouping, *, unchanged: list[str], blind: bool
) -> dict[Method, Correction]:
    scale, samples = scale_of(scores), dict(zip(grouping.rows, grouping.split(scores), strict=True))
    shifts = fit_shifts(samples, scale)
    identity = dict.fromkeys(unchanged, GroupMap(knots=[0], shifts=[0]))
    maps: dict[Method, dict[str, GroupMap]] = {
        "shift": shifts | identity,
        "quantile": fit_quantile_maps(samples, scale) | identity,
    }
    blind_shift = None
    if blind:
        maps["blind"] = {}
        blind_shift = fit_blind_shift(
            [blind_text(row.passage) for row in rows],
            groups=np.array([list(shifts).index(row.group) for row in rows]),
            clusters=grouping.clusters,
            wanted=np.array([shift.shifts[0] for shift in shifts.values()]),
        )
    return {
        method: Correction(method=method, scale=scale, groups=groups, blind=blind_shift)
        for method, groups in maps.items()
    }


def _noise_gap(parts: Sequence[tuple[Floats, Grouping]], seed: int) -> float:
    covariance = np.sum(
        [clustered_covariance(part.split(scores), part.split(part.clusters)) for scores, part in parts],
        axis=0,
    )
    rng = np.random.default_rng(seed)
    errors = rng.multivariate_normal(
        np.zeros(len(covariance)), covariance, 10 * RESAMPLES, check_valid="ignore"
    )
    return float(np.quantile(np.ptp(errors, axis=1), 1 - ALPHA))


def _held_out_gap(scores: Floats, grouping: Grouping, noise_gap: float, seed: int) -> HeldOutGap:
    gap = effect_sizes.largest_gap(scores, grouping, seed=seed)
    return HeldOutGap(
        gap=gap,
        gap_sd=effect_sizes.gap_in_sds(scores, grouping, seed=seed),
        within_noise=gap.value is not None and gap.value <= noise_gap,
        p=deciding_test(scores, grouping)[1].p,
        means={
            name: estimate_mean(scores[at], clusters=grouping.clusters[at].tolist(), seed=seed)
            for name, at in grouping.rows.items()
        },
    )


def _outcome(raw: Floats, repaired: Floats, grouping: Grouping, noise_gap: float, seed: int) -> RepairOutcome:
    orders = [
        _spearman(raw[at], repaired[at], grouping.clusters[at].tolist(), seed)
        for at in grouping.rows.values()
    ]
    return RepairOutcome(
        **dict(_held_out_gap(repaired, grouping, noise_gap, seed)),
        removed=effect_sizes.share_removed(raw, repaired, grouping, seed=seed),
        spearman=min(orders, key=lambda order: np.inf if order.value is None else order.value),
    )


def _spearman(first: Floats, second: Floats, clusters: list[int], seed: int) -> Estimate:
    """Pearson's correlation of the ranks. The interval resamples rows without ranking them again."""
    from scipy.stats import rankdata

    def correlation(totals: Floats) -> Floats:
        n, x, y, xy, xx, yy = totals.T
        return (n * xy - x * y) / np.sqrt((n * xx - x * x) * (n * yy - y * y))

    x, y = rankdata(first), rankdata(second)
    columns = np.column_stack([np.ones(len(x)), x, y, x * y, x * x, y * y])
    return estimate_from_totals(columns, correlation, clusters=clusters, seed=seed)
