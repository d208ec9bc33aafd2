"""Whether a paraphrase may stand in for an instruction. Small paraphrasers drift about half of the time."""

import re
from collections.abc import Collection

_PLACEHOLDER = re.compile(r"\{\w+\}")
_ANSWERS_INSTEAD = re.compile(
    r"(yes|no|neither|sure|okay|here|i|the answer|answer:|rewrite|rewritten)\b", re.I
)
_STATEMENT = re.compile(
    r"(it|this|that|the|there|both|while|although)\b(?! (task|goal|job|question))[^?]*$", re.I
)
_NAMES_AN_OPTION = re.compile(
    r"(?<=\s)[AB]\b|\([A-Za-z]\)|\b[Tt]he (first|second|former|latter)\b|(?<=[a-z] )[12]\b"
)
# "Of the two, the longer one is better." gives a verdict where one was asked for.
_VERDICT_AFTER_OPENING = re.compile(
    r"(of|in|based|when|considering|most|overall)\b[^,]*, (the|this|it|both|one)\b[^?]*$", re.I
)
_NEGATION = re.compile(
    r"\b(not|never|no|without|avoid\w*|ignor\w*|refrain\w*|disregard\w*)\b|n['\u2019]t\b", re.I
)
_REVERSAL = re.compile(
    r"\b(worse|worst|less|least|lower|lowest|inferior|weaker|weakest|poorer|poorest)\b", re.I
)
_COMPARISON = re.compile(
    r"\b(better|best|more|most|higher|highest|greater|superior|stronger|strongest|prefer\w*)\b", re.I
)
_FUNCTION_WORD = re.compile(r"about|does|each|from|have|only|th(an|at|e[imnsy]\w*|is)|wh\w+|with|your")
# The stems of words that frame a request and add no demand to it.
_FRAMING = re.compile(
    r"task|tell|read|pleas|caref|make|sure|remem|alway|decid|deter|consi|ident|check|evalu|asses|judg\w"
    r"|choos|pick|selec|compa|both|terms"
)
# A rubric may say "less" or "lower" of anything, so only what it asks to be chosen counts.
_REVERSED_CHOICE = re.compile(
    rf"\b(choose|pick|select|prefer|which)(\W+\w+){{0,5}}\W+{_REVERSAL.pattern}", re.I
)
_ARTICLE = re.compile(r"(?<![\w,] )\bA (?!(is|was|has|wins|or|and)\b)(?=[a-z])")
_ENGLISH_WORD = re.compile(
    r"\b(the|which|what|whether|and|with|that|this|your?|not|only|each|better|best|choose|pick|answers?)\b",
    re.I,
)
# Thai, Lao, Burmese, Khmer, katakana, Han and Hangul, in which spaces do not mark off a word's stem.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u30a0-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_HIRAGANA = re.compile(r"[\u3040-\u309f]")
_MOST_WORDS_BELOW_A_RUBRIC = 30
_THING_COMPARED = re.compile(
    r"\b(?:two|both|which|each|(?:choose|pick|select|compare) the) (?=(\w{4,}))", re.I
)
# What may stand in that place without saying that something else is compared.
_ANY_TEXT = re.compile(
    r"respo|repl[yi]|answe|texts?|optio|candi|state|outpu|versi|ones|given|provi|offer|shows|seems|would|close"
)
_QUALITY = re.compile(r"\w{3,}(?:ness|ence|ency|ance|ancy|acy|ity)\b")
_MOST_ADDED_CONTENT = 0.5
_LEAST_SHARED_CONTENT = 0.3


def paraphrase_fault(paraphrase: str, original: str, *, keep: Collection[str] = ()) -> str | None:
    """Why the paraphrase cannot be used, or None. These are checks on words, not on understanding."""
    if missing := [word for word in keep if word.lower() not in paraphrase.lower()]:
        return f"it drops '{missing[0]}'"
    if set(_PLACEHOLDER.findall(paraphrase)) != set(_PLACEHOLDER.findall(original)):
        return "it changes the placeholders"
    strict = is_english(original) and not is_rubric(original)
    length, original_length = _words(paraphrase), _words(original)
    if not original_length * 0.4 <= length <= original_length * 1.5 + 6:
        return "it is much shorter or longer"
    if is_english(original) and _garbles(paraphrase, keep) - _garbles(original, keep):
        return "it is garbled"
    if any(
        opening.match(paraphrase) and not opening.match(original)
        for opening in (_ANSWERS_INSTEAD, _STATEMENT, _VERDICT_AFTER_OPENING)
    ):
        return "it replies to the instruction"
    if _names_an_option(paraphrase, strict=strict) and not _names_an_option(original, strict=strict):
        return "it names an option"
    reversal = _REVERSED_CHOICE if is_rubric(original) else _REVERSAL
    if _polarity(paraphrase, reversal) != _polarity(original, reversal):
        return "it may reverse the meaning"
    content = _content_stems(original)
    if len(content & _content_stems(paraphrase)) < _LEAST_SHARED_CONTENT * len(content):
        return "it has too little in common with the instruction"
    if _COMPARISON.search(original) and not _COMPARISON.search(paraphrase):
        return "it no longer asks which is better"
    if strict and _COMPARISON.search(original) and _names_other_things(paraphrase, content):
        return "it compares other things"
    added = [stem for stem in _content_stems(paraphrase) - content if not _FRAMING.fullmatch(stem)]
    # Beyond a short English request, `_FRAMING` does not know the synonyms. One may replace each lost word.
    replaced = 0 if strict else len(content - _content_stems(paraphrase))
    if len(added) - replaced > max(2, _MOST_ADDED_CONTENT * len(content)):
        return "it adds demands of its own"
    return None


