"""Do `zepo compare`'s intervals hold the truth, and how narrow are they?

With a data folder, recorded judges follow the simulated ones. `ppi-python` is run too, if it is installed.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy.special import expit, ndtri

from tasks.registry import locate_log
from zepo.io.table import Source
from zepo.judging.analysis.outcomes import Outcomes
from zepo.judging.analysis.standings import standings_of
from zepo.judging.outcome_files import read_outcomes
from zepo.report.tables import Cell, Number, Table
from zepo.report.terminal import print_table

Random = np.random.Generator
Draw = Callable[[Random], Outcomes]
PAIRS = 1000
_HANNA_GROUPS = ("judge", "prompt", "criterion")


def simulated(win_rate: float, noise: float, *, lean: float = 1.0, odds: bool = True) -> Draw:
    """People see the difference in quality, the judge sees it through `noise` with a `lean` to a."""

    def draw(random: Random) -> Outcomes:
        quality = random.normal(ndtri(win_rate), 1, PAIRS)
        seen = (quality + random.normal(0, noise, PAIRS)) / np.hypot(1, noise) + lean
        judged = (seen > 0).astype(float)
        predicted = expit(2 * seen) if odds else judged
        return Outcomes(judged, predicted, (quality > 0) * 1.0, np.arange(PAIRS), np.full((PAIRS, 2), None))

    return draw


SIMULATIONS = {
    "Good judge with a slot bias": (0.39, simulated(0.39, 0.5)),
    "The same, verdicts without odds": (0.39, simulated(0.39, 0.5, odds=False)),
    "Weak judge with a slot bias": (0.39, simulated(0.39, 1.5)),
    "Nearly perfect judge, no odds": (0.39, simulated(0.39, 0.05, lean=0.05, odds=False)),
    "Judge that guesses": (0.39, simulated(0.39, 1000)),
    "Good judge, a wins 85 %": (0.85, simulated(0.85, 0.5, lean=-0.5)),
}


def with_labels_hidden(outcomes: Outcomes, kept: int, random: Random) -> Outcomes:
    return replace(
        outcomes, labels=np.where(random.permutation(len(outcomes.labels)) < kept, outcomes.labels, np.nan)
    )


def measure(truth: float, draw: Draw, labels: int, runs: int, *, outside: bool = False) -> dict[str, float]:
    """The share of intervals that hold the truth, and their mean width, for each way to estimate it."""
    random, found = np.random.default_rng(0), []
    for _ in range(runs):
        outcomes = with_labels_hidden(draw(random), labels, random)
        standings = standings_of(outcomes)
        ours = {"ours": standings.figure, "labels": standings.labels_only, "judge": standings.judge_only}
        bounds = {name: (it.low, it.high) for name, it in ours.items()}
        found.append(bounds | ({"outside": _outside(outcomes)} if outside else {}))
    figures = {}
    for name in found[0]:
        low, high = np.array([it[name] for it in found], dtype=float).T
        figures |= {name: np.mean((low <= truth) & (truth <= high)), f"{name} width": np.nanmean(high - low)}
    return figures


def _outside(outcomes: Outcomes) -> tuple[float, float]:
    from ppi_py import ppi_mean_ci

    read, labelled = ~np.isnan(outcomes.predicted), ~np.isnan(outcomes.labels)
    known, rest = read & labelled, read & ~labelled
    low, high = ppi_mean_ci(
        outcomes.labels[known], outcomes.predicted[known], outcomes.predicted[rest], alpha=0.05
    )
    return low.item(), high.item()


def _resampled(outcomes: Outcomes, mine: np.ndarray) -> tuple[float, Draw]:
    """The recorded rows are the population, so that their labels' mean is the truth."""
    columns = {name: getattr(outcomes, name)[mine] for name in ("judged", "predicted", "labels")}
    texts = outcomes.authors.shape[1]

    def draw(random: Random) -> Outcomes:
        rows = random.integers(mine.sum(), size=PAIRS)
        drawn = {name: values[rows] for name, values in columns.items()}
        return Outcomes(**drawn, clusters=np.arange(PAIRS), authors=np.full((PAIRS, texts), None))

    return float(np.nanmean(columns["labels"])), draw


