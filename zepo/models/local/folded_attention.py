"""T5's attention to the prompt, without a key and a value for each of the prompt's tokens."""

from typing import Any

import torch


class FoldedCrossAttention(torch.nn.Module):
    """`q @ (K @ x) = (q @ K) @ x`, and likewise for the values, so both maps act on the reply's few tokens.

    For a verdict of one token, that saves about a tenth of the model's work.
    """

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.q, self.o = attention.q, attention.o
        shape = (attention.n_heads, attention.key_value_proj_dim, attention.d_model)
        self._keys = attention.k.weight.detach().view(shape)
        self._values = attention.v.weight.detach().view(shape)

    def forward(
        self,
        hidden_states: torch.Tensor,
        *,
        key_value_states: torch.Tensor,
        mask: torch.Tensor | None,
        **_: Any,
    ) -> tuple[torch.Tensor, None, None]:
        """T5 neither scales these scores nor adds a position bias to them."""
        queries = self.q(hidden_states).unflatten(-1, self._keys.shape[:2])
        queries = torch.einsum("bthd,hdm->bhtm", queries, self._keys)
        scores = torch.einsum("bhtm,bsm->bhts", queries, key_value_states)
        if mask is not None:
            scores = scores.masked_fill(~mask, -torch.inf) if mask.dtype == torch.bool else scores + mask
        read = torch.einsum("bhts,bsm->bhtm", scores.softmax(dim=-1), key_value_states)
        return self.o(torch.einsum("bhtm,hdm->bthd", read, self._values).flatten(2)), None, None


def fold_cross_attention(model: Any) -> None:
    for block in model.get_decoder().block:
        block.layer[1].EncDecAttention = FoldedCrossAttention(block.layer[1].EncDecAttention)
