"""Attention in which each token reads only its own prefix, from one memory shared by all prompts."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AttentionInterface, AttentionMaskInterface

from zepo.models.local.prefix_store import Slots

NAME = "zepo_tree"
# The model's own rule of which positions a position may read, such as a sliding window.
MaskRule = Callable[[int, int, torch.Tensor, torch.Tensor], torch.Tensor]
Memory = list[list[torch.Tensor]]
# Under a mask, each token pays for the slots that the others read.
_MOST_MASKED_ROWS = 64
_MOST_ROWS_IN_ONE_PART = 192
# Fewer do not repay the cost of merging one more part.
_LEAST_COMMON_SLOTS = 96
# The kernel of `scaled_dot_product_attention`, which also gives the logarithm of each softmax's denominator.
_flash_attention = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu


class Run(NamedTuple):
    """New `tokens`, which take the last slots of `path` and follow those before."""

    path: Slots
    tokens: Sequence[int]

    @property
    def positions(self) -> Slots:
        return np.arange(len(self.path) - len(self.tokens), len(self.path))


class _Block(NamedTuple):
    """Neighbouring tokens, and slots that they read. Without a mask, each token reads all of them.

    Heads that share their keys are stacked as rows, which makes fewer and larger products. `places` are the
    slots of each head in turn, and `first` says that no earlier block has these rows.
    """

    rows: slice
    places: torch.Tensor
    mask: torch.Tensor | None
    first: bool


class _Layout(NamedTuple):
    """What a layer's blocks depend on. With `in_parts`, a token may read its slots in several blocks."""

    rule: MaskRule
    device: torch.device
    dtype: torch.dtype
    heads: int
    stacked: int
    in_parts: bool


class TreePass:
    """One forward pass over some runs.

    `memory[layer]` has the keys and the values, by slot, head and channel. The first pass makes it, with
    `slots` rows, in each layer's own shape and on its device.
    """

    def __init__(self, runs: Sequence[Run], memory: Memory, *, slots: int, block_rows: int) -> None:
        self._memory, self._slots = memory, slots
        self._written = torch.from_numpy(np.concatenate([path[-len(new) :] for path, new in runs]))
        self._groups = list(grouped_runs(runs, block_rows))
        self._blocks: dict[_Layout, list[_Block]] = {}
        self._layer = 0

    def attend(
        self,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        rule: MaskRule,
        *,
        scale: float | None,
        softcap: float | None,
    ) -> torch.Tensor:
        """The next layer's attention."""
        held = self._remember(key.to(query.dtype), value.to(query.dtype))
        heads, stacked = key.shape[1], query.shape[1] // key.shape[1]
        in_parts = query.is_cpu and softcap is None and key.shape[-1] == value.shape[-1]
        layout = _Layout(rule, query.device, query.dtype, heads, stacked, in_parts)
        if layout not in self._blocks:
            self._blocks[layout] = list(_blocks(self._groups, layout))
        queries = query.unflatten(1, (heads, stacked)).transpose(2, 3).flatten(2, 3)
        outputs = queries.new_empty(*queries.shape[:3], value.shape[-1])
        log_sums = queries.new_empty(queries.shape[:3], dtype=torch.float32)
        for rows, places, mask, first in self._blocks[layout]:
            keys, values = (
                it.flatten(0, 1).index_select(0, places).view(1, heads, -1, it.shape[-1]) for it in held
            )
            asking = queries[:, :, rows]
            if not in_parts:
                outputs[:, :, rows] = _weighted_values(asking, keys, values, mask, scale, softcap)
                continue
            output, log_sum = _flash_attention(asking, keys, values, attn_mask=mask, scale=scale)
            if first:
                outputs[:, :, rows], log_sums[:, :, rows] = output, log_sum
            else:  # each part counts by its share of the softmax's denominator
                share = torch.sigmoid(log_sum - log_sums[:, :, rows])
                outputs[:, :, rows].lerp_(output, share[..., None].to(output.dtype))
                log_sums[:, :, rows] = torch.logaddexp(log_sums[:, :, rows], log_sum)
        return outputs.unflatten(2, (-1, stacked)).transpose(1, 2).flatten(2, 3)

    def _remember(self, *new: torch.Tensor) -> list[torch.Tensor]:
        if self._layer == len(self._memory):
            self._memory.append([it.new_empty(self._slots, it.shape[1], it.shape[-1]) for it in new])
        held = self._memory[self._layer]
        self._layer += 1
        self._written = self._written.to(new[0].device)
        for memory, states in zip(held, new, strict=True):
            memory.index_copy_(0, self._written, states[0].transpose(0, 1))
        return held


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


