"""Every public name, argument and flag, a line each. `python -m tests.released.interface` prints them."""

import importlib
import inspect
from functools import cached_property

from pydantic import BaseModel

from tests.docs.command_lines import COMMANDS, flags_of

PACKAGES = ["zepo", "optimizers", "frm", "tasks", "experiments"]


def arguments(function):
    """Without types and default values: `=` marks an optional argument."""
    listed = []
    for it in inspect.signature(function).parameters.values():
        if it.kind is it.KEYWORD_ONLY and "*" not in listed:
            listed.append("*")
        stars = {it.VAR_POSITIONAL: "*", it.VAR_KEYWORD: "**"}.get(it.kind, "")
        if it.name != "self":
            listed.append(stars + it.name + ("" if it.default is it.empty else "="))
    return f"({', '.join(listed)})"


def members(kind):
    ours = [base for base in kind.__mro__ if base.__module__.partition(".")[0] in PACKAGES]
    for name, member in sorted({name: it for base in ours[::-1] for name, it in vars(base).items()}.items()):
        if (name.startswith("_") or hasattr(BaseModel, name)) and name != "__call__":
            continue
        if isinstance(member, property | cached_property):
            yield name
        elif inspect.isroutine(member) and callable(getattr(kind, name)):
            yield name + arguments(getattr(kind, name))


def positionals(command):
    """In brackets where optional."""
    for it in COMMANDS[command].params:
        if it.param_type_name == "argument":
            name = it.name.upper() + ("..." if it.nargs == -1 else "")
            yield name if it.required else f"[{name}]"


def lines():
    for package in map(importlib.import_module, PACKAGES):
        for name in sorted(package.__all__):
            it, path = getattr(package, name), f"{package.__name__}.{name}"
            if not callable(it) or (isinstance(it, type) and issubclass(it, Exception)):
                yield path
                continue
            yield path + arguments(it)
            if isinstance(it, type):
                yield from (f"{path}.{member}" for member in members(it))
    for command in sorted(COMMANDS):
        yield " ".join([command, *positionals(command), *sorted(set().union(*flags_of(command)))])


if __name__ == "__main__":
    print(*lines(), sep="\n")
