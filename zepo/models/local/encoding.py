"""From messages and option labels to token ids."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from zepo.errors import InputError
from zepo.models.interface import Message

Tokens = tuple[int, ...]
_WORD_START_MARKS = " ▁Ġ"


class PromptEncoder:
    """Control tokens inside messages are encoded as ordinary text."""

    def __init__(self, tokenizer: Any, *, name: str, encoder_decoder: bool) -> None:
        self.tokenizer = tokenizer
        self._name = name
        self._encoder_decoder = encoder_decoder

    def text(self, text: str) -> Tokens:
        return self._plain(text, add_special_tokens=False) if text else ()

    def prompt(self, messages: Sequence[Message]) -> Tokens:
        """The tokens up to where the reply starts."""
        if self.tokenizer.chat_template and not self._encoder_decoder:
            try:
                return self._chat(messages)
            except TemplateError:  # some templates have no system role
                return self._chat(_with_system_as_user(messages))
        transcript = "\n\n".join(message.content for message in messages)
        return self._plain(
            transcript if self._encoder_decoder else f"{transcript}\n", add_special_tokens=True
        )

    def label_tokens(self, label: str) -> list[int]:
        """Every token that spells the label, with or without a leading space."""
        if tokens := self._tokens_by_spelling.get(label):
            return tokens
        raise InputError(
            f"The option label '{label}' is not one token for {self._name}, so its probability cannot be "
            "read. Use short labels such as A and B."
        )

    @cached_property
    def _tokens_by_spelling(self) -> dict[str, list[int]]:
        spellings = defaultdict(list)
        for token, number in sorted(self.tokenizer.get_vocab().items()):
            spellings[token.lstrip(_WORD_START_MARKS)].append(number)
        return spellings

    @cached_property
    def _control_token(self) -> re.Pattern[str]:
        specials = [token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special]
        return re.compile("|".join(map(re.escape, specials)) or "(?!)")

    def _plain(self, text: str, *, add_special_tokens: bool) -> Tokens:
        # SentencePiece vocabularies hold "</s>" as an ordinary piece too, so splitting alone is not enough.
        text = self._control_token.sub(lambda match: f"{match.group()[0]} {match.group()[1:]}", text)
        return tuple(self.tokenizer(text, add_special_tokens=add_special_tokens, verbose=False)["input_ids"])

    def _chat(self, messages: Sequence[Message]) -> Tokens:
        return tuple(
            self.tokenizer.apply_chat_template(
                [message._asdict() for message in messages],
                add_generation_prompt=True,
                sanitize_control_tokens=True,
                return_dict=False,
                tokenizer_kwargs={"verbose": False},
            )
        )


def _with_system_as_user(messages: Sequence[Message]) -> list[Message]:
    first, *rest = messages
    if first.role != "system" or not rest:
        return list(messages)
    return [Message("user", f"{first.content}\n\n{rest[0].content}"), *rest[1:]]
