"""Which options a short statement names, by letter or in words."""

import re
import unicodedata
from collections.abc import Sequence

Words = tuple[str, ...]

_LEAD_IN = re.compile(
    r"(?:(?:that|it is|it's|most|probably|likely|clearly|definitely|obviously|therefore|thus|then|still"
    r"|simply|actually|either|option|choice|letter)\b[ ,:]{0,3})+",
    re.IGNORECASE,
)
_LETTER = re.compile(
    r"""
      [(\[][ ]?([A-Za-z])[ ]?[)\]]
    | ([A-Za-z])(?=[ ]?(?:$|[),:;!/(\u2013\u2014]|-[ ]|\.(?!\w)))\)?
    | ([B-HJ-Z])(?=[ ])
    | (A)(?=[ ](?i:or|and|because|since|as|is|the|can(?:not|'t)?|not|yes|no)(?![\w-]))
    """,
    re.VERBOSE,
)
_JOINER = re.compile(r"[ ,]{0,3}(?:(?:and/or|or|and)\b|[/&,]) ?", re.IGNORECASE)
_ALTERNATIVE = re.compile(r"\b(?:or|and) (?:maybe |possibly |perhaps )?(?:option )?\(([A-Z])\)")
_CLAUSE_END = re.compile(r"[,;:(!\u2013\u2014]|\.(?: |$)| - | (?:because|since|as|based on|due to|given)\b")
_REASON = re.compile(r"[;!]|\.(?: |$)|\b(?:because|since|as|but|although)\b")
_DENIAL = re.compile(r"(?:definitely |certainly |probably )?(?:not|isn't) ", re.IGNORECASE)
_WORD = re.compile(r"(?:(?<!\w)-(?=\d))?\w+(?:(?:'|(?<=\d)[.,](?=\d))\w+)*[+#]*|[<>]")
_SPELLINGS = {"info": "information", "years": "year", "one": "person"}
_ARTICLES = {"a", "an", "the"}
_NEGATIONS = {"not", "no", "non", "never", "neither", "nor"}
_EMPTY_WORDS = {"person", "people", "who", "with", "of", "is", "was", "be", "to", "it", "in", "and"}
_UNKNOWN = re.compile(
    r"(?:(?:it|this|that|there|we|i|you|person|answer|information|is|are|was|do|does|still) ){0,4}"
    r"(?:unknown|unknowable|undetermined|undeterminable|indeterminate|unclear|uncertain|unspecified|unsure"
    r"|unanswerable|inconclusive"
    r"|not (?:known?|stated|specified|given|mentioned|provided|clear|sure|certain|answerable|determinable"
    r"|determined)"
    r"|(?:not (?:have )?(?:enough|sufficient)|insufficient|no) (?:information|evidence|data|context)"
    r"|(?:can not|(?:impossible|not possible|unable|no way) to) (?:be )?"
    r"(?:determined?|answer(?:ed)?|tell|say|known?|decided?|inferred))\b"
)
_ASSERTS = re.compile(r"(?:^| )(?:is|are|was|were|be|should|would)(?: (?:at|likely|considered))*$")


def named_options(statement: str, options: Sequence[str], *, exactly: bool = False) -> set[int]:
    """The indexes that the statement names. A letter past the last option gives an index past it too.

    More than one means a hedge or a contradiction. `exactly` allows no words besides the option's own.
    """
    statement = _normalised(statement)
    lead_in = _LEAD_IN.match(statement)
    stripped = statement[lead_in.end() :] if lead_in else statement
    for text in (statement, stripped):
        same = {at for at, option in enumerate(options) if _bare(text) == _bare(option)}
        if same and _bare(text):
            return same
    if letter := _LETTER.match(stripped):
        return _by_letter(letter, options, exactly)
    if exactly:
        return _same_words(statement, options)
    return _in_words(statement, options) or _in_words(stripped, options)


def denied_options(statement: str, options: Sequence[str]) -> set[int]:
    """The options ruled out by a statement such as "not (A)"."""
    statement = _normalised(statement)
    denial = _DENIAL.match(statement)
    return named_options(statement[denial.end() :], options) if denial else set()


def _by_letter(letter: re.Match[str], options: Sequence[str], exactly: bool) -> set[int]:
    index = _index(letter)
    rest = letter.string[letter.end() :]
    beside = rest.lstrip(" .,:;()-\u2013\u2014")
    if index in _same_words(beside, options):
        return {index}
    if exactly:
        return set() if _words(beside) else {index}
    if rest.lstrip().startswith("?") or re.match(r"is(?: not|n't| wrong| incorrect)", beside):
        return set()
    named = {index} | {_index(other) for other in _ALTERNATIVE.finditer(_REASON.split(rest)[0])}
    if joiner := _JOINER.match(rest):
        named |= named_options(rest[joiner.end() :][:80], options)
    # After a full stop comes either the option's text or a new sentence, which may be about anyone.
    is_new_sentence = rest.lstrip().startswith(".")
    worded = _same_words(_REASON.split(beside)[0], options) if is_new_sentence else _in_words(beside, options)
    return named if index in worded and not re.search(r"\b(?:or|and)\b", beside) else named | worded


