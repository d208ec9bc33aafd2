"""The real commands, by the words that start them."""

from typer.main import get_command

from experiments.cli import frm_app, grid, zepo_app

GRID = "python -m experiments.grid"
APPS = {"zepo": zepo_app.app, "frm": frm_app.app}
COMMANDS = {
    f"{program} {name}": command
    for program, app in APPS.items()
    for name, command in get_command(app).commands.items()
} | {GRID: get_command(grid.app)}


def split_command(words):
    """The name of one of our commands and its arguments, or None for another program."""
    size = 2 if words[0] in APPS else 3
    name = " ".join(words[:size])
    return (name, words[size:]) if words[0] in APPS or name == GRID else None


def flags_of(name):
    options = [it for it in COMMANDS[name].params if it.param_type_name == "option"]
    return [{*option.opts, *option.secondary_opts} for option in options]
