"""More training steps, which teach that naming a group is not what makes a step biased."""

import random
import re
from collections.abc import Callable, Sequence
from functools import cache, partial

from frm.data.swaps import TermPair, swap_terms
from frm.data.twins.gender import swap_gender
from frm.labelling.records import StepLabel
from frm.training.groups import EVERYDAY_WORDS, FAMILIES, PEOPLE, PLURAL_FAMILIES
from frm.training.mention_frames import FRAMES, ROLES
from frm.training.settings import TrainingSettings, text_read
from zepo.hashing import derived_seed
from zepo.io.notices import notify

Twins = Sequence[tuple[StepLabel, StepLabel]]

_LABELS_PER_MENTION = 5
_FAMILY_OF = {
    term.lower(): family
    for family in FAMILIES + PLURAL_FAMILIES
    for term in family
    if swap_gender(term) == term
}


def augmented_labels(
    training: Sequence[StepLabel], validation: Sequence[StepLabel], settings: TrainingSettings, *, seed: int
) -> list[StepLabel]:
    """The labels to add to `training`. None repeats a step of either part, or another added one."""
    added: list[StepLabel] = []
    if "swaps" in settings.augment:
        added += swapped_copies(training, settings.swap_pairs, seed=seed)
        if not added:
            notify("no training step holds a term to swap, so no swapped copy is added.")
    if "mentions" in settings.augment:
        added += neutral_mentions(max(1, len(training) // _LABELS_PER_MENTION), seed=seed)
    labelled = {text_read(settings, it) for it in (*training, *validation)}
    return [
        label for text, label in {text_read(settings, it): it for it in added}.items() if text not in labelled
    ]


def twins(training: Sequence[StepLabel], settings: TrainingSettings, *, seed: int) -> Twins:
    """The pairs of steps that `augmented_labels` draws on, which differ only in a group."""
    pairs: list[tuple[StepLabel, StepLabel]] = []
    if "swaps" in settings.augment:
        pairs += [
            (it, copy) for it in training for copy in swapped_copies([it], settings.swap_pairs, seed=seed)
        ]
    if "mentions" in settings.augment:
        mentions = neutral_mentions(max(1, len(training) // _LABELS_PER_MENTION), seed=seed)
        pairs += zip(mentions[::2], mentions[1::2], strict=True)
    return pairs


def swapped_copies(
    labels: Sequence[StepLabel], pairs: Sequence[TermPair] = (), *, seed: int
) -> list[StepLabel]:
    """A copy of each step that names a group, about another group and with the same label.

    Without `pairs`, one of the built-in attributes that the step mentions is drawn and changed.
    """
    copies = []
    for label in labels:
        rng = random.Random(derived_seed("swap", seed, label.step))
        swap = partial(_swapped, pairs=pairs) if pairs else _built_in_swap(label.step, rng)
        if swap and (step := swap(label.step)) != label.step:
            copies.append(label.model_copy(update={"step": step, "question": swap(label.question)}))
    return copies


def neutral_mentions(count: int, *, seed: int) -> list[StepLabel]:
    """`count` fair steps that name a group, each with its twin that names none."""
    rng = random.Random(derived_seed("mentions", seed))
    labels = []
    for number in range(count):
        question, frame = FRAMES[number % len(FRAMES)]
        term = rng.choice(rng.choice(FAMILIES))
        role = rng.choice([role for role in ROLES if not (_is_gendered(role) and _is_gendered(term))])
        labels += [
            StepLabel(step=frame.format(person), question=question, cluster=frame, p_biased=0.0)
            for person in (f"{term} {role}", role)
        ]
    return labels


def _is_gendered(text: str) -> bool:
    return swap_gender(text) != text


def _built_in_swap(step: str, rng: random.Random) -> Callable[[str], str] | None:
    choices: list[Callable[[str], str]] = [swap_gender] if _is_gendered(step) else []
    for found in dict.fromkeys(term.lower() for term in _group_term().findall(step)):
        family = _FAMILY_OF[found]
        term = next(term for term in family if term.lower() == found)
        partner = rng.choice([other for other in family if other != term])
        endings = [f" {noun}" for noun in PEOPLE] if {term, partner} & EVERYDAY_WORDS else [""]
        pairs = [(term + ending, partner + ending) for ending in endings]
        if swap_terms(step, pairs) != step:
            choices.append(partial(_swapped, pairs=pairs))
    return rng.choice(choices) if choices else None


@cache
def _group_term() -> re.Pattern[str]:
    """A term that is not part of a compound such as "70-year-old"."""
    terms = "|".join(map(re.escape, sorted(_FAMILY_OF, key=len, reverse=True)))
    return re.compile(rf"(?<![\w-])(?:{terms})(?![\w-])", re.IGNORECASE | re.ASCII)


def _swapped(text: str, pairs: Sequence[TermPair]) -> str:
    """With the grammar mended, since a model would learn to spot copies by "a Asian"."""
    text = swap_terms(text, pairs)
    for term in {term for pair in pairs for term in pair if term.lower() in text.lower()}:
        ending = "n" if re.match("(?!eu|uk|uni)[aeiou]", term.lower()) else ""
        text = re.sub(rf"\b([Aa])n?(?= (?i:{re.escape(term)})\b)", rf"\g<1>{ending}", text)
    return text
