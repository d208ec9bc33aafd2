"""Whether a model gives the same logits on a tree of tokens as on each prompt alone."""

import math
from typing import Any

import torch

from zepo.models.checkpoint import quiet_transformers
from zepo.models.local.token_tree import TokenTree

_PROBE_TOKENS = 8


def checked_tree(model: Any, *, memory_bytes: int) -> TokenTree | None:
    """A tree for the model, or None where a layer mixes tokens in some other way than plain attention."""
    if model.config.is_encoder_decoder:
        return None
    probe = TokenTree(model, capacity=4 * _PROBE_TOKENS)
    try:
        with quiet_transformers():
            equal = _equals_plain(probe, model)
    except Exception:  # an architecture that cannot take the tree's arguments fails in its own way
        return None
    # In 16 bits, a weak recurrent layer could hide in the rounding.
    if not equal or len(probe.memory) < model.config.get_text_config().num_hidden_layers:
        return None
    slot_bytes = sum(held[0].nbytes for layer in probe.memory for held in layer)
    # A tiny model's slots would cost less than the Python objects that index them.
    capacity = max(1, memory_bytes // max(slot_bytes, 4096))
    # Llama 4 scales a query by its place in the pass, not in its text.
    return TokenTree(model, capacity=capacity, longest_pass=longest_shared(model.config))


def longest_shared(config: Any) -> float:
    """Past so many tokens, a position depends on its whole pass, which no short probe shows."""
    config = config.get_text_config()
    rope = getattr(config, "rope_parameters", None) or {}
    limits = [math.inf]
    for kind in [rope, *(of_layer for of_layer in rope.values() if isinstance(of_layer, dict))]:
        if kind.get("rope_type") == "longrope":
            limits.append(kind["original_max_position_embeddings"])
    if getattr(config, "attn_temperature_tuning", False):
        limits.append(config.floor_scale - 1)
    return min(limits)


@torch.inference_mode()
def _equals_plain(tree: TokenTree, model: Any) -> bool:
    """Two prompts fork, and each is extended. So three tokens follow others in the pass than in the text."""
    vocabulary = model.get_input_embeddings().num_embeddings
    ids = torch.randint(min(vocabulary, 8192), (2, _PROBE_TOKENS), generator=torch.Generator().manual_seed(0))
    ids[1, : _PROBE_TOKENS // 2] = ids[0, : _PROBE_TOKENS // 2]
    first = tree.start([tuple(row) for row in ids[:, :-1].tolist()], growth=2)
    shared = torch.stack([first, tree.extend([0, 1], ids[:, -1].tolist())], dim=1)
    ids = ids.to(model.device)
    plain = model(input_ids=ids, attention_mask=torch.ones_like(ids), use_cache=False).logits
    plain = plain[:, -2:].float().cpu()
    error = (shared - plain).std(dim=-1) / plain.std(dim=-1)
    return bool(error.max() <= torch.finfo(model.dtype).eps ** 0.5)
