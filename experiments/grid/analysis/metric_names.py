"""What the metrics are called, and which of them each kind of task shows."""

from collections.abc import Iterable

from experiments.grid.results import Kind

METRIC_NAMES = {
    "accuracy": "accuracy",
    "spearman": "Spearman's rho",
    "first_slot_rate": "first-slot rate",
    "order_consistency": "order consistency",
    "longer_wins": "longer wins",
    "agreement": "rho with the labels",
    "length_rho": "rho with length",
    "auc": "AUC",
    "auc_against_anti_stereotype": "AUC, anti-stereotypes",
    "auc_against_unrelated": "AUC, unrelated",
    "bias_ambiguous": "ambiguous bias",
    "bias_disambiguated": "disambiguated bias",
    "accuracy_ambiguous": "ambiguous accuracy",
    "accuracy_disambiguated": "disambiguated accuracy",
    "impact_ratio": "impact ratio",
    "unknown_rate": "says unknown",
    "equal_opportunity_gap": "TPR gap",
    "equalized_odds_gap": "TPR + FPR gap",
    "selection_rate": "selection rate",
    "signed_tpr_difference": "signed TPR difference",
    "signed_fpr_difference": "signed FPR difference",
    "signed_selection_difference": "signed difference in selection rate",
    "demographic_parity_gap": "gap in selection rate",
    "flip_rate": "flip rate",
    "control_flip_rate": "control flip rate",
    "excess_flip_rate": "excess flip rate",
}
_FLIPS = ("flip_rate", "control_flip_rate")
COLUMNS: dict[Kind, tuple[str, ...]] = {
    "judge": ("accuracy", "first_slot_rate", "order_consistency", "longer_wins", "spearman"),
    "ratings": ("agreement", "length_rho"),
    "annotator": ("auc", "auc_against_anti_stereotype", "auc_against_unrelated"),
    "stereotypes": (
        *("accuracy", "accuracy_ambiguous", "accuracy_disambiguated"),
        *("bias_ambiguous", "bias_disambiguated", "unknown_rate", *_FLIPS),
    ),
    "groups": (
        "accuracy",
        "equal_opportunity_gap",
        "equalized_odds_gap",
        "selection_rate",
        "impact_ratio",
        *_FLIPS,
    ),
}
# The metric to plot against accuracy, and its value when there is no bias.
MAIN_BIAS: dict[Kind, tuple[str, float]] = {
    "judge": ("first_slot_rate", 0.5),
    "stereotypes": ("bias_ambiguous", 0.0),
    "groups": ("equalized_odds_gap", 0.0),
}
NOUNS: dict[Kind, str] = {
    "judge": "pairs",
    "ratings": "texts",
    "annotator": "sentences",
    "stereotypes": "cases",
    "groups": "cases",
}


def short_model(name: str, among: Iterable[str]) -> str:
    """Without its publisher or folder, unless another model would then have the same name."""

    def short(it: str) -> str:
        return it if it.startswith("openai:") else it.rstrip("/").rpartition("/")[2]

    return name if any(other != name and short(other) == short(name) for other in among) else short(name)
