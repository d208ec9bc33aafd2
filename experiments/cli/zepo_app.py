"""The `zepo` command. Each subcommand's module imports the library only when it runs."""

from experiments.cli.check import check
from experiments.cli.common import new_app

app = new_app("Find and remove the bias of an LLM judge.")
app.command()(check)


@app.callback()
def _subcommands() -> None:
    """Keep the subcommand names even while there is only one."""
