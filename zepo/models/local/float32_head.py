"""A 16-bit model's last layer, computed in float32: 16-bit logits are so coarse that options tie."""

from typing import Any

import torch

# The weights stay in 16 bits, where they may be tied or offloaded, and are widened this many rows at a time.
_ROWS = 16384


def last_layer(model: Any) -> Any:
    """The one that gives the logits, of a language model or of a classifier."""
    linear = [module for module in model.modules() if isinstance(module, torch.nn.Linear)]
    return model.get_output_embeddings() or linear[-1]


def use_float32_head(model: Any) -> None:
    head = last_layer(model)

    def forward(inputs: torch.Tensor) -> torch.Tensor:
        inputs = inputs.float()
        logits = torch.cat([inputs @ rows.float().T for rows in head.weight.split(_ROWS)], dim=-1)
        return logits if head.bias is None else logits + head.bias

    # Under a device map, accelerate has wrapped `forward` to fetch the weights first.
    setattr(head, "_old_forward" if hasattr(head, "_old_forward") else "forward", forward)
