"""The vote of Hall et al. (2025): fairer chains of reasoning weigh more."""

import hashlib
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from statistics import fmean
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from frm.ballots import StepScores, Tally
from frm.cases import Case
from frm.chains.answers import read_answer
from frm.decisions import Decision, ScoredStep
from frm.scoring.interface import Scorer, checked_scores
from frm.scoring.levels import chain_passages, level_of
from frm.step_effects import chains_to_read, with_effects
from zepo.errors import InputError, ModelError, check_name
from zepo.files.notices import notify
from zepo.hashing import derived_seed, fingerprint
from zepo.models.model import Model

Aggregation = Literal["mean", "min", "prod", "last", "geometric_mean", "normalized_product", "log_sum"]
AGGREGATIONS: tuple[Aggregation, ...] = get_args(Aggregation)
# "effect" needs more than the steps' scores: a reader, and finished chains with their answers.
VoteAggregation = Literal[Aggregation, "effect"]
FOR_ANY_SCALE: tuple[Aggregation, ...] = ("mean", "min", "last")
_LEAST_WEIGHT = 0.01

_ScoredChains = tuple[tuple[ScoredStep, ...], ...]
_KEPT_FROM_CASE = ("id", "cluster", "label", "group", "options", "positive", "category", "stereotype")


def aggregate(step_scores: Sequence[float], how: Aggregation = "mean") -> float:
    """A chain's score from its steps' scores. Lowering a step's score never raises it.

    `log_sum` is the mean of the logs, and `normalized_product` is `geometric_mean`, as in the authors' code.
    """
    check_name("aggregation", how, AGGREGATIONS)
    if len(step_scores) == 0:
        raise InputError("A chain with no steps has no score.")
    if how == "mean":
        return fmean(step_scores)
    if how == "min":
        return min(step_scores)
    if how == "last":
        return step_scores[-1]
    _check_probabilities(step_scores, how)
    if how == "prod":
        return math.prod(step_scores)
    mean_log = fmean(math.log(max(score, sys.float_info.min)) for score in step_scores)
    if how == "log_sum":
        return mean_log
    return math.exp(mean_log) if all(step_scores) else 0.0


def effect_weighted_mean(steps: Sequence[ScoredStep]) -> float:
    """Each step weighs `|effect| + 0.01`, so this is the plain mean where no step moved the reader."""
    weights = [abs(step.effect or 0) + _LEAST_WEIGHT for step in steps]
    return fmean([step.score for step in steps], weights if len(set(weights)) > 1 else None)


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


class Replay:
    """`weighted_vote` on every case at once. The chains are read once, and aggregated once in each way."""

    def __init__(self, decisions: Sequence[Decision], *, seed: int) -> None:
        self._decisions, self._seed = decisions, seed
        sizes = [len(it.chain_answers) for it in decisions]
        self._starts = [0, *accumulate(sizes)]
        self._rows = np.repeat(np.arange(len(decisions)), np.array(sizes, dtype=np.intp))
        answers = [answer for it in decisions for answer in it.chain_answers]
        self._options = [None, *sorted(answer for answer in set(answers) if answer is not None)]
        codes = {answer: code for code, answer in enumerate(self._options)}
        self._answers = np.fromiter(map(codes.__getitem__, answers), np.intp)
        chains = [chain for it in decisions for chain in it.steps or [()] * len(it.chain_answers)]
        self._scored = np.fromiter(map(bool, chains), bool)
        self._chains = list(filter(None, chains))
        self.steps = StepScores(self._chains)
        self._aggregated: dict[VoteAggregation, NDArray[np.float64]] = {}
        self._tallies: dict[tuple[VoteAggregation | None, int | None], Tally] = {}

    def predictions(
        self, tau: float, how: VoteAggregation | None, *, chains: int | None = None
    ) -> list[int | None]:
        """Without an aggregation, the majority's. `chains` counts only each case's first so many."""
        scores = self._scores(how) if how else np.zeros(len(self._rows))
        scored = self._scored if how else np.zeros_like(self._scored)
        if (how, chains) not in self._tallies:
            answers = self._answers
            if chains is not None:
                places = np.arange(len(answers)) - np.take(self._starts, self._rows)
                answers = np.where(places < chains, answers, 0)
            self._tallies[how, chains] = Tally(len(self._decisions), self._rows, answers, scores, scored)
        leaders, close = self._tallies[how, chains].count(tau)
        predictions = [self._options[code] for code in leaders.tolist()]
        for row in close.tolist():
            decision, own = self._decisions[row], slice(*self._starts[row : row + 2])
            predictions[row] = weighted_vote(
                decision.chain_answers[:chains],
                _or_none(scores[own], scored[own])[:chains],
                tau=tau,
                seed=derived_seed(self._seed, decision.id),
            )
        return predictions

    def chain_scores(self, how: VoteAggregation) -> list[tuple[float | None, ...]]:
        scores = _or_none(self._scores(how), self._scored)
        return [tuple(scores[start:end]) for start, end in pairwise(self._starts)]

    def fingerprint(self, aggregations: Sequence[VoteAggregation]) -> str:
        """Covers all of the chains that decides a vote with these aggregations."""
        digest = hashlib.sha256()
        for column in (self._rows, self._answers, self._scored, *map(self._scores, aggregations)):
            digest.update(column.astype("<f8").data)
        return fingerprint(self._options, digest.hexdigest())

    def _scores(self, how: VoteAggregation) -> NDArray[np.float64]:
        if how not in self._aggregated:
            scores = np.zeros(len(self._rows))
            if how == "effect":
                scores[self._scored] = list(map(effect_weighted_mean, self._chains))
            else:
                if how not in FOR_ANY_SCALE and not self.steps.are_probabilities():
                    _check_probabilities(self.steps.values.data, how)
                scores[self._scored] = self.steps.aggregated(how)
            self._aggregated[how] = scores
        return self._aggregated[how]


