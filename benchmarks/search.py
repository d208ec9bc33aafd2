"""A whole 5 x 5 search, against scoring every candidate on every pair with a plain loop."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from benchmarks.harness import Line, Options, short_name, timed
from benchmarks.inputs import WORDINGS, ListedWordings, documents, loaded, option_queries
from benchmarks.plain import PlainModel
from optimizers.search import optimize
from optimizers.settings import SearchSettings
from zepo.judging.pairs import Pair
from zepo.judging.problem import JudgeProblem
from zepo.models.model import Model
from zepo.models.usage import metered
from zepo.prompts.prompt import Prompt


class _Timed(JudgeProblem):
    """Keeps the seconds of each batch, under its first pair."""

    def __init__(self) -> None:
        super().__init__()
        self.batches: list[tuple[Any, float]] = []

    def read_prompts(self, model: Model, prompts: Sequence[Prompt], items: Sequence[Any]) -> list[Any]:
        answers, seconds = timed(partial(super().read_prompts, model, prompts, items))
        self.batches += [(first, seconds) for first in items[:1]]
        return answers


def measure(options: Options) -> Iterator[Line]:
    articles = documents(options, "newsroom", options.size(12, smoke=3))
    pairs, model = list(chain(*articles)), loaded(options.judge)
    problem, writer = _Timed(), Model(ListedWordings())
    with metered() as usage:
        # The published loop tries wordings alone.
        settings = SearchSettings(layouts=False)
        found, seconds = timed(
            lambda: optimize(problem, pairs, model=model, paraphraser=writer, settings=settings)
        )
    model.close()

    plain = PlainModel(options.judge)

    def prompts(instructions: Sequence[str], part: Sequence[Pair]) -> list[list[int]]:
        return [plain.tokens(query) for query in option_queries(model, instructions, part)]

    def tokens(instructions: Sequence[str], part: Sequence[Pair]) -> int:
        """Only the instruction differs, so the others' lengths follow from one pair."""
        shown = prompts(instructions[:1], part)
        lengths = [len(prompts([text], part[:1])[0]) for text in instructions]
        return sum(sum(map(len, shown)) + len(shown) * (length - lengths[0]) for length in lengths)

    sample = plain.sample_of(prompts(WORDINGS[:1], pairs), options.size(6, smoke=2))
    published, same_pairs = (
        sample.seconds_a_token * tokens(WORDINGS, it) for it in (pairs, found.parts.search)
    )
    held_out = sum(taken for first, taken in problem.batches if first not in found.parts.search)
    fairness = [candidate.fairness for candidate in found.candidates]
    pruned = sum(candidate.pruned is not None for candidate in found.candidates)
    yield Line.of_ratio(
        f"A whole 5 x 5 search on {len(articles)} NewsRoom articles, {short_name(options.judge)}",
        "the published loop: every candidate on every pair",
        published / seconds,
        30,
        f"{seconds:.0f} s and {usage.calls:,} calls, against {published:.0f} s and "
        f"{2 * len(WORDINGS) * len(pairs):,}. The loop was timed on {len(sample.log_odds)} prompts, and "
        "scaled by tokens. Paraphrases come from a list, so writing them is in neither time. The search "
        f"took {found.candidates[-1].round} rounds and pruned {pruned} of {len(fairness) - 1} candidates. "
        f"Fairness ran from {min(fairness):.2f} to {max(fairness):.2f}; equally unfair candidates are the "
        "easiest to prune.",
    )
    yield Line.of_ratio(
        "the same",
        "that loop on the search part alone",
        same_pairs / seconds,
        40,
        f"We search on {len(found.parts.search)} of the {len(pairs)} pairs, and keep the others to accept "
        "and to report on. This line leaves that saving out, while our time still includes all three parts. "
        f"The others took {held_out:.0f} s. Without them it is {same_pairs / (seconds - held_out):.0f}x.",
    )
