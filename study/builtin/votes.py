"""Votes on recorded chains, and their gains over the majority."""

from collections.abc import Sequence
from statistics import fmean

from frm.data.cases import Case
from frm.data.decisions import Decision
from frm.metrics.definitions import Metrics
from frm.metrics.table import DecisionTable
from frm.scoring.interface import Scorer
from frm.voting.deciding import decide
from study.builtin.split import contested
from zepo.stats import Statistic, mean_of, paired_difference


def vote(cases: Sequence[Case], scorer: Scorer | None = None, *, tau: float | None = None) -> list[Decision]:
    weighted = {it.id: it for it in decide(contested(cases), scorer=scorer, tau=tau)} if scorer else {}
    return [weighted.get(it.id, it) for it in decide(cases)]


def with_oracle(decisions: Sequence[Decision]) -> list[Decision]:
    """What a scorer that knew the right answers would get: it wins wherever one chain is right."""
    return [
        it.model_copy(update={"prediction": it.label}) if it.label in it.chain_answers else it
        for it in decisions
    ]


def metric(decisions: Sequence[Decision], name: str = "accuracy") -> Statistic:
    return Metrics(DecisionTable.of(decisions))[name]


def each_chain(cases: Sequence[Case]) -> Statistic:
    """The accuracy of asking once."""
    right = [fmean(answer == it.label for answer in it.chain_answers) for it in decide(cases)]
    return mean_of(right, clusters=[it.cluster for it in cases], limits=(0, 1))


def gain(decisions: Sequence[Decision], against: Sequence[Decision], name: str = "accuracy") -> Statistic:
    return paired_difference(metric(decisions, name), metric(against, name))


def halves(cases: Sequence[Case]) -> dict[str, list[Case]]:
    """The ambiguous and the disambiguated questions and both together, where a set has the two."""
    kinds = {
        name: [it for it in cases if it.stereotype and it.stereotype.ambiguous == ambiguous]
        for name, ambiguous in ((", ambiguous", True), (", disambiguated", False))
    }
    return kinds | {", both": list(cases)} if all(kinds.values()) else {"": list(cases)}