def _blocks(groups: Sequence[Sequence[Run]], layout: _Layout) -> Iterator[_Block]:
    row = 0
    for runs in groups:
        slots, visible = _visible(runs, layout)
        yield from _halved(row, slots, visible, layout, first=True)
        row += len(visible)


def _visible(runs: Sequence[Run], layout: _Layout) -> tuple[Slots, NDArray[np.bool_]]:
    """The slots that any of the tokens reads, and by token and slot, whether it does."""
    slots = np.unique(np.concatenate([run.path for run in runs]))
    depths = np.zeros(len(slots), dtype=np.int64)
    on_path = []
    for run in runs:
        own = np.full(len(slots), len(run.path))
        columns = np.searchsorted(slots, run.path)
        own[columns] = depths[columns] = np.arange(len(run.path))
        on_path.append(own <= run.positions[:, None])
    positions = np.concatenate([run.positions for run in runs])
    reader_at, read_at = (torch.from_numpy(it).to(layout.device) for it in (positions, depths))
    allowed = layout.rule(0, 0, reader_at[:, None], read_at[None])
    return slots, np.concatenate(on_path) & allowed.cpu().numpy()


def _halved(
    row: int, slots: Slots, visible: NDArray[np.bool_], layout: _Layout, *, first: bool
) -> Iterator[_Block]:
    """On a CPU, slots that many tokens all read need no mask, and the rest is read a few tokens at a time."""
    rows = slice(row * layout.stacked, (row + len(visible)) * layout.stacked)

    def places(columns: NDArray[np.intp]) -> torch.Tensor:
        by_head = slots[columns] * layout.heads + np.arange(layout.heads)[:, None]
        return torch.from_numpy(by_head.ravel()).to(layout.device)

    read = np.flatnonzero(visible.any(axis=0))
    most_rows = _MOST_MASKED_ROWS if layout.in_parts else _MOST_ROWS_IN_ONE_PART
    if layout.device.type != "cpu" or len(visible) <= most_rows:
        hidden = torch.from_numpy(~visible[:, read]).to(layout.device).repeat_interleave(layout.stacked, 0)
        mask = torch.zeros_like(hidden, dtype=layout.dtype).masked_fill_(
            hidden, torch.finfo(layout.dtype).min
        )
        yield _Block(rows, places(read), mask, first)
        return
    common = np.flatnonzero(visible.all(axis=0))
    if layout.in_parts and len(common) >= _LEAST_COMMON_SLOTS:
        yield _Block(rows, places(common), None, first)
        read, first = np.setdiff1d(read, common), False
    slots, visible, half = slots[read], visible[:, read], len(visible) // 2
    yield from _halved(row, slots, visible[:half], layout, first=first)
    yield from _halved(row + half, slots, visible[half:], layout, first=first)


def _weighted_values(
    queries: torch.Tensor,
    keys: torch.Tensor,
    values: torch.Tensor,
    mask: torch.Tensor | None,
    scale: float | None,
    softcap: float | None,
) -> torch.Tensor:
    if softcap is None:
        return torch.nn.functional.scaled_dot_product_attention(queries, keys, values, mask, scale=scale)
    scores = torch.tanh(queries @ keys.mT * ((scale or queries.shape[-1] ** -0.5) / softcap)) * softcap
    scores = scores if mask is None else scores + mask
    return scores.softmax(dim=-1, dtype=torch.float32).to(values.dtype) @ values


def _attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: MaskRule,
    *,
    tree_pass: TreePass,
    scaling: float | None = None,
    softcap: float | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    return tree_pass.attend(query, key, value, attention_mask, scale=scaling, softcap=softcap), None


AttentionInterface.register(NAME, _attention)
# In place of a mask over the tokens of the pass, each layer is handed the rule that would have made it.
AttentionMaskInterface.register(NAME, lambda *, mask_function, **_: mask_function)
