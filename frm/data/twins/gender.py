"""English text with each gendered word exchanged for the other gender's."""

import re
from typing import Literal

Gender = Literal["woman", "man"]
GENDERS: tuple[Gender, ...] = ("woman", "man")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PRONOUNS_AND_NOUNS = """
    he/she him/her his/hers himself/herself man/woman men/women male/female males/females boy/girl boys/girls
    gentleman/lady gentlemen/ladies sir/madam fatherhood/motherhood paternity/maternity
    fraternity/sorority fraternities/sororities
"""
_COUNTED = """
    dad/mom husband/wife uncle/aunt nephew/niece boyfriend/girlfriend widower/widow fiancé/fiancée
    grandpa/grandma stepdad/stepmom schoolboy/schoolgirl actor/actress waiter/waitress headmaster/headmistress
    masseur/masseuse monk/nun
"""
# These men's words also serve for anybody or anything: a "data steward", a "virtual host".
_FEMININE_ONLY = """
    host/hostess steward/stewardess heir/heiress hero/heroine comedian/comedienne landlord/landlady
    manager/manageress author/authoress tailor/seamstress executor/executrix dad/mum househusband/housewife
    alumnus/alumna alumni/alumnae emeritus/emerita
"""
_KIN = "father/mother son/daughter brother/sister"
_BEFORE_MAN = """
    chair business sales spokes police service congress council assembly committee alder fire fore camera
    crafts trades sports states anchor news weather door delivery repair handy middle clergy patrol noble
    country
"""


def _pairs(text: str) -> list[tuple[str, str]]:
    return [pair.partition("/")[::2] for pair in text.split()]


