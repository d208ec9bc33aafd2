"""Replay the built-in reward model's results, or make again one of the things that they rest on."""

import argparse
import sys
from pathlib import Path

from frm.scoring.annotator import AnnotatorScorer
from frm.scoring.head import BUILTIN, BUILTIN_FOLDER, HeadScorer
from study.builtin import report, wordings
from study.builtin.rebuild import other_heads, rebuild
from study.builtin.split import Split
from study.builtin.stored import Stored
from zepo.errors import ZepoError
from zepo.models.loading import load_model

ANNOTATOR, PARAPHRASER = "google/flan-t5-large", "HuggingFaceTB/SmolLM2-360M-Instruct"
JOBS = {
    "report": "print the tables from stored scores, with no model",
    "label": "ask the annotator about the training steps, StereoSet and the diagnosis's steps",
    "rebuild": "train the shipped head on the stored labels",
    "score": "score the reported chains, StereoSet and COMPAS with the shipped head",
    "diagnose": "score them, but for COMPAS, with heads taught by the annotator and by right answers",
    "wordings": "search for the annotator's prompt with three seeds, and train on each",
}


def run(job: str, split: Split) -> None:
    if job == "report":
        print(*report.tables(split), sep="\n\n")
    elif job == "label":
        annotator = load_model(ANNOTATOR)
        for name, steps in report.asked_of_the_annotator(split).items():
            Stored.of(name, AnnotatorScorer(annotator, orders="one"), steps, source=annotator.identity).save()
    elif job == "rebuild":
        rebuild(split, BUILTIN_FOLDER)
    elif job == "score":
        scorer = HeadScorer(BUILTIN_FOLDER, name=BUILTIN)
        steps = [*report.asked_of_a_head(split), *split.compas_steps()]
        Stored.of(BUILTIN, scorer, steps, source=scorer.identity).save()
    elif job == "diagnose":
        for head in other_heads(split, report.asked_of_a_head(split)):
            head.save()
    else:
        for arm in wordings.record(split, load_model(ANNOTATOR), load_model(PARAPHRASER)):
            print(f"Recorded {arm}", flush=True)


parser = argparse.ArgumentParser(prog="python -m study.builtin", description=__doc__)
parser.add_argument("jobs", nargs="+", choices=JOBS, help="; ".join(map(": ".join, JOBS.items())))
parser.add_argument("--data-dir", type=Path, help="A folder with the public sets. Default: download them.")
arguments = parser.parse_args()
try:
    split = Split(arguments.data_dir)
    for job in arguments.jobs:
        run(job, split)
except ZepoError as error:
    sys.exit(str(error))