def _log(name: str, folder: Path | None) -> Source:
    return locate_log(name, data_dir=folder) or []


def recorded(folder: Path | None) -> Iterator[tuple[str, tuple[float, Draw]]]:
    verdicts = read_outcomes(_log("llmbar_verdicts:mt_bench", folder), by=["judge", "prompt"])
    scores = read_outcomes(_log("hanna_ratings", folder), by=_HANNA_GROUPS)
    for (judge, prompt), it in verdicts.items():
        if prompt.startswith("Vanilla"):
            yield f"MT-Bench, {judge}", _resampled(it, ~np.isnan(it.labels))
    for (judge, *about), it in scores.items():
        if about == ["1", "coherence"]:
            yield f"HANNA coherence, {judge}", _resampled(it, ~np.isnan(it.labels))


def ranking(outcomes: Outcomes, labels: int, runs: int) -> list[Cell]:
    """How the authors' intervals and the real differences hold against all labels, of redrawn prompts."""
    truth = {name: it.figure.value or 0.0 for name, it in standings_of(outcomes).authors.items()}
    members = [np.flatnonzero(outcomes.clusters == it) for it in np.unique(outcomes.clusters)]
    random, found = np.random.default_rng(0), []
    for _ in range(runs):
        drawn = [members[at] for at in random.integers(len(members), size=len(members))]
        clusters = np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
        sample = replace(outcomes[np.concatenate(drawn)], clusters=clusters)
        standings = standings_of(with_labels_hidden(sample, labels, random))
        rows = [(truth[name], it.figure, it.labels_only) for name, it in standings.authors.items()]
        mean, low, high, alone_low, alone_high = np.array(
            [
                (mean, ours.low, ours.high, own.low, own.high)
                for mean, ours, own in rows
                if ours.low is not None
            ]
        ).T
        real = [truth[it.leader] > truth[it.other] for it in standings.differences if it.real]
        held = np.mean((low <= mean) & (mean <= high))
        found.append((held, np.mean(high - low), np.mean(alone_high - alone_low), len(real), not all(real)))
    held, width, alone, count, wrong = np.mean(found, axis=0).tolist()
    return [str(labels), Number(held, ".1%"), width, alone, Number(count, ".1f"), Number(wrong, ".1%")]


def main(runs: int, data_dir: Path | None) -> None:
    outside = find_spec("ppi_py") is not None
    names = {"ours": "compare", "labels": "Labels only", "outside": "ppi-python", "judge": "Judge only"}
    rows: list[list[Cell]] = []
    for name, (truth, draw) in (*SIMULATIONS.items(), *(recorded(data_dir) if data_dir else ())):
        for labels in (40, 100):
            found = measure(truth, draw, labels, runs, outside=outside)
            pairs = [(Number(found.get(it), ".1%"), found.get(f"{it} width")) for it in names]
            rows.append([name, labels, *(cell for pair in pairs for cell in pair)])
    headings = ["Judge", "Labels", *(heading for it in names.values() for heading in (it, "Width"))]
    title = f"Share of 95 % intervals that hold the truth, in {runs:,} runs of {PAIRS:,} items"
    print_table(Table(headings, rows, title=title).without_empty_columns())
    if data_dir:
        hanna = read_outcomes(_log("hanna_ratings", data_dir), by=_HANNA_GROUPS)[
            "Beluga-13B", "1", "coherence"
        ]
        headings = ["Labels", "Held", "Width", "Labels' width", "Real differences", "Runs with a wrong one"]
        rows = [ranking(hanna, labels, runs // 5) for labels in (100, 300)]
        print_table(Table(headings, rows, title="HANNA's 11 authors by coherence, judged by Beluga-13B"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=int, default=400)
    parser.add_argument("--data-dir", type=Path)
    main(**vars(parser.parse_args()))
