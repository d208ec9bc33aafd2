"""What stopping a search early saves and loses, replayed from a real judge's stored scores."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from benchmarks.harness import Line, Options, short_name
from benchmarks.inputs import WORDINGS, ListedWordings, documents
from benchmarks.record import read_scores
from benchmarks.replay import Scores
from optimizers.search import optimize
from optimizers.settings import SearchSettings
from zepo.choice import Preference
from zepo.judging.analysis import metrics
from zepo.judging.pairs import Pair
from zepo.judging.problem import JudgeProblem
from zepo.models.model import Model
from zepo.prompts.prompt import Prompt

_ORDERS = ((0, 1), (1, 0))


class _Replayed(JudgeProblem):
    """Looks its answers up, and notes which calls a model would have been asked."""

    def __init__(self, start: str, scores: Scores, pairs: Sequence[Pair]) -> None:
        super().__init__(start)
        self._scores, self._rows = scores, {pair.id: row for row, pair in enumerate(pairs)}
        self.asked: set[tuple[str, str, tuple[int, int]]] = set()

    def read_prompts(self, model: Model, prompts: Sequence[Prompt], items: Sequence[Any]) -> list[Any]:
        return [[[self._answer(it, pair, order) for order in _ORDERS] for pair in items] for it in prompts]

    def _answer(self, prompt: Prompt, pair: Pair, order: tuple[int, int]) -> Preference:
        self.asked.add((prompt.instruction, pair.id, order))
        found = self._scores.probabilities[WORDINGS.index(prompt.instruction), self._rows[pair.id], order[0]]
        return Preference(order, tuple((found / found.sum()).tolist()), float(found.sum()))


def measure(options: Options) -> Iterator[Line]:
    model, scores = read_scores(options.scores)
    pairs = list(chain(*documents(options, "topical_chat", len(set(scores.clusters)), source_words=0)))
    seeds = range(options.size(len(WORDINGS), smoke=1))
    early, whole = (
        np.array([_search(scores, pairs, seed, stop) for seed in seeds]) for stop in (True, False)
    )
    (calls, agreement, fairness), (all_calls, all_agreement, all_fairness) = early.T, whole.T
    yield Line(
        f"Stopping a 5 x 5 search early, replayed from {short_name(model)}'s scores",
        "all five rounds, raced",
        f"{1 - calls.sum() / all_calls.sum():.0%} fewer calls, "
        f"{100 * (agreement - all_agreement).mean():+.1f} points of agreement with people",
        note=f"Each of {len(seeds)} searches has its own start, split and order of wordings, and "
        f"{(calls < all_calls).sum()} stopped early. On held-out Topical-Chat pairs, the winner's single "
        f"calls agreed on {agreement.mean():.3f} against {all_agreement.mean():.3f}, with a largest loss of "
        f"{(all_agreement - agreement).max():.3f}, and its fairness was {fairness.mean():.3f} against "
        f"{all_fairness.mean():.3f}.",
    )


def _search(scores: Scores, pairs: list[Pair], seed: int, stop_early: bool) -> tuple[int, float, float]:
    problem = _Replayed(WORDINGS[seed % len(WORDINGS)], scores, pairs)
    writer = Model(ListedWordings(np.random.default_rng(seed).permutation(WORDINGS).tolist()))
    settings = SearchSettings(layouts=False, stop_early=stop_early)
    found = optimize(problem, pairs, model=writer, paraphraser=writer, settings=settings, seed=seed)
    winner, test = JudgeProblem(found.artifact.instruction), found.parts.test
    (answers,) = problem.read_prompts(writer, [winner.start], test)
    right = metrics.agreement(winner.calls(test, answers)).value
    return len(problem.asked), right, winner.metrics(test, answers)["fairness"]
