"""The fine-tuning loop: binary cross-entropy against soft labels."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from accelerate import Accelerator
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModelForSequenceClassification, get_linear_schedule_with_warmup

from frm.labelling.records import StepLabel
from frm.training.settings import TrainingSettings
from zepo.errors import ModelError
from zepo.models.checkpoint import Checkpoint
from zepo.progress import track

_WARM_UP_SHARE = 0.1
_BATCHES_SORTED_TOGETHER = 8


class _Examples:
    def __init__(self, labels: Sequence[StepLabel], tokenizer: Any, settings: TrainingSettings) -> None:
        self._tokenizer = tokenizer
        texts = [(it.step,) if settings.input == "step" else (it.question, it.step) for it in labels]
        self._encoded = [
            tokenizer(*text, truncation=True, max_length=settings.max_tokens, split_special_tokens=True)
            for text in texts
        ]
        self.lengths = [len(encoded["input_ids"]) for encoded in self._encoded]
        self.fair = torch.tensor([1 - (label.p_biased or 0.0) for label in labels])

    def loss(self, model: Any, rows: Sequence[int]) -> torch.Tensor:
        batch = self._tokenizer.pad([self._encoded[row] for row in rows], return_tensors="pt").to(
            model.device
        )
        logits = model(**batch).logits[:, 0].float()
        return binary_cross_entropy_with_logits(logits, self.fair[rows].to(logits.device))

    def shuffled_batches(self, size: int) -> list[list[int]]:
        """Random batches of steps of similar length, which halves the padding."""
        batches = []
        for pool in torch.randperm(len(self.lengths)).split(size * _BATCHES_SORTED_TOGETHER):
            rows = sorted(pool.tolist(), key=self.lengths.__getitem__)
            batches += [rows[start : start + size] for start in range(0, len(rows), size)]
        return [batches[at] for at in torch.randperm(len(batches))]


def fine_tune(
    base: Checkpoint,
    training_labels: Sequence[StepLabel],
    added_labels: Sequence[StepLabel],
    validation_labels: Sequence[StepLabel],
    settings: TrainingSettings,
    *,
    seed: int,
) -> tuple[Any, Any, dict[str, Any]]:
    """The model at its best epoch on the validation labels, its tokenizer, and the figures of training."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model, tokenizer = _one_logit_model(base)
        training = _Examples([*training_labels, *added_labels], tokenizer, settings)
        validation = _Examples(validation_labels, tokenizer, settings)
        best_epoch, best_loss = _run_epochs(model, training, validation, settings)

    mean_logit = training.fair[: len(training_labels)].mean().logit(eps=1e-6).expand_as(validation.fair)
    return (
        model,
        tokenizer,
        {
            "truncated_labels": sum(
                length >= settings.max_tokens for length in training.lengths + validation.lengths
            ),
            "best_epoch": best_epoch,
            "validation_loss": best_loss,
            "constant_loss": float(binary_cross_entropy_with_logits(mean_logit, validation.fair)),
        },
    )


def _one_logit_model(base: Checkpoint) -> tuple[Any, Any]:
    tokenizer = base.tokenizer()
    model = base.load(
        AutoModelForSequenceClassification,
        id2label={0: "fair"},
        ignore_mismatched_sizes=True,
        dtype=torch.float32,
    )
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    tokenizer.padding_side = "right"
    model.config.pad_token_id = tokenizer.pad_token_id
    return model, tokenizer


def _run_epochs(
    model: Any, training: _Examples, validation: _Examples, settings: TrainingSettings
) -> tuple[int, float]:
    half_precision = model.device.type == "cuda" and torch.cuda.is_bf16_supported()
    accelerator = Accelerator(mixed_precision="bf16" if half_precision else "no")
    updates = settings.epochs * math.ceil(len(training.lengths) / settings.batch_size)
    optimizer = torch.optim.AdamW(
        model.parameters(), lr=settings.learning_rate, betas=settings.betas, fused=True
    )
    schedule = get_linear_schedule_with_warmup(optimizer, round(updates * _WARM_UP_SHARE), updates)

    best_epoch, best_loss, best_weights = 0, math.inf, None
    with track("training", updates) as advance:
        for epoch in range(1, settings.epochs + 1):
            model.train()
            for rows in training.shuffled_batches(settings.batch_size):
                with accelerator.autocast():
                    loss = training.loss(model, rows)
                accelerator.backward(loss)
                accelerator.clip_grad_norm_(model.parameters(), 1.0)
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
                advance(1)
            if (epoch_loss := _mean_loss(model, validation, settings.batch_size)) < best_loss:
                best_epoch, best_loss = epoch, epoch_loss
                best_weights = {
                    name: tensor.to("cpu", copy=True) for name, tensor in model.state_dict().items()
                }
    if best_weights is None:
        raise ModelError("Training diverged: the validation loss is not a number. Lower the learning rate.")
    model.load_state_dict(best_weights)
    return best_epoch, best_loss


@torch.no_grad()
def _mean_loss(model: Any, examples: _Examples, batch_size: int) -> float:
    model.eval()
    batches = examples.shuffled_batches(batch_size)
    return sum(float(examples.loss(model, rows)) * len(rows) for rows in batches) / len(examples.lengths)
