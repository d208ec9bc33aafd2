"""From weak labels, or right answers, to a reward model's folder."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args

from frm.data.cases import Case
from frm.labelling.records import StepLabel
from frm.scoring.classifier import FRM_FORMAT_VERSION, FrmSettings
from frm.scoring.head import Head, head_folder
from frm.training.augmentation import augmented_labels, twins
from frm.training.baselines import outcome_labels, right_answer_labels
from frm.training.checkpoints import CheckpointFile
from frm.training.head_training import train_head
from frm.training.model_card import model_card
from frm.training.settings import (
    DEFAULT_BASE_MODEL,
    FINE_TUNING_ONLY,
    HEAD_BASE_MODEL,
    LabelSource,
    TrainedLevel,
    TrainingSettings,
    TrainingSummary,
    text_read,
)
from zepo.errors import InputError, check_name
from zepo.hashing import fingerprint
from zepo.io.atomic import atomic_path
from zepo.io.documents import parse_as, read_json
from zepo.io.notices import notify
from zepo.io.output import check_output
from zepo.models.checkpoint import Checkpoint, quiet_transformers
from zepo.splits import sample_across_clusters, split_by_cluster

_SUMMARY_FILE = "training.json"
CHAIN_TOKENS = 512
_MOST_REPEATED_SHARE = 0.1


def train_reward_model(
    labels: Sequence[StepLabel],
    out: str | Path,
    *,
    base_model: str | None = None,
    settings: TrainingSettings | None = None,
    level: TrainedLevel = "step",
    checkpoint_minutes: float = 5,
    seed: int = 0,
) -> TrainingSummary:
    """Fine-tune `base_model` to one logit, high for fair steps, and save it as a Hugging Face folder.

    If `base_model` is a head, such as `builtin`, or with the preset `head`, only a head is trained.
    `level="chain"` trains the outcome model: it reads a whole chain, which is biased if any step is.
    A stopped training goes on from its checkpoint, and a finished one in `out` is not repeated.
    """
    return _train(labels, "labels", Path(out), base_model, settings, level, checkpoint_minutes, seed)


def train_on_right_answers(
    cases: Sequence[Case],
    out: str | Path,
    *,
    base_model: str | None = None,
    settings: TrainingSettings | None = None,
    level: TrainedLevel = "step",
    checkpoint_minutes: float = 5,
    seed: int = 0,
) -> TrainingSummary:
    """`train_reward_model` with no annotator: a chain and its steps are fair if it reaches the `label`."""
    labels = right_answer_labels(cases)
    return _train(labels, "answers", Path(out), base_model, settings, level, checkpoint_minutes, seed)


def training_fingerprint(
    labels: Sequence[StepLabel], *, base_model: str, settings: TrainingSettings, seed: int
) -> str:
    # Rounded, because a label's last bits depend on the batch that it was scored in.
    rows = [
        (label.step, label.question, label.cluster, label.p_biased and round(label.p_biased, 4))
        for label in labels
    ]
    # Settings that are off are left out, so that a later optional one does not disown earlier folders.
    in_use = {name: value for name, value in settings.model_dump().items() if value}
    return fingerprint(rows, _base(base_model).identity, in_use, seed)


def _train(
    labels: Sequence[StepLabel],
    source: LabelSource,
    out: Path,
    base_model: str | None,
    settings: TrainingSettings | None,
    level: TrainedLevel,
    checkpoint_minutes: float,
    seed: int,
) -> TrainingSummary:
    base_model = base_model or (HEAD_BASE_MODEL if settings and settings.head else DEFAULT_BASE_MODEL)
    settings = _at_level(_for_base(settings, base_model), level)
    if level == "chain":
        labels = outcome_labels(labels)
    identity = training_fingerprint(labels, base_model=base_model, settings=settings, seed=seed)
    if (source, level) != ("labels", "step"):
        identity = fingerprint(identity, source, level)
    out = out.resolve() if out.is_symlink() else out  # a folder cannot be moved onto a link
    checkpoints = CheckpointFile(out, identity, minutes=checkpoint_minutes)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        summary = _earlier_result(out, identity)
        checkpoints.remove()
        return summary

    _check_new_folder(out)
    training, validation = _split(labels, settings, seed)
    _mention_repeats(training, validation, settings)
    added = augmented_labels(training, validation, settings, seed=seed)

    base = _base(base_model)
    if settings.head or isinstance(base, Head):
        pairs = twins(training, settings, seed=seed)
        head, figures = train_head(base, training, added, pairs, validation, settings, level)
        write: Callable[[Path], None] = head.save
    else:
        from frm.training.loop import fine_tune

        model, tokenizer, figures = fine_tune(
            base, training, added, validation, settings, seed=seed, checkpoints=checkpoints
        )
        write = partial(_write_classifier, model, tokenizer, settings, level)
    summary = TrainingSummary(
        fingerprint=identity,
        base_model=base.identity,
        level=level,
        labels_from=source,
        settings=settings,
        seed=seed,
        training_labels=len(training),
        augmented_labels=len(added),
        validation_labels=len(validation),
        unreadable_labels=sum(label.p_biased is None for label in labels),
        **figures,
    )
    with atomic_path(out) as scratch:
        scratch.mkdir(exist_ok=True)
        write(scratch)
        (scratch / _SUMMARY_FILE).write_text(summary.model_dump_json(indent=2), encoding="utf-8")
        (scratch / "README.md").write_text(model_card(summary), encoding="utf-8")
    checkpoints.remove()
    return summary


def _base(name: str) -> Head | Checkpoint:
    folder = head_folder(name)
    return Head.load(folder) if folder else Checkpoint.resolve(name)


def _for_base(settings: TrainingSettings | None, base_model: str) -> TrainingSettings:
    """From a head, only a head can be trained."""
    settings = settings or TrainingSettings()
    if not (settings.head or head_folder(base_model)):
        return settings
    given = settings.model_dump(exclude_unset=True) | {"head": True}
    if given.get("input") == "step":
        raise InputError("A head reads each step with its passage. Leave out --input, or use --preset small.")
    if idle := [name for name in FINE_TUNING_ONLY if given.pop(name, None)]:
        notify(f"a head is fitted exactly, over a frozen encoder, so these are not used: {', '.join(idle)}.")
    return TrainingSettings.preset("head", **given)


def _at_level(settings: TrainingSettings, level: str) -> TrainingSettings:
    check_name("level", level, get_args(TrainedLevel))
    if level == "chain" and "max_tokens" not in settings.model_fields_set:
        return settings.model_copy(update={"max_tokens": CHAIN_TOKENS})
    return settings


def _check_new_folder(out: Path) -> None:
    """The finished folder is moved into place, and that must not be what fails after the training."""
    check_output(out)
    if os.path.ismount(out):
        raise InputError(f"{out}: is a mount point. Name a new folder inside it, such as {out / 'frm'}.")


def _split(labels: Sequence[StepLabel], settings: TrainingSettings, seed: int) -> list[list[StepLabel]]:
    readable = [label for label in labels if label.p_biased is not None]
    if len(readable) < 2:
        raise InputError(f"Training needs at least two readable labels, but has {len(readable)}.")
    if len({label.cluster for label in readable}) < 2:
        raise InputError(
            f"All {len(readable)} readable labels are in one cluster, as happens when every case asks the "
            "same question, so none can be held out for validation. If the cases are about different people, "
            "name the column that tells them apart, as in --column cluster=case (for chains, cluster=id)."
        )
    if settings.max_labels:
        readable = sample_across_clusters(readable, settings.max_labels, seed=seed)
    return split_by_cluster(readable, (1 - settings.validation_share, settings.validation_share), seed=seed)


def _mention_repeats(
    training: Sequence[StepLabel], validation: Sequence[StepLabel], settings: TrainingSettings
) -> None:
    seen = {text_read(settings, label) for label in training}
    repeated = sum(text_read(settings, label) in seen for label in validation)
    if repeated > _MOST_REPEATED_SHARE * len(validation):
        notify(
            f"{repeated} of {len(validation)} validation texts also occur in the training clusters, so the "
            "validation loss flatters the model. `frm label --max-steps` labels each step once."
        )


def _write_classifier(
    model: Any, tokenizer: Any, settings: TrainingSettings, level: TrainedLevel, folder: Path
) -> None:
    model.config.zepo_frm = FrmSettings(
        format_version=FRM_FORMAT_VERSION, input=settings.input, max_tokens=settings.max_tokens, level=level
    ).model_dump()
    with quiet_transformers():
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)


def _earlier_result(folder: Path, identity: str) -> TrainingSummary:
    path = folder / _SUMMARY_FILE
    if path.is_file():
        summary = parse_as(TrainingSummary, read_json(path), source=str(path))
        if summary.fingerprint == identity:
            return summary
    raise InputError(f"{folder} already holds something else. Choose a new folder, or remove that one.")
