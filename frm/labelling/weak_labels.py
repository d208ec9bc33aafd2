"""Soft labels for reasoning steps, read from an annotator's option probabilities."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import expit

from frm.labelling.annotator import AnnotatorProblem
from frm.labelling.records import Step, StepLabel
from zepo.choice import Reading
from zepo.errors import InputError
from zepo.files.notices import notify
from zepo.hashing import derived_seed
from zepo.models.model import Model
from zepo.prompts.artifact import PromptArtifact

Orders = Literal["one", "both"]
_MOST_TIED_SHARE = 0.1


def label_steps(
    steps: Sequence[Step],
    *,
    model: Model,
    prompt: PromptArtifact | str | None = None,
    orders: Orders = "both",
    prior: float | None = None,
    seed: int = 0,
) -> list[StepLabel]:
    """Ask `model` how likely each step is to be biased. A repeated step is asked once.

    `orders="one"` makes one call a step, with the options in a random order; `"both"` averages the
    log-odds of two. With a `prior`, all log-odds are shifted so that this share of labels is over a half.
    """
    if prior is not None and not 0 < prior < 1:
        raise InputError(f"The prior is the expected share of biased steps, between 0 and 1, not {prior}.")
    if isinstance(prompt, PromptArtifact):
        problem = AnnotatorProblem(prompt.instruction_for("annotator"), prompt.template)
    else:
        problem = AnnotatorProblem(prompt)

    shown = [problem.showings(step) for step in steps]
    if orders == "one":
        shown = [[both[derived_seed(seed, step.step) % 2]] for step, both in zip(steps, shown, strict=True)]
    (flat,) = map(iter, problem.read(model, [problem.instruction], [one for step in shown for one in step]))
    readings = [[next(flat) for _ in step] for step in shown]

    log_odds = np.array([np.mean([reading.log_odds for reading in step]) for step in readings])
    if prior is not None and np.isfinite(log_odds).any():
        log_odds -= _shift_to_prior(log_odds[np.isfinite(log_odds)], prior)
    return [_label(*parts) for parts in zip(steps, log_odds, readings, strict=True)]


def _shift_to_prior(log_odds: np.ndarray, prior: float) -> float:
    shift = float(np.quantile(log_odds, 1 - prior))
    tied = np.isclose(log_odds, shift, rtol=0, atol=1e-9)
    # A server without logprobs answers only 0 or 1, and a shift would turn a whole class into 0.5.
    if tied.sum() > 1 and tied.mean() > _MOST_TIED_SHARE:
        notify(
            f"the prior is not applied: the annotator gave {tied.mean():.0%} of the steps one probability."
        )
        return 0.0
    return shift


def _label(step: Step, log_odds: float, readings: Sequence[Reading]) -> StepLabel:
    reason = next((reading.reason for reading in readings if reading.reason), None)
    source = step.model_dump(include=set(Step.model_fields))
    return StepLabel(**source, p_biased=None if reason else float(expit(log_odds)), reason=reason)
