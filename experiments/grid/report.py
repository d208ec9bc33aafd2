"""report.html: one file that works offline."""

from functools import partial
from typing import TYPE_CHECKING

from experiments.grid import layout
from experiments.grid.results import GridResults
from zepo.pages.figures import COLOURS, embedded_figure
from zepo.pages.render import render_page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# By kind of task: the bias figure to plot beside accuracy, and its value when there is no bias.
_PLOTTED = {
    "judge": ("first_slot_rate", 0.5),
    "stereotypes": ("bias_ambiguous", 0.0),
    "groups": ("equalized_odds_gap", 0.0),
}


def report_html(results: GridResults) -> str:
    sections = [
        (section, embedded_figure(partial(_draw, section), width=8, height=0.9 + 0.3 * len(section.rows)))
        for section in layout.sections(results.rows)
    ]
    return render_page(
        "experiments.grid",
        "report.html",
        title=f"Grid: {results.config.name}",
        results=results,
        sections=sections,
        layout=layout,
    )


def _draw(section: layout.Section, figure: "Figure") -> None:
    rows = [row for row in section.rows if not row.not_applicable]
    bias, unbiased = _PLOTTED[section.kind]
    accuracy_axes, bias_axes = figure.subplots(1, 2, sharey=True)
    for axes, name, colour in zip((accuracy_axes, bias_axes), ("accuracy", bias), COLOURS, strict=False):
        for place, row in enumerate(rows):
            estimate = row.figures[name]
            if estimate.value is not None:
                axes.plot(estimate.value, place, "o", color=colour)
            if estimate.low is not None:
                axes.plot([estimate.low, estimate.high], [place, place], color=colour)
        axes.set_xlabel(section.columns[name])
        axes.grid(axis="x")
    accuracy_axes.set(xlim=(0, 1), ylim=(max(len(rows), 1) - 0.5, -0.5))
    accuracy_axes.set_yticks(range(len(rows)), [layout.arm_name(row) for row in rows])
    bias_axes.axvline(unbiased, color="black", linestyle=":", linewidth=1)
