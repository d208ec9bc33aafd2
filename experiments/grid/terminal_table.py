"""The one table that a grid prints."""

from rich import box
from rich.table import Table

from experiments.grid.layout import KEPT_START_NOTE, Section, arm_name, sections, tokens_text, unreadable_text
from experiments.grid.results import GridResults, Row
from zepo.intervals import Estimate
from zepo.terminal import printable


def results_table(results: GridResults) -> Table:
    """Each task brings its own headings, since a judge's bias and a group gap are different figures."""
    table = Table(box=box.HORIZONTALS, show_header=False, pad_edge=False, collapse_padding=True)
    for position in range(7):
        table.add_column(justify="right" if position > 4 else "left", overflow="fold")
    several_seeds = len({row.seed for row in results.rows}) > 1
    for section in sections(results.rows):
        model = section.model if section.model.startswith("openai:") else section.model.rpartition("/")[2]
        title = f"{section.task}, {section.size}\n{model}{f', seed {section.seed}' if several_seeds else ''}"
        headings = [*section.columns.values(), "unread.", "tokens"]
        table.add_row(printable(title), *(f"\n{heading}" for heading in headings), style="bold")
        for row in section.rows:
            table.add_row(f"  {arm_name(row)}", *_cells(section, row))
        table.add_section()
    return table


def table_notes(results: GridResults) -> list[str]:
    notes = ["Brackets hold 95 % intervals. Tokens are those to decide + those of the search and labels."]
    if any(row.kept_start for row in results.rows):
        notes.append(KEPT_START_NOTE)
    missing = dict.fromkeys(note for section in sections(results.rows) for note in section.missing_figures)
    return [*notes, *missing, *results.notes]


def _cells(section: Section, row: Row) -> list[str]:
    if row.not_applicable:
        return ["not applicable"]
    return [*(_short(row.figures[name]) for name in section.columns), unreadable_text(row), tokens_text(row)]


def _short(figure: Estimate) -> str:
    return format(figure, "z.2f").partition(":")[0]
