"""The README's picture: what each remedy gains, losses included."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from zepo.report.plots import COLOURS, figure_svg
from zepo.stats import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_VERDICTS = {"a clear gain": COLOURS[0], "could be chance": "#6b7480", "a clear loss": COLOURS[1]}


def gains_svg(gains: Mapping[str, Mapping[str, Estimate]]) -> bytes:
    """A row for each remedy, under its group's heading."""
    rows = [row for heading, own in gains.items() for row in ((heading, None), *own.items())]

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        axes.set_yticks(range(len(rows)), [label for label, _ in rows])
        for place, ((_, gain), label) in enumerate(zip(rows, axes.get_yticklabels(), strict=True)):
            if gain is None:
                label.set_fontweight("bold")
                axes.axhline(place - 0.6, color="#e3e6ea", linewidth=1 if place else 0)
            else:
                _draw_gain(axes, place, gain)
        for verdict, colour in _VERDICTS.items():
            axes.plot([], "o-", color=colour, label=verdict)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel="More right answers in 100, with a 95 % interval")
        axes.margins(x=0.1)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        figure.suptitle("What each remedy gains, with no labels from you", fontweight="bold", fontsize=13)
        figure.legend(loc="outside lower right", ncols=len(_VERDICTS))

    return figure_svg(draw, width=8, height=1.3 + 0.24 * len(rows))


def _draw_gain(axes: "Axes", place: int, gain: Estimate) -> None:
    assert gain.value is not None and gain.low is not None and gain.high is not None
    value, low, high = 100 * gain.value, 100 * gain.low, 100 * gain.high
    colour = _VERDICTS["a clear gain" if low > 0 else "a clear loss" if high < 0 else "could be chance"]
    axes.plot([low, high], [place] * 2, color=colour, linewidth=2)
    axes.plot(value, place, "o", color=colour)
    axes.text(max(high, 0) + 0.5, place, f"{value:+z.0f}", color=colour, va="center")