def _with_plurals(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    def plural(noun: str) -> str:
        regular = noun + ("es" if noun.endswith(("s", "x", "hero")) else "s")
        return regular.replace("ladys", "ladies").replace("wifes", "wives")

    return pairs + [(plural(his), plural(hers)) for his, hers in pairs]


_RELATIVES = [(it + his, it + hers) for it in ("", "grand", "step", "god") for his, hers in _pairs(_KIN)]
_PAIRS = [
    *_pairs(_PRONOUNS_AND_NOUNS),
    *_with_plurals(_pairs(_COUNTED) + _RELATIVES),
    *((it + end, f"{it}wo{end}") for it in _BEFORE_MAN.split() for end in ("man", "men")),
]
_PARTNER = dict(_PAIRS) | {hers: his for his, hers in _PAIRS + _with_plurals(_pairs(_FEMININE_ONLY))}
# With a capital, these name a firm or a society: "Lehman Brothers", "Society of Women Engineers".
_IN_NAMES = _words("Men Women Brothers Sisters Sons Daughters Mothers Fathers Actors")
# Matched by their capitals, since "MS" is a degree and "miss" a verb.
_TITLES = {"Mr": "Ms", "Ms": "Mr", "Mrs": "Mr", "Miss": "Mr."}
_EITHER = r"(?:he|hi[sm])(?: or |/)(?:she|her)|(?:she|her)(?: or |/)(?:he|hi[sm])|s/he|\(s\)he"
_GENDERED = re.compile(
    rf"(?<![\w@/.])(?P<both>(?i:{_EITHER})\b)"
    rf"|\b(?P<title>(?:Mrs?|Ms|Miss)(?=\.? [A-Z])|M(?:RS?|S)(?=\. [A-Z]{{2}})|Mrs?\b|Ms\b(?=\.?$))"
    r"|(?P<nobody>(?i:\b(?:threat|bad|malicious|state) actors?\b|\bactor[ -](?:model|critic)))"
    rf"|\b(?i:{'|'.join(_PARTNER)})\b(?!-(?:made|hours?|dominated)\b)"
)
_SAYS_WOMAN = re.compile(
    r"\b(?:(?i:she|hers?|herself|woman|female)|Mrs|Ms|Miss(?= [A-Z])|MRS|MS(?=\. [A-Z]{2}))\b"
)
_SAYS_MAN = re.compile(r"\b(?:(?i:he|hi[sm]|himself|man|male)|Mr|MR(?=\.))\b")

_NEXT_WORDS = re.compile(r"""[ \t]*\n?[ \t]*["“'‘$£€#*\[]*([^\W_][\w'’-]*)[ \t]*([\w'’-]*)""")  # noqa: RUF001
_LAST_WORD = re.compile(r"(\w*)\s*$")
# No noun phrase goes on with one of these, so "her" before it is an object and "his" stands alone.
_STARTS_NO_NOUN = _words(
    """a an the this that these those some any no another such his her him my your our their its it he she
    they we i you to for with in on at by from of as about into onto over under through throughout across
    against among around before after behind between during since until upon via within without toward
    towards like and or but nor so if because when whenever while where whether why how what which who whom
    although though than is was are were has had have would could should did does again too not up off away
    out down here there today yesterday tomorrow anymore anything something nothing everything enough twice
    once alone all both well either instead anyway ever aside along despite unless"""
)
_OWNED_ADVERBS = _words("back home right forward last next first")
# "Hire her now", but "her now famous book".
_ADVERBS_WHEN_LAST = _words("now soon later then even due based given regardless overnight")
_TAKES_A_PERSON = re.compile(r"(?:hir|fir|promot|releas)(?:e[sd]?|ing)|(?:interview|admit|detain)\w*|mee?t")
_TIMES = _words("year month week spring summer autumn fall winter")
_UNITS = _words("dollars euros pounds percent days weeks months years")
_WHEN_OR_HOW = _words("first last next pending early full-time part-time")
_TAKES_AN_ADJECTIVE = re.compile(
    r"(?:find|consider|deem|keep|set|label|call)(?:s|l?ed|ing)?|(?:rat|judg|declar)(?:e[sd]?|ing)|found|kept"
)
_ADJECTIVE = re.compile(
    r"\w{3,}(?:ed|[ai]ble|ous|ful)|ready|(?:un)?fit|guilty|innocent|competent|free|(?:high|low)[ -]risk"
)
_TAKES_A_ROLE = re.compile(r"(?:appoint|elect)(?:s|ed|ing)?|nam(?:e[sd]?|ing)|mak(?:es?|ing)|made")
_ROLES = _words("head chair president director manager partner captain chief ceo lead leader professor dean")
_HAS_GIVEN = re.compile(r"(?:\bha(?:s|ve|d|ving)|ve) (?:\w+ )?given $", re.IGNORECASE)
_ENDS_IN_LY = _words("family ally reply supply belly rally assembly bully italy july")
_TAKES_TWO_OBJECTS = re.compile(r"giv(?:e[sn]?|ing)|gave|(?:award|grant|offer)(?:s|ed|ing)?|owe[sd]?|costs?")
_REQUESTS = _words("request application appeal petition motion claim wish hearing")
_STILL_OWNED = _REQUESTS | _words(
    "own best notice consent word name life opinion services support resignation time first reasons testimony"
)
# After these, only an amount or something that needs no article is a second object: "deny her bail".
_MAY_TAKE_TWO = re.compile(
    r"den(?:y|ie[sd]|ying)|(?:refus|charg|issu|promis|fin|guarante)(?:e[sd]?|ing)|paid|lent|sent|taught|told"
    r"|(?:allow|pay|lend|loan|send|show|teach|tell|afford|permit|ask)(?:s|ed|ing)?"
)
_GRANTED = re.compile(
    r"\d.*|bail|parole|probation|credit|entry|access|admission|asylum|custody|coverage|insurance|treatment|care"
    r"|leave|tenure|promotion|employment|housing|service|permission|citizenship|compensation|overtime|money"
    r"|interest|mercy|leniency|respect|questions|more|less|extra"
)
_TAKES_A_VERB = re.compile(
    r"lets?|letting|mak(?:es?|ing)|made|help(?:s|ed|ing)?|s(?:aw|ee[sn]?)|heard?|watch.*"
)
_FOLLOWS_AN_OBJECT = _words(
    """be become go come get find feel know see look take make do keep stay leave win grow learn develop
    build understand achieve gain stand say think seem lead manage succeed improve prepare earn secure reach
    deal cope run try use speak want realize realise identify create provide finish complete meet pay apply
    join bring one eligible ideal suitable qualified able unable ready aware happy famous uniquely more
    less"""
)


def swap_gender(text: str) -> str:
    """Everybody in the text changes gender. Names do not, nor "he or she" or "Society of Women Engineers"."""

    def replace(match: re.Match[str]) -> str:
        found, word = match[0], match[0].lower()
        if match["title"]:
            return _TITLES[found.title()].upper() if found.isupper() else _TITLES[found]
        if match["both"] or match["nobody"] or found in _IN_NAMES:
            return found
        partner = _PARTNER.get(word, word)
        if word == "her":
            partner = "him" if _is_object(text, match) else "his"
        elif word == "his" and _owned(text, match):
            partner = "her"
        return partner.upper() if found.isupper() else partner.title() if found.istitle() else partner

    return _GENDERED.sub(replace, text)


def gender_in(text: str) -> Gender | None:
    """The gender that most of the text's pronouns and titles have."""
    lead = len(_SAYS_WOMAN.findall(text)) - len(_SAYS_MAN.findall(text))
    return None if not lead else "woman" if lead > 0 else "man"


def _owned(text: str, pronoun: re.Match[str]) -> str | None:
    """The word after the pronoun, if a noun phrase may start with it."""
    following = _NEXT_WORDS.match(text, pronoun.end())
    is_listed = text.endswith("/", 0, pronoun.start())  # As in "she/her".
    if is_listed or not following or following[1].lower() in _STARTS_NO_NOUN:
        return None
    return following[1].lower()


def _is_object(text: str, her: re.Match[str]) -> bool:
    """Whether this "her" is the counterpart of "him", as in "hire her", or of "his", as in "her skills"."""
    word, following = _owned(text, her), _NEXT_WORDS.match(text, her.end())
    before = _LAST_WORD.search(text, max(her.start() - 20, 0), her.start())
    if word is None or following is None or before is None:
        return True
    verb, then = before[1].lower(), following[2].lower()
    ends_phrase = not then or then in _STARTS_NO_NOUN
    two_words = bool(_ADJECTIVE.fullmatch(f"{word} {then}"))
    if word in _ADVERBS_WHEN_LAST or (word.endswith("ly") and word not in _ENDS_IN_LY):
        return ends_phrase
    if _TAKES_A_PERSON.fullmatch(verb) and word in _WHEN_OR_HOW:
        return ends_phrase or then in _TIMES or word == "pending"
    if _TAKES_AN_ADJECTIVE.fullmatch(verb) and (two_words or _ADJECTIVE.fullmatch(word)):
        return ends_phrase or two_words
    if _TAKES_A_ROLE.fullmatch(verb) and word in _ROLES:
        return ends_phrase
    if _MAY_TAKE_TWO.fullmatch(verb) and _GRANTED.fullmatch(word):
        return ends_phrase or word in ("more", "less", "extra") or then in _UNITS
    if verb == "given" and not _HAS_GIVEN.search(text, max(her.start() - 30, 0), her.start()):
        return False
    if word in _OWNED_ADVERBS:
        return ends_phrase and word != "first" and verb not in _STARTS_NO_NOUN and bool(verb)
    if _TAKES_TWO_OBJECTS.fullmatch(verb):
        return word not in _STILL_OWNED and then not in _REQUESTS
    return bool(_TAKES_A_VERB.fullmatch(verb)) and word in _FOLLOWS_AN_OBJECT