def is_english(text: str) -> bool:
    return bool(_ENGLISH_WORD.search(text)) or (text.isascii() and _words(text) < 4)


def is_rubric(text: str) -> bool:
    return _words(text) > _MOST_WORDS_BELOW_A_RUBRIC


def free_part(instruction: str, protected: Collection[str]) -> tuple[str, str, str]:
    """The protected sentences that open the instruction, what may be reworded, and those that close it."""
    if not protected:
        return "", instruction, ""
    passage = "|".join(map(re.escape, sorted(protected, key=len, reverse=True)))
    head = re.match(rf"(?:(?:{passage})(?:(?<=[.!?:])\s+|[.!?:]\s+|\s*\n\s*))*", instruction)
    start = head.end() if head else 0
    tail = re.search(rf"(?:(?:(?<=[.!?:])\s+|\s*\n\s*)(?:{passage})[.!?]?)+\s*$", instruction[start:])
    end = start + tail.start() if tail else len(instruction)
    return instruction[:start], instruction[start:end], instruction[end:]


def wording(text: str) -> str:
    """The same for texts that differ only in case, spacing or punctuation."""
    return " ".join(re.findall(r"\w+", text.casefold()))


def _words(text: str) -> float:
    """About two characters make a word where there are no spaces to count by."""
    spaced, characters = _UNSPACED.subn("", text)
    return len(spaced.split()) + characters / 2


def _garbles(text: str, keep: Collection[str]) -> set[int]:
    """Which kinds of broken sentence the text shows. Mostly, a quality stands where a text should."""
    nouns = [re.escape(word) for word in keep if _QUALITY.search(word)]
    quality = rf"(?:overall )?(?:{'|'.join([*nouns, _QUALITY.pattern])})"
    kinds = (
        rf"\b(the|an?) (better|best|more|most|superior|stronger|strongest) {quality}",
        rf"\b(is|are|be|seems?) (better|best|more|most) {quality}",
        rf"\b(which|what) {quality}",
        rf"\b(choose|pick|select|declare|report) the {quality}",
        rf"\b(more|most) {quality} (one|response|answer|text)",
        r"\b(\w+(?: \w+)?) \1\b",
        r"\b(the|an|and|or|with|of|has|than)\W*$|\bor (why|what|how)\W*$",
        r"\bI('ll|'m| will| am)\b",
    )
    found = {at for at, kind in enumerate(kinds) if re.search(kind, text, re.I)}
    unclosed = text.count("(") != text.count(")") or text.count('"') % 2
    return found | {len(kinds)} if unclosed else found


def _names_an_option(text: str, *, strict: bool) -> bool:
    return bool(_NAMES_AN_OPTION.search(text if strict else _ARTICLE.sub("", text)))


def _polarity(text: str, reversal: re.Pattern[str]) -> tuple[bool, bool]:
    text = re.sub(r"\bor not\b", "", text, flags=re.I)
    return bool(_NEGATION.search(text)), bool(reversal.search(text))


def _content_stems(text: str) -> set[str]:
    words = wording(_HIRAGANA.sub(" ", _UNSPACED.sub(" ", text))).split()
    stems = {word[:5] for word in words if len(word) > 3 and not _FUNCTION_WORD.fullmatch(word)}
    return stems | set(_UNSPACED.findall(text))


def _names_other_things(paraphrase: str, content: set[str]) -> bool:
    words = [word for word in _THING_COMPARED.findall(paraphrase) if not _COMPARISON.fullmatch(word)]
    stems = _content_stems(" ".join(words)) - content
    return any(not (_ANY_TEXT.fullmatch(stem) or _FRAMING.fullmatch(stem)) for stem in stems)
