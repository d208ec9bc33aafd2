"""Calls a second against a loopback server with a fixed latency, as a share of what the concurrency allows.

python -m benchmarks.served_throughput [--calls N] [--latency SECONDS] [--concurrency N]
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections import deque
from multiprocessing.connection import Connection

from tests.mock_server import MockServer
from zepo.models.interface import Message, OptionQuery
from zepo.models.loading import load_model

TARGET = 0.85


def serve(pipe: Connection, latency: float) -> None:
    """In a process of its own, so that the server does not share the client's interpreter lock."""
    forgetful = {"requests": deque(maxlen=0), "calls": deque(maxlen=0)}
    with MockServer(latency=latency, prefill="flag", **forgetful) as server:
        pipe.send(server.name)
        pipe.recv()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=3200)
    parser.add_argument("--latency", type=float, default=0.2)
    parser.add_argument("--concurrency", type=int, default=32)
    options = parser.parse_args()
    queries = [
        OptionQuery((Message("user", f"Pair {number}: " + "some text " * 100),), ("A", "B"), "Answer:")
        for number in range(options.calls)
    ]
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs, options.latency), daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ZEPO_CACHE_DIR"] = folder
        model = load_model(ours.recv(), concurrency=options.concurrency)
        model.score_options([OptionQuery((Message("user", "Warm up."),), ("A", "B"))])
        started, cpu_started = time.perf_counter(), time.process_time()
        model.score_options(queries)
        rate = options.calls / (time.perf_counter() - started)
    share = rate * options.latency / options.concurrency
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    against_limit = f", {share:.1%} of the limit (target {TARGET:.0%})" if options.latency else ""
    print(f"{rate:.1f} calls/s{against_limit}")
    cpu = 1000 * (time.process_time() - cpu_started) / options.calls
    print(f"{cpu:.2f} ms of CPU a call, peak memory {peak:.0f} MB")
    return int(0 < share < TARGET)


if __name__ == "__main__":
    sys.exit(main())
