"""What a piece of work would ask of its reward model, found without running the model."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from frm.scoring.interface import Passage, Score, Scorer
from frm.scoring.repair.scorer import RepairedScorer
from frm.scoring.served import BYTES_PER_TOKEN, ServedScorer
from zepo.models import budget
from zepo.models.usage import metered


class _Listener:
    name = "rehearsal"

    def __init__(self) -> None:
        self.passages: list[Passage] = []

    def score(self, passages: Sequence[Passage]) -> list[Score]:
        self.passages += passages
        return [Score(1.0)] * len(passages)


def estimate_scoring(
    scorer: Scorer | None, work: Callable[[Scorer], object], *, prices: budget.Prices = None
) -> budget.Spending:
    """The calls, tokens and cost that `work(scorer)` still needs of a local or served model."""
    if scorer is None:
        return budget.Spending()
    model = scorer.base if isinstance(scorer, RepairedScorer) else scorer
    listener = _Listener()
    work(listener)
    with metered() as cached, budget.dry_run(), suppress(budget.LimitReached):
        model.score(listener.passages)
    reads_prompt = getattr(model, "input_format", None) != "text"
    texts = {(passage.prompt if reads_prompt else "", passage.text) for passage in listener.passages}
    calls = len(texts) - cached.calls
    if not calls:
        return budget.Spending(cached_calls=cached.calls)
    size = sum(len("".join(text).encode(errors="replace")) for text in texts)
    tokens = budget.Tokens(round(size / BYTES_PER_TOKEN * calls / len(texts)))
    price = model.billing.price(prices) if isinstance(model, ServedScorer) else budget.Price(0, 0)
    return budget.Spending(calls, cached.calls, *tokens, cost=price.of(tokens) if price else None)
