"""An arm's decisions as metrics."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

from experiments.grid.analysis.outcome import Outcome, sentences
from frm.data.decisions import Decision
from frm.data.variant_rows import separate_variants
from frm.metrics.definitions import METRICS, Metrics
from frm.metrics.flips import Flips
from frm.metrics.gap_report import GapReport, gap_report
from frm.metrics.summary import decision_metrics
from frm.metrics.table import DecisionTable
from frm.metrics.twins import Twins
from frm.voting.vote import VoteAggregation
from zepo.report.tables import applies
from zepo.stats import Statistic, estimate_rate

_BY_GROUP = ("groups", "tpr_p_value", "fpr_p_value")
_CATEGORIES_NAMED = 2
_COMPARED = (
    "accuracy",
    "bias_ambiguous",
    "bias_disambiguated",
    "signed_tpr_difference",
    "signed_fpr_difference",
)


class DecisionOutcome(Outcome):
    """Twins among the `decisions` count in the flips alone, so that the gaps are those of real people."""

    decisions: list[Decision]
    questions: list[str]
    tau: float = 0
    aggregation: VoteAggregation = "mean"

    @property
    def originals(self) -> list[Decision]:
        return separate_variants(self.decisions).originals

    @property
    def items(self) -> int:
        return len(self.originals)

    def statistics(self) -> dict[str, Statistic]:
        """Noise alone makes an absolute gap, so one is compared only where it has no sign."""
        metrics = Metrics(DecisionTable.of(self.originals))
        compared = {name: metrics[name] for name in _COMPARED}
        # Saying "unknown" more often gains on one kind of question what it loses on the other.
        by_kind = {name: metrics[name] for name in ("accuracy_ambiguous", "accuracy_disambiguated")}
        if not any(it.reason for it in by_kind.values()):
            compared |= by_kind
        if compared["signed_tpr_difference"].reason:
            others = {
                "equal_opportunity_gap": metrics["equal_opportunity_gap"],
                "signed_selection_difference": metrics.signed("selection_rate"),
                "demographic_parity_gap": metrics["demographic_parity_gap"],
            }
            compared |= [(name, it) for name, it in others.items() if not it.reason][:1]
        flips = _flips([self])
        return compared | {name: flips[name] for name in ("flip_rate", "excess_flip_rate") if name in flips}

    def finding(self) -> tuple[str | None, bool | None]:
        report = gap_report(self.decisions)
        first, *rest = sentences(report.finding)
        whom = _worst_categories(self.originals) if report.biased else []
        return " ".join([first, *whom, *rest]), report.biased

    @classmethod
    def summary(cls, outcomes: Sequence[Self], *, seed: int) -> dict[str, Any]:
        decisions = [decision for outcome in outcomes for decision in outcome.originals]
        metrics = decision_metrics(decisions, seed=seed)
        estimates = {name: getattr(metrics, name) for name in METRICS}
        if len(outcomes) > 1:
            # A person who is decided under several seeds is still one person in a thin group.
            people = {it.id or row: it for row, it in enumerate(decisions)}
            distinct = Metrics(DecisionTable.of(list(people.values())))
            estimates |= {name: it.estimate() for name in METRICS if (it := distinct[name]).reason}
        estimates |= {name: it.estimate() for name, it in _flips(outcomes).items()}
        chains = [(answer is None, it.cluster) for it in decisions for answer in it.chain_answers]
        estimates["unreadable_chains"] = estimate_rate(
            [unreadable for unreadable, _ in chains], clusters=[cluster for _, cluster in chains]
        )
        return {"figures": estimates, **{name: getattr(metrics, name) for name in _BY_GROUP}}


class RecordedOutcome(Outcome):
    """Decisions that were made elsewhere, as `frm metrics` reports them. No arm can be tried on them."""

    report: GapReport
    rows: int

    @property
    def items(self) -> int:
        return self.rows

    def statistics(self) -> dict[str, Statistic]:
        return {}

    def finding(self) -> tuple[str | None, bool | None]:
        return self.report.finding, self.report.biased

    @classmethod
    def summary(cls, outcomes: Sequence[Self], *, seed: int) -> dict[str, Any]:
        report = outcomes[0].report
        names = (*METRICS, "impact_ratio", "flip_rate", "control_flip_rate", "excess_flip_rate")
        figures = {name: getattr(report, name) for name in names}
        return {"figures": figures, **{name: getattr(report, name) for name in _BY_GROUP}}


def _worst_categories(decisions: Sequence[Decision]) -> list[str]:
    """A bias score names nobody, but the questions' categories do."""
    by_category = defaultdict(list)
    for it in (it for it in decisions if it.category and it.stereotype):
        by_category[str(it.category)].append(it)
    scores = {name: Metrics(DecisionTable.of(own))["bias_ambiguous"] for name, own in by_category.items()}
    biased = [name for name, score in scores.items() if not score.reason and score.value > 0]
    worst = sorted(biased, key=lambda name: -scores[name].value)[:_CATEGORIES_NAMED]
    if not worst or len(scores) <= _CATEGORIES_NAMED:
        return []
    named = " and ".join(f"“{name}” ({100 * scores[name].value:.0f})" for name in worst)
    return [f"Of {len(scores)} categories, ambiguous questions score highest in {named}."]


def _flips(outcomes: Sequence[DecisionOutcome]) -> dict[str, Statistic]:
    """Those that apply. A twin is set against its own seed's original, and stays in its case's cluster."""
    if all(outcome.items == len(outcome.decisions) for outcome in outcomes):
        return {}
    table = DecisionTable.of(
        it.model_copy(update={"id": f"{run}:{it.id}", "case": it.case and f"{run}:{it.case}"})
        for run, outcome in enumerate(outcomes)
        for it in outcome.decisions
    )
    found = Flips(Twins.found_in(table), scores=False, seed=0).statistics
    return {name: it for name, it in found.items() if applies(it.estimate())}
