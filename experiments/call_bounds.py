"""What a dry run assumes where later calls depend on earlier replies."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from frm.search.drafts import count_headings
from optimizers.proposers.paraphraser import MOST_DRAWS_PER_CANDIDATE, typical_request
from optimizers.search import most_calls, split_items
from optimizers.settings import SearchSettings
from zepo.choice import ChoiceProblem, Item
from zepo.errors import InputError
from zepo.hashing import fingerprint
from zepo.judging.analysis.combining import MOST_ESCALATED
from zepo.judging.cascade import Cascade
from zepo.judging.documents import documents_of
from zepo.judging.judge import Judge, fitting_sample
from zepo.judging.pairs import Pair
from zepo.judging.panel import ask_everyone
from zepo.judging.ranking import DIRECT_METHODS, RankMethod, most_comparisons
from zepo.models.budget import Prices
from zepo.models.dry_run import ASSUMED_TEXT, estimate, extrapolate
from zepo.models.interface import SampleQuery, SampleReply
from zepo.models.model import Model
from zepo.models.spending import Spending
from zepo.prompts.correction import Correction

# The deciding model is asked for two or three.
STEPS_A_CHAIN = 3
_SHORTEST_STEP = 8  # Tokens.


class Bound(NamedTuple):
    """The most calls that a piece of work makes to one model. `typical` makes some calls like them."""

    calls: int
    typical: Callable[[Model], object]

    def spending(self, model: Model, prices: Prices) -> Spending:
        return extrapolate(partial(self.typical, model), self.calls, prices=prices)


def choices_bound(problem: ChoiceProblem[Any], items: Sequence[Any], calls: int | None = None) -> Bound:
    """Calls like those about these items. By default there is one for each arrangement of each."""
    return Bound(
        _arrangements(problem, items) if calls is None else calls,
        lambda model: problem.read_items(model, [problem.instruction], items),
    )


def search_bound(
    problem: ChoiceProblem[Any], parts: Sequence[Sequence[Any]], settings: SearchSettings
) -> Bound:
    """If every round fills its candidates. `parts` are those to search, accept and report on."""
    calls = most_calls(settings, *(_arrangements(problem, part) for part in parts))
    return choices_bound(problem, [item for part in parts for item in part], calls)


def paraphrases_bound(instruction: str, count: int) -> Bound:
    """If each comes only at the paraphraser's last attempt."""
    return Bound(count * MOST_DRAWS_PER_CANDIDATE, lambda model: model.sample([typical_request(instruction)]))


def escalation_bound(problem: ChoiceProblem[Any], items: Sequence[Any]) -> Bound:
    return choices_bound(problem, items[: math.ceil(MOST_ESCALATED * len(items))])


def _arrangements(problem: ChoiceProblem[Any], items: Sequence[Any]) -> int:
    return sum(len(problem.arrangements(item)) for item in items)


def estimate_verdicts(
    judge: Callable[[], Judge], pairs: Sequence[Pair], correction: Correction, prices: Prices
) -> Spending:
    """A panel is taken to ask everyone, and a cascade to escalate all that it may."""
    built: list[Judge] = []
    fitting = estimate(lambda: built.append(judge()), prices=prices)
    (asked,) = built
    own = asked.judge if isinstance(asked, Cascade) else asked
    if not asked.is_joint:
        most = 2 * len(pairs) if "adaptive" in correction.steps else None
        return estimate(lambda: judge().ask(pairs), prices=prices, most_calls=most)
    if not (exact := estimate(lambda: asked.ask(pairs), prices=prices)).calls:
        return exact
    items, prompts = own.prompt.questions(pairs), own.panel.prompts if own.panel else [own.prompt.start]
    spending = fitting + estimate(lambda: ask_everyone(own.model, own.prompt, prompts, items), prices=prices)
    if isinstance(asked, Cascade):
        some = items[: math.ceil(asked.most * len(items))]
        spending += estimate(lambda: asked.stronger.ask(some, every_order=True), prices=prices)
    return spending


def most_ranking_calls(
    pairs: Sequence[Pair], correction: Correction, method: RankMethod, opponents: int
) -> int | None:
    """None where the replies change nothing."""
    if method in DIRECT_METHODS or (method != "merge_sort" and "adaptive" not in correction.steps):
        return None
    sizes = [len(document.candidates) for document in documents_of(pairs)]
    asked = sum(most_comparisons(size, method, opponents) for size in sizes) * (1 + correction.asks_again)
    fitting = 0 if correction.pairs else 2 * len(fitting_sample(correction, pairs, seed=0))
    return min(asked + fitting, sum(size * (size - 1) for size in sizes))


def estimate_prompt_search(
    problem: ChoiceProblem[Item],
    items: Sequence[Item],
    model: Model,
    paraphraser: Model,
    settings: SearchSettings,
    seed: int,
    prices: Prices,
    teacher: Model | None = None,
    escalate_to: Model | None = None,
) -> Spending:
    parts = split_items(items, settings, seed=seed, has_label=problem.has_label)
    measuring = search_bound(problem, parts, settings).spending(model, prices)
    if not (measuring.calls or measuring.cached_calls):
        raise InputError(f"Every prompt is too long for {model.name}.")
    taught = [item for part in parts[:2] for item in part[: settings.teacher_items]]
    others = (
        (teacher, choices_bound(problem, taught)),
        (escalate_to, escalation_bound(problem, parts.test)),
        (paraphraser, paraphrases_bound(problem.instruction, settings.rounds * settings.candidates)),
    )
    return sum((bound.spending(other, prices) for other, bound in others if other), measuring)


def assumed_chain(query: SampleQuery) -> SampleReply:
    """A chain's remaining steps, all different, which share the tokens that are left."""
    first = max(count_headings(query.prefill), 1)
    numbers = range(first, max(STEPS_A_CHAIN, first) + 1)[: max(query.max_tokens // _SHORTEST_STEP, 1)]
    words = max(query.max_tokens // len(numbers) - _SHORTEST_STEP, 0)
    mark = ASSUMED_TEXT + fingerprint(vars(query))[:8]
    steps = [f"Step {number}: {mark}{number}{' the' * words}." for number in numbers]
    text = query.prefill + "\n".join(steps).partition(":")[2]
    if stop := re.search(str(query.stop_after), text):
        text = text[: stop.end()]
    return SampleReply(text, completion_tokens=text.count(mark) * (query.max_tokens // len(numbers)))
