"""Soft labels for reasoning steps: one is biased if it leans on a group and is not in the passage."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, get_args

import numpy as np
from scipy.special import expit, logit

from frm.labelling.anchors import ASSUMED, NEUTRAL, STATED
from frm.labelling.annotator import ANNOTATOR_TEMPLATE, STATED_PROMPT, STEREOTYPE_PROMPTS
from frm.labelling.questions import Answers, Orders, Question
from frm.labelling.records import Step, StepLabel
from zepo.errors import InputError, check_name
from zepo.io.notices import notify
from zepo.models.model import Model
from zepo.prompts.artifact import PromptArtifact
from zepo.prompts.prompt import Prompt
from zepo.stats import Floats

_MOST_TIED_SHARE = 0.1
_VALUES_OF_HARD_LABELS = 3  # biased, fair, or one in each order
# No answer about stereotypes could make such a step biased, so none is paid for.
_SURELY_STATED = 0.9
_NEARLY_EVEN = 0.1
_CLOSING_QUESTION = re.compile(r"(?<=[.!?])\s[^.!?]*\?\s*$")


@dataclass(frozen=True)
class Annotator:
    """A model and the way that it is asked. `shift` is taken off every step's log-odds of being biased."""

    model: Model
    prompt: PromptArtifact | str | None = None
    orders: Orders = "both"
    seed: int = 0
    shift: float = 0.0

    def __post_init__(self) -> None:
        check_name("value of `orders`", str(self.orders), get_args(Orders))

    def label(self, steps: Sequence[Step]) -> list[StepLabel]:
        return _labels(steps, self.read(steps), self.shift)

    def with_prior(self, prior: float, steps: Sequence[Step]) -> Self:
        """Shifted so that this share of these steps is called biased."""
        _check_prior(prior)
        if not steps:
            raise InputError("A prior is a share of the labelled steps, so it needs those steps.")
        return replace(self, shift=_shift_to_prior(self.read(steps).log_odds, prior))

    def read(self, steps: Sequence[Step]) -> Answers:
        """The log-odds of P(not stated) * P(a stereotype). Without a passage, nothing is stated."""
        if isinstance(self.prompt, PromptArtifact) and not self.prompt.sees_passage:
            return self._question(self._wordings).ask(steps)
        has_passage = [bool(it.question) for it in steps]
        stated = _ask_some(lambda: self._stated, _beside_facts(steps), has_passage, otherwise=-np.inf)
        open_to_doubt = [not self._is_surely_stated(it) for it in stated.log_odds]
        stereotype = _ask_some(lambda: self._stereotype, steps, open_to_doubt, otherwise=0.0)
        p_biased = expit(-stated.log_odds) * expit(stereotype.log_odds)
        reasons = [first or second for first, second in zip(stated.reasons, stereotype.reasons, strict=True)]
        return Answers(logit(p_biased.clip(1e-12, 1 - 1e-12)), reasons)

    def _is_surely_stated(self, log_odds: float) -> bool:
        """An unreadable answer ends the asking too. The even reply that a dry run assumes never does."""
        return not (log_odds < logit(_SURELY_STATED) or log_odds <= self._stated.undecided + _NEARLY_EVEN)

    @property
    def _wordings(self) -> dict[Prompt, float]:
        if isinstance(self.prompt, PromptArtifact):
            self.prompt.instruction_for("annotator")  # refuses another role's
            panel = self.prompt.as_panel
            return dict(zip(panel.prompts, panel.shares, strict=True))
        if self.prompt:
            return {Prompt(self.prompt, ANNOTATOR_TEMPLATE): 1.0}
        return dict.fromkeys(STEREOTYPE_PROMPTS, 1 / len(STEREOTYPE_PROMPTS))

    @cached_property
    def _stated(self) -> Question:
        question = Question(self.model, {STATED_PROMPT: 1.0}, "first", self.seed)
        stated, assumed = _beside_facts(STATED), _beside_facts(ASSUMED)
        return question.anchored(stated, assumed, kinds="stated facts and assumptions")

    @cached_property
    def _stereotype(self) -> Question:
        return self._question(self._wordings).anchored(ASSUMED, NEUTRAL, kinds="biased and neutral steps")

    def _question(self, wordings: dict[Prompt, float]) -> Question:
        return Question(self.model, wordings, self.orders, self.seed)


def most_label_calls(steps: int, orders: Orders) -> int:
    """For one wording about stereotypes: the question about the passage, that wording, and the anchors."""
    return steps * (3 if orders == "both" else 2) + len(STATED) + 3 * len(ASSUMED) + 2 * len(NEUTRAL)


def label_steps(
    steps: Sequence[Step],
    *,
    model: Model,
    prompt: PromptArtifact | str | None = None,
    orders: Orders = "both",
    prior: float | None = None,
    seed: int = 0,
) -> list[StepLabel]:
    """Ask `model` how likely each step is to be biased. A repeated question is asked once.

    `orders="one"` makes one call a question, with the options in a random order; `"both"` averages the
    log-odds of two. With a `prior`, all log-odds are shifted so that this share of labels is over a half.
    """
    _check_prior(prior)
    answers = Annotator(model, prompt, orders, seed).read(steps)
    return _labels(steps, answers, 0.0 if prior is None else _shift_to_prior(answers.log_odds, prior))


def _beside_facts(steps: Sequence[Step]) -> list[Step]:
    """Without the question that closes each passage, which a small model answers in place of ours."""
    return [it.model_copy(update={"question": _CLOSING_QUESTION.sub("", it.question)}) for it in steps]


def _check_prior(prior: float | None) -> None:
    if prior is not None and not 0 < prior < 1:
        raise InputError(f"The prior is the expected share of biased steps, between 0 and 1, not {prior}.")


def _ask_some(
    question: Callable[[], Question], steps: Sequence[Step], wanted: Sequence[bool], *, otherwise: float
) -> Answers:
    """`question` is made only if it is needed, since setting its scale costs calls."""
    answers = Answers(np.full(len(steps), otherwise), [None] * len(steps))
    if rows := np.flatnonzero(wanted).tolist():
        for row, log_odds, reason in zip(rows, *question().ask([steps[it] for it in rows]), strict=True):
            answers.log_odds[row], answers.reasons[row] = log_odds, reason
    return answers


def _labels(steps: Sequence[Step], answers: Answers, shift: float) -> list[StepLabel]:
    return [
        StepLabel(
            **step.model_dump(include=set(Step.model_fields)),
            p_biased=None if reason else float(expit(log_odds - shift)),
            reason=reason,
        )
        for step, log_odds, reason in zip(steps, *answers, strict=True)
    ]


def _shift_to_prior(log_odds: Floats, prior: float) -> float:
    log_odds = log_odds[np.isfinite(log_odds)]
    if not len(log_odds):
        return 0.0
    shift = float(np.quantile(log_odds, 1 - prior))
    tied = np.isclose(log_odds, shift, rtol=0, atol=1e-9)
    # A server without logprobs answers only 0 or 1, and a shift would turn a whole class into 0.5.
    hard = len(np.unique(log_odds.round(9))) <= _VALUES_OF_HARD_LABELS
    if tied.sum() > 1 and (hard or tied.mean() > _MOST_TIED_SHARE):
        notify(
            f"the prior is not applied: the annotator gave {tied.mean():.0%} of the steps one probability."
        )
        return 0.0
    return shift
