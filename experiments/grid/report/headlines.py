"""What the remedies did for one task and model, in a sentence."""

from experiments.grid.analysis.metric_names import COLUMNS, METRIC_NAMES
from experiments.grid.arms import CONTROLS
from experiments.grid.report.tables import Section
from experiments.grid.results import Comparison

_HIGHER_IS_BETTER = ("accuracy", "agreement", "accuracy_ambiguous", "accuracy_disambiguated")
# Where each would lie without bias.
_EVEN = dict.fromkeys(
    ("bias_ambiguous", "bias_disambiguated", "flip_rate", "signed_selection_difference"), 0.0
)
_EVEN |= {"first_slot_rate": 0.5, "signed_tpr_difference": 0.0, "signed_fpr_difference": 0.0}


def against_baseline(section: Section) -> list[Comparison]:
    """In the section's first metric, the highest gain first and the controls last."""
    own = _from_baseline(section)
    metric = next((name for name in COLUMNS[section.kind] if any(it.figure == name for it in own)), None)
    return sorted(
        (it for it in own if it.figure == metric), key=lambda it: (it.arm.arm in CONTROLS, -it.change)
    )


def best_remedy(section: Section) -> str:
    """The arm with the highest detected gain or else less bias, and what it detectably made worse."""
    own = [it for it in _from_baseline(section) if it.arm.arm not in CONTROLS]
    if not own:
        return ""
    if not (gains := [it for it in own if _gain(it) > 0]):
        return "No remedy detectably helped."
    best = min(gains, key=lambda it: ([*_HIGHER_IS_BETTER, *_EVEN].index(it.figure), -_gain(it)))
    others = [it for it in own if it.arm == best.arm and it != best]
    fairer = [it for it in others if it.figure in _EVEN and _gain(it) > 0][:1]
    # A gain on ambiguous questions may be paid for on the others, detectably or not.
    costs = [
        it for it in others if _gain(it) < 0 or (it.figure == "accuracy_disambiguated" and it.change < 0)
    ]
    gained = " and ".join(map(_moved, [best, *fairer]))
    paid = f", but {' and '.join(map(_moved, costs))}" * bool(costs)
    return f"“{best.arm.label}” helps most: it takes {gained}{paid}."


def _from_baseline(section: Section) -> list[Comparison]:
    """Without a judge's searches that kept their start, which only repeat it."""
    baseline = section.baseline
    copies = {row.label for row in section.rows if row.kept_start and row.arm.startswith("judge_")}
    own = (it for it in section.comparisons if baseline and it.against.label == baseline.label)
    return [it for it in own if it.arm.label not in copies]


def _gain(it: Comparison) -> float:
    if not it.is_detected:
        return 0
    if it.figure in _EVEN:
        return abs(it.values[1] - _EVEN[it.figure]) - abs(it.values[0] - _EVEN[it.figure])
    return it.change if it.figure in _HIGHER_IS_BETTER else 0


def _moved(it: Comparison) -> str:
    return f"{METRIC_NAMES[it.figure]} from {it.values[1]:z.2f} to {it.values[0]:z.2f}"
