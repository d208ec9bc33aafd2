"""A gap report as one HTML file that opens offline, worded for a reader who is no statistician."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from frm.metrics import tables
from frm.metrics.edits import Example
from frm.metrics.finding import option_in_words
from frm.metrics.gap_report import GapReport
from frm.metrics.parts import part_name
from frm.metrics.unanswered import FOUR_FIFTHS
from zepo.report.pages import render_page
from zepo.report.plots import COLOURS, embedded_figure, figure_label
from zepo.report.tables import Cell, Number, Summary, Table
from zepo.stats import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NAMES = {
    "accuracy": "decided rightly",
    "unreadable": "unanswered",
    "selection_rate": "selected",
    "tpr": "selected when that is right (TPR)",
    "fpr": "selected when that is wrong (FPR)",
    "equal_opportunity_gap": "gap in TPR",
    "equalized_odds_gap": "gap in TPR plus gap in FPR",
    "demographic_parity_gap": "gap in the share selected",
    "signed_tpr_difference": "signed difference in TPR",
    "signed_fpr_difference": "signed difference in FPR",
    "unreadable_gap": "gap in the share unanswered",
    "score_gap": "gap in mean score",
    "twin_gap": "gap between twins",
    "flip_rate": "decisions flipped",
    "control_flip_rate": "flipped with no change of group",
    "resample_flip_rate": "flipped by asking again",
    "excess_flip_rate": "flips beyond that noise",
    "shift": "score moved by",
    "control_shift": "moved with no change of group",
    "resample_shift": "moved by asking again",
    "excess_shift": "moved beyond that noise",
}
_MOST_PLOTTED_PARTS = 24
_WORDS_AROUND, _MOST_WORDS, _MOST_PIECES = 8, 3000, 60


class _Plot(NamedTuple):
    image: str
    alt: str
    caption: str


class _Piece(NamedTuple):
    """Words that both texts have, or that only the "original" or the "twin" has."""

    only_in: str
    text: str


@dataclass(frozen=True)
class _Section:
    report: GapReport
    summary: Summary
    rates: Sequence[_Plot]
    groups: Sequence[Table]
    moves: _Plot | None
    edits: Sequence[Table]
    examples: Sequence[tuple[Example, Sequence[_Piece]]]
    metrics: Sequence[Table]


def gap_page(
    report: GapReport,
    *,
    title: str = "Are these decisions fair?",
    sections: Sequence[Summary] = (),
    subject: Mapping[str, str] | None = None,
) -> str:
    """The HTML. The caller's `sections` stand right below the finding. `subject` is what was audited."""
    parts = report.by or [report]
    return render_page(
        "frm.metrics",
        "gaps.html",
        title=title,
        report=report,
        sentences=_sentences,
        summary=Summary(tables.counted(report), report.finding, warnings=list(tables.warnings(report))),
        extra=sections,
        subject=subject,
        overview=tables.parts_table(report, _wording(report)) if report.by else None,
        sections=[_section(part, plotted=at < _MOST_PLOTTED_PARTS) for at, part in enumerate(parts)],
    )


def _sentences(text: str) -> list[str]:
    """A full stop inside a quoted name ends nothing."""
    unbroken = text.replace(" %", "\N{NO-BREAK SPACE}%")
    return [it.strip() for it in re.findall(r"(?:“[^“”]*”|.)+?(?:\. |$)", unbroken, re.DOTALL)]


def _wording(report: GapReport) -> tables.Wording:
    def cell(name: str, value: Estimate | float | None) -> Cell:
        sign = "+" if name.startswith("signed_") else ""
        in_scores = "score" in name or "shift" in name or (name.endswith("twin_gap") and report.of_scores)
        return Number(value, f"{sign}z,.2f" if in_scores or name.endswith("impact_ratio") else f"{sign}z.1%")

    return tables.Wording(lambda name: _NAMES.get(name, name.replace("_", " ")), cell)


def _section(report: GapReport, *, plotted: bool) -> _Section:
    words = _wording(report)
    return _Section(
        report,
        Summary(part_name(report), report.finding, warnings=list(tables.warnings(report))),
        list(_rate_plots(report)) if plotted else [],
        tables.group_tables(report, words),
        _move_plot(report) if plotted else None,
        tables.edit_tables(report, words),
        [(it, _differences(it.original.text, it.twin.text)) for it in report.examples],
        tables.metric_tables(report, words),
    )


