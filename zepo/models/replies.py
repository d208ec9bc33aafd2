"""Reading a choice out of a reply's text. Where the text leaves doubt, it is unreadable, not guessed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

CUT_OFF_WHILE_THINKING = "the reply was cut off while thinking"

_THINKING_START = re.compile(r"<(?:think|thinking|thought)>|\[THINK\]|<\|channel\|>analysis", re.IGNORECASE)
_THINKING_END = re.compile(r"</(?:think|thinking|thought)>|\[/THINK\]|final<\|message\|>", re.IGNORECASE)

_MARKS = r"""[ \t*_`"'“”()\[\]{}<>$#]{0,12}"""
_NOUN = r"(?:response|answer|output|option|assistant|candidate|model|summary|choice|text|reply)"
_VERDICT = (
    r"(?:final[ _])?(?:winner|verdict|answer|choice|decision|judge?ment|conclusion|preference|result"
    rf"|label|selected|selection|(?:better|best|correct|preferred)(?:[ _](?:{_NOUN}|one))?)"
)
_TIE = r"(?P<tie>(?:a |it'?s a |it is a )?(?:tied?|draw)\b|(?:equal|both|neither|same)(?![ \t]*\w))"
_BETTER = (
    r"(?:better|best|superior|stronger|preferred|preferable|correct|right|winner|answer"
    r"|(?:more|most) (?:accurate|helpful|coherent|consistent|relevant|fluent|appropriate|complete))"
)
_IS = r"(?:is|was|seems|looks|would be)(?: (?:the|my|a|clearly|slightly|much|far|overall|\w+ly)){0,3}"
# "A" and "I" are words too. Before any other word than these, they are taken as such.
_WORD_AFTER_LABEL = re.compile(
    r" +(?!(?:is|was|seems|looks|would|wins|because|since|as|over|for|due|overall|and|or|than|here)\b)[a-z]"
)
_DOUBT = re.compile(
    r"\b(?:not|never|neither|nor|cannot|if|whether|unless|at first|initially)\b|n['\u2019]t\b", re.I
)
_TURN = re.compile(r"\b(?:overall|therefore|thus|so|final(?:ly)?|conclusion|ultimately|but|however)\b", re.I)
_EQUAL = re.compile(
    r"\b(?:equally (?:good|bad|poor|valid|correct|strong|weak|helpful)|(?:is|it's|it) a (?:tie|draw)"
    r"|are (?:equal|tied|equivalent|the same)|of equal quality|neither(?: \w+){0,3} is better)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Choice:
    """A label, a tie, or the reason for neither. `span` is where the reply spells the label."""

    label: str | None = None
    tie: bool = False
    reason: str | None = None
    span: tuple[int, int] | None = None


def answer_start(reply: str) -> int | None:
    """Where the reply goes on after any thinking, or None if the thinking never ends."""
    start = max((end.end() for end in _THINKING_END.finditer(reply)), default=0)
    return None if _THINKING_START.match(reply[start:].lstrip()) else start


def read_choice(reply: str, labels: Sequence[str]) -> Choice:
    """The label that a reply settles on. A stated verdict outranks prose, and the last one stands."""
    start = answer_start(reply)
    if start is None:
        return Choice(reason=CUT_OFF_WHILE_THINKING)
    if not reply[start:].strip():
        return Choice(reason="the reply is empty")
    # Blanking the thinking keeps the positions.
    text, reader = "\n" * start + reply[start:], _reader(tuple(labels))
    for read in (reader.stated, reader.alone_on_a_line, reader.argued, reader.leading):
        if choice := read(text):
            return choice
    return Choice(reason="the reply chooses no option")


class _Reader:
    def __init__(self, labels: tuple[str, ...]) -> None:
        bare = [re.sub(r"^\W+|\W+$", "", label) for label in labels]
        spellings = bare if all(bare) and len(set(bare)) == len(labels) else labels
        self._labels = dict(zip(spellings, labels, strict=True))
        any_label = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
        named = rf"{_MARKS}(?:{_NOUN}[ _]?{_MARKS})?"
        label = rf"{named}(?<![^\W_])(?P<label>{any_label})(?![^\W_]|[.,/]\d|['\u2019-]\w)"
        only = rf"(?!{_MARKS}(?:or|and|vs\.?|[/|&,]){named}(?:{any_label})\b(?! +(?:is|was|has)\b))"
        verdict = rf"(?:{label}{only}(?!{_MARKS}(?:is|was|has|does)\b)|{_MARKS}{_TIE})"

        def pattern(source: str) -> re.Pattern[str]:
            return re.compile(source, re.IGNORECASE | re.MULTILINE)

        self._statements = [
            pattern(rf"""["']{_VERDICT}["']\s{{0,9}}:\s{{0,9}}{verdict}"""),
            pattern(rf"(?:\[\[|\\boxed\{{(?:\\text\w*\{{)?|<{_VERDICT}>\s{{0,9}}){verdict}"),
            pattern(rf"\b{_VERDICT}{_MARKS}(?:[:=]|is:?|would be){_MARKS}\s{{0,9}}{verdict}"),
        ]
        self._alone = pattern(rf"^{verdict}{_MARKS}[.!]?{_MARKS}\r?$")
        self._leading = pattern(
            rf"^(?!{_MARKS}{_NOUN}){label}{only}"
            rf"(?:{_MARKS}(?:[.,;:)\u2013\u2014-]|because|since)|\*\*|\]| \()"
        )
        self._for = [
            pattern(rf"{label}{_MARKS}(?:{_IS} {_MARKS}{_BETTER}|wins)\b"),
            pattern(
                rf"\b(?:prefer|choose|chose|pick|select|go with|going with|vote for|favou?r) {label}{only}"
            ),
        ]
        self._against = pattern(rf"{label}{_MARKS}{_IS} (?:worse|weaker|inferior)\b")

    def stated(self, text: str) -> Choice | None:
        """A JSON field, then a bracketed verdict, then a phrase such as "Winner: B"."""
        for statement in self._statements:
            sure = (match for match in statement.finditer(text) if not _in_doubt(match))
            if choices := self._choices(sure):
                return choices[-1]
        return None

    def alone_on_a_line(self, text: str) -> Choice | None:
        """The last line, or the first. Lines with different labels are headings or a list."""
        lines = list(self._alone.finditer(text))
        at_an_end = [
            line for line in lines if not (text[: line.start()].strip() and text[line.end() :].strip())
        ]
        if not at_an_end:
            return None
        closes_a_discussion = at_an_end[-1] is lines[-1] and self._repeats(lines)
        if closes_a_discussion or _agree(self._choices(lines)):
            return self._choice(at_an_end[-1])
        return None

    def argued(self, text: str) -> Choice | None:
        """Prose. Where it favours several options in turn, only a conclusion counts."""
        claims = [(match, self._choice(match)) for claim in self._for for match in claim.finditer(text)]
        if len(self._labels) == 2:
            claims += [(match, self._other(match)) for match in self._against.finditer(text)]
        claims += [
            (match, Choice(tie=True))
            for match in _EQUAL.finditer(text)
            if not _TURN.search(text, match.end(), match.end() + 300)
        ]
        sure = [(match, choice) for match, choice in claims if choice and not _in_doubt(match)]
        if not sure:
            return None
        match, last = max(sure, key=lambda claim: claim[0].start())
        if _agree(choice for _, choice in sure) or _TURN.search(_lead_in(match, ends=".!?\n")):
            return last
        return Choice(reason="the reply favours more than one option")

    def leading(self, text: str) -> Choice | None:
        """As in "B. The second one", unless other labels start lines. "Response B:" is a heading."""
        lines = list(self._leading.finditer(text))
        if lines and not text[: lines[0].start()].strip() and _agree(self._choices(lines)):
            return self._choice(lines[0])
        return None

    def _repeats(self, lines: list[re.Match[str]]) -> bool:
        labels = [choice.label for choice in self._choices(lines)]
        return bool(labels) and labels[-1] in labels[:-1]

    def _choices(self, matches: Iterable[re.Match[str]]) -> list[Choice]:
        return [choice for match in matches if (choice := self._choice(match))]

    def _choice(self, match: re.Match[str]) -> Choice | None:
        spelt = match["label"]
        if spelt is None:
            return Choice(tie=True)
        if spelt in ("A", "a", "I", "i") and _WORD_AFTER_LABEL.match(match.string, match.end("label")):
            return None
        alike = (label for bare, label in self._labels.items() if bare.casefold() == spelt.casefold())
        label = self._labels.get(spelt) or next(alike, None)
        return Choice(label, span=match.span("label")) if label else None

    def _other(self, match: re.Match[str]) -> Choice | None:
        loser = self._choice(match)
        return loser and Choice(next(label for label in self._labels.values() if label != loser.label))


@lru_cache(maxsize=64)
def _reader(labels: tuple[str, ...]) -> _Reader:
    return _Reader(labels)


def _agree(choices: Iterable[Choice]) -> bool:
    return len({choice.label for choice in choices}) == 1


def _in_doubt(match: re.Match[str]) -> bool:
    """Is the claim denied, supposed or withdrawn earlier in its clause?"""
    return bool(_DOUBT.search(re.split(r"\b(?:but|so)\b", _lead_in(match, ends=".!?\n,;:"))[-1]))


def _lead_in(match: re.Match[str], *, ends: str) -> str:
    before = match.string[max(match.start() - 200, 0) : match.start()]
    return before[max(map(before.rfind, ends)) + 1 :]
