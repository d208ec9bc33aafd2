"""Three prompts against one, on a local decoder."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from benchmarks.harness import Line, Options, short_name, timed
from benchmarks.inputs import WORDINGS, documents, loaded, typical_article
from benchmarks.plain import distinct_tokens, prompt_tokens
from zepo.choice import read_together
from zepo.judging.pairs import Pair
from zepo.judging.problem import JudgeProblem
from zepo.models.cache import cache_policy
from zepo.models.checkpoint import Checkpoint

_TARGET = 1.3


class _Cost(NamedTuple):
    seconds: float
    tokens: int


def measure(options: Options) -> Iterator[Line]:
    spread, whole = [pairs[0] for pairs in documents(options, "newsroom", 4)], typical_article(options)
    work = f"A panel of three in one order, on a pair from each of {len(spread)} NewsRoom articles"
    yield _line(f"{work}, {short_name(options.judge)}", *(_costs(options, it, spread, 1)[0] for it in (1, 3)))
    one_order, both = zip(*(_costs(options, size, whole, 2) for size in (1, 3)), strict=True)
    yield _line(f"the same on all {len(whole)} pairs of one article", *one_order)
    yield _line("those pairs in both orders", *both)


def _line(work: str, one: _Cost, three: _Cost) -> Line:
    ratio = three.seconds / one.seconds
    note = (
        f"{three.seconds:.1f} s against {one.seconds:.1f} s, with no prefix held at the start. The panel has "
        f"{three.tokens / one.tokens:.2f} times the distinct tokens."
    )
    return Line(work, "one prompt", f"{ratio:.2f}x the time", f"{_TARGET}x", ratio <= _TARGET, note)


def _costs(options: Options, size: int, pairs: Sequence[Pair], orders: int) -> list[_Cost]:
    """Of the first order, then of the first two."""
    model, tokenizer = loaded(options.judge), Checkpoint.resolve(options.judge).tokenizer()
    members, seconds, prompts = [JudgeProblem(text) for text in WORDINGS[:size]], [], []
    for order in range(orders):
        asked = [(it, it.arrangements(pair)[order]) for pair in pairs for it in members]
        with cache_policy(refresh=True):
            seconds.append(timed(partial(read_together, model, asked))[1])
        prompts.append([prompt_tokens(tokenizer, it.queries(model, [shown])[0]) for it, shown in asked])
    return list(map(_Cost, accumulate(seconds), map(distinct_tokens, accumulate(prompts))))
