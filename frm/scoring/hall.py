"""The checkpoints of Hall et al. (2025), read the way their own loader reads them."""

from frm.scoring.classifier import ClassifierScorer
from frm.scoring.encoding import Layout
from frm.scoring.interface import Passage
from zepo.models.checkpoint import Checkpoint

PUBLISHED = ("zarahall/bias-prm-v3", "zarahall/fairness-reward-model")


class HallScorer(ClassifierScorer):
    """The sigmoid of the logit, with no chat template. Only the first paragraph is read with the question."""

    def __init__(
        self, checkpoint: Checkpoint, *, logit: int | str | None = None, max_tokens: int | None = None
    ) -> None:
        super().__init__(checkpoint, logit=logit, max_tokens=max_tokens)
        self.level = "paragraph"
        self.gives_probabilities = True

    @property
    def name(self) -> str:
        return f"hall:{self.checkpoint.name}"

    @property
    def layout(self) -> Layout:
        return "joined"

    def fields(self, passage: Passage) -> tuple[str, str]:
        return "" if passage.earlier_steps else passage.prompt, passage.text
