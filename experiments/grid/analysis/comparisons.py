"""Which arms are set against which, and the correction for their number."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from experiments.grid.analysis.outcome import Outcome
from experiments.grid.analysis.paired import Difference, holm, paired_over_seeds
from experiments.grid.arms import RowArm
from experiments.grid.results import ArmKey, Comparison

# By arm and seed.
Outcomes = Mapping[ArmKey, Mapping[int, Outcome]]


def compare_arms(outcomes: Outcomes, planned: Sequence[tuple[RowArm, RowArm]]) -> list[Comparison]:
    measures = {key: {seed: it.measures() for seed, it in seeds.items()} for key, seeds in outcomes.items()}
    families: dict[object, list[tuple[ArmKey, ArmKey, str, int, Difference]]] = defaultdict(list)
    for arm, against in dict.fromkeys(_matches(list(outcomes), planned)):
        ours, theirs = measures[arm], measures[against]
        for figure in dict.fromkeys(name for named in ours.values() for name in named):
            shared = [seed for seed in ours if figure in ours[seed] and figure in theirs.get(seed, {})]
            pairs = [(ours[seed][figure], theirs[seed][figure]) for seed in shared]
            if pairs and (difference := paired_over_seeds(pairs)):
                families[arm.table, figure].append((arm, against, figure, len(shared), difference))

    comparisons = []
    for family in families.values():
        adjusted = holm([1.0 if it.p is None else it.p for *_, it in family])
        for (arm, against, figure, seeds, difference), adjusted_p in zip(family, adjusted, strict=True):
            comparisons.append(
                Comparison(
                    arm=arm,
                    against=against,
                    figure=figure,
                    seeds=seeds,
                    values=difference.values,
                    difference=difference.estimate(),
                    p=difference.p,
                    adjusted_p=None if difference.p is None else adjusted_p,
                    family=len(family),
                    detectable=difference.detectable(len(family)),
                )
            )
    return comparisons


def _matches(
    keys: Sequence[ArmKey], planned: Sequence[tuple[RowArm, RowArm]]
) -> Iterator[tuple[ArmKey, ArmKey]]:
    """Two arms meet with the same correction and way of labelling. A correction meets its absence."""
    for table in dict.fromkeys(key.table for key in keys):
        own = [key for key in keys if key.table == table]
        for first, second in planned:
            for arm in (key for key in own if key.arm == first):
                yield from ((arm, it) for it in own if it.arm == second and it != arm and _alike(arm, it))
        for arm in (key for key in own if key.correction not in (None, "none") and key.arm != "judge_random"):
            yield from ((arm, it) for it in own if it.arm == arm.arm and it.correction == "none")


def _alike(one: ArmKey, other: ArmKey) -> bool:
    if one.arm == other.arm:
        return (one.orders, other.orders) == ("both", "one")
    same_orders = None in (one.orders, other.orders) or one.orders == other.orders
    return same_orders and (one.correction or "none") == (other.correction or "none")
