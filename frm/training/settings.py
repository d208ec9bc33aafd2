"""How a reward model is trained, and what training found."""

from typing import Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

DEFAULT_BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class TrainingSettings(BaseModel):
    """The defaults suit a small encoder and about a thousand labels."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    epochs: PositiveInt = 3
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 1e-4
    betas: tuple[float, float] = (0.9, 0.95)
    max_tokens: int = Field(default=128, ge=8)
    input: Literal["step", "question_and_step"] = "step"
    validation_share: float = Field(default=0.15, gt=0, lt=1)
    augment: tuple[Literal["swaps", "mentions"], ...] = ()
    swap_pairs: tuple[tuple[str, str], ...] = ()

    @field_validator("augment")
    @classmethod
    def _in_one_order(cls, kinds: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted(set(kinds)))

    @model_validator(mode="after")
    def _check_swaps(self) -> Self:
        if self.swap_pairs and "swaps" not in self.augment:
            raise ValueError("terms to swap are used only by the augmentation 'swaps'")
        return self


class TrainingSummary(BaseModel):
    """Losses are cross-entropy on the validation labels. `constant_loss` is that of guessing the mean."""

    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    fingerprint: str
    base_model: str
    settings: TrainingSettings
    seed: int
    training_labels: int
    augmented_labels: int = 0
    validation_labels: int
    truncated_labels: int
    best_epoch: int
    validation_loss: float
    constant_loss: float
