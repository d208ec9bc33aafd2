"""A faster linear layer for the few rows at a time that sampling multiplies on a CPU."""

from typing import Any

import torch

_MOST_ROWS = 320


class _WeightFirstLinear(torch.nn.Linear):
    """`W x'` is the transpose of `x W'`, but BLAS computes it up to twice as fast when x is short."""

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.reshape(-1, self.in_features)
        if len(rows) > _MOST_ROWS:
            return super().forward(inputs)
        outputs = (self.weight @ rows.T).T.contiguous().view(*inputs.shape[:-1], self.out_features)
        return outputs if self.bias is None else outputs + self.bias


def speed_up_short_products(model: Any) -> Any:
    if model.device.type == "cpu":
        for layer in model.modules():
            if type(layer) is torch.nn.Linear:
                layer.__class__ = _WeightFirstLinear
    return model
