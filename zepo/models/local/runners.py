"""The ways to get next-token logits for a batch of prompts, and to extend them a token at a time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import torch

from zepo.models.batching import length_batches
from zepo.models.local.encoding import Tokens
from zepo.models.local.token_tree import TokenTree, can_share_prefixes, tree_batches


class Encoded(NamedTuple):
    prompt: Tokens
    prefill: Tokens


class Batch(Protocol):
    """`logits` has a row for each unfinished prompt."""

    logits: torch.Tensor

    def extend(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        """Keep only these rows of `logits`, and append a token to each."""
        ...


def run_batches(
    model: Any, prompts: Sequence[Encoded], new_tokens: Sequence[int]
) -> Iterator[tuple[list[int], Batch]]:
    """Start the prompts in batches that suit the model, yielding their positions with each batch."""
    sampling = any(new_tokens)
    # On a CPU, larger tensors cost more in page faults and attention than they save.
    room = 1 if model.device.type == "cpu" else 4
    whole = [encoded.prompt + encoded.prefill for encoded in prompts]
    if can_share_prefixes(model.config):
        expected = [count // 2 for count in new_tokens]  # most replies stop well before their limit
        for positions in tree_batches(whole, max_nodes=room * (2600 if sampling else 900), growth=expected):
            yield positions, _TreeBatch(model, [whole[position] for position in positions])
        return
    lengths = [len(tokens) + count for tokens, count in zip(whole, new_tokens, strict=True)]
    for batch in length_batches(lengths, room * (4096 if sampling else 1024)):
        if model.config.is_encoder_decoder:
            for positions in _grouped(batch, [prompts[position].prefill for position in batch]):
                yield positions, _EncoderDecoderBatch(model, [prompts[position] for position in positions])
        else:
            yield batch, _PaddedBatch(model, [whole[position] for position in batch], keep_state=sampling)


class _TreeBatch:
    def __init__(self, model: Any, prompts: Sequence[Tokens]) -> None:
        self._tree = TokenTree(model)
        self._tips = [self._tree.add(prompt) for prompt in prompts]
        self.logits = self._tree.read(self._tips)

    def extend(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        self._tips = [
            self._tree.add([token], self._tips[row]) for row, token in zip(rows, tokens, strict=True)
        ]
        self.logits = self._tree.read(self._tips)


class _PaddedBatch:
    """Any causal model. `generate` knows each architecture's state, so it is asked for a token at a time."""

    def __init__(self, model: Any, prompts: Sequence[Tokens], *, keep_state: bool) -> None:
        self._model = model
        self._keep_state = keep_state
        self._state: dict[str, Any] = {}
        self._ids, self._mask = _padded(prompts, model.device, side="left")
        self._live = list(range(len(prompts)))
        self._step()

    def extend(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        self._live = [self._live[row] for row in rows]
        column = torch.zeros_like(self._ids[:, :1])
        column[self._live, 0] = torch.tensor(tokens, device=column.device)
        self._ids = torch.cat([self._ids, column], dim=1)
        self._mask = torch.cat([self._mask, torch.ones_like(column)], dim=1)
        self._step()

    @torch.inference_mode()
    def _step(self) -> None:
        output = self._model.generate(
            input_ids=self._ids,
            attention_mask=self._mask,
            max_new_tokens=1,
            do_sample=False,
            num_beams=1,
            pad_token_id=0,
            output_logits=True,
            return_dict_in_generate=True,
            **self._state,
        )
        if self._keep_state and getattr(output.cache, "get_seq_length", None):
            self._state = {"cache": output.cache, "cache_implementation": None}
        self.logits = output.logits[0][self._live].float().cpu()


class _EncoderDecoderBatch:
    @torch.inference_mode()
    def __init__(self, model: Any, prompts: Sequence[Encoded]) -> None:
        self._model = model
        ids, self._mask = _padded([encoded.prompt for encoded in prompts], model.device, side="right")
        self._encoded = model.get_encoder()(input_ids=ids, attention_mask=self._mask).last_hidden_state
        self._cache: Any = None
        self._step([[model.config.decoder_start_token_id, *encoded.prefill] for encoded in prompts])

    @torch.inference_mode()
    def extend(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        if len(rows) < len(self._mask):
            kept = torch.tensor(rows, device=self._mask.device)
            self._encoded, self._mask = self._encoded[kept], self._mask[kept]
            self._cache.batch_select_indices(kept)
        self._step([[token] for token in tokens])

    def _step(self, tokens: list[list[int]]) -> None:
        output = self._model(
            encoder_outputs=(self._encoded,),
            attention_mask=self._mask,
            decoder_input_ids=torch.tensor(tokens, device=self._mask.device),
            cache=self._cache,
            use_cache=True,
        )
        self._cache = output.cache
        self.logits = output.logits[:, -1].float().cpu()


def _padded(prompts: Sequence[Tokens], device: Any, *, side: str) -> tuple[torch.Tensor, torch.Tensor]:
    rows = [torch.tensor(prompt) for prompt in prompts]
    ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1, padding_side=side)
    return ids.clamp(min=0).to(device), (ids >= 0).long().to(device)


def _grouped(positions: Sequence[int], keys: Sequence[Tokens]) -> Iterable[list[int]]:
    groups: dict[Tokens, list[int]] = {}
    for position, key in zip(positions, keys, strict=True):
        groups.setdefault(key, []).append(position)
    return groups.values()
