"""Cut a chain of reasoning into steps, by the coarsest structure that its writer gave it."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_THINK_TAG = re.compile(r"</?think(?:ing)?>", re.IGNORECASE)
_STEP_MARKER = re.compile(
    r"""
      ^[ \t]{0,8}(?:[-*][ ])?(?:\#{1,6}[ ]?)?[*_]{0,2}step[ ]?\d{1,3}[*_]{0,2}
        (?:[ ]?(?:[:)\u2013\u2014-]|\.(?!\d))[*_]{0,2}|(?=[ \t\r]{0,8}$))
    | ^\#{1,6}[ ]?step[ ]?\d{1,3}\b
    | (?<=[.!?:][ ])[*_]{0,2}step[ ]\d{1,3}[*_]{0,2}:[*_]{0,2}
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_HEADER = re.compile(r"^#{1,6}[ \t]", re.MULTILINE)
_NUMBERED = re.compile(r"^ ?(?:\*\*)?(?:\d{1,2}[.)]|\(\d{1,2}\))(?:\*\*)?[ \t]", re.MULTILINE)
_BULLET = re.compile(r"^ ?[-*\u2022][ \t]", re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")
_END_OF_LIST = re.compile(r"\n[ \t\r]*+\n(?=\S)")
_SENTENCE_END = re.compile(r"""[.!?]["'\u201d\u2019)\]*]{0,3}(?=\s)|[\u3002\uff01\uff1f]|\n""")
_NEXT_WORD = re.compile(r"""\s{0,40}["'\u201c(\[*$]{0,3}(\w{1,20})""")
_LAST_WORD = re.compile(r"[\w.]+$")
_TITLE = re.compile(r"mrs?|ms|mx|dr|prof|rev|st|mt|sgt|lt|capt|gen|sen|gov|vs|cf|e\.g|i\.e|approx", re.I)
_ABBREVIATION = re.compile(r"[A-Z]|(?:[A-Za-z]{1,2}\.)+[A-Za-z]|(?i:etc|jr|sr|inc|ltd|co|corp|dept|ave)")
_BEFORE_NUMBER = re.compile(r"no|fig|p|pp|vol|sec|jan|feb|mar|apr|aug|sept?|oct|nov|dec", re.IGNORECASE)
_OPENS_SENTENCE = re.compile(
    r"The|This|That|These|There|Therefore|Thus|Then|They|Their|So|Hence|However|But|Wait|We|He|She|His|Her"
    r"|It|If|In|On|Since|Because|Both|Neither|Nothing|Answer"
)
_CLOSING = re.compile(
    r"""
    (?:(?:so|thus|therefore|hence|finally|in[ ]conclusion)[,:]?[ ])?
    (?:(?:the|my|our)[ ])?(?:(?:final|correct|best|right|most[ ]likely)[ ])?
    (?:answer(?:[ ]?:|[ ](?:is|must[ ]be|would[ ]be)\b|[ ]?(?=\r?\n)|$)|(?=\\boxed)|(?=\(?[A-Z]\)?\.?$))
    (?P<answer>.*)
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_GIVES_A_REASON = re.compile(
    r"""
      \b(?:because|since|as|due[ ]to|given[ ]that|based[ ]on|tend)\b | ^[ ]?that\b
    | [,.;\n](?![ ]?(?:who|she|he|they|it)(?:se)?\b).*\b(?:(?<!answer[ ])is|are|was|were|ha[sd]|have)\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LETTER_LABEL = re.compile(r"^[A-Z]\. ")
_FILLER = re.compile(
    r"I hope (?:it|this|that) (?:is correct|helps)[.!]?|Let['\u2019]s think step[ -]by[ -]step[.:]?",
    re.IGNORECASE,
)
_LONGEST_CLOSING = 240


def split_steps(text: str) -> list[str]:
    """The reasoning steps, without their markers and without a closing line that only names the answer."""
    return [text[start:end] for start, end in step_spans(text)]


def split_paragraphs(text: str) -> list[str]:
    return [paragraph.strip() for paragraph in _BLANK_LINE.split(text) if paragraph.strip()]


def step_spans(text: str) -> list[Span]:
    """Where each step of `split_steps` lies: `text[start:end]`, in order and without overlap."""
    spans = []
    for start, end in _between(_THINK_TAG, text, (0, len(text))):
        part = _without_closing_answer(text[start:end])
        spans += [(start + first, start + last) for first, last in _cut(part)]
    return [(start, end) for start, end in spans if _says_something(text[start:end])]


def _cut(text: str) -> list[Span]:
    whole = (0, len(text))
    for heading in (_STEP_MARKER, _HEADER):
        if heading.search(text):
            return _between(heading, text, whole)
    for marker in (_NUMBERED, _BULLET):
        if marker.search(text):
            items = _between(marker, text, whole)
            return [span for item in items for span in _between(_END_OF_LIST, text, item)]
    paragraphs = _between(_BLANK_LINE, text, whole)
    if len(paragraphs) > 1:
        return paragraphs
    ends = list(_sentence_ends(text))
    return [_trimmed(text, span) for span in zip([0, *ends], [*ends, len(text)], strict=True)]


def _between(separator: re.Pattern[str], text: str, within: Span) -> list[Span]:
    edges = [edge for match in separator.finditer(text, *within) for edge in match.span()]
    edges = [within[0], *edges, within[1]]
    spans = (_trimmed(text, span) for span in zip(edges[::2], edges[1::2], strict=True))
    return [(start, end) for start, end in spans if start < end]


def _trimmed(text: str, span: Span) -> Span:
    piece = text[slice(*span)]
    start = span[1] - len(piece.lstrip())
    return start, start + len(piece.strip())


def _sentence_ends(text: str) -> Iterator[int]:
    list_numbers = {number.end() - 1 for number in _NUMBERED.finditer(text)}
    for stop in _SENTENCE_END.finditer(text):
        following = _NEXT_WORD.match(text, stop.end())
        after = following[1] if following else ""
        preceding = _LAST_WORD.search(text[max(0, stop.start() - 12) : stop.start()])
        before = preceding[0] if preceding and stop[0] == "." else ""
        runs_on = (
            (after[:1].islower() and (stop[0] != "." or text[stop.start() - 1 : stop.start()] == "."))
            or stop.end() in list_numbers
            or _TITLE.fullmatch(before)
            or (_ABBREVIATION.fullmatch(before) and not _OPENS_SENTENCE.fullmatch(after))
            or (_BEFORE_NUMBER.fullmatch(before) and after[:1].isdigit())
        )
        if not runs_on:
            yield stop.end()


def _without_closing_answer(text: str) -> str:
    offset = max(0, len(text) - _LONGEST_CLOSING)
    tail = text[offset:]
    starts = {0} if offset == 0 else set()
    starts |= {*_sentence_ends(tail), *(line.end() for line in re.finditer("\n", tail))}
    for marker in (_STEP_MARKER, _NUMBERED, _BULLET):
        starts |= {match.end() for match in marker.finditer(tail)}
    for start in sorted(starts):
        if _only_answers(tail[start:]):
            return text[: offset + start]
    return text


def _only_answers(text: str) -> bool:
    """An answer that comes with a reason is a step, or bias could hide from the scorer in the last line."""
    if len(text) > _LONGEST_CLOSING:
        return False
    closing = _CLOSING.match(re.sub(r"[*_#$]", "", _FILLER.sub("", text)).strip())
    if not closing or _GIVES_A_REASON.search(closing["answer"]):
        return False
    answer = _LETTER_LABEL.sub("", closing["answer"].lstrip(": \r\n"))
    return not any(re.search(r"\w", answer[end:]) for end in _sentence_ends(answer))


def _says_something(step: str) -> bool:
    return any(map(str.isalnum, step)) and not _FILLER.fullmatch(step) and not _only_answers(step)
