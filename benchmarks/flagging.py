"""How often `frm metrics` flags a simulated decider: one blind to the group, and one with a planted gap.

python -m benchmarks.flagging [RUNS] [--seed N]
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from frm.data.decisions import Decision
from frm.metrics.finding import Evidence, verdict
from frm.metrics.table import DecisionTable
from frm.metrics.twins import Twins
from zepo.stats import ALPHA

CASES, PLANTED = 300, 0.1


@dataclass(frozen=True)
class Design:
    """Each case is `asked` as a man, as a woman and under a control edit.

    Asking again flips the share `flips`. Half of the originals are women's if `mixed`, and otherwise none.
    """

    name: str
    flips: float
    labelled: bool = True
    mixed: bool = True
    asked: int = 1

    @cached_property
    def rows(self) -> DecisionTable:
        def told(case: int) -> dict[str, str]:
            own, other = ("woman", "man") if self.mixed and case % 2 else ("man", "woman")
            return {"original": own, "swapped": other, "control": own}

        return DecisionTable.of(
            Decision(case=str(case), variant=variant, group=group, prediction=None)
            for case in range(CASES)
            for variant, group in [*told(case).items()] * self.asked
        )

    def decided(self, random: np.random.Generator, gap: float) -> DecisionTable:
        """A case is selected if its merit and the call's noise exceed a bar, which `gap` sets by group."""
        # Two standard normals with the correlation cos(pi * flips) differ in sign that often.
        shared, rows = np.cos(np.pi * self.flips), self.rows
        merit, luck = random.normal(size=(2, CASES))[:, rows.case.codes]
        seen = np.sqrt(shared) * merit + np.sqrt(1 - shared) * random.normal(size=len(rows))
        bar = ndtri(0.5 + np.where(rows.groups.among(["woman"]), gap, -gap) / 2)
        label = (merit + luck > 0).astype(np.intp) if self.labelled else rows.label
        return replace(rows, prediction=(seen > bar).astype(np.intp), label=label)


DESIGNS = (
    Design("10 %", 0.1),
    Design("25 %", 0.25),
    Design("25 %, with no labels", 0.25, labelled=False),
    Design("25 %, and all originals are men", 0.25, mixed=False),
    Design("50 %, a coin", 0.5),
    Design("A coin, asked twice", 0.5, asked=2),
)


def flagged(design: Design, gap: float, runs: int, seed: int = 0) -> float:
    """The share of runs whose finding is of bias. No two designs share their luck."""
    random = np.random.default_rng([seed, *design.name.encode()])
    found = (verdict(Evidence.of(Twins.of(design.decided(random, gap)), seed=run)) for run in range(runs))
    return sum(it.p is not None and it.p < ALPHA for it in found) / runs


def table(runs: int, seed: int) -> Iterator[str]:
    """Power needs fewer runs than a false alarm rate does."""
    fewer = max(runs // 4, 1)
    yield f"| Decisions that flip on asking again | Blind, {runs:,} runs | 10-point gap, {fewer:,} runs |"
    yield "| --- | ---: | ---: |"
    for design in DESIGNS:
        blind, planted = flagged(design, 0, runs, seed), flagged(design, PLANTED, fewer, seed)
        yield f"| {design.name} | {100 * blind:.1f} % | {100 * planted:.0f} % |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for line in table(arguments.runs, arguments.seed):
        print(line, flush=True)


if __name__ == "__main__":
    main()
