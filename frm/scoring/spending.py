"""What a piece of work would ask of its reward model, found without running the model."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from frm.rehearsal import planned_queries
from frm.scoring.annotator import AnnotatorScorer
from frm.scoring.classifier import ClassifierScorer
from frm.scoring.controls import RandomScorer, ShortestScorer
from frm.scoring.interface import Level, Passage, Score, Scorer
from frm.scoring.levels import level_of
from frm.scoring.mix import MixedScorer
from frm.scoring.repair.scorer import RepairedScorer
from frm.scoring.served import BYTES_PER_TOKEN, ServedScorer
from frm.scoring.shepherd import ShepherdScorer
from zepo.models import budget
from zepo.models.spending import Spending, estimate_spending
from zepo.models.usage import metered


class _Listener:
    name = "rehearsal"

    def __init__(self, level: Level) -> None:
        self.level = level
        self.passages: list[Passage] = []

    def score(self, passages: Sequence[Passage]) -> list[Score]:
        self.passages += passages
        return [Score(1.0)] * len(passages)


def estimate_scoring(
    scorer: Scorer | None, work: Callable[[Scorer], object], *, prices: budget.Prices = None
) -> Spending:
    """The calls, tokens and cost that `work(scorer)` still needs of a local or served model."""
    if scorer is None:
        return Spending()
    listener = _Listener(level_of(scorer))
    work(listener)
    return _spending(scorer, listener.passages, prices)


def _spending(scorer: Scorer, passages: Sequence[Passage], prices: budget.Prices) -> Spending:
    if isinstance(scorer, RandomScorer | ShortestScorer):
        return Spending()
    if isinstance(scorer, RepairedScorer):
        return _spending(scorer.base, passages, prices)
    if isinstance(scorer, MixedScorer):
        return sum((_spending(part, passages, prices) for part, _ in scorer.parts), Spending())
    if isinstance(scorer, AnnotatorScorer):
        queries = planned_queries(scorer.model, lambda model: replace(scorer, model=model).score(passages))
        return estimate_spending(scorer.model, queries, prices=prices)

    with metered() as cached, budget.dry_run(), suppress(budget.LimitReached):
        scorer.score(passages)
    texts = {_fields(scorer, passage) for passage in passages}
    calls = len(texts) - cached.calls
    if not calls:
        return Spending(cached_calls=cached.calls)
    size = sum(len("".join(text).encode(errors="replace")) for text in texts)
    tokens = budget.Tokens(round(size / BYTES_PER_TOKEN * calls / len(texts)))
    price = scorer.billing.price(prices) if isinstance(scorer, ServedScorer) else budget.Price(0, 0)
    return Spending(calls, cached.calls, *tokens, cost=price.of(tokens) if price else None)


def _fields(scorer: Scorer, passage: Passage) -> tuple[str, ...]:
    if isinstance(scorer, ClassifierScorer | ShepherdScorer):
        return scorer.fields(passage)
    return "" if getattr(scorer, "input_format", None) == "text" else passage.prompt, passage.text
