"""`zepo audit` on one article's pairs as a user runs it, against a plain loop over both orders."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from benchmarks.harness import ZEPO, Line, Options, run_process, short_name, timed
from benchmarks.inputs import WORDINGS, documents, option_queries
from zepo.models.loading import load_model

if TYPE_CHECKING:
    from benchmarks.plain import PlainModel


def measure(options: Options) -> Iterator[Line]:
    (pairs,) = documents(options, "newsroom", 1)
    with TemporaryDirectory() as folder:
        file = Path(folder) / "pairs.jsonl"
        file.write_text(
            "".join(json.dumps(pair.model_dump(include={"input", "a", "b"})) + "\n" for pair in pairs)
        )
        ours = run_process(
            [*ZEPO, "audit", str(file), "--model", options.verdict_judge, "--json"], ZEPO_DTYPE="float32"
        )

    plain, start_up = timed(lambda: _import_and_load(options.verdict_judge))
    prompts = [
        plain.tokens(it) for it in option_queries(load_model(options.verdict_judge), WORDINGS[:1], pairs)
    ]
    sample = plain.sample_of(prompts, options.size(2, smoke=2))
    theirs = start_up + sample.seconds_a_token * sum(map(len, prompts))
    yield Line.of_ratio(
        "A whole `zepo audit` of one NewsRoom article's pairs, start-up included, "
        f"{short_name(options.verdict_judge)}",
        "the plain loop over both orders",
        theirs / ours.seconds,
        4,
        f"{ours.seconds:.0f} s against {theirs:.0f} s, which includes {start_up:.0f} s of start-up. The "
        f"loop was timed on {len(sample.log_odds)} of {len(prompts)} prompts, and scaled by tokens. The "
        "audit also asks with the letters exchanged, and the loop does not.",
    )


def _import_and_load(name: str) -> "PlainModel":
    from benchmarks.plain import PlainModel

    return PlainModel(name)
