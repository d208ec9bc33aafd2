"""The ways to get next-token logits for a batch of prompts, and to extend them a token at a time."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import torch

from zepo.errors import ModelError
from zepo.models.batching import length_batches
from zepo.models.local.encoding import Tokens
from zepo.models.local.token_tree import TokenTree, can_share_prefixes, tree_batches
from zepo.progress import announce

Result = TypeVar("Result")
# CUDA, MPS and the CPU allocator each raise a RuntimeError in their own words.
_OUT_OF_MEMORY = re.compile(r"out of memory|can't allocate memory|not enough memory", re.I)
_LEAST_ROOM = 1 / 256


class Encoded(NamedTuple):
    prompt: Tokens
    prefill: Tokens


class Batch(Protocol):
    """`logits` has a row for each unfinished prompt."""

    logits: torch.Tensor

    def extend(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        """Keep only these rows of `logits`, and append a token to each."""
        ...


class Runner:
    """Starts prompts in batches that suit the model, and halves them when memory runs out."""

    def __init__(self, model: Any, *, prefix_bytes: int) -> None:
        self.model = model
        shares = can_share_prefixes(model.config)
        self._tree = TokenTree(model, memory_bytes=prefix_bytes) if shares else None
        # On a CPU, larger tensors cost more in page faults than they save.
        self._room = 1.0 if model.device.type == "cpu" else 4.0

    def run(
        self,
        prompts: Sequence[Encoded],
        new_tokens: Sequence[int],
        read: Callable[[list[int], Batch], Iterator[tuple[int, Result]]],
    ) -> Iterator[tuple[int, Result]]:
        """What `read` makes of each batch, given the positions of its prompts."""
        waiting = set(range(len(prompts)))
        while waiting:
            try:
                for positions in self._groups(prompts, new_tokens, sorted(waiting)):
                    growth = sum(new_tokens[at] for at in positions)
                    batch = self._start([prompts[at] for at in positions], growth)
                    for position, result in read(positions, batch):
                        waiting.remove(position)
                        yield position, result
            except RuntimeError as error:
                if not _OUT_OF_MEMORY.search(str(error)):
                    raise
                self._halve(error)

    def _halve(self, error: RuntimeError) -> None:
        self._room /= 2
        if self._room < _LEAST_ROOM:
            self._room = 1.0
            raise ModelError(
                f"{self.model.name_or_path} runs out of memory even on one prompt at a time. Shorten the "
                "texts, or choose a smaller model or number format."
            ) from error
        announce("  out of memory: halving the batch")
        if self._tree:
            self._tree.shrink()

    def _groups(
        self, prompts: Sequence[Encoded], new_tokens: Sequence[int], waiting: list[int]
    ) -> Iterator[list[int]]:
        growth = [new_tokens[at] for at in waiting]
        whole = [prompts[at].prompt + prompts[at].prefill for at in waiting]
        if self._tree:
            batches: Iterable[list[int]] = tree_batches(
                whole,
                growth=growth,
                max_slots=self._tree.capacity,
                max_new=int(self._room * (16384 if any(growth) else 2048)),
                max_rows=max(1, int(self._room * 128)),
            )
        else:
            lengths = [len(tokens) + count for tokens, count in zip(whole, growth, strict=True)]
            batches = length_batches(lengths, int(self._room * (4096 if any(growth) else 1024)))
        for batch in batches:
            positions = [waiting[at] for at in batch]
            if self.model.config.is_encoder_decoder:
                yield from _grouped(positions, [prompts[at].prefill for at in positions])
            else:
                yield positions

    def _start(self, prompts: Sequence[Encoded], growth: int) -> Batch:
        if self.model.config.is_encoder_decoder:
            return _EncoderDecoderBatch(self.model, prompts)
        whole = [encoded.prompt + encoded.prefill for encoded in prompts]
        if not self._tree:
            return _PaddedBatch(self.model, whole, keep_state=growth > 0)
        self._tree.start(whole, growth)
        return self._tree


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
