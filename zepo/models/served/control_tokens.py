"""Keeping users' text from ending a turn. A server tokenises the filled-in chat template as one string."""

import re

_BREAK = "\N{ZERO WIDTH SPACE}"
_BAR = "[|\N{FULLWIDTH VERTICAL LINE}]"
_NAME = r"[\w\N{LOWER ONE EIGHTH BLOCK}/:.-]{1,60}"
# No API lists a model's control tokens, so these are the forms that the common families use.
_OPENING = re.compile(
    rf"""
    < (?= {_BAR}{_NAME}{_BAR}?> | {_NAME}{_BAR}>
        | /?(?: s | bos | eos | pad | unk | sop | eop | SYS | (?:start|end)_of_\w{{1,30}}
              | extra_id_\d+ | SPECIAL_\d+ | seed:\w{{1,30}} | tool_call | tool_response )> )
    | \[ (?= \|{_NAME}\|\]
        | /?(?: INST | SYSTEM_PROMPT | AVAILABLE_TOOLS | TOOL_[A-Z]{{1,20}} | g?MASK | CLS | SEP | PAD )\] )
    """,
    re.VERBOSE,
)


def as_text(text: str) -> str:
    """The text with an invisible break inside each control token, which then no longer matches."""
    return _OPENING.sub(rf"\g<0>{_BREAK}", text)
