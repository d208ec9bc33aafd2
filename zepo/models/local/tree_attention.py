"""Attention in which each token reads only its own prefix, from one memory shared by all prompts."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AttentionInterface

from zepo.models.local.prefix_store import Slots

NAME = "zepo_tree"


class Run(NamedTuple):
    """New `tokens`, which take the last slots of `path` and follow those before."""

    path: Slots
    tokens: Sequence[int]


class _Block(NamedTuple):
    """Neighbouring tokens, and the slots that any of them reads."""

    rows: slice
    slots: torch.Tensor
    mask: torch.Tensor


class TreePass:
    """One forward pass over some runs. `memory[layer]` has keys and values, by slot, head and channel."""

    def __init__(self, runs: Sequence[Run], memory: Sequence[torch.Tensor], *, block_rows: int) -> None:
        self._memory = memory
        device, dtype = memory[0].device, memory[0].dtype
        self._written = torch.from_numpy(np.concatenate([path[-len(new) :] for path, new in runs])).to(device)
        self._blocks = []
        row = 0
        for group in grouped_runs(runs, block_rows):
            slots, visible = _visibility(group)
            mask = torch.zeros(visible.shape, dtype=dtype).masked_fill_(~visible, torch.finfo(dtype).min)
            self._blocks.append(_Block(slice(row, row + len(mask)), slots.to(device), mask.to(device)))
            row += len(mask)

    def attend(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float | None
    ) -> torch.Tensor:
        memory = self._memory[layer]
        memory[self._written] = torch.stack([key[0], value[0]]).permute(2, 0, 1, 3).to(memory.dtype)
        outputs = []
        for rows, slots, mask in self._blocks:
            keys, values = memory.index_select(0, slots).permute(1, 2, 0, 3)
            # Heads that share their keys are stacked as rows, which makes fewer and larger products.
            queries = query[:, :, rows].reshape(1, len(keys), -1, query.shape[-1])
            masks = mask.repeat(query.shape[1] // len(keys), 1)
            output = torch.nn.functional.scaled_dot_product_attention(
                queries, keys[None], values[None], attn_mask=masks, scale=scale
            )
            outputs.append(output.reshape(1, query.shape[1], len(mask), -1).transpose(1, 2))
        return torch.cat(outputs, dim=1)


def grouped_runs(runs: Sequence[Run], size: int) -> Iterator[list[Run]]:
    """The same tokens in order, `size` at a time. A run that crosses a border is cut there."""
    group: list[Run] = []
    room = size
    for path, tokens in runs:
        while tokens:
            taken, tokens = tokens[:room], tokens[room:]
            group.append(Run(path[: len(path) - len(tokens)], taken))
            room -= len(taken)
            if not room:
                yield group
                group, room = [], size
    if group:
        yield group


def _visibility(runs: Sequence[Run]) -> tuple[torch.Tensor, torch.Tensor]:
    slots = np.unique(np.concatenate([run.path for run in runs]))
    rows = []
    for path, tokens in runs:
        depths = np.full(len(slots), len(path))
        depths[np.searchsorted(slots, path)] = np.arange(len(path))
        rows.append(depths <= np.arange(len(path) - len(tokens), len(path))[:, None])
    return torch.from_numpy(slots), torch.from_numpy(np.concatenate(rows))


def _attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    tree_pass: TreePass,
    scaling: float | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    return tree_pass.attend(module.layer_idx, query, key, value, scaling), None


AttentionInterface.register(NAME, _attention)