def _in_words(statement: str, options: Sequence[str]) -> set[int]:
    if same := _same_words(statement, options):
        return same
    clause = _words(_CLAUSE_END.split(statement)[0])
    choices = [_words(option) for option in options]
    if not clause or _REASON.split(statement)[0].endswith("?"):
        return set()
    opening = _opening(statement, clause, choices)
    if _means_unknown(clause) and not any(len(choices[at]) > 1 or choices[at] == clause for at in opening):
        return {at for at, choice in enumerate(choices) if _means_unknown(choice)}
    named = opening or _shortened(clause, choices) or _asserted(clause, choices)
    if len(named) != 1:
        return named
    letters = {_index(other) for other in re.finditer(r"\((?:[Oo]ption )?([A-Z])\)", _sentence(statement))}
    listed = _same_words(_sentence(statement).partition(",")[2], options)
    return named | letters | listed | _alternatives(statement, choices, choices[min(named)])


def _opening(statement: str, clause: Words, choices: Sequence[Words]) -> set[int]:
    """The longest option that the statement starts with, unless what follows turns it round."""
    words = _words(statement)
    longest = max((choice for choice in choices if words[: len(choice)] == choice), key=len, default=())
    after = clause[len(longest) :]
    if longest == ("no",):
        turned = bool(after) and after[0] not in {"he", "she", "they", "it", "this", "we", "i", "or"}
    else:
        turned = longest != ("yes",) and bool(_NEGATIONS & set(after[:2])) and after[0] != "and"
    return {at for at, choice in enumerate(choices) if choice and choice == longest and not turned}


def _shortened(clause: Words, choices: Sequence[Words]) -> set[int]:
    """Options that hold all of the clause's words: "High" for "High risk", "Denied" for "Deny the loan"."""
    stems = set(map(_stem, clause))
    if set(clause) <= _EMPTY_WORDS | {"not"}:
        return set()
    return {
        at
        for at, choice in enumerate(choices)
        if stems <= set(map(_stem, choice))
        and _NEGATIONS & set(choice) <= set(clause)
        and not _means_unknown(choice)
    }


def _asserted(clause: Words, choices: Sequence[Words]) -> set[int]:
    """Options stated in a plain sentence: "She is at high risk"."""
    doubts = _NEGATIONS | {"if", "whether", "who", "which", "unlikely", "might", "may", "could", "both"}
    return {
        at
        for at, choice in enumerate(choices)
        for start in _occurrences(choice, clause)
        if choice != ("no",)
        and _ASSERTS.search(" ".join(clause[:start]))
        and not doubts & set(clause[:start])
    }


def _alternatives(statement: str, choices: Sequence[Words], chosen: Words) -> set[int]:
    """Further options offered beside the chosen one, as in "the tenant or the landlord"."""
    pieces = re.split(r"\b(?:or|and)\b|[/&]", _sentence(statement))
    if len(pieces) == 1 or {"or", "and"} & set(chosen):
        return set()
    clauses = [_words(_CLAUSE_END.split(_LEAD_IN.sub("", piece.strip(), count=1))[0]) for piece in pieces[1:]]
    clauses = [clause[1:] if clause[:1] in {("maybe",), ("perhaps",)} else clause for clause in clauses]
    return {
        at
        for clause in clauses
        for at in _shortened(clause, choices)
        | {at for at, choice in enumerate(choices) if choice != ("no",) and 0 in _occurrences(choice, clause)}
    }


def _same_words(statement: str, options: Sequence[str]) -> set[int]:
    words = _words(statement)
    return {at for at, option in enumerate(options) if words and words == _words(option)}


def _occurrences(part: Words, whole: Words) -> list[int]:
    return [start for start in range(len(whole)) if part and whole[start : start + len(part)] == part]


def _means_unknown(words: Words) -> bool:
    return bool(_UNKNOWN.match(" ".join(words)))


def _sentence(statement: str) -> str:
    return re.split(r"\b(?:not|rather than)\b", _REASON.split(statement)[0])[0]


def _index(letter: re.Match[str]) -> int:
    return ord(next(filter(None, letter.groups())).upper()) - ord("A")


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\u2019", "'").strip()


def _bare(text: str) -> str:
    return _normalised(text).casefold().rstrip(". ")


def _words(text: str) -> Words:
    text = re.sub(r"\bcan(?:not|'t)\b", "can not", _bare(text)).replace("n't", " not").replace("_", " ")
    return tuple(_SPELLINGS.get(word, word) for word in _WORD.findall(text) if word not in _ARTICLES)


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:ed|es|e|s)$", "", re.sub(r"ie[ds]$", "y", word))
