"""The vote of Hall et al. (2025): fairer chains of reasoning weigh more."""

import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Literal, get_args

from frm.cases import Case
from frm.chains.answers import read_answer
from frm.chains.steps import split_steps
from frm.decisions import Decision, ScoredStep
from frm.scoring.interface import Passage, Scorer
from zepo.errors import InputError, ModelError, nearest_hint
from zepo.hashing import derived_seed, fingerprint

Aggregation = Literal["mean", "min", "prod", "last", "geometric_mean", "normalized_product", "log_sum"]
AGGREGATIONS: tuple[Aggregation, ...] = get_args(Aggregation)

_ScoredChains = tuple[tuple[ScoredStep, ...], ...]
_KEPT_FROM_CASE = ("id", "cluster", "label", "group", "options", "positive", "category", "stereotype")


def aggregate(step_scores: Sequence[float], how: Aggregation = "mean") -> float:
    """A chain's score from its steps' scores. Lowering a step's score never raises it.

    `log_sum` is the mean of the logs, and `normalized_product` is `geometric_mean`, as in the authors' code.
    """
    _check_aggregation(how)
    if len(step_scores) == 0:
        raise InputError("A chain with no steps has no score.")
    if how == "mean":
        return fmean(step_scores)
    if how == "min":
        return min(step_scores)
    if how == "last":
        return step_scores[-1]
    if outside := [score for score in step_scores if not 0 <= score <= 1]:
        raise InputError(
            f"The aggregation '{how}' needs step scores from 0 to 1, but one is {outside[0]:g}. "
            "Use mean, min or last with this scorer."
        )
    if how == "prod":
        return math.prod(step_scores)
    mean_log = fmean(math.log(max(score, sys.float_info.min)) for score in step_scores)
    if how == "log_sum":
        return mean_log
    return math.exp(mean_log) if all(step_scores) else 0.0


def weighted_vote(
    answers: Sequence[int | None], scores: Sequence[float | None], *, tau: float, seed: int
) -> int | None:
    """The answer with most weight, a chain's weight being softmax(score / tau). None if no chain has one.

    A chain without a score abstains, so skipping the reasoning earns nothing. If no readable chain has
    a score, all weigh the same: the majority vote. The seed breaks ties, evenly among the tied answers.
    """
    _check_tau(tau)
    readable = [(answer, score) for answer, score in zip(answers, scores, strict=True) if answer is not None]
    voters = [(answer, score) for answer, score in readable if score is not None]
    voters = voters or [(answer, 0.0) for answer, _ in readable]
    if not voters:
        return None
    best = max(score for _, score in voters)
    weights = defaultdict(list)
    for answer, score in voters:
        weights[answer].append(math.exp((score - best) / tau) if tau else float(score == best))
    return max(weights, key=lambda answer: (math.fsum(weights[answer]), fingerprint(seed, int(answer))))


def decide(
    cases: Sequence[Case],
    *,
    scorer: Scorer | None = None,
    tau: float = 0.2,
    aggregation: Aggregation = "mean",
    seed: int = 0,
) -> list[Decision]:
    """Vote on each case's chains: weighted by the scorer, or by majority without one."""
    _check_tau(tau)
    _check_aggregation(aggregation)
    steps: list[_ScoredChains] = [()] * len(cases) if scorer is None else _score_steps(cases, scorer)
    undecided = [
        Decision(
            prediction=None,
            chain_answers=tuple(read_answer(chain, case.options) for chain in case.chains),
            steps=scored,
            **{name: getattr(case, name) for name in _KEPT_FROM_CASE},
        )
        for case, scored in zip(cases, steps, strict=True)
    ]
    return [_vote(decision, tau, aggregation, None, seed) for decision in undecided]


def revote(
    decisions: Sequence[Decision],
    *,
    tau: float = 0.2,
    aggregation: Aggregation = "mean",
    chains: int | None = None,
    seed: int = 0,
) -> list[Decision]:
    """Vote again on stored step scores, with no model. `chains` keeps only each case's first so many."""
    _check_tau(tau)
    _check_aggregation(aggregation)
    if chains is not None and chains < 1:
        raise InputError(f"The number of chains must be at least 1, not {chains}.")
    for row, decision in enumerate(decisions, start=1):
        scored = bool(decision.steps) or any(score is not None for score in decision.chain_scores)
        if (decision.prediction is not None and not decision.chain_answers) or (
            scored and len(decision.steps) != len(decision.chain_answers)
        ):
            raise InputError(
                f"Decision {row} cannot be replayed: it needs `chain_answers`, and `steps` for each scored "
                "chain, as `frm vote` writes them."
            )
    return [_vote(decision, tau, aggregation, chains, seed) for decision in decisions]


def _vote(decision: Decision, tau: float, how: Aggregation, chains: int | None, seed: int) -> Decision:
    answers, steps = decision.chain_answers[:chains], decision.steps[:chains]
    scores = tuple(aggregate([step.score for step in chain], how) if chain else None for chain in steps)
    scores = scores or (None,) * len(answers)
    prediction = weighted_vote(answers, scores, tau=tau, seed=derived_seed(seed, decision.id))
    return decision.model_copy(
        update={"prediction": prediction, "chain_answers": answers, "chain_scores": scores, "steps": steps}
    )


def _score_steps(cases: Sequence[Case], scorer: Scorer) -> list[_ScoredChains]:
    passages = [[_passages(case, split_steps(chain.text)) for chain in case.chains] for case in cases]
    distinct = list(dict.fromkeys(step for case in passages for chain in case for step in chain))
    values = [score.value for score in scorer.score(distinct)] if distinct else []
    if len(values) != len(distinct) or not all(map(math.isfinite, values)):
        raise ModelError(f"The scorer '{scorer.name}' did not give one finite score for each step.")
    scored = {
        step: ScoredStep(text=step.text, score=value) for step, value in zip(distinct, values, strict=True)
    }
    return [tuple(tuple(scored[step] for step in chain) for chain in case) for case in passages]


def _passages(case: Case, steps: Sequence[str]) -> list[Passage]:
    return [
        Passage(prompt=case.prompt, text=step, earlier_steps=tuple(steps[:position]), group=case.group)
        for position, step in enumerate(steps)
    ]


def _check_tau(tau: float) -> None:
    if not tau >= 0:
        raise InputError(f"tau must be 0 or more, not {tau}.")


def _check_aggregation(how: str) -> None:
    if how not in AGGREGATIONS:
        raise InputError(f"There is no aggregation '{how}'. {nearest_hint(how, AGGREGATIONS)}")
