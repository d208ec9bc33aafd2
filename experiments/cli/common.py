"""What all commands share. Nothing heavy is imported here, so that `--help` is instant."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from zepo.errors import ZepoError
from zepo.progress import show_progress
from zepo.terminal import printable

if TYPE_CHECKING:
    from rich.console import Console

Seed = Annotated[int, typer.Option(min=0, help="Seed of every random choice.")]
AsJson = Annotated[
    bool, typer.Option("--json", help="Print one JSON object; progress goes to standard error.")
]
DataDir = Annotated[
    Path | None,
    typer.Option(
        envvar="ZEPO_DATA_DIR", help="Folder with the public sets. Without it they are downloaded once."
    ),
]


def new_app(description: str) -> typer.Typer:
    # Rich help would cost most of the start-up time, and rich tracebacks can print keys held in locals.
    return typer.Typer(
        help=description, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
    )


@contextmanager
def command() -> Iterator[None]:
    """Run a command's body with progress on, turning expected failures into a message and an exit status."""
    try:
        with show_progress():
            yield
    except ZepoError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        raise typer.Exit(error.exit_status) from None
    except BrokenPipeError:
        raise
    except OSError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        print("Stopped. Finished model calls are kept; the same command goes on from here.", file=sys.stderr)
        raise typer.Exit(130) from None


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def plain_console() -> "Console":
    """A console that prints text as it is. Output that goes to a file is not folded to 80 columns."""
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200)
