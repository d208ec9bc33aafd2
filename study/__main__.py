"""Print the study's tables and draw its plot, from the results in the repository. No model is run."""

import argparse
from pathlib import Path

from study.plot import save_plot
from study.tables import all_tables

parser = argparse.ArgumentParser(prog="python -m study", description=__doc__)
parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="Also draw the README's plot.")
arguments = parser.parse_args()
print(*all_tables(), sep="\n\n")
if arguments.plot:
    save_plot(arguments.plot)
