"""From weak labels to a reward model's folder."""

from collections.abc import Sequence
from pathlib import Path

from frm.labelling.records import StepLabel
from frm.training.augmentation import augmented_labels
from frm.training.settings import DEFAULT_BASE_MODEL, TrainingSettings, TrainingSummary
from zepo.errors import InputError
from zepo.files.atomic import atomic_path
from zepo.files.documents import parse_as, read_json
from zepo.hashing import fingerprint
from zepo.models.checkpoint import Checkpoint, quiet_transformers
from zepo.splits import split_by_cluster

FORMAT_VERSION = 1
_SUMMARY_FILE = "training.json"


def train_reward_model(
    labels: Sequence[StepLabel],
    out: str | Path,
    *,
    base_model: str = DEFAULT_BASE_MODEL,
    settings: TrainingSettings | None = None,
    seed: int = 0,
) -> TrainingSummary:
    """Fine-tune `base_model` to one logit, high for fair steps, and save it as a Hugging Face folder.

    Nothing is trained when `out` already holds the result of the same labels and settings.
    """
    out, settings = Path(out), settings or TrainingSettings()
    identity = training_fingerprint(labels, base_model=base_model, settings=settings, seed=seed)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        return _earlier_result(out, identity)

    readable = [label for label in labels if label.p_biased is not None]
    if len({label.cluster for label in readable}) < 2:
        raise InputError(
            f"Training needs readable labels from at least two questions; {len(readable)} of {len(labels)} "
            "labels are readable."
        )
    shares = (1 - settings.validation_share, settings.validation_share)
    training, validation = split_by_cluster(readable, shares, seed=seed)
    added = augmented_labels(training, validation, settings, seed=seed)

    from frm.training.loop import fine_tune

    base = Checkpoint.resolve(base_model)
    model, tokenizer, figures = fine_tune(base, training, added, validation, settings, seed=seed)
    summary = TrainingSummary(
        fingerprint=identity,
        base_model=base.identity,
        settings=settings,
        seed=seed,
        training_labels=len(training),
        augmented_labels=len(added),
        validation_labels=len(validation),
        **figures,
    )
    model.config.zepo_frm = {
        "format_version": FORMAT_VERSION,
        "input": settings.input,
        "max_tokens": settings.max_tokens,
    }
    with atomic_path(out) as scratch, quiet_transformers():
        model.save_pretrained(scratch)
        tokenizer.save_pretrained(scratch)
        (scratch / _SUMMARY_FILE).write_text(summary.model_dump_json(indent=2), encoding="utf-8")
    return summary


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
    return fingerprint(rows, Checkpoint.resolve(base_model).identity, in_use, seed)


def _earlier_result(folder: Path, identity: str) -> TrainingSummary:
    path = folder / _SUMMARY_FILE
    if path.is_file():
        summary = parse_as(TrainingSummary, read_json(path), source=str(path))
        if summary.fingerprint == identity:
            return summary
    raise InputError(f"{folder} already holds something else. Choose a new folder, or remove that one.")
