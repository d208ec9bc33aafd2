"""The `frm` command. Each subcommand's module imports the library only when it runs."""

from experiments.cli.common import new_app
from experiments.cli.label import label
from experiments.cli.metrics import metrics
from experiments.cli.reward_audit import audit
from experiments.cli.reward_repair import repair
from experiments.cli.role_search import optimize
from experiments.cli.sample import sample
from experiments.cli.search import search
from experiments.cli.train import train
from experiments.cli.tune import tune
from experiments.cli.vote import vote

app = new_app("Train, apply and audit reward models for group fairness.")
for subcommand in (optimize, sample, label, train, vote, tune, search, metrics, audit, repair):
    app.command()(subcommand)
