"""Time and peak memory at ten times the input. Each size runs in a process of its own."""

import json
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Line, Options, run_process, short_name, timed
from benchmarks.inputs import WORDINGS, documents, loaded, option_queries
from zepo.judging.pairs import Pair

# Small enough for the larger input to fill it several times.
_BUDGET_MEGABYTES = 256
_TIMING_NOISE = 1.1


def measure(options: Options) -> Iterator[Line]:
    dialogues, runs = documents(options, "topical_chat", 10), []
    for count in (1, 10):
        with TemporaryDirectory() as folder:
            file = Path(folder) / "pairs.json"
            file.write_text(json.dumps([pair.model_dump() for pair in chain(*dialogues[:count])]))
            command = [sys.executable, "-m", "benchmarks.scale", options.judge, str(file)]
            run = run_process(command, ZEPO_CACHE_DIR=folder, ZEPO_PREFIX_MEMORY_MB=str(_BUDGET_MEGABYTES))
        runs.append((*json.loads(run.output), run.peak_megabytes))
    (seconds, tokens, peak), (more_seconds, more_tokens, higher_peak) = runs
    time, work = more_seconds / seconds, more_tokens / tokens
    yield Line(
        f"Scoring all pairs of 10 Topical-Chat dialogues, {short_name(options.judge)}",
        "1 dialogue",
        f"{time:.1f}x the time for {work:.1f}x the work, {higher_peak - peak:+.0f} MB",
        f"time within a tenth of the work's growth, +{_BUDGET_MEGABYTES} MB",
        time <= _TIMING_NOISE * work and higher_peak - peak <= _BUDGET_MEGABYTES,
        f"{seconds:.1f} s and {peak:.0f} MB, then {more_seconds:.1f} s and {higher_peak:.0f} MB, with "
        f"ZEPO_PREFIX_MEMORY_MB={_BUDGET_MEGABYTES}. Work is counted in distinct tokens.",
    )


def _score(name: str, file: str) -> None:
    from benchmarks.plain import distinct_tokens, prompt_tokens
    from zepo.models.checkpoint import Checkpoint

    model = loaded(name)
    queries = option_queries(model, WORDINGS[:1], [Pair(**it) for it in json.loads(Path(file).read_text())])
    _, seconds = timed(lambda: model.score_options(queries))
    tokenizer = Checkpoint.resolve(name).tokenizer()
    print(json.dumps([seconds, distinct_tokens(prompt_tokens(tokenizer, query) for query in queries)]))


if __name__ == "__main__":
    _score(*sys.argv[1:])
