"""A causal or encoder-decoder model run through transformers."""

import gc
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from zepo.errors import InputError
from zepo.models.checkpoint import Checkpoint
from zepo.models.interface import Message, OptionQuery, OptionReply, SampleQuery, SampleReply
from zepo.models.local.encoding import PromptEncoder

if TYPE_CHECKING:
    from zepo.models.local.runners import Encoded


class LocalBackend:
    """Loads the tokenizer, and later the weights, only when they are needed."""

    def __init__(self, name: str) -> None:
        self._checkpoint = Checkpoint.resolve(name)
        self._encoder_decoder = bool(self._checkpoint.config.get("is_encoder_decoder"))

    @property
    def identity(self) -> str:
        return self._checkpoint.identity

    @property
    def context_tokens(self) -> int | None:
        config = self._checkpoint.config.get("text_config") or self._checkpoint.config
        return config.get("max_position_embeddings") or config.get("n_positions")

    def count_tokens(self, text: str) -> int:
        return len(self._encoder.text(text))

    def score_options(self, queries: Sequence[OptionQuery]) -> Iterator[tuple[int, OptionReply]]:
        from zepo.models.local.runners import run_batches

        labels = {label: self._encoder.label_tokens(label) for query in queries for label in query.options}
        prompts = [self._encode(query) for query in queries]
        for positions, batch in run_batches(self._model, prompts, [0] * len(prompts)):
            for position, logits in zip(positions, batch.logits, strict=True):
                next_token = logits.double().softmax(dim=-1)
                probabilities = [
                    float(next_token[labels[label]].sum()) for label in queries[position].options
                ]
                tokens = sum(map(len, prompts[position]))
                yield position, OptionReply(tuple(probabilities), prompt_tokens=tokens, completion_tokens=1)

    def sample(self, queries: Sequence[SampleQuery]) -> Iterator[tuple[int, SampleReply]]:
        from zepo.models.local.runners import run_batches
        from zepo.models.local.sampling import Draft, finish_drafts

        prompts = [self._encode(query) for query in queries]
        limits = [self._reply_limit(query, prompt) for query, prompt in zip(queries, prompts, strict=True)]
        for positions, batch in run_batches(self._model, prompts, limits):
            drafts = [
                Draft(queries[at], prompts[at], self._encoder, max_tokens=limits[at]) for at in positions
            ]
            for row, reply in finish_drafts(batch, drafts, self._end_tokens()):
                yield positions[row], reply

    def close(self) -> None:
        if self.__dict__.pop("_model", None) is not None:
            gc.collect()

    @cached_property
    def _encoder(self) -> PromptEncoder:
        return PromptEncoder(
            self._checkpoint.tokenizer(), name=self._checkpoint.name, encoder_decoder=self._encoder_decoder
        )

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

        from zepo.models.local.cpu_linear import speed_up_short_products

        auto_class = AutoModelForSeq2SeqLM if self._encoder_decoder else AutoModelForCausalLM
        return speed_up_short_products(self._checkpoint.load(auto_class))

    def _end_tokens(self) -> set[int]:
        configured = self._model.generation_config.eos_token_id
        tokens = [*(configured if isinstance(configured, list) else [configured])]
        return {token for token in [*tokens, self._encoder.tokenizer.eos_token_id] if token is not None}

    def _encode(self, query: OptionQuery | SampleQuery) -> "Encoded":
        from zepo.models.local.runners import Encoded

        messages, prefill = query.messages, query.prefill
        if self._encoder_decoder and isinstance(query, OptionQuery) and prefill:
            # These models were tuned to read a cue such as "Answer:" and write the label alone.
            messages, prefill = (*messages, Message("assistant", prefill)), ""
        encoded = Encoded(self._encoder.prompt(messages), self._encoder.text(prefill))
        length = sum(map(len, encoded))
        if self.context_tokens and length > self.context_tokens:
            raise InputError(
                f"A prompt of {length} tokens does not fit {self._checkpoint.name}, which reads "
                f"{self.context_tokens}. Shorten the instruction or use a model with a longer context."
            )
        return encoded

    def _reply_limit(self, query: SampleQuery, encoded: "Encoded") -> int:
        if self._encoder_decoder or not self.context_tokens:
            return query.max_tokens
        return min(query.max_tokens, self.context_tokens - sum(map(len, encoded)) + 1)
