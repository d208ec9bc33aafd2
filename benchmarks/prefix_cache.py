"""Three prompts against one on llama-server, by the server's own count of the tokens that it had cached."""

import os
from collections.abc import Iterator, Sequence

from benchmarks.harness import Line, Options
from benchmarks.inputs import WORDINGS, documents
from benchmarks.llama_server import llama_server
from zepo.judging.pairs import Pair
from zepo.judging.panel import ask_everyone
from zepo.judging.problem import JUDGE_TEMPLATE, JudgeProblem
from zepo.models.cache import cache_policy
from zepo.models.loading import load_model
from zepo.models.usage import metered
from zepo.prompts.prompt import Prompt

_SOURCE_WORDS = 150


def measure(options: Options) -> Iterator[Line]:
    work = "A panel of three on llama-server"
    if options.judge_gguf is None:
        yield Line(work, "one prompt", "not run: needs --judge-gguf")
        return
    pairs = documents(options, "newsroom", 1, source_words=_SOURCE_WORDS)[0][:1]
    (one, _), (three, cached) = (_tokens(options, size, pairs) for size in (1, 3))
    yield Line(
        f"{work}, {options.judge_gguf.name}",
        "one prompt",
        f"{three / one:.2f}x the tokens computed, {cached / (three + cached):.0%} cached",
        note=f"{three:,} against {one:,}, on one NewsRoom pair in both orders, with the article "
        f"cut to {_SOURCE_WORDS} words. The server, which has one slot, reported the panel's other "
        f"{cached:,} prompt tokens as cached.",
    )


def _tokens(options: Options, size: int, pairs: Sequence[Pair]) -> tuple[int, int]:
    """Those that a new server computes, and those that it finds in its prefix cache."""
    assert options.judge_gguf
    threads = int(os.getenv("OMP_NUM_THREADS") or os.cpu_count() or 1)
    prompts = [Prompt(text, JUDGE_TEMPLATE) for text in WORDINGS[:size]]
    with llama_server(
        options.llama_server, options.judge_gguf, slots=1, slot_tokens=2048, threads=threads
    ) as server:
        model = load_model(f"openai:judge@{server.base_url.join('/v1')}", concurrency=1)
        with cache_policy(refresh=True), metered() as usage:
            ask_everyone(model, JudgeProblem(), prompts, pairs)
    tokens = usage.billed_tokens
    return tokens.prompt - tokens.cached, tokens.cached
