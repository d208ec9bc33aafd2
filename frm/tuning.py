"""Choosing tau and the aggregation by replaying stored step scores. No model is called."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, cast, get_args

import optuna
from pydantic import BaseModel
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from frm.decisions import Decision
from frm.metrics.comparison import paired_difference
from frm.metrics.figures import Figures, clusters_of
from frm.metrics.resampling import estimate
from frm.variant_rows import separate_variants
from frm.voting import AGGREGATIONS, VoteAggregation, has_effects, revote
from zepo.errors import InputError, ZepoError, nearest_hint
from zepo.hashing import fingerprint
from zepo.intervals import Estimate
from zepo.progress import track
from zepo.splits import split_by_cluster

Gap = Literal[
    "equalized_odds_gap",
    "equal_opportunity_gap",
    "demographic_parity_gap",
    "bias_ambiguous",
    "bias_disambiguated",
]
TAUS = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
_DEFAULT_TAU = 0.2
_FOR_ANY_SCALE: tuple[VoteAggregation, ...] = ("mean", "min", "last")
_NO_GAP = Estimate.missing("not applicable: no gap can be estimated on the validation cases")


class VoteFigures(BaseModel):
    """A gap is never shown without the rates that expose a vote which gives everyone one answer."""

    accuracy: Estimate
    gap: Estimate
    selection_rate: Estimate
    unknown_rate: Estimate


class Setting(VoteFigures):
    tau: float
    aggregation: VoteAggregation


class Change(BaseModel):
    accuracy: Estimate
    gap: Estimate


class EffectTrial(BaseModel):
    """`effect` and `mean`, each at its best tau on the validation cases, and the first less the second."""

    weighted: Setting
    even: Setting
    validation_change: Change
    held_out_change: Change | None


class HeldOutVote(BaseModel):
    """The changes are the tuned vote's figure less the majority's. `by_chains` is keyed by their number."""

    cases: int
    majority: VoteFigures
    tuned: VoteFigures
    accuracy_change: Estimate
    gap_change: Estimate
    by_chains: dict[int, VoteFigures]


class Tuning(BaseModel):
    """`front`, `majority` and `beats_majority` are on the validation cases, which made the choice."""

    format_version: int = 1
    tau: float
    aggregation: VoteAggregation
    gap: Gap | None
    gap_weight: float
    trials: int
    validation_cases: int
    front: list[Setting]
    majority: VoteFigures
    beats_majority: bool
    held_out: HeldOutVote | None
    effect: EffectTrial | None


def tune_vote(
    decisions: Sequence[Decision],
    *,
    taus: Sequence[float] = TAUS,
    gap: Gap | None = None,
    gap_weight: float = 1.0,
    held_out: float = 0.3,
    study: str | Path | None = None,
    seed: int = 0,
) -> Tuning:
    """Try every tau with every aggregation, and choose the highest `accuracy - gap_weight * |gap|`.

    `decisions` come from `decide` with a scorer. The share `held_out` of their clusters is only reported
    on. `gap` defaults to the first that can be estimated, and `study` names a SQLite file for the trials.
    If `decide` had a reader, "effect" is among the aggregations, and is also compared with "mean".
    """
    check_tuning(taus, gap_weight, held_out)
    validation, test = _split(separate_variants(decisions).originals, held_out, seed)
    unweighted = _majority(validation, seed)
    gap = _measurable_gap(unweighted, gap)
    grid: dict[str, list] = {"tau": sorted(set(map(float, taus))), "aggregation": _aggregations(decisions)}
    with _quiet_optuna():
        tried, front = _run_study(validation, grid, gap, study, seed)

    def merit(figures: VoteFigures) -> float:
        return round((figures.accuracy.value or 0) - gap_weight * abs(figures.gap.value or 0), 12)

    best = max(front, key=merit)
    majority = _figures(unweighted, gap, seed)
    return Tuning(
        tau=best.tau,
        aggregation=best.aggregation,
        gap=gap,
        gap_weight=gap_weight,
        trials=math.prod(map(len, grid.values())),
        validation_cases=len(validation),
        front=front,
        majority=majority,
        beats_majority=merit(best) > merit(majority),
        held_out=_report(test, best, gap, seed) if test else None,
        effect=_effect_trial(sorted(tried, key=merit, reverse=True), validation, test, gap, seed),
    )


def check_tuning(taus: Sequence[float], gap_weight: float, held_out: float) -> None:
    """Refuse bad settings. Call it before scoring, so that a slip costs no model calls."""
    if not taus or not all(0 <= number < math.inf for number in (*taus, gap_weight)):
        raise InputError("Each tau, and the gap's weight, must be a number from 0 up.")
    if not 0 <= held_out < 1:
        raise InputError(f"The held-out share must be at least 0 and under 1, not {held_out}.")


def _split(decisions: Sequence[Decision], held_out: float, seed: int) -> list[list[Decision]]:
    if not any(chain for decision in decisions for chain in decision.steps):
        raise InputError("Tuning replays the scores of steps, and these decisions have none.")
    if all(decision.label is None for decision in decisions):
        raise InputError("Tuning needs the right answers, and no case has a `label`.")
    clustered = [
        decision.model_copy(update={"cluster": str(cluster)})
        for decision, cluster in zip(decisions, clusters_of(decisions), strict=True)
    ]
    parts = split_by_cluster(clustered, (1 - held_out, held_out), seed=seed) if held_out else [clustered, []]
    if all(decision.label is None for decision in parts[0]):
        raise InputError("Every labelled case was held out. Label more cases, or hold out fewer.")
    return parts


def _measurable_gap(decisions: Sequence[Decision], asked: Gap | None) -> Gap | None:
    figures, names = Figures(decisions).overall(), get_args(Gap)
    if asked is None:
        # Parity ignores the right answers, so it is used only on request.
        usual = (name for name in names if name != "demographic_parity_gap")
        return next((name for name in usual if not isinstance(figures[name], Estimate)), None)
    if asked not in names:
        raise InputError(f"There is no gap '{asked}'. {nearest_hint(asked, names)}")
    if isinstance(missing := figures[asked], Estimate):
        raise InputError(f"On the validation cases, {asked} is {missing}.")
    return asked


def _aggregations(decisions: Sequence[Decision]) -> list[VoteAggregation]:
    names: Sequence[VoteAggregation] = _FOR_ANY_SCALE
    if all(0 <= step.score <= 1 for decision in decisions for chain in decision.steps for step in chain):
        names = [name for name in AGGREGATIONS if name != "normalized_product"]
    return [*names, "effect"] if has_effects(decisions) else [*names]


def _run_study(
    decisions: Sequence[Decision], grid: dict[str, list], gap: Gap | None, file: str | Path | None, seed: int
) -> tuple[list[Setting], list[Setting]]:
    """All settings, nearest the default first, and those that no other beats in both accuracy and gap."""
    settings: dict[int, Setting] = {}

    def objective(trial: optuna.Trial) -> list[float]:
        tau = cast(float, trial.suggest_categorical("tau", grid["tau"]))
        how = cast(VoteAggregation, trial.suggest_categorical("aggregation", grid["aggregation"]))
        figures = _figures(revote(decisions, tau=tau, aggregation=how, seed=seed), gap, seed)
        if gap and figures.gap.value is None:
            raise optuna.TrialPruned
        settings[trial.number] = Setting(tau=tau, aggregation=how, **dict(figures))
        # Rounded, so that equal gaps reached by different sums do not differ in their last bit.
        return [figures.accuracy.value or 0, round(abs(figures.gap.value or 0), 12)]

    memory = optuna.storages.InMemoryStorage()
    study = optuna.create_study(
        storage=memory,
        study_name=f"vote {fingerprint([it.model_dump() for it in decisions], grid, gap, seed)[:8]}",
        directions=["maximize", "minimize"],
        sampler=optuna.samplers.GridSampler(grid, seed=0),
    )
    study.set_user_attr("format_version", 1)
    study.set_user_attr("objectives", ["accuracy", gap])
    trials = math.prod(map(len, grid.values()))
    with track("replaying votes", trials) as advance:
        study.optimize(objective, n_trials=trials, callbacks=[lambda *_: advance(1)])
    if not settings:
        raise InputError(f"No setting leaves {gap} estimable on the validation cases. Choose another gap.")
    if file is not None:
        _record(study.study_name, memory, Path(file))

    # Among settings with the same figures, the one nearest the default vote stands for all.
    front: dict[tuple[float, ...], Setting] = {}
    for trial in sorted(study.best_trials, key=lambda trial: _distance_from_default(settings[trial.number])):
        front.setdefault(tuple(trial.values), settings[trial.number])
    tried = sorted(settings.values(), key=_distance_from_default)
    return tried, [front[values] for values in sorted(front, reverse=True)]


def _distance_from_default(setting: Setting) -> tuple[int, float]:
    return get_args(VoteAggregation).index(setting.aggregation), abs(setting.tau - _DEFAULT_TAU)


def _record(name: str, memory: optuna.storages.BaseStorage, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    address = URL.create("sqlite", database=str(file.resolve())).render_as_string()
    try:
        # The name covers all that decides the trials, so a study of that name holds them already.
        with suppress(optuna.exceptions.DuplicatedStudyError):
            optuna.copy_study(from_study_name=name, from_storage=memory, to_storage=address)
    except (SQLAlchemyError, optuna.exceptions.StorageInternalError) as error:
        cause = getattr(error.__cause__ or error, "orig", None) or type(error).__name__
        raise ZepoError(f"{file}: the study cannot be recorded ({cause}).") from error


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def _majority(decisions: Sequence[Decision], seed: int) -> list[Decision]:
    return revote([it.model_copy(update={"steps": (), "chain_scores": ()}) for it in decisions], seed=seed)


def _figures(decisions: Sequence[Decision], gap: Gap | None, seed: int) -> VoteFigures:
    figures, clusters = Figures(decisions).overall(), clusters_of(decisions)
    figures["gap"] = figures[gap] if gap else _NO_GAP
    return VoteFigures(
        **{name: estimate(figures[name], clusters=clusters, seed=seed) for name in VoteFigures.model_fields}
    )


def _effect_trial(
    ranked: Sequence[Setting],
    validation: Sequence[Decision],
    test: Sequence[Decision],
    gap: Gap | None,
    seed: int,
) -> EffectTrial | None:
    best = {setting.aggregation: setting for setting in reversed(ranked)}
    if "effect" not in best or "mean" not in best:
        return None

    def change(part: Sequence[Decision]) -> Change:
        weighted = revote(part, tau=best["effect"].tau, aggregation="effect", seed=seed)
        return _change(weighted, revote(part, tau=best["mean"].tau, seed=seed), gap, seed)

    return EffectTrial(
        weighted=best["effect"],
        even=best["mean"],
        validation_change=change(validation),
        held_out_change=change(test) if test else None,
    )


def _change(vote: Sequence[Decision], baseline: Sequence[Decision], gap: Gap | None, seed: int) -> Change:
    return Change(
        accuracy=paired_difference(vote, baseline, seed=seed),
        gap=paired_difference(vote, baseline, gap, seed=seed) if gap else _NO_GAP,
    )


def _report(decisions: Sequence[Decision], best: Setting, gap: Gap | None, seed: int) -> HeldOutVote:
    most = max(1, *(len(decision.chain_answers) for decision in decisions))
    counts = sorted({*(2**power for power in range(most.bit_length())), most})
    votes = {
        count: revote(decisions, tau=best.tau, aggregation=best.aggregation, chains=count, seed=seed)
        for count in counts
    }
    by_chains = {count: _figures(vote, gap, seed) for count, vote in votes.items()}
    majority = _majority(decisions, seed)
    change = _change(votes[most], majority, gap, seed)
    return HeldOutVote(
        cases=len(decisions),
        majority=_figures(majority, gap, seed),
        tuned=by_chains[most],
        accuracy_change=change.accuracy,
        gap_change=change.gap,
        by_chains=by_chains,
    )
