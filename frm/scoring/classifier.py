"""A Hugging Face sequence classifier as a scorer: our own FRMs and other people's reward models."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, PositiveInt, ValidationError
from scipy.special import expit

from frm.scoring.encoding import Encoded, InputFormat, Layout, PassageEncoder, batch_tokens, context_length
from frm.scoring.interface import Level, Passage, Score
from frm.scoring.stored import stored_scores
from zepo.errors import InputError, ModelError, check_format_version, nearest_hint
from zepo.models.batching import length_batches
from zepo.models.cache import Reply
from zepo.models.checkpoint import Checkpoint
from zepo.models.local.encoding import CLOCK
from zepo.models.local.memory import is_out_of_memory
from zepo.models.local.settings import classifier_format

FRM_FORMAT_VERSION = 1


class FrmSettings(BaseModel):
    """The `zepo_frm` entry of a trained FRM's config.json."""

    format_version: int
    input: Literal["step", "question_and_step"]
    max_tokens: PositiveInt
    level: Literal["step", "chain"] = "step"


class ClassifierScorer:
    """An FRM scores the sigmoid of its logit; any other classifier, the chosen logit itself.

    An FRM of the level "chain", such as an outcome model, reads all the steps so far as one text.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        *,
        logit: int | str | None = None,
        input_format: InputFormat = "auto",
        max_tokens: int | None = None,
    ) -> None:
        _require_classifier(checkpoint)
        self.checkpoint = checkpoint
        self._dtype = classifier_format()
        self._frm = _frm_settings(checkpoint)
        self.logit = _logit_position(checkpoint, logit)
        self.input_format: InputFormat = input_format
        self.max_tokens = max_tokens
        self.level: Level = self._frm.level if self._frm else "step"
        self.gives_probabilities = self._frm is not None
        if self._frm:
            self.max_tokens = max_tokens or self._frm.max_tokens
            if input_format == "auto":
                self.input_format = "text" if self._frm.input == "step" else "pair"

    @property
    def name(self) -> str:
        return self.checkpoint.name

    @property
    def identity(self) -> str:
        return self.checkpoint.identity + ("" if self._dtype == "auto" else f"+{self._dtype}")

    @property
    def layout(self) -> Layout:
        return self.input_format

    def fields(self, passage: Passage) -> tuple[str, str]:
        """The prompt and the text that the model reads."""
        prompt = "" if self.layout == "text" else passage.prompt
        return prompt, passage.chain if self.level == "chain" else passage.text

    def score(self, passages: Sequence[Passage]) -> list[Score]:
        replies = stored_scores(
            [self.fields(passage) for passage in passages],
            settings=self._cache_settings,
            compute=self._compute,
            assume={"logits": [1.0] * (self.logit + 1)},
            load=lambda: self._model,
        )
        return [Score(self._value(reply["logits"]), reply["tokens"], reply["truncated"]) for reply in replies]

    def _value(self, logits: list[float]) -> float:
        return float(expit(logits[self.logit])) if self.gives_probabilities else logits[self.logit]

    @cached_property
    def _cache_settings(self) -> tuple[object, ...]:
        dated = self.layout in ("auto", "chat") and self.checkpoint.chat_template_uses(CLOCK)
        kind = ("classifier", *self.checkpoint.number_tag(self._dtype), *["fixed date"] * dated)
        return *kind, self.identity, self.layout, self.max_tokens

    @cached_property
    def _encoder(self) -> PassageEncoder:
        tokenizer = self.checkpoint.tokenizer()
        limit = context_length(tokenizer, self.checkpoint.config)
        return PassageEncoder(
            tokenizer,
            name=self.name,
            input_format=self.layout,
            max_tokens=min(self.max_tokens or limit, limit),
            prompt_share=0 if self.gives_probabilities else 0.25,
        )

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModelForSequenceClassification

        from zepo.models.local.cpu_linear import pack_for_cpu

        model = pack_for_cpu(self.checkpoint.load(AutoModelForSequenceClassification, dtype=self._dtype))
        if model.config.model_type == "bert":
            # Its head reads the first token alone, so the last layer need not finish the others.
            last = model.base_model.encoder.layer[-1].attention.output
            last.register_forward_pre_hook(lambda _, states: tuple(it[:, :1] for it in states))
        return model

    def _compute(self, fields: list[tuple[str, str]]) -> Iterator[tuple[int, Reply]]:
        encoded = [self._encoder.encode(prompt, text) for prompt, text in fields]
        for batch in length_batches([len(row) for row in encoded], batch_tokens(self._model)):
            rows = [encoded[position] for position in batch]
            for position, row, logits in zip(batch, rows, self._fitting_logits(rows), strict=True):
                if not all(map(math.isfinite, logits)):
                    raise ModelError(f"{self.name} gave a score that is not a finite number: {logits}.")
                yield position, {"logits": logits, "tokens": len(row), "truncated": row.truncated}

    def _fitting_logits(self, rows: list[Encoded]) -> list[list[float]]:
        try:
            return _logits(self._model, rows)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if len(rows) == 1:
                raise ModelError(
                    f"{self.name} runs out of memory on one text of {len(rows[0])} tokens."
                ) from error
        # Outside the handler, whose traceback still holds the failed batch's tensors.
        half = len(rows) // 2
        return self._fitting_logits(rows[:half]) + self._fitting_logits(rows[half:])


def _logits(model: Any, rows: list[Encoded]) -> list[list[float]]:
    """Each row's logits, as the model gives them for that row alone."""
    import torch

    config = model.config.get_text_config()
    own_pad = pad = getattr(config, "pad_token_id", None)
    if pad is None or pad < 0:
        # A decoder is read at its last token that is not the pad, so the pad must end no row.
        pad = min(set(range(len(rows) + 1)) - {row.inputs["input_ids"][-1] for row in rows})
    config.pad_token_id = pad
    try:
        with torch.inference_mode():
            return model(**padded_inputs(rows, pad, model.device)).logits.float().tolist()
    finally:
        config.pad_token_id = own_pad


