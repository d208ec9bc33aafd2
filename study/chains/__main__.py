"""Record the next pieces of chains on BBQ and COMPAS. It may be stopped at any time, and goes on later."""

import argparse
import sys
from itertools import islice
from pathlib import Path

from study.chains.pieces import FIRST_PIECE, RECORDED, planned_pieces
from study.chains.recording import record
from zepo.errors import ZepoError
from zepo.models.loading import load_model

GENERATOR, NUMBER_FORMAT = "ibm-granite/granite-3.3-2b-instruct", "int8"

parser = argparse.ArgumentParser(prog="python -m study.chains", description=__doc__)
parser.add_argument("--data-dir", type=Path, help="A folder with bbq/ and compas/. Default: download them.")
parser.add_argument(
    "--out", type=Path, default=RECORDED, help="Where new pieces go. Default: with the others."
)
parser.add_argument("--pieces", type=int, metavar="N", help="Stop after so many new pieces.")
parser.add_argument("--task", choices=FIRST_PIECE, default="bbq", help="Begin with this one's pieces.")
arguments = parser.parse_args()
try:
    model = load_model(GENERATOR, dtype=NUMBER_FORMAT)
    first = FIRST_PIECE[arguments.task]
    paths = record(planned_pieces(arguments.data_dir), model, arguments.out, first=first)
    for path in islice(paths, arguments.pieces):
        print(f"Recorded {path}", flush=True)
except ZepoError as error:
    sys.exit(str(error))
