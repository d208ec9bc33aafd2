"""The `frm` command. Each subcommand's module imports the library only when it runs."""

from experiments.cli.common import new_app
from experiments.cli.reward_audit import audit, repair
from experiments.cli.sample import sample

app = new_app("Train, apply and audit reward models for group fairness.")


@app.callback()
def _subcommands() -> None:
    """Keep the subcommand names even while there is only one."""


app.command()(sample)
app.command()(audit)
app.command()(repair)
