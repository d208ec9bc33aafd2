"""Cutting a long source to a number of words, leaving its line breaks as they are."""

import re

_WORD = re.compile(r"\S+")


def first_words(text: str, count: int | None) -> str:
    words = list(_WORD.finditer(text))
    if count is None or count >= len(words):
        return text
    return text[: words[count].start()].rstrip()


def last_words(text: str, count: int | None) -> str:
    return first_words(text[::-1], count)[::-1]
