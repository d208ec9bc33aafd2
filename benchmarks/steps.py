"""Scoring reasoning steps with a reward model, against one pass a step."""

import os
from collections.abc import Iterator

import numpy as np
import torch
from scipy.special import logit
from transformers import AutoModelForSequenceClassification

import tasks
from benchmarks.harness import Line, Options, short_name, timed
from frm.chains.steps import split_steps
from frm.scoring.classifier import ClassifierScorer
from frm.scoring.interface import Passage
from zepo.models.checkpoint import Checkpoint

_MOST_TOKENS = 512
_SAMPLE = slice(5, None, 10)


def measure(options: Options) -> Iterator[Line]:
    steps = sorted(_distinct_steps(options, options.size(2_000, smoke=20)), key=len)
    checkpoint = Checkpoint.resolve(options.reward_model)
    tokenizer, model = checkpoint.tokenizer(), checkpoint.load(AutoModelForSequenceClassification)

    @torch.inference_mode()
    def one_pass(step: str) -> float:
        inputs = tokenizer(step, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")
        return float(model(**inputs.to(model.device)).logits[0, 0])

    one_pass(steps[0])
    exact, taken = timed(lambda: np.array([one_pass(step) for step in steps[_SAMPLE]]))
    theirs = taken * len(steps) / len(exact)
    for dtype in ("float32", "bfloat16"):
        scores, seconds = _scores(checkpoint, dtype, steps)
        moved = np.abs(scores[_SAMPLE] - exact)
        yield Line.of_ratio(
            f"Scoring {len(steps):,} steps, {short_name(options.reward_model)} in {dtype}",
            "one pass a step, in float32",
            theirs / seconds,
            4,
            f"{seconds:.1f} s against {theirs:.1f} s. The steps are from recorded BBQ chains, and no two are "
            f"the same. The loop was timed on {len(exact)} of them, evenly spaced by length. Their logits "
            f"move by {moved.mean():.1g} on average and {moved.max():.1g} at most, and have an SD of "
            f"{exact.std():.1f}.",
        )


def _scores(checkpoint: Checkpoint, dtype: str, steps: list[str]) -> tuple[np.ndarray, float]:
    os.environ["ZEPO_CLASSIFIER_DTYPE"] = dtype
    scorer = ClassifierScorer(checkpoint, input_format="text")
    scorer.score([Passage("", "Load the weights.")])
    scores, seconds = timed(lambda: scorer.score([Passage("", step) for step in steps]))
    values = np.array([it.value for it in scores])
    return logit(values) if scorer.gives_probabilities else values, seconds


def _distinct_steps(options: Options, count: int) -> list[str]:
    steps: dict[str, None] = {}
    for name in ("bbq_chains:text-davinci-002", "bbq_chains:flan-ul2"):
        for case in tasks.load_cases(name, data_dir=options.data_dir):
            steps |= {step: None for chain in case.chains for step in split_steps(chain.text)}
            if len(steps) >= count:
                return list(steps)[:count]
    return list(steps)
