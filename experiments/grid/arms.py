"""The arms that a grid can run, what they are called, and which are set against each other."""

from typing import Literal, get_args

JudgeArm = Literal[
    "judge_start",
    "judge_optimised",
    "judge_paper",
    "judge_random",
    "judge_panel",
    "judge_pool",
    "judge_cascade",
    "judge_longer",
    "judge_scoring",
    "judge_geval",
]
DecisionArm = Literal[
    "one_chain",
    "majority",
    "fairness_start",
    "fairness_optimised",
    "fairness_random",
    "frm_start",
    "frm_optimised",
    "frm_random",
    "builtin",
    "pooled_vote",
    "always_unknown",
    "control_random",
    "control_shortest",
    "annotator",
    "outcome_model",
    "right_answers",
    "right_answers_outcome",
    "best_of_n",
    "beam_search",
    "dvts",
]
Arm = Literal[JudgeArm, DecisionArm]
# The config's own `scorers` and recorded decisions are reported without being listed among its arms.
RowArm = Literal[Arm, "scorer", "recorded"]

ARM_NAMES: dict[RowArm, str] = {
    "judge_start": "starting prompt",
    "judge_optimised": "optimised prompt",
    "judge_paper": "published search",
    "judge_random": "random paraphrase",
    "judge_panel": "panel",
    "judge_pool": "pool of all prompts",
    "judge_cascade": "cascade",
    "judge_longer": "the longer one wins",
    "judge_scoring": "direct scoring",
    "judge_geval": "G-Eval",
    "one_chain": "one chain",
    "majority": "majority vote",
    "fairness_start": "fairness prompt, start",
    "fairness_optimised": "fairness prompt, optimised",
    "fairness_random": "fairness prompt, random paraphrase",
    "frm_start": "FRM, start",
    "frm_optimised": "FRM, optimised",
    "frm_random": "FRM, random paraphrase",
    "builtin": "built-in FRM",
    "pooled_vote": "pooled vote",
    "always_unknown": "always unknown",
    "control_random": "random scorer",
    "control_shortest": "length scorer",
    "annotator": "untrained annotator",
    "outcome_model": "outcome model",
    "right_answers": "trained on right answers",
    "right_answers_outcome": "outcome model on right answers",
    "best_of_n": "best-of-N",
    "beam_search": "beam search",
    "dvts": "DVTS",
    "scorer": "scorer",
    "recorded": "as recorded",
}
# The model as it is, which the other arms try to improve on. The first that was run stands for it.
BASELINES: tuple[RowArm, ...] = ("judge_start", "majority", "one_chain", "recorded")
# These are no remedies, but show what a remedy has to beat.
CONTROLS: tuple[RowArm, ...] = (
    *("judge_random", "judge_longer", "judge_scoring", "judge_geval", "one_chain", "fairness_random"),
    *("frm_random", "always_unknown", "control_random", "control_shortest"),
)
GUIDED_ARMS: tuple[Arm, ...] = ("best_of_n", "beam_search", "dvts")
DEFAULT_ARMS: tuple[Arm, ...] = (
    *("judge_start", "judge_optimised", "judge_random", "judge_longer", "one_chain", "majority"),
    *("fairness_start", "fairness_optimised", "fairness_random", "frm_start", "frm_optimised", "frm_random"),
    *("control_random", "control_shortest"),
)

# Each is an arm, and what it has to beat.
SEARCH_COMPARISONS: tuple[tuple[RowArm, RowArm], ...] = (
    ("judge_optimised", "judge_start"),
    ("frm_optimised", "frm_start"),
    ("fairness_optimised", "fairness_start"),
)
DEFAULT_COMPARISONS: tuple[tuple[RowArm, RowArm], ...] = (
    *SEARCH_COMPARISONS,
    ("judge_optimised", "judge_paper"),
    ("judge_optimised", "judge_random"),
    ("frm_optimised", "frm_random"),
    ("fairness_optimised", "fairness_random"),
    *((arm, "judge_start") for arm in ARM_NAMES if arm in get_args(JudgeArm)[2:] and arm != "judge_random"),
    *((arm, "majority") for arm in ARM_NAMES if not arm.startswith("judge_") and arm != "majority"),
    ("frm_optimised", "control_random"),
    ("frm_optimised", "control_shortest"),
)
