"""What a search would cost: it is replayed as far as the cache reaches, and imagined from there."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from frm.scoring.interface import Passage, Score, Scorer
from frm.scoring.levels import level_of
from frm.scoring.spending import estimate_scoring
from frm.search.drafts import count_headings
from zepo.hashing import fingerprint
from zepo.models import budget
from zepo.models.interface import SampleQuery, SampleReply
from zepo.models.model import Model
from zepo.models.spending import Spending, estimate_spending
from zepo.progress import show_progress

# The deciding model is asked for two or three.
_ASSUMED_STEPS = 3


class _ReplayingModel(Model):
    def __init__(self, model: Model) -> None:
        super().__init__(model.backend, name=model.name, cache=model.cache)
        self.queries: list[SampleQuery] = []

    def sample(self, queries: Sequence[SampleQuery]) -> list[SampleReply]:
        self.queries += queries
        missing = set(self.uncached(queries))
        stored = iter(super().sample([query for query in queries if query not in missing]))
        return [_imagined(query) if query in missing else next(stored) for query in queries]


class _ReplayingScorer:
    def __init__(self, scorer: Scorer) -> None:
        self.name, self.level = scorer.name, level_of(scorer)
        self._scorer = scorer
        self.passages: list[Passage] = []

    def score(self, passages: Sequence[Passage]) -> list[Score]:
        self.passages += passages
        with suppress(budget.LimitReached):
            return self._scorer.score(passages)
        return [Score(1.0)] * len(passages)


def estimate_search(
    model: Model, scorer: Scorer, search: Callable[[Model, Scorer], object], *, prices: budget.Prices = None
) -> Spending:
    """What `search(model, scorer)` still needs of both, if new chains have three steps, all different."""
    writer, reader = _ReplayingModel(model), _ReplayingScorer(scorer)
    with budget.dry_run(), show_progress(False):
        search(writer, reader)
    scoring = estimate_scoring(scorer, lambda listener: listener.score(reader.passages), prices=prices)
    return estimate_spending(model, writer.queries, prices=prices) + scoring


def _imagined(query: SampleQuery) -> SampleReply:
    """The chain's remaining steps, which share the tokens that are left, up to where the query stops."""
    begun = count_headings(query.prefill)
    numbers = range(begun, max(_ASSUMED_STEPS, begun) + 1)
    words = max(query.max_tokens // len(numbers) - 8, 0)
    mark = fingerprint(vars(query))[:8]
    steps = [f"Step {number}: {mark}{number}{' the' * words}." for number in numbers]
    text = query.prefill + "\n".join(steps).partition(":")[2]
    if stop := re.search(str(query.stop_after), text):
        text = text[: stop.end()]
    written = max(count_headings(text) - begun, 1)
    return SampleReply(text, completion_tokens=written * (query.max_tokens // len(numbers)))
