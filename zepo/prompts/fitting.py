"""Cutting users' texts, field by field, so that a prompt fits its model."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping

from zepo.models.interface import Backend

_CHAT_MARKUP_TOKENS = 48
_CUT_MARK = " ..."


def fit_fields(
    fields: Mapping[str, str],
    *,
    cuttable: Collection[str],
    fixed_text: str,
    spare_tokens: int,
    backend: Backend,
) -> Mapping[str, str] | None:
    """The fields with the longest cuttable ones shortened to one length, or None if nothing can fit.

    `fixed_text` is all else that is in the prompt, and `spare_tokens` is room to leave for the reply.
    """
    if backend.context_tokens is None:
        return fields
    room = backend.context_tokens - _CHAT_MARKUP_TOKENS - spare_tokens
    # No token is shorter than a byte, which spares most prompts the tokenizer.
    if sum(len(text.encode(errors="replace")) for text in (fixed_text, *fields.values())) <= room:
        return fields

    lengths = {name: backend.count_tokens(text) for name, text in fields.items()}
    room -= backend.count_tokens(fixed_text) + sum(lengths[name] for name in fields if name not in cuttable)
    flexible = [lengths[name] for name in fields if name in cuttable]
    if sum(flexible) <= room:
        return fields
    cap = bisect_right(range(max(room, 0) + 1), room, key=lambda cap: sum(min(n, cap) for n in flexible)) - 1
    if cap < 8:
        return None
    return {
        name: _cut(text, cap, backend.count_tokens) if name in cuttable and lengths[name] > cap else text
        for name, text in fields.items()
    }


def _cut(text: str, tokens: int, count_tokens: Callable[[str], int]) -> str:
    ends = range(min(len(text), 16 * tokens))
    end = bisect_right(ends, tokens, key=lambda end: count_tokens(text[:end] + _CUT_MARK)) - 1
    return text[: max(end, 0)] + _CUT_MARK
