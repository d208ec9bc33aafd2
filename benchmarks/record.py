"""Record the scores that the racing row replays. Calls are cached, so a stopped run goes on where it was.

python -m benchmarks.record [--data-dir DIR] [--model M] [--dialogues N] [--source-words N] [--out FILE]
"""

import argparse
import json
import re
import sys
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.special import expit

from benchmarks.harness import Options
from benchmarks.inputs import WORDINGS, documents
from benchmarks.replay import Scores
from zepo.errors import InputError, ZepoError
from zepo.io.documents import read_json
from zepo.io.output import write_text
from zepo.judging.pairs import Pair
from zepo.judging.problem import JudgeProblem
from zepo.models.loading import load_model
from zepo.models.model import Model
from zepo.progress import announce, show_progress

FORMAT_VERSION = 1


def record(model: Model, pairs: list[Pair], out: Path, **about: object) -> None:
    """Of each call, the log-odds of the first slot and the probability on the letters. No text is kept."""
    problem, log_odds, mass = JudgeProblem(), [], []
    for number, wording in enumerate(WORDINGS, start=1):
        (readings,) = problem.read_items(model, [wording], pairs)
        figures = problem.figures(pairs, readings)
        announce(f"{number:2}. first slot {figures.get('first_slot_rate', np.nan):.2f}  {wording}")
        by_option = np.nan_to_num([[call.log_odds for call in pair] for pair in readings])
        log_odds.append((by_option * [1, -1]).round(4).ravel().tolist())
        mass.append([round(call.mass, 3) for pair in readings for call in pair])
    numbers = {name: at for at, name in enumerate(dict.fromkeys(pair.cluster for pair in pairs))}
    stored = {"format_version": FORMAT_VERSION, "model": model.identity, **about}
    stored |= {"documents": [numbers[pair.cluster] for pair in pairs], "log_odds": log_odds, "mass": mass}
    write_text(out, json.dumps(stored, separators=(",", ":")).replace("],", "],\n") + "\n")


def read_scores(path: Path) -> tuple[str, Scores]:
    """The model's name and its scores."""
    if not path.is_file():
        raise InputError(f"{path} does not exist. `python -m benchmarks.record` writes it.")
    stored = read_json(path)
    if not isinstance(stored, dict) or stored.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path} does not hold scores of format {FORMAT_VERSION}. Record them again.")
    shape = (-1, len(stored["documents"]), 2, 1)
    letters = expit(np.reshape(stored["log_odds"], shape) * [1, -1]) * np.reshape(stored["mass"], shape)
    return re.sub(r"@\w+", "", stored["model"]), Scores(letters, list(map(str, stored["documents"])))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.record", description=__doc__.splitlines()[0])
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--model", default="google/flan-t5-base")
    parser.add_argument("--dialogues", type=int, default=16, help="of Topical-Chat, with 15 pairs each")
    parser.add_argument("--source-words", type=int, default=0, help="of each dialogue's end to show")
    parser.add_argument("--out", type=Path, default=Options.scores)
    given = parser.parse_args()
    if given.dialogues < 5:
        parser.error("--dialogues must be at least 5, since 64 pairs or fewer are not raced")
    try:
        with show_progress():
            options = Options(data_dir=given.data_dir)
            dialogues = documents(options, "topical_chat", given.dialogues, source_words=given.source_words)
            model = load_model(given.model)
            about = {"data": "topical_chat", "source_words": given.source_words}
            record(model, list(chain(*dialogues)), given.out, **about)
    except ZepoError as error:
        print(error, file=sys.stderr)
        return 1
    print(f"Wrote {given.out}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
