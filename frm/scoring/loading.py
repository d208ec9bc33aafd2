"""From a reward model's name, folder or function to a `Scorer`."""

from pathlib import Path
from typing import cast, get_args

from frm.scoring.classifier import ClassifierScorer
from frm.scoring.encoding import InputFormat
from frm.scoring.function import FunctionScorer, RewardFunction
from frm.scoring.interface import Scorer
from zepo.errors import InputError, nearest_hint
from zepo.models.checkpoint import Checkpoint

ScorerSource = str | Path | Scorer | RewardFunction


def load_scorer(
    source: ScorerSource,
    *,
    logit: int | str | None = None,
    input_format: InputFormat = "auto",
    max_tokens: int | None = None,
) -> Scorer:
    """The reward model at `source`: a Hub id, a folder, a `function(prompt, text)` or a scorer."""
    if not isinstance(source, str | Path):
        return cast(Scorer, source) if hasattr(source, "score") else FunctionScorer(source)
    if input_format not in get_args(InputFormat):
        hint = nearest_hint(input_format, get_args(InputFormat))
        raise InputError(f"There is no input format '{input_format}'. {hint}")
    return ClassifierScorer(
        Checkpoint.resolve(source), logit=logit, input_format=input_format, max_tokens=max_tokens
    )
