"""Running many prompts as one tree of tokens, so that a shared prefix is computed once."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import DynamicCache

from zepo.models.local.encoding import Tokens

_ROOT = -1
# Architectures whose every layer obeys a custom attention mask and explicit positions.
_PLAIN_ATTENTION = {"llama", "qwen2", "qwen3", "mistral", "gpt2"}


def can_share_prefixes(config: Any) -> bool:
    return config.model_type in _PLAIN_ATTENTION and not getattr(config, "sliding_window", None)


class TokenTree:
    """Each node is a token that attends to its ancestors alone, at the position of its depth."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._cache = DynamicCache(config=model.config)
        self._size = 0
        self._unread: dict[tuple[int, int], int] = {}
        self._ancestors = torch.zeros(0, 0, dtype=torch.bool)

    def add(self, tokens: Sequence[int], after: int = _ROOT) -> int:
        """Hang the tokens below a node, and return the last one's node."""
        for token in tokens:
            after = self._unread.setdefault((after, token), self._size + len(self._unread))
        return after

    @torch.inference_mode()
    def read(self, nodes: Sequence[int]) -> torch.Tensor:
        """Run the model on the new nodes. Returns the logits that follow each of `nodes`, which are new."""
        first, self._size = self._size, self._size + len(self._unread)
        visible = self._mark_ancestors(first, self._size)
        device, dtype = self._model.device, self._model.dtype
        # Additive, because eager attention silently misreads a boolean mask.
        mask = torch.zeros(visible.shape, dtype=dtype).masked_fill_(~visible, torch.finfo(dtype).min)
        output = self._model(
            input_ids=torch.tensor([[token for _, token in self._unread]], device=device),
            position_ids=(visible.sum(dim=1) - 1)[None].to(device),
            attention_mask=mask[None, None].to(device),
            cache=self._cache,
            logits_to_keep=torch.tensor(nodes, device=device) - first,
        )
        self._unread.clear()
        return output.logits[0].float().cpu()

    def _mark_ancestors(self, first: int, total: int) -> torch.Tensor:
        if total > len(self._ancestors):
            grown = torch.zeros(total + 512, total + 512, dtype=torch.bool)
            grown[:first, :first] = self._ancestors[:first, :first]
            self._ancestors = grown
        for (parent, _), node in self._unread.items():
            if parent != _ROOT:
                self._ancestors[node] = self._ancestors[parent]
            self._ancestors[node, node] = True
        return self._ancestors[first:total, :total]


def tree_batches(prompts: Sequence[Tokens], *, max_nodes: int, growth: Sequence[int]) -> Iterator[list[int]]:
    """Positions of prompts that share prefixes, in groups of about `max_nodes` nodes after the first prompt.

    `growth` is how many nodes each prompt is expected to add while sampling.
    """
    batch: list[int] = []
    nodes = 0
    for position in sorted(range(len(prompts)), key=prompts.__getitem__):
        prompt = prompts[position]
        added = growth[position] + (len(prompt) - _shared_length(prompts[batch[-1]], prompt) if batch else 0)
        if batch and nodes + added > max_nodes:
            yield batch
            batch, nodes, added = [], 0, growth[position]
        batch.append(position)
        nodes += added
    if batch:
        yield batch


def _shared_length(first: Tokens, second: Tokens) -> int:
    differences = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differences, min(len(first), len(second)))
