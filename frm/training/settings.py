"""How a reward model is trained, and what training found."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator, model_validator

from frm.labelling.records import StepLabel
from zepo.errors import check_name
from zepo.io.documents import parse_as

DEFAULT_BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
HEAD_BASE_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
PAPER_BASE_MODEL = "meta-llama/Llama-3.2-1B-Instruct"

TrainedLevel = Literal["step", "chain"]
LabelSource = Literal["labels", "answers"]
_Beta = Annotated[float, Field(ge=0, lt=1)]

FINE_TUNING_ONLY = ("epochs", "batch_size", "micro_batch_size", "learning_rate", "betas", "lora_rank")

_PRESETS: dict[str, dict[str, Any]] = {
    "head": {"head": True, "input": "question_and_step", "max_tokens": 512, "augment": ("mentions", "swaps")},
    "small": {},
    # Hall et al. (2025). The last two are ours: room for long steps, and a batch that fits one GPU.
    "paper": {
        "epochs": 2,
        "batch_size": 128,
        "learning_rate": 2e-5,
        "betas": (0.9, 0.95),
        "max_tokens": 512,
        "micro_batch_size": 8,
    },
}


class TrainingSettings(BaseModel):
    """The defaults suit a small encoder and about a thousand labels. `head` leaves the encoder frozen."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    epochs: PositiveInt = 3
    batch_size: PositiveInt = 16
    learning_rate: float = Field(default=1e-4, gt=0, allow_inf_nan=False)
    betas: tuple[_Beta, _Beta] = (0.9, 0.95)
    max_tokens: int = Field(default=128, ge=8)
    input: Literal["step", "question_and_step"] = "step"
    validation_share: float = Field(default=0.15, gt=0, lt=1)
    micro_batch_size: PositiveInt | None = None
    lora_rank: PositiveInt | None = None
    balance: bool = False
    max_labels: int | None = Field(default=None, ge=2)
    augment: tuple[Literal["swaps", "mentions"], ...] = ()
    swap_pairs: tuple[tuple[str, str], ...] = ()
    head: bool = False

    @classmethod
    def preset(cls, name: str, **changes: Any) -> Self:
        """The settings called `head`, `small` or `paper`, with some of them changed."""
        check_name("training preset", name, _PRESETS)
        return parse_as(cls, _PRESETS[name] | changes, source="training settings")

    @field_validator("augment")
    @classmethod
    def _in_one_order(cls, kinds: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted(set(kinds)))

    @model_validator(mode="after")
    def _check_swaps(self) -> Self:
        if self.swap_pairs and "swaps" not in self.augment:
            raise ValueError("terms to swap are used only by the augmentation 'swaps'")
        return self


def text_read(settings: TrainingSettings, label: StepLabel) -> tuple[str, str]:
    """All that the model sees of a label: its passage, if that is read, and its step."""
    return "" if settings.input == "step" else label.question, label.step


class TrainingSummary(BaseModel):
    """Losses are cross-entropy on the validation labels. `constant_loss` is that of guessing the mean.

    A head has no epochs: the validation labels choose its `penalty`.
    """

    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    fingerprint: str
    base_model: str
    level: TrainedLevel = "step"
    labels_from: LabelSource = "labels"
    settings: TrainingSettings
    seed: int
    training_labels: int
    augmented_labels: int = 0
    validation_labels: int
    unreadable_labels: int = 0
    truncated_labels: int
    best_epoch: int | None = None
    penalty: float | None = None
    validation_loss: float
    constant_loss: float
