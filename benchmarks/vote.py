"""Voting on stored scores at each tau of the paper's sweep, with every metric's interval."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Line, Options, timed
from frm.decisions import Decision, ScoredStep
from frm.metrics.summary import decision_metrics
from frm.voting import revote

TAUS = (0.01, 0.2, 0.4, 0.8)
_CHAINS, _STEPS, _CASES_A_CLUSTER = 32, 3, 10
_TARGET_SECONDS = 20


def random_decisions(count: int) -> list[Decision]:
    """Steps are drawn from a pool, since ten million of their own would take gigabytes."""
    random = np.random.default_rng(0)
    pool = [ScoredStep(text=f"Step {at}", score=score) for at, score in enumerate(random.random(10_000))]
    return [
        Decision(
            prediction=None,
            id=str(row),
            cluster=str(row // _CASES_A_CLUSTER),
            label=int(random.integers(2)),
            group=f"group {random.integers(2)}",
            options=("no", "yes"),
            positive=1,
            chain_answers=random.integers(2, size=_CHAINS).tolist(),
            steps=[
                [pool[at] for at in chain]
                for chain in random.integers(len(pool), size=(_CHAINS, _STEPS)).tolist()
            ],
        )
        for row in range(count)
    ]


def measure(options: Options) -> Iterator[Line]:
    decisions = random_decisions(options.size(100_000, smoke=200))
    voting = intervals = 0.0
    for tau in TAUS:
        voted, seconds = timed(lambda tau=tau: revote(decisions, tau=tau))
        voting += seconds
        intervals += timed(lambda voted=voted: decision_metrics(voted))[1]
    yield Line(
        f"Vote, tau sweep and intervals on {len(decisions):,} cases of {_CHAINS} scored chains",
        measured=f"{voting + intervals:.0f} s",
        target=f"{_TARGET_SECONDS} s",
        met=voting + intervals <= _TARGET_SECONDS,
        note=f"`revote` at {len(TAUS)} values of tau took {voting:.1f} s, and `decision_metrics` on each "
        f"result {intervals:.1f} s. The cases are random, in memory, and have {_STEPS} steps a chain.",
    )