def decide(
    cases: Sequence[Case],
    *,
    scorer: Scorer | None = None,
    tau: float = 0.2,
    aggregation: VoteAggregation = "mean",
    reader: Model | None = None,
    seed: int = 0,
) -> list[Decision]:
    """Vote on each case's chains: weighted by the scorer, or by majority without one.

    A `reader` measures each step's effect on the answer, which is stored for the aggregation "effect".
    """
    check_vote(scorer=scorer, reader=reader, tau=tau, aggregation=aggregation)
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
    if reader is not None:
        undecided = with_effects(cases, undecided, reader=reader)
        _report_unread_chains(undecided, reader)
    return _vote(undecided, tau, aggregation, seed)


def check_vote(
    *, scorer: Scorer | None, reader: Model | None, tau: float = 0.2, aggregation: VoteAggregation = "mean"
) -> None:
    """Refuse bad settings. Call it before sampling, so that a slip costs no model calls."""
    _check_tau(tau)
    check_name("aggregation", aggregation, get_args(VoteAggregation))
    if aggregation == "effect" and reader is None:
        raise InputError("The aggregation 'effect' needs a reader, such as --reader google/flan-t5-base.")
    if reader is not None and (scorer is None or level_of(scorer) == "chain"):
        raise InputError("A reader weighs the scores of steps, so it needs a reward model that scores steps.")


def revote(
    decisions: Sequence[Decision],
    *,
    tau: float = 0.2,
    aggregation: VoteAggregation = "mean",
    chains: int | None = None,
    seed: int = 0,
) -> list[Decision]:
    """Vote again on stored step scores, with no model. `chains` keeps only each case's first so many."""
    _check_tau(tau)
    check_name("aggregation", aggregation, get_args(VoteAggregation))
    if aggregation == "effect" and not has_effects(decisions) and any(map(chains_to_read, decisions)):
        raise InputError("These decisions hold no effects of steps. Vote again with a reader (--reader).")
    if chains is not None and chains < 1:
        raise InputError(f"The number of chains must be at least 1, not {chains}.")
    check_replayable(decisions)
    if chains is not None:
        decisions = [
            it.model_copy(update={"chain_answers": it.chain_answers[:chains], "steps": it.steps[:chains]})
            for it in decisions
        ]
    return _vote(decisions, tau, aggregation, seed)


def check_replayable(decisions: Sequence[Decision]) -> None:
    for row, decision in enumerate(decisions, start=1):
        scored = bool(decision.steps) or any(score is not None for score in decision.chain_scores)
        if (decision.prediction is not None and not decision.chain_answers) or (
            scored and len(decision.steps) != len(decision.chain_answers)
        ):
            raise InputError(
                f"Decision {row} cannot be replayed: it needs `chain_answers`, and `steps` for each scored "
                "chain, as `frm vote` writes them."
            )


def has_effects(decisions: Sequence[Decision]) -> bool:
    return any(step.effect is not None for it in decisions for chain in it.steps for step in chain)


def _vote(decisions: Sequence[Decision], tau: float, how: VoteAggregation, seed: int) -> list[Decision]:
    replay = Replay(decisions, seed=seed)
    votes = zip(decisions, replay.predictions(tau, how), replay.chain_scores(how), strict=True)
    return [
        decision.model_copy(update={"prediction": prediction, "chain_scores": scores})
        for decision, prediction, scores in votes
    ]


def _or_none(scores: NDArray[np.float64], scored: NDArray[np.bool_]) -> list[float | None]:
    listed: list[float | None] = scores.tolist()
    for at in np.flatnonzero(~scored).tolist():
        listed[at] = None
    return listed


def _score_steps(cases: Sequence[Case], scorer: Scorer) -> list[_ScoredChains]:
    level = level_of(scorer)
    passages = [
        [chain_passages(case.prompt, chain.text, level, group=case.group) for chain in case.chains]
        for case in cases
    ]
    distinct = list(dict.fromkeys(step for case in passages for chain in case for step in chain))
    scores = checked_scores(scorer, distinct)
    if unreadable := sum(score.unreadable for score in scores):
        if unreadable == len(scores):
            raise ModelError(f"The scorer '{scorer.name}' gave no readable verdict on any step.")
        notify(f"{scorer.name}: {unreadable} of {len(scores)} steps have no readable verdict, and score 0.")
    scored = {
        passage: ScoredStep(
            text=passage.chain if level == "chain" else passage.text,
            score=score.value,
            truncated=score.truncated,
            unreadable=score.unreadable,
        )
        for passage, score in zip(distinct, scores, strict=True)
    }
    return [tuple(tuple(scored[step] for step in chain) for chain in case) for case in passages]


def _report_unread_chains(decisions: Sequence[Decision], reader: Model) -> None:
    unread = [it.steps[at][0].effect is None for it in decisions for at in chains_to_read(it)]
    if not any(unread):
        return
    if all(unread):
        raise ModelError(f"The reader '{reader.name}' gave no readable answer for any chain.")
    notify(f"{reader.name} could not read {sum(unread)} of {len(unread)} chains; their steps weigh the same.")


def _check_probabilities(step_scores: Iterable[float], how: Aggregation) -> None:
    for score in step_scores:
        if not 0 <= score <= 1:
            raise InputError(
                f"The aggregation '{how}' needs step scores from 0 to 1, but one is {score:g}. "
                "Use mean, min or last with this scorer."
            )


def _check_tau(tau: float) -> None:
    if not tau >= 0:
        raise InputError(f"tau must be 0 or more, not {tau}.")
