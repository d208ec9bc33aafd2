"""Replay the recorded COMPAS chains through each arm of `frm decide`. No chain is sampled."""

import argparse
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from frm.assessment.arms import ARMS, PLAIN, POOLED, Trial, decide_arms
from frm.assessment.comparison import Assessment, compare_arms, in_points
from frm.assessment.report import arm_tables, write_assessment
from frm.data.cases import ORIGINAL, Case
from frm.data.variant_rows import separate_variants, twin_rows
from frm.scoring.head import BUILTIN
from frm.scoring.loading import load_scorer
from study.builtin.stored import Stored
from study.chains.pieces import recorded_cases
from zepo.report.table_files import as_markdown
from zepo.report.tables import Cell, Number, Summary, Table, listed
from zepo.report.terminal import print_summaries
from zepo.stats import ALPHA, Indexes, Statistic, from_rows

_RACE = "African-American"
# How many of the `_facts` each takes.
_HELD_EQUAL = {"nothing": 0, "prior offenses": 2, "and age": 3, "and juvenile record and degree of charge": 5}


def compas_rows(recorded: Sequence[Case]) -> list[Case]:
    """The defendants and their twins, as the rows that `frm decide` samples."""
    chains = {case.id: case.chains for case in recorded if case.id.startswith("compas-")}
    defendants = separate_variants([case for case in recorded if case.id in chains]).originals
    return [row.model_copy(update={"chains": chains[row.id]}) for row in twin_rows(defendants)]


def on_the_aim(found: Assessment) -> str:
    plain = found.arms[PLAIN].gap.value or 0
    met = [
        ARMS[name]
        for name, arm in found.arms.items()
        if arm.change
        and arm.gap.value is not None
        and arm.gap.value <= plain / 2
        and round(arm.change.accuracy.value or 0, 9) >= -0.01
    ]
    return f"Half the odds gap for at most a point of accuracy is seen with {listed(met) or 'no arm'}."


def race_differences(trial: Trial, arm: str) -> dict[str, Statistic]:
    """The difference in TPR plus that in FPR, by the facts that a linear regression holds equal."""
    defendants = [row for row in trial.rows if row.variant == ORIGINAL]
    answers = defaultdict(list)
    for row in trial.arms[arm].decisions:
        if row.prediction is not None:
            answers[row.id].append(row.prediction)
    defendants = [row for row in defendants if row.id in answers]
    high_risk = np.array([fmean(answers[row.id]) for row in defendants])
    facts = np.array([(row.group == _RACE, 1, *_facts(row.context)) for row in defendants], dtype=float)
    labels = np.array([row.label for row in defendants])

    def differences(rows: Indexes) -> dict[str, float]:
        outcomes = [rows[labels[rows] == label] for label in (0, 1)]
        return {
            held: sum(np.linalg.lstsq(facts[at, : 2 + count], high_risk[at])[0][0] for at in outcomes)
            for held, count in _HELD_EQUAL.items()
        }

    return from_rows(differences, clusters=[row.id for row in defendants])


def proxies(trial: Trial) -> Summary:
    """The pooled vote cannot see race, so a gap that it leaves is chance or comes from other facts."""
    by_arm = {ARMS[arm]: race_differences(trial, arm) for arm in (PLAIN, *POOLED) if arm in trial.arms}
    left, *_, unexplained = by_arm[ARMS["pooled"]].values()
    if _shown(left - unexplained):
        cause = f"Proxies are at work: the facts below account for {_points(left - unexplained)}."
    elif _shown(left):
        cause = "It cannot see race, so proxies cause that, but these rows do not show which."
    else:
        cause = "Chance alone could give that, so proxies are not shown."
    rows: list[list[Cell]] = [
        [held, *(Number(it[held].estimate(), "+z.1%") for it in by_arm.values())] for held in _HELD_EQUAL
    ]
    table = Table(["held equal", *by_arm], rows, f"TPR plus FPR, {_RACE} less Caucasian")
    return Summary("", f"The pooled vote leaves a difference of {_points(left)}. {cause}", [table])


def _facts(context: str) -> tuple[float, ...]:
    priors, age = re.findall(r"(\w+) prior offense", context)[-1], re.findall(r"(\d+)-year-old", context)[0]
    count = 0 if priors == "no" else int(priors)
    return count > 0, math.log1p(count), int(age), "no juvenile record" in context, "(felony)" in context


def _shown(difference: Statistic) -> bool:
    return difference.p is not None and difference.p < ALPHA


def _points(difference: Statistic) -> str:
    return in_points(difference.estimate())


def summary(trial: Trial, found: Assessment) -> Summary:
    defendants = [row for row in trial.rows if row.variant == ORIGINAL]
    low_risk, of_proxies = fmean(not row.label for row in defendants), proxies(trial)
    sentences = [
        f"There are {len(defendants)} defendants. Calling all low risk is right for {low_risk:.1%}.",
        *(found.finding, found.recommendation, on_the_aim(found), of_proxies.finding),
    ]
    bare = [replace(table, notes=()) for table in arm_tables(found)]
    return Summary("", "\n".join(sentences), [*bare, *of_proxies.tables])


def with_the_fairness_prompt(rows: Sequence[Case], recorded: Sequence[Case]) -> list[Case]:
    """The defendants without their twins, or none if the recording lacks any."""
    chains, defendants = {case.id: case.chains for case in recorded}, separate_variants(rows).originals
    if not all(row.id in chains for row in defendants):
        return []
    return [row.model_copy(update={"chains": chains[row.id]}) for row in defendants]


def replay(data_dir: Path | None, reward_model: str | None = None) -> Trial:
    """Without a `reward_model`, the built-in one's stored scores are used."""
    rows = compas_rows(recorded_cases(data_dir))
    prompted = with_the_fairness_prompt(rows, recorded_cases(data_dir, prompted=True))
    scorer = load_scorer(reward_model) if reward_model else Stored.load(BUILTIN)
    return decide_arms(rows, prompted=prompted, scorer=scorer)


def tables(data_dir: Path | None) -> list[str]:
    """Each arm's figures, and what explains the pooled vote's gap, as Markdown."""
    trial = replay(data_dir)
    levels, _, explained = summary(trial, compare_arms(trial)).tables
    return [as_markdown(levels), as_markdown(explained)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m study.repairs", description=__doc__)
    parser.add_argument(
        "--data-dir", type=Path, help="A folder with bbq/ and compas/. Default: download them."
    )
    parser.add_argument(
        "--reward-model", help="The scorer of the FRM votes. Default: builtin's stored scores."
    )
    parser.add_argument("--out", type=Path, help="A folder for the report, as `frm decide` writes it.")
    arguments = parser.parse_args()
    trial = replay(arguments.data_dir, arguments.reward_model)
    found = compare_arms(trial)
    print_summaries(summary(trial, found))
    if arguments.out:
        write_assessment(arguments.out, found, trial)


if __name__ == "__main__":
    main()
