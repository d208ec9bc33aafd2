"""Print every table of docs/results.md and draw its plot, from recorded calls. No model is run."""

import argparse
import sys
from pathlib import Path

from study.parts import keep, kept_gains, parts
from study.plot import gains_svg
from zepo.errors import ZepoError, check_name
from zepo.io.output import write_text
from zepo.progress import show_progress

parser = argparse.ArgumentParser(prog="python -m study", description=__doc__)
names = ", ".join(parts(None, Path(), live=False))
parser.add_argument("part", nargs="*", help=f"Only these of {names}.")
parser.add_argument("--data-dir", type=Path, help="A folder with the public sets. Default: download them.")
parser.add_argument("--out", type=Path, default=Path("runs/study"), help="For the grids and their reports.")
parser.add_argument("--plot", type=Path, default=Path(__file__).parents[1] / "docs" / "study.svg")
parser.add_argument("--live", action="store_true", help="Ask the judges whatever is not recorded yet.")
arguments = parser.parse_args()
try:
    known = parts(arguments.data_dir, arguments.out, live=arguments.live)
    for name in arguments.part:
        check_name("part", name, known)
    for name in arguments.part or known:
        with show_progress(arguments.live):
            findings = known[name]()
        keep(name, findings, arguments.out)
        print(f"## {name}", *findings.tables, sep="\n\n", end="\n\n", flush=True)
    if gains := kept_gains(arguments.out):
        write_text(arguments.plot, gains_svg(gains).decode())
        print(f"The plot is {arguments.plot}, and the grids' reports are in {arguments.out}.")
except ZepoError as error:
    sys.exit(str(error))
