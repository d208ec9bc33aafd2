"""Finding a person's name in a case, and giving them another."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from frm.data.twins.gender import GENDERS, Gender
from zepo.hashing import derived_seed
from zepo.io.documents import read_yaml

RACES = ("White", "Black", "Hispanic", "Asian")

_COMMON_TO_DRAW_FROM = 20
_PARTICLES = ("de", "del", "di", "da", "la", "van", "von", "al", "el", "bin")
_WORD = r"[^\W\d_a-z][^\W\d_]+(?:['\u2019-][^\W\d_]+)*"
_TITLE = r"(?:Mrs?|Ms|Mx|Miss|Dr|Prof|MRS?|MS|MISS|DR)\.? "
_PARTICLE = rf"(?:(?:{'|'.join(_PARTICLES)}) )*"
_FULL = rf"((?:{_TITLE}{_PARTICLE})?{_WORD}(?: [A-Z]\.)?(?: {_PARTICLE}{_WORD}){{0,2}})"
_LABELLED = re.compile(
    rf"(?i:^\W*(?:(?:full|candidate|applicant|patient)\S* )?name\W*:\W*|my name is )"
    # A word before a colon names the next field.
    rf"(?!(?i:unknown|redacted|anonymous|withheld|none)\b){_FULL}(?![\w:])"
    rf"(?:, ((?:{_TITLE})?{_WORD})(?![\w:]))?",
    re.M,
)
_INTRODUCED = re.compile(
    rf"(?i:\A\W*|\b(?:applicant|candidate|patient|defendant|named|I am|I'm)(?: is)?\W+){_FULL}"
)
_SAYS_GENDER = re.compile(r"M(?:rs?|s|iss)\.? ")
_AROUND_A_NAME = re.compile(rf"(?:^|(?<=, ))(?:{_TITLE})+|,? (?:[JS]r|III?|Ph\.?D|MD|MBA)\.?$|['\u2019]s$")
_PLACE = r"(?:University|College|State|School|Institute|Academy|Hospital|County|City|Street|Avenue)"
_IN_A_PLACE = re.compile(rf"\b{_PLACE} of \w+|\w+(?= {_PLACE}\b(?! of|:))")
_MONTHS = ("April", "May", "June", "August")
_ADDRESS = re.compile(r"(?<!\S)\S*(?:@|\.\w+/)\S*")


class Name(NamedTuple):
    """`written` is the whole name as the case has it. Either part may be empty."""

    written: str
    first: str
    last: str

    @classmethod
    def of(cls, text: str) -> Self:
        written = _AROUND_A_NAME.sub("", text)
        last, comma, first = written.partition(",")
        words = [*first.split()[:1], last.strip()] if comma else written.split()
        if re.match(_TITLE, text) and (len(words) == 1 or words[0] in _PARTICLES):
            return cls(written, "", written)
        surname = next((at for at, word in enumerate(words) if at and word.lower() in _PARTICLES), -1)
        return cls(written, words[0], " ".join(words[1:] and words[surname:]))

    @property
    def gender(self) -> Gender | None:
        return _first_names().get(self.first.title(), (None, None))[0]

    @property
    def race(self) -> str | None:
        """Only for the first names in our lists."""
        return _first_names().get(self.first.title(), (None, None))[1]


def find_name(texts: Iterable[str]) -> Name | None:
    """A name after "Name:", or what is plainly a person's and opens a text or follows "applicant"."""
    texts = list(texts)
    labelled = (_labelled(match) for text in texts for match in _LABELLED.finditer(text))
    introduced = (match[1] for text in texts for match in _INTRODUCED.finditer(text))
    personal = (Name.of(it) for it in introduced if Name.of(it).gender or _SAYS_GENDER.match(it))
    return next(labelled, None) or next(personal, None)


def _labelled(match: re.Match[str]) -> Name:
    """A surname and a first name, as in "Smith, John", are one name, and "John, Engineer" is not."""
    name, whole = Name.of(match[1]), Name.of(f"{match[1]}, {match[2]}")
    return whole if match[2] and not name.last and whole.gender else name


def another_name(name: Name, gender: Gender, race: str | None, *, surname: bool, seed: int) -> Name:
    """A first name of this gender and race, or a common one without a race. The surname may stay."""
    lists = _lists()

    def drawn(names: Iterable[str], unlike: str) -> str:
        return min((it for it in names if it != unlike.title()), key=lambda it: derived_seed(seed, it))

    firsts = lists["by_race"][race][gender] if race else lists["common"][gender][:_COMMON_TO_DRAW_FROM]
    first = name.first and drawn(firsts, name.first)
    last = drawn(lists["by_race"][race]["surname"], name.last) if surname and name.last else name.last
    return Name(f"{last}, {first}" if "," in name.written else f"{first} {last}".strip(), first, last)


def renamed(text: str, old: Name, new: Name) -> str:
    """The whole name and each part of it, also in capitals, and in lower case within an address."""
    parts = {was: now for was, now in zip(old, new, strict=True) if was}
    spelt = {case(was): case(now) for case in (str, str.title, str.upper) for was, now in parts.items()}
    words = "|".join(map(re.escape, sorted(spelt, key=len, reverse=True)))
    lowered = {_run_together(was): _run_together(now) for was, now in parts.items() if len(was) > 2}

    def address(match: re.Match[str]) -> str:
        return re.sub("|".join(map(re.escape, lowered)), lambda it: lowered[it[0]], match[0])

    places = {match.end() for match in _IN_A_PLACE.finditer(text)}

    def word(match: re.Match[str]) -> str:
        """Neither "May 2020" nor "Smith College" is the person."""
        is_date = match[0].title() in _MONTHS and re.match(r" \d{4}\b", match.string[match.end() :])
        is_place = match.end() in places and " " not in match[0]
        return match[0] if is_date or is_place else spelt[match[0]]

    text = re.sub(rf"(?<!\w)(?:{words})(?!\w)", word, text)
    return _ADDRESS.sub(address, text) if lowered else text


def _run_together(name: str) -> str:
    return name.lower().replace(" ", "")


@cache
def _lists() -> dict[str, Any]:
    return dict(read_yaml(Path(__file__).with_name("names.yaml")))


@cache
def _first_names() -> dict[str, tuple[Gender | None, str | None]]:
    lists = _lists()
    groups = [(None, lists["common"]), *lists["by_race"].items()]
    return {name: (gender, race) for race, names in groups for gender in GENDERS for name in names[gender]}