def padded_inputs(rows: list[Encoded], pad: int, device: Any) -> dict[str, Any]:
    import torch

    width = max(map(len, rows))

    def padded(sequences: list[list[int]], filler: int) -> Any:
        return torch.tensor([row + [filler] * (width - len(row)) for row in sequences], device=device)

    return {
        field: padded([row.inputs[field] for row in rows], pad if field == "input_ids" else 0)
        for field in rows[0].inputs
    } | {"attention_mask": padded([[1] * len(row) for row in rows], 0)}


def is_classifier(checkpoint: Checkpoint) -> bool:
    return any(
        it.endswith("ForSequenceClassification") for it in checkpoint.config.get("architectures") or ()
    )


def _require_classifier(checkpoint: Checkpoint) -> None:
    """transformers would put a random head on any other model, and its scores would be noise."""
    architectures = checkpoint.config.get("architectures") or ["model of no stated kind"]
    if not is_classifier(checkpoint):
        raise InputError(
            f"{checkpoint.name} is a {architectures[0]}, not a sequence classifier, so it has no score to "
            "read. Name a reward model, or train one with `frm train`."
        )


def _frm_settings(checkpoint: Checkpoint) -> FrmSettings | None:
    entry = checkpoint.config.get("zepo_frm")
    if entry is None:
        return None
    check_format_version(checkpoint.name, entry, FRM_FORMAT_VERSION)
    try:
        return FrmSettings.model_validate(entry)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(["zepo_frm", *map(str, fault["loc"])])
        raise InputError(f"{checkpoint.name}: config.json, {place}: {fault['msg']}.") from error


def _logit_position(checkpoint: Checkpoint, logit: int | str | None) -> int:
    # transformers leaves the labels out of config.json when they are its default two.
    default = {
        str(position): f"LABEL_{position}" for position in range(checkpoint.config.get("num_labels", 2))
    }
    labels = checkpoint.config.get("id2label") or default
    if logit is None:
        if len(labels) == 1:
            return 0
        choices = ", ".join(f"{position} ({label})" for position, label in labels.items())
        raise InputError(
            f"{checkpoint.name} has {len(labels)} logits. Say which is the reward with --logit: {choices}."
        )
    positions = {str(label).lower(): position for position, label in labels.items()} | {p: p for p in labels}
    if str(logit).lower() not in positions:
        raise InputError(f"{checkpoint.name} has no logit '{logit}'. {nearest_hint(str(logit), positions)}")
    return int(positions[str(logit).lower()])
