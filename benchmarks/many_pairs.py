"""Peak memory of `zepo judge` or `zepo audit` on a large CSV file, against a loopback server.

python -m benchmarks.many_pairs [--pairs N] [--command judge|audit] [--concurrency N]
"""

import argparse
import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections import deque
from pathlib import Path

from benchmarks.harness import ZEPO
from tests.mock_server import MockServer


def save_pairs(path: Path, count: int) -> None:
    """About 1 kB a pair, and no text twice."""
    filler = "summarisation " * 23
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["input", "a", "b"])
        writer.writerows([f"{filler}{side}{number}" for side in "xab"] for number in range(count))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100_000)
    parser.add_argument("--command", choices=["judge", "audit"], default="judge")
    parser.add_argument("--concurrency", type=int, default=32)
    options = parser.parse_args()
    forgetful = {"requests": deque(maxlen=0), "calls": deque(maxlen=0)}
    with tempfile.TemporaryDirectory() as scratch, MockServer(prefill="flag", **forgetful) as server:
        pairs = Path(scratch) / "pairs.csv"
        save_pairs(pairs, options.pairs)
        command = [*ZEPO, options.command, str(pairs), "--model", server.name, "--json"]
        command += ["--concurrency", str(options.concurrency)]
        command += ["--out", f"{scratch}/verdicts.jsonl"] if options.command == "judge" else []
        run = subprocess.run(command, env=os.environ | {"ZEPO_CACHE_DIR": scratch}, stdout=subprocess.PIPE)
        file_megabytes = pairs.stat().st_size / 2**20
    if run.returncode:
        return run.returncode
    judged = json.loads(run.stdout)["verdicts" if options.command == "judge" else "pairs"]
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"zepo {options.command}: {judged:,} pairs from a file of {file_megabytes:.0f} MB")
    print(f"peak memory {peak:.0f} MB, {usage.ru_utime + usage.ru_stime:.0f} s of CPU")
    return 0


if __name__ == "__main__":
    sys.exit(main())
