"""The `zepo` command. Each subcommand's module imports the library only when it runs."""

from experiments.cli.check import check
from experiments.cli.common import new_app
from experiments.cli.dashboard import dashboard
from experiments.cli.export import export
from experiments.cli.judge_audit import audit
from experiments.cli.judge_optimize import optimize
from experiments.cli.judge_verdicts import judge, rank

app = new_app("Find and remove the bias of an LLM judge.")
for subcommand in (audit, optimize, judge, rank, export, check, dashboard):
    app.command()(subcommand)
