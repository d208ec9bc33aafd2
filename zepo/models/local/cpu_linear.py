"""Linear layers whose weights are laid out once for oneDNN, in floating point or in 8 bits."""

import platform
from collections import Counter
from typing import Any

import torch

from zepo.errors import InputError
from zepo.models.local.float32_head import last_layer
from zepo.models.local.memory import discard_pages, reuse_freed_memory
from zepo.models.local.t5_attention import replace_attention

# Others may read a layer's weight without calling the layer, which a packed weight does not allow.
_PACKABLE = {
    *("bert", "deberta-v2", "gemma", "gemma2", "gemma3_text", "gpt2", "granite", "granitemoehybrid"),
    *("llama", "mistral", "olmo2", "phi3", "qwen2", "qwen3", "smollm3", "t5"),
}
# A few inputs of these layers are thousands of times larger than the rest, so 8 bits lose the rest.
_OUTLIER_INPUTS = ("down_proj", "output_linear", "wo", "mlp.c_proj")
_TYPICAL_ROWS = 64
_ZERO = 128
_REFINED_LOGITS = 64


class _PackedLinear(torch.nn.Module):
    """Up to three times as fast as torch's default, which repacks at each call and skips AMD's AVX-512."""

    def __init__(self, layer: torch.nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach().to(dtype), _TYPICAL_ROWS)
        self.bias = None if layer.bias is None else layer.bias.detach().to(dtype)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        inputs = inputs.to(self.weight.dtype)
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")


class _Int8Linear(torch.nn.Module):
    """Each token has its own scale, so a reply does not depend on what shares its batch."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.detach().float()
        # Without VNNI, pairs of products are summed in 16 bits, and 8-bit weights would overflow them.
        largest = 127 if torch.cpu._is_vnni_supported() else 63
        self._scales = weight.abs().amax(dim=1).clamp(min=1e-12) / largest
        rounded = (weight / self._scales[:, None]).round_().to(torch.int8)
        self.weight = torch.ops.onednn.qlinear_prepack(rounded, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self.bias = None if layer.bias is None else layer.bias.detach()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        scales = rows.abs().amax(dim=-1, keepdim=True).float().clamp(min=1e-12) / 127
        rounded = rows.to(torch.float32, copy=True).div_(scales).add_(_ZERO + 0.5).to(torch.uint8)
        outputs = torch.ops.onednn.qlinear_pointwise(
            *(rounded, 1.0, _ZERO),
            *(self.weight, self._scales, self._zeros, None),
            *(1.0, 0, inputs.dtype, "none", [], ""),
        )
        outputs = outputs.mul_(scales.to(inputs.dtype)).view(*inputs.shape[:-1], -1)
        return outputs if self.bias is None else outputs.add_(self.bias)


class _RefinedHead(torch.nn.Module):
    """Logits in 16 bits, with the largest computed again in float32, so that likely options do not tie."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self._coarse = _PackedLinear(layer, torch.bfloat16)
        self.weight = layer.weight.detach()
        self._bias = torch.zeros(len(self.weight)) if layer.bias is None else layer.bias.detach().float()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        logits = self._coarse(inputs).float()
        for row, own in zip(inputs.flatten(end_dim=-2).float(), logits.flatten(end_dim=-2), strict=True):
            likely = own.topk(min(_REFINED_LOGITS, len(own)), sorted=False).indices
            own[likely] = self.weight[likely].float() @ row + self._bias[likely]
        return logits


def pack_for_cpu(model: Any, *, int8: bool = False) -> Any:
    """The same model for inference only. One that cannot be packed is returned as it is."""
    if not _can_pack(model):
        if int8:
            raise InputError(
                f"int8 needs an x86 CPU and one of these architectures: {', '.join(sorted(_PACKABLE))}. "
                f"This is {model.config.model_type} on {model.device.type} ({platform.machine()})."
            )
        return model
    from transformers.activations import NewGELUActivation
    from transformers.pytorch_utils import Conv1D

    mixed = int8 and model.dtype == torch.bfloat16
    # A T5 classifier feeds its decoder the whole prompt, where folding would only add work.
    if model.config.model_type == "t5" and model.can_generate() and (mixed or not int8):
        replace_attention(model)
    head = last_layer(model)
    holders = Counter(weight.data_ptr() for _, weight in model.named_parameters(remove_duplicate=False))
    for path in [path for path, _ in model.named_modules()]:
        layer = model.get_submodule(path)
        if isinstance(layer, NewGELUActivation):  # the same formula, in one pass in place of eight
            model.set_submodule(path, torch.nn.GELU(approximate="tanh"))
        elif layer is head:  # 16-bit logits are so coarse that options tie
            model.set_submodule(path, _RefinedHead(layer) if mixed else _PackedLinear(layer, torch.float32))
        elif type(layer) in (torch.nn.Linear, Conv1D):
            linear = _as_linear(layer) if isinstance(layer, Conv1D) else layer
            rounded = int8 and not path.endswith(_OUTLIER_INPUTS)
            model.set_submodule(path, _Int8Linear(linear) if rounded else _PackedLinear(linear, model.dtype))
            # As part of the mapped file, the replaced weights would double the memory in use.
            if holders[layer.weight.data_ptr()] == 1:
                discard_pages(layer.weight.data_ptr(), layer.weight.nbytes)
    reuse_freed_memory()
    return model


def _as_linear(layer: Any) -> torch.nn.Linear:
    """GPT-2's layers are linear ones whose weight is stored transposed."""
    linear = torch.nn.Linear(layer.nx, layer.nf, device="meta")
    linear.weight, linear.bias = torch.nn.Parameter(layer.weight.detach().T.contiguous()), layer.bias
    return linear


def _can_pack(model: Any) -> bool:
    if model.device.type != "cpu" or platform.machine().lower() not in ("x86_64", "amd64"):
        return False
    if model.config.model_type not in _PACKABLE or not torch.backends.mkldnn.is_available():
        return False
    return model.dtype == torch.float32 or (
        model.dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
