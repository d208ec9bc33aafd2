"""What int8 and bfloat16 do to a judge's speed and verdicts."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from benchmarks.harness import Line, Options, short_name, timed
from benchmarks.inputs import documents, loaded
from zepo.judging.judge import Judge
from zepo.judging.pairs import Pair
from zepo.splits import sample_across_clusters

_TARGET = 1.8


def measure(options: Options) -> Iterator[Line]:
    dialogues = documents(options, "topical_chat", 60, source_words=0)
    pairs = sample_across_clusters(
        list(chain(*dialogues)), options.size(options.verdict_pairs, smoke=1), seed=0
    )
    exact, exact_seconds = _log_odds(options.verdict_judge, "float32", pairs)
    for dtype in ("int8", "bfloat16"):
        log_odds, seconds = _log_odds(options.verdict_judge, dtype, pairs)
        changed, moved = np.sign(log_odds) != np.sign(exact), np.abs(log_odds - exact)
        averaged = np.sign(log_odds.sum(axis=1)) != np.sign(exact.sum(axis=1))
        yield Line(
            f"Judging {len(pairs)} Topical-Chat pairs in both orders, {short_name(options.verdict_judge)} "
            f"in {dtype}",
            "float32",
            f"{exact_seconds / seconds:.2f}x the speed, {changed.sum()} of {changed.size} verdicts change",
            f"{_TARGET}x" if dtype == "int8" else "",
            exact_seconds / seconds >= _TARGET if dtype == "int8" else None,
            f"{seconds:.1f} s against {exact_seconds:.1f} s. Log-odds move by {np.nanmean(moved):.3f} "
            f"on average and {np.nanmax(moved):.3f} at most; their mean size is "
            f"{np.nanmean(np.abs(exact)):.3f}. With both orders averaged, {averaged.sum()} of {len(pairs)} "
            "verdicts change.",
        )


def _log_odds(name: str, dtype: str, pairs: list[Pair]) -> tuple[np.ndarray, float]:
    judge = Judge(loaded(name, dtype))
    readings, seconds = timed(lambda: judge.both_orders(pairs))
    judge.model.close()
    return np.array([[call.log_odds for call in pair] for pair in readings]), seconds