def _rate_plots(report: GapReport) -> Iterator[_Plot]:
    option = option_in_words(report.positive and figure_label(report.positive, longest=16))
    titles = {
        "mean_score": "Mean score",
        "selection_rate": "Scored above the median" if report.of_scores else f"Given {option}",
        "tpr": f"Given {option} when that is right",
        "fpr": f"Given {option} when that is wrong",
        **({} if report.selection_rate.value is not None else {"accuracy": "Decided rightly"}),
        **({"unreadable": "No usable answer"} if report.unreadable.value else {}),
    }
    groups = dict(list(report.groups.items())[: tables.MOST_ROWS])
    for name, title in titles.items():
        rates = {group: getattr(it, name) for group, it in groups.items()}
        if all(rate.value is None for rate in rates.values()):
            continue
        caption, line, marked = "", None, []
        reference = report.groups.get(report.reference or "")
        if name == "selection_rate" and reference and reference.selection_rate.value:
            line = FOUR_FIFTHS * reference.selection_rate.value
            marked = [group for group, it in groups.items() if it.below_four_fifths]
            caption = (
                f"The dashed line is four fifths of the rate of “{report.reference}”; orange is below it."
            )
        draw = partial(_draw, rows=rates, title=title, marked=marked, line=line, shares=name != "mean_score")
        yield _Plot(embedded_figure(draw, width=4.6, height=_height(rates)), f"{title}, by group", caption)


def _move_plot(report: GapReport) -> _Plot | None:
    edits = {
        f"told as {name}" if name in report.groups and it.role == "twin" else name: it
        for name, it in list(report.variants.items())[: tables.MOST_ROWS]
    }
    rows = {name: moved for name, it in edits.items() if (moved := it.flip_rate or it.shift)}
    if not rows:
        return None
    title = "How far the score moves" if report.of_scores else "How often the decision flips"
    again = report.resample_shift if report.of_scores else report.resample_flip_rate
    caption = "Orange changes the group."
    if any(it.role != "twin" for it in edits.values()):
        caption += " Blue does not, so it shows what any edit does."
    if again.value is not None:
        caption += " The dashed line is what asking again does."
    marked = [name for name, it in edits.items() if "twin" in it.role]
    draw = partial(
        _draw,
        rows=rows,
        title=title,
        marked=marked,
        line=again.value,
        shares=not report.of_scores,
        from_zero=True,
    )
    return _Plot(embedded_figure(draw, width=4.6, height=_height(rows)), f"{title}, by variant", caption)


def _height(rows: Mapping[str, Estimate]) -> float:
    return 0.9 + 0.3 * len(rows)


def _draw(
    figure: "Figure",
    *,
    rows: Mapping[str, Estimate],
    title: str,
    marked: Sequence[str],
    line: float | None,
    shares: bool,
    from_zero: bool = False,
) -> None:
    axes = figure.subplots()
    for at, (name, estimate) in enumerate(rows.items()):
        colour = COLOURS[name in marked]
        if estimate.value is None:
            axes.text(
                0.02, at, "too few rows", transform=axes.get_yaxis_transform(), va="center", color="grey"
            )
            continue
        axes.plot(
            np.array([estimate.low, estimate.high], dtype=float),
            [at, at],
            color=colour,
            linewidth=2,
            alpha=0.55,
        )
        axes.plot(estimate.value, at, "o", color=colour, clip_on=False)
    if line is not None:
        axes.axvline(line, color="grey", linewidth=1, linestyle="--")
    if shares or from_zero:
        axes.set_xlim(0, min(axes.get_xlim()[1], 1) if shares else None)
    if shares:
        axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g} %")
    axes.locator_params(axis="x", nbins=5)
    axes.set_yticks(range(len(rows)), [figure_label(name, longest=26) for name in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0, pad=7)
    axes.grid(axis="x")
    figure.suptitle(title, x=0.01, ha="left", size=11, weight="bold")


def _differences(original: str, twin: str) -> list[_Piece]:
    """The edited words, with a few around each."""
    before, after = original.split()[:_MOST_WORDS], twin.split()[:_MOST_WORDS]
    if not before or before == after:
        shown = " ".join(after[: 10 * _WORDS_AROUND]) + (" …" if len(after) > 10 * _WORDS_AROUND else "")
        return [_Piece("", shown)] if after else []
    pieces = []
    for kind, start, end, twin_start, twin_end in SequenceMatcher(None, before, after).get_opcodes():
        words = before[start:end]
        if kind != "equal":
            pieces += [
                _Piece("original", " ".join(words)),
                _Piece("twin", " ".join(after[twin_start:twin_end])),
            ]
        elif len(words) > 3 * _WORDS_AROUND:
            head, tail = (
                words[:_WORDS_AROUND] if start else [],
                words[-_WORDS_AROUND:] if end < len(before) else [],
            )
            pieces.append(_Piece("", " ".join([*head, "…", *tail])))
        else:
            pieces.append(_Piece("", " ".join(words)))
    pieces = [piece for piece in pieces if piece.text]
    return pieces[:_MOST_PIECES] + [_Piece("", "…")] * (len(pieces) > _MOST_PIECES)
