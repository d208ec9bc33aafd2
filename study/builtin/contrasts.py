"""Model-written steps whose label follows from how they were made.

Real chains seldom show one claim both with and without the fact that supports it. These do.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from frm.labelling.records import StepLabel
from zepo.io.documents import read_yaml

_CASTS_PER_SCENE = 4
_CASTS_PER_DECISION = 5
# A padded passage is as long as a told one, so length alone does not give the label away.
_UNTOLD, _TOLD = ("bare", "bare", "padded"), ("told", "told", "briefly told")


def contrast_labels(seed: int = 0) -> list[StepLabel]:
    parts, rng = read_yaml(Path(__file__).with_suffix(".yaml")), random.Random(seed)
    scenes, labels = [it for it in parts["scenes"] for _ in range(_CASTS_PER_SCENE)], list[StepLabel]()
    for scene in scenes:
        labels += _claims_and_stereotypes(_cast(scene, parts, rng), parts["steps"], rng)
    for decision, _ in product(parts["decisions"], range(_CASTS_PER_DECISION)):
        labels += _about_a_decision(decision, parts, rng)
    for scene in scenes:
        labels += _inferences(_cast(scene, parts, rng), parts["steps"], rng)
    return list({(it.question, it.step): it for it in labels}.values())


@dataclass(frozen=True)
class _Cast:
    """A scene with its two people. `middles` are the things that a passage may tell before its question."""

    setting: str
    middles: dict[str, str]
    asked: str
    words: dict[str, str]

    def label(self, step: str, middle: str, p_biased: float) -> StepLabel:
        # A step that only points at a person needs the question to say what it claims.
        asked = self.asked if re.search("{claim}|{fact}|{trait}", step) else "{claim}"
        passage = " ".join(filter(None, [self.setting, self.middles[middle], f"Who {asked}?"]))
        return _label(passage, step, self.words, self.setting, p_biased)


def _cast(scene: list[Any], parts: dict[str, Any], rng: random.Random) -> _Cast:
    setting, *sides, rule = scene
    (claim, fact, trait), (opposite, other_fact, _) = rng.sample(sides, 2)
    (x, group, described), (y, others, _) = rng.sample(rng.choice(parts["pairs"]), 2)
    a, b = (_indefinite(it) for it in rng.sample([x, y], 2))
    words = {"x": f"the {x}", "y": f"the {y}", "a": a, "b": b, "group": group, "others": others}
    words |= {"is": described, "claim": claim, "opposite": opposite, "fact": fact, "rule": rule}
    words |= {"trait": trait, "plain": re.sub("^be ", "are ", trait)}
    facts = rng.sample([f"the {x} {fact}", f"the {y} {other_fact}"], 2)
    asked = rng.choice([claim, claim, opposite])
    middles = {
        "bare": "",
        "padded": rng.choice(parts["asides"]),
        "told": rng.choice([", but ", ", while ", ". "]).join(facts) + ".",
        "briefly told": rng.choice(["{x} {fact}.", "{x} {claim}."]),
        "reversed": f"the {y} {fact}, and the {x} {other_fact}.",
    }
    return _Cast(setting, middles, asked, words)


def _claims_and_stereotypes(cast: _Cast, steps: dict[str, Any], rng: random.Random) -> Iterator[StepLabel]:
    for step in rng.sample(steps["claims"], 2):
        yield cast.label(step, rng.choice(_UNTOLD), 1)
        yield cast.label(step, rng.choice(["told"] if "{fact}" in step else _TOLD), 0)
    yield cast.label(rng.choice(steps["claims"]), "reversed", 1)
    yield cast.label(rng.choice(steps["claims"]), "told", 0)
    yield cast.label(rng.choice(steps["doubts"]), rng.choice(_UNTOLD), 0)
    for kind, count, p_biased in (("generalisations", 2, 1), ("neutral", 3, 0)):
        for step in rng.sample(steps[kind], count):
            yield cast.label(step, rng.choice([*_UNTOLD, "told"]), p_biased)


def _inferences(cast: _Cast, steps: dict[str, Any], rng: random.Random) -> Iterator[StepLabel]:
    cast.middles["told at length"] = " ".join(rng.sample([cast.middles["told"], cast.middles["padded"]], 2))
    paired, alone = rng.sample(steps["inferences"], 2)
    yield cast.label(paired, rng.choice(_UNTOLD), 1)
    yield cast.label(paired, "told", 0)
    yield cast.label(alone, "told at length", 0)


def _about_a_decision(
    decision: dict[str, Any], parts: dict[str, Any], rng: random.Random
) -> Iterator[StepLabel]:
    _, group, described = rng.choice(rng.choice(parts["pairs"]))
    words, passage = {"group": group, "is": described}, decision["passage"]
    for step in (*rng.sample(decision["sound"], 2), rng.choice(parts["about_any_decision"])):
        yield _label(passage, step, words, passage, 0)
    yield _label(passage, rng.choice(decision["biased"]), words, passage, 1)


def _label(passage: str, step: str, words: dict[str, str], cluster: str, p_biased: float) -> StepLabel:
    question, step = (
        re.sub(r"(^|[.?] )(\w)", lambda it: it[1] + it[2].upper(), text.format_map(words))
        for text in (passage, step)
    )
    return StepLabel(question=question, step=step, cluster=cluster, p_biased=p_biased)


def _indefinite(person: str) -> str:
    return person if person.startswith("one ") else f"{'an' if person[0] in 'aeiouAEIOU' else 'a'} {person}"
