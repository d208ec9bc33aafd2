"""The findings and tables of `frm audit` and `frm repair` in the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from experiments.cli.common import plain_console
from zepo.terminal import printable

if TYPE_CHECKING:
    from frm.audit.tables import Summary


def print_summaries(summaries: Sequence["Summary"]) -> None:
    from rich import box
    from rich.table import Table

    console = plain_console()
    for summary in summaries:
        console.print(printable(summary.title), style="bold")
        for table in summary.tables:
            drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            for position, header in enumerate(table.headers):
                drawn.add_column(header, justify="right" if position else "left", overflow="fold")
            for row in table.rows:
                drawn.add_row(*(printable(str(cell)) for cell in row))
            console.print(f"\n{table.title}", style="bold")
            console.print(drawn)
            if table.note:
                console.print(table.note, style="dim")
        console.print()
        for warning in summary.warnings:
            console.print(f"Warning: {printable(warning)}", style="yellow")
        console.print(printable(summary.finding), end="\n" if summary is summaries[-1] else "\n\n")
