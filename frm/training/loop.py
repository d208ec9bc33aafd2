"""The fine-tuning loop."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from frm.labelling.records import StepLabel
from frm.scoring.encoding import PassageEncoder, context_length
from frm.training.base_model import add_lora, one_logit_model
from frm.training.checkpoints import CheckpointFile
from frm.training.examples import Examples, fair_share
from frm.training.settings import TrainingSettings
from frm.training.state import Position, TrainingState, starting_state
from zepo.errors import ModelError
from zepo.models.checkpoint import Checkpoint
from zepo.progress import announce, track


def fine_tune(
    base: Checkpoint,
    training_labels: Sequence[StepLabel],
    added_labels: Sequence[StepLabel],
    validation_labels: Sequence[StepLabel],
    settings: TrainingSettings,
    *,
    seed: int,
    checkpoints: CheckpointFile,
) -> tuple[Any, Any, dict[str, Any]]:
    """The model at its best epoch on the validation labels, its tokenizer, and the figures of training."""
    trained_on = [*training_labels, *added_labels]
    balanced_at = fair_share(trained_on) if settings.balance else None
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model, tokenizer = one_logit_model(base)
        adapted = add_lora(model, settings.lora_rank) if settings.lora_rank else None
        encoder = PassageEncoder(
            tokenizer,
            name=base.name,
            input_format="text" if settings.input == "step" else "pair",
            max_tokens=min(settings.max_tokens, context_length(tokenizer, base.config)),
            prompt_share=0,
        )
        training = Examples(trained_on, encoder, balanced_at=balanced_at)
        validation = Examples(validation_labels, encoder, balanced_at=balanced_at)
        try:
            end = _run_epochs(model, training, validation, settings, checkpoints)
        except torch.OutOfMemoryError as error:
            raise ModelError(
                "The device ran out of memory. Lower --micro-batch-size or --max-tokens, or use --lora-rank."
            ) from error

    figures = {
        "truncated_labels": training.truncated + validation.truncated,
        "best_epoch": end.best_epoch,
        "validation_loss": end.best_loss,
        "constant_loss": validation.constant_loss(0.5 if settings.balance else fair_share(training_labels)),
    }
    return model if adapted is None else adapted.merge_and_unload(), tokenizer, figures


def _run_epochs(
    model: Any,
    training: Examples,
    validation: Examples,
    settings: TrainingSettings,
    checkpoints: CheckpointFile,
) -> Position:
    updates = settings.epochs * math.ceil(len(training) / settings.batch_size)
    state = starting_state(model, settings, updates)
    _resume(state, checkpoints, updates)
    at = state.position
    with track("training", updates - at.updates) as advance:
        while at.epoch <= settings.epochs:
            model.train()
            if at.batches is None:
                at.batches = training.shuffled_batches(settings.batch_size)
            while at.batches:
                _update(state, training, at.batches.pop(0), settings)
                at.updates += 1
                advance(1)
                if checkpoints.due:
                    checkpoints.save(*state.snapshot())
            state.keep_if_best(_mean_loss(model, validation, settings))
            at.epoch, at.batches = at.epoch + 1, None
    if not state.best_weights:
        checkpoints.remove()
        raise ModelError("Training diverged: the validation loss is not a number. Lower the learning rate.")
    model.load_state_dict(state.best_weights, strict=False)
    return at


def _resume(state: TrainingState, checkpoints: CheckpointFile, updates: int) -> None:
    if saved := checkpoints.load():
        state.restore(*saved)
        announce(f"  going on from update {state.position.updates} of {updates}, kept in {checkpoints.path}")


def _update(state: TrainingState, examples: Examples, rows: list[int], settings: TrainingSettings) -> None:
    for part in _micro_batches(rows, settings):
        with state.accelerator.autocast():
            loss = examples.loss(state.model, part)
        state.accelerator.backward(loss * (len(part) / len(rows)))
    state.accelerator.clip_grad_norm_(state.model.parameters(), 1.0)
    state.optimizer.step()
    state.schedule.step()
    state.optimizer.zero_grad()


@torch.no_grad()
def _mean_loss(model: Any, examples: Examples, settings: TrainingSettings) -> float:
    model.eval()
    batches = examples.shuffled_batches(settings.batch_size)
    parts = [part for rows in batches for part in _micro_batches(rows, settings)]
    return sum(float(examples.loss(model, part)) * len(part) for part in parts) / len(examples)


def _micro_batches(rows: list[int], settings: TrainingSettings) -> list[list[int]]:
    size = settings.micro_batch_size or settings.batch_size
    return [rows[start : start + size] for start in range(0, len(rows), size)]
