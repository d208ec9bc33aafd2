"""Measure rows of the cost table, keep their results, and print all that has been measured."""

import argparse
import multiprocessing
import os
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import fields
from pathlib import Path

from benchmarks.harness import CLOCK_VARIABLE, Options, measure_row, timed
from benchmarks.table import ROWS, Results
from zepo.errors import InputError, ZepoError, nearest_hint


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    add("--show", action="store_true", help="print the kept results and measure nothing")
    add("--json", action="store_true", help="print JSON in place of Markdown")
    add("--results", type=Path, metavar="FILE", help="where results are kept (default: runs/benchmarks.json)")
    add("--smoke", action="store_true", help="tiny sizes, only to see that the rows run")
    add("--data-dir", type=Path, metavar="DIR", help="the public sets (default: ZEPO_DATA_DIR, or download)")
    for name, role in {
        "judge": "the causal model of scoring, panel, search, two_jobs and scale",
        "decider": "the causal model of sampling",
        "verdict_judge": "the causal model of audit, and any model for formats",
        "reward_model": "the one-logit classifier of steps",
    }.items():
        default = getattr(Options, name)
        add(f"--{name.replace('_', '-')}", default=default, metavar="M", help=f"{role} (default: {default})")
    add("--verdict-pairs", type=int, default=Options.verdict_pairs, metavar="N", help="the pairs of formats")
    add("--llama-server", default=Options.llama_server, metavar="PROGRAM")
    add("--judge-gguf", type=Path, metavar="FILE", help="the judge's weights for llama-server")
    add("--decider-gguf", type=Path, metavar="FILE", help="the decider's weights for llama-server")
    add(
        "--scores", type=Path, default=Options.scores, metavar="FILE", help="from python -m benchmarks.record"
    )
    return parser


def _check(rows: list[str], options: Options) -> None:
    for name in rows:
        if name not in ROWS:
            raise InputError(f"There is no row '{name}'. {nearest_hint(name, ROWS)}")
    if options.verdict_pairs < 1:
        raise InputError("--verdict-pairs must be at least 1.")
    if (
        os.getenv(CLOCK_VARIABLE) == "cpu"
        and (options.judge_gguf or options.decider_gguf)
        and rows != ["prefix_cache"]
    ):
        raise InputError(f"{CLOCK_VARIABLE}=cpu cannot time a running llama-server.")
    for weights in filter(None, (options.judge_gguf, options.decider_gguf)):
        if not weights.is_file():
            raise InputError(f"{weights} is not a file.")
        if not shutil.which(options.llama_server):
            raise InputError(f"{options.llama_server} was not found. Name the program with --llama-server.")


def main(arguments: list[str] | None = None) -> int:
    given = _parser().parse_args(arguments)
    options = Options(**{field.name: getattr(given, field.name) for field in fields(Options)})
    path = given.results or Path("runs", "benchmarks-smoke.json" if given.smoke else "benchmarks.json")
    try:
        _check(given.rows, options)
        results = Results.load(path, smoke=given.smoke)
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    failed = False
    for name in [] if given.show else given.rows or ROWS:
        print(f"Measuring {name}", file=sys.stderr, flush=True)
        try:
            # A process of its own, so that no row profits from another's imports or suffers from its memory.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                lines, seconds = timed(pool.submit(measure_row, name, options).result)
            results.add(name, lines, seconds, path)
        except (ZepoError, BrokenProcessPool) as error:
            print(f"{name} failed, so any earlier result of it is kept: {error}", file=sys.stderr)
            failed = True
    print(results.model_dump_json(indent=2) if given.json else results.markdown())
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
