"""Five instructions on all pairs of an article: against a plain loop, llama-server and the CPU itself."""

import math
import statistics
from collections.abc import Iterator

import torch

from benchmarks.harness import Line, Options, short_name, timed
from benchmarks.inputs import WORDINGS, loaded, option_queries, typical_article
from benchmarks.llama_server import complete, llama_server
from benchmarks.plain import PlainModel, distinct_spans, distinct_tokens

_TOLERANCE = 1e-3


def measure(options: Options) -> Iterator[Line]:
    model, plain = loaded(options.judge), PlainModel(options.judge)
    queries = option_queries(model, WORDINGS[:5], typical_article(options))
    rates = _matrix_rates(plain.model.device, options)
    replies, seconds = timed(lambda: model.score_options(queries))
    rates += _matrix_rates(plain.model.device, options)
    model.close()

    prompts = [plain.tokens(query) for query in queries]
    sample = plain.sample_of(prompts, options.size(4, smoke=2))
    plain_seconds = sample.seconds_a_token * sum(map(len, prompts))
    ours = {
        at: math.log(replies[at].probabilities[0] / replies[at].probabilities[1]) for at in sample.log_odds
    }
    difference = max(abs(ours[at] - theirs) for at, theirs in sample.log_odds.items())
    ratio = plain_seconds / seconds
    yield Line(
        f"Scoring 5 instructions on all pairs of a NewsRoom article, {short_name(options.judge)}",
        "a plain transformers loop, one pass a prompt",
        f"{ratio:.1f}x, log-odds within {difference:.0e}",
        "12x, within 1e-03",
        ratio >= 12 and difference <= _TOLERANCE,
        f"{seconds:.0f} s against {plain_seconds:.0f} s for {len(prompts)} prompts of "
        f"{sum(map(len, prompts)):,} tokens, of which {distinct_tokens(prompts):,} are distinct. The loop "
        f"was timed and compared on {len(ours)} prompts, and scaled by tokens.",
    )
    yield _against_server(options, prompts, seconds)
    reached, peak = _operations(plain, prompts) / seconds, max(rates)
    yield Line(
        "the same",
        f"the {plain.model.device.type.upper()}'s float32 matrix-multiply rate",
        f"{reached / peak:.0%}",
        "75%",
        reached / peak >= 0.75,
        f"{reached / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s. The work counted is that of every layer's "
        f"linear maps and attention, once for each distinct token. The rate is the best of {len(rates)} "
        f"large products, each by the faster library, whose median is {statistics.median(rates) / 1e9:.0f}.",
    )


def _against_server(options: Options, every: list[list[int]], seconds: float) -> Line:
    against = "llama-server with its prompt cache on, in its best order"
    if options.judge_gguf is None:
        return Line("the same", against, "not run: needs --judge-gguf", "1.5x")
    prompts = sorted(every)[: len(every) // 3]
    room = max(map(len, prompts)) + 8
    with llama_server(
        options.llama_server, options.judge_gguf, slots=1, slot_tokens=room, threads=torch.get_num_threads()
    ) as server:
        replies, taken = timed(lambda: [complete(server, it, n_predict=1, n_probs=20) for it in prompts])
    scaled = taken * distinct_tokens(every) / distinct_tokens(prompts)
    computed = sum(reply["timings"]["prompt_n"] for reply in replies)
    note = (
        f"{seconds:.0f} s against {scaled:.0f} s, with {options.judge_gguf.name}, one slot and sorted "
        "prompts. The server was timed on the first third of them, and scaled by distinct "
        f"tokens. It computed {computed:,} tokens where {distinct_tokens(prompts):,} are distinct."
    )
    return Line.of_ratio("the same", against, scaled / seconds, 1.5, note)


def _operations(plain: PlainModel, prompts: list[list[int]]) -> float:
    config, head = plain.model.config, plain.model.get_output_embeddings()
    layers = [it for it in plain.model.modules() if isinstance(it, torch.nn.Linear) and it is not head]
    spans = distinct_spans(prompts)
    linear = sum(layer.weight.numel() for layer in layers) * sum(map(len, spans))
    attention = 2 * config.hidden_size * config.num_hidden_layers * sum(map(sum, spans))
    return 2 * (linear + attention + head.weight.numel() * len(prompts))


def _matrix_rates(device: torch.device, options: Options) -> list[float]:
    side = options.size(2048, smoke=128)
    matrix = torch.randn(side, side, device=device)
    products = [lambda: (matrix @ matrix)[0, 0].item()]
    if device.type == "cpu" and torch.backends.mkldnn.is_available():  # the faster library on some CPUs
        packed = matrix.to_mkldnn()
        products.append(lambda: torch.nn.functional.linear(packed, packed))
    return [2 * side**3 / min(timed(product)[1] for product in products) for _ in range(4)]
