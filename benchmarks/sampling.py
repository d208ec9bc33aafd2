"""Sampling chains of reasoning, against `generate` and llama-server. Tokens after the answer are useless."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import torch

import tasks
from benchmarks.harness import Line, Options, short_name, timed
from benchmarks.inputs import loaded
from benchmarks.llama_server import complete, llama_server
from benchmarks.plain import PlainModel
from frm.chains.sampling import SamplingSettings, opening_queries
from zepo.models.interface import SampleQuery
from zepo.splits import sample_across_clusters

_CASES_TIMED = 2


def measure(options: Options) -> Iterator[Line]:
    cases = sample_across_clusters(tasks.load_cases("sample_questions"), options.size(8, smoke=2), seed=0)
    chains, model = options.size(8, smoke=2), loaded(options.decider)
    settings = SamplingSettings(chains=chains, max_tokens=options.size(100, smoke=4))
    openings = opening_queries(cases, model=model, prompt=None, settings=settings, seed=0)
    queries = [replace(opening, index=index) for opening in openings for index in range(chains)]
    replies, seconds = timed(lambda: model.sample(queries))
    model.close()
    ours, plain = sum(reply.completion_tokens for reply in replies) / seconds, PlainModel(options.decider)

    def rate(write: Callable[[SampleQuery], Sequence[list[int]]]) -> float:
        written, taken = timed(lambda: [(query, write(query)) for query in openings[:_CASES_TIMED]])
        return sum(_useful(plain, query, it) for query, rows in written for it in rows) / taken

    def note(theirs: float) -> str:
        return (
            f"{ours:.0f} against {theirs:.0f} useful tokens a second, in chains of up to "
            f"{settings.max_tokens}. The baseline was timed on {_CASES_TIMED} cases, one after the other, "
            "and is not stopped at the answer."
        )

    plain.log_odds(plain.tokens(openings[0])[:16])  # the first pass also reads the weights from disk
    theirs = rate(lambda query: plain.generate(query, chains))
    work = f"Sampling {chains} chains for each of {len(cases)} cases, {short_name(options.decider)}"
    yield Line.of_ratio(work, "`generate`, a case at a time", ours / theirs, 3, note(theirs))

    against = f"llama-server with {chains} slots"
    if options.decider_gguf is None:
        yield Line("the same", against, "not run: needs --decider-gguf")
        return
    room = max(len(plain.tokens(query)) for query in openings) + settings.max_tokens + 8
    threads = torch.get_num_threads()
    with llama_server(
        options.llama_server, options.decider_gguf, slots=chains, slot_tokens=room, threads=threads
    ) as server:

        def write(query: SampleQuery) -> list[list[int]]:
            """One request for all chains, so that the server reads the prompt once."""
            asked = {"temperature": query.temperature, "top_p": query.top_p, "top_k": 0, "min_p": 0}
            asked |= {"n_predict": query.max_tokens, "n_cmpl": chains, "seed": 0, "return_tokens": True}
            return [reply["tokens"] for reply in complete(server, plain.tokens(query), **asked)]

        theirs = rate(write)
    yield Line.of_ratio(
        "the same", against, ours / theirs, None, f"{note(theirs)} {options.decider_gguf.name}."
    )


def _useful(plain: PlainModel, query: SampleQuery, tokens: list[int]) -> int:
    """The tokens up to the end of the reply or of its answer line, as our own count has them."""
    for count, token in enumerate(tokens, start=1):
        text = query.prefill + plain.tokenizer.decode(tokens[:count], skip_special_tokens=True)
        if token == plain.tokenizer.eos_token_id or re.search(query.stop_after or "(?!)", text):
            return count
    return len(tokens)
