"""Two jobs at once against one alone, each of which takes a thread for every core."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from threading import Barrier

from benchmarks.harness import Line, Options, short_name
from benchmarks.inputs import WORDINGS, documents, loaded, option_queries
from zepo.models.interface import Message, OptionQuery, SampleQuery

# Twice as long, give or take the noise of a timing.
_TARGET = 2.2
_WAIT_SECONDS = 600


def measure(options: Options) -> Iterator[Line]:
    pairs = list(chain(*documents(options, "topical_chat", 1, source_words=0)))
    queries, context = (
        option_queries(loaded(options.judge), WORDINGS[:1], pairs),
        multiprocessing.get_context("spawn"),
    )
    with context.Manager() as manager, ProcessPoolExecutor(2, context) as pool:
        barrier = manager.Barrier(2, timeout=_WAIT_SECONDS)
        jobs = [pool.submit(_job, options, queries, barrier, turn) for turn in range(2)]
        alone, together = (sum(it) / 2 for it in zip(*(job.result() for job in jobs), strict=True))
    yield Line(
        f"Two jobs on the same cores, {short_name(options.judge)}",
        "one alone",
        f"{together / alone:.2f}x the time",
        f"{_TARGET}x",
        together / alone <= _TARGET,
        f"{together:.1f} s against {alone:.1f} s by the wall clock. Each job is a process that scores "
        f"{len(queries)} prompts and then writes a reply, whose many small steps suffer most from waiting.",
    )


def _job(options: Options, queries: list[OptionQuery], barrier: Barrier, turn: int) -> list[float]:
    """The seconds that it takes in its own turn, and then beside the other."""
    story = SampleQuery(
        (Message("user", "Tell a long story."),), max_tokens=options.size(40, smoke=2), temperature=0
    )
    seconds = []
    for running in ([0], [1], [0, 1]):
        if turn in running:
            backend = loaded(options.judge).backend  # anew, so that it holds no prefix
        barrier.wait()
        if turn in running:
            started = time.perf_counter()
            list(chain(backend.score_options(queries), backend.sample([story])))
            seconds.append(time.perf_counter() - started)
        barrier.wait()
    return seconds
