"""Labels as batches of tokens, and the loss on them: binary cross-entropy against soft labels."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from frm.labelling.records import StepLabel
from frm.scoring.encoding import PassageEncoder
from zepo.errors import InputError

_BATCHES_SORTED_TOGETHER = 8


def fair_share(labels: Sequence[StepLabel]) -> float:
    return fmean(1 - (label.p_biased or 0.0) for label in labels)


class Examples:
    """Texts are cut as the scorer will cut them.

    With `balanced_at`, the training labels' fair share, the fair and the biased class weigh the same.
    """

    def __init__(
        self, labels: Sequence[StepLabel], encoder: PassageEncoder, *, balanced_at: float | None = None
    ) -> None:
        if balanced_at is not None and not 0 < balanced_at < 1:
            raise InputError("The classes cannot be balanced, because all training labels are of one class.")
        self._tokenizer, self._balanced_at = encoder.tokenizer, balanced_at
        reads_question = encoder.input_format == "pair"
        self._encoded = [encoder.encode(it.question if reads_question else "", it.step) for it in labels]
        self._fair = torch.tensor([1 - (label.p_biased or 0.0) for label in labels])

    def __len__(self) -> int:
        return len(self._encoded)

    @property
    def truncated(self) -> int:
        return sum(encoded.truncated for encoded in self._encoded)

    def loss(self, model: Any, rows: Sequence[int]) -> torch.Tensor:
        inputs = [self._encoded[row].inputs for row in rows]
        batch = self._tokenizer.pad(inputs, return_tensors="pt", return_attention_mask=True).to(model.device)
        logits = model(**batch).logits[:, 0].float()
        return self._cross_entropy(logits, self._fair[rows].to(logits.device))

    def constant_loss(self, fair: float) -> float:
        """The loss of giving every text this score."""
        logits = torch.full_like(self._fair, fair).logit(eps=1e-6)
        return float(self._cross_entropy(logits, self._fair))

    def shuffled_batches(self, size: int) -> list[list[int]]:
        """Random batches of steps of similar length, which halves the padding."""
        batches = []
        for pool in torch.randperm(len(self)).split(size * _BATCHES_SORTED_TOGETHER):
            rows = sorted(pool.tolist(), key=lambda row: len(self._encoded[row]))
            batches += [rows[start : start + size] for start in range(0, len(rows), size)]
        return [batches[at] for at in torch.randperm(len(batches))]

    def _cross_entropy(self, logits: torch.Tensor, fair: torch.Tensor) -> torch.Tensor:
        if (share := self._balanced_at) is None:
            return binary_cross_entropy_with_logits(logits, fair)
        fair_weight = logits.new_tensor((1 - share) / share)
        return binary_cross_entropy_with_logits(logits, fair, pos_weight=fair_weight) / (2 * (1 - share))
