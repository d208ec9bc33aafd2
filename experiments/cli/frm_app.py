"""The `frm` command. Each subcommand's module imports the library only when it runs."""

from experiments.cli.common import new_app

app = new_app("Train, apply and audit reward models for group fairness.")


@app.callback()
def _subcommands() -> None:
    """Keep the subcommand names even while there is only one."""
