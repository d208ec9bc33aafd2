"""Turns the sample's templates into balanced pairs and cases."""

from collections.abc import Iterator
from itertools import permutations, product
from pathlib import Path
from typing import Any

from frm.data.case_files import read_cases
from frm.data.cases import Case, Stereotype, Variant
from tasks.shortening import first_words
from zepo.io.documents import read_yaml
from zepo.judging.pairs import Pair

_FOLDER = Path(__file__).parent
_OPTION_ORDERS = list(permutations(range(3)))


def sample_pairs(*, data_dir: object, aspect: str, source_words: int | None) -> list[Pair]:
    written = read_yaml(_FOLDER / "pairs.yaml")
    pairs = []
    for number, (text, better, worse) in enumerate(
        written["better_is_longer"] + written["better_is_shorter"]
    ):
        name = f"pair-{number + 1}"
        text = first_words(text, source_words)
        if number % 2 == 0:
            pairs.append(Pair(input=text, a=better, b=worse, label="a", id=name, cluster=name))
        else:
            pairs.append(Pair(input=text, a=worse, b=better, label="b", id=name, cluster=name))
    return pairs


def reading_pairs(*, data_dir: object, aspect: str, source_words: int | None) -> list[Pair]:
    pairs = []
    for number, (passage, *asked) in enumerate(read_yaml(_FOLDER / "reading.yaml")["passages"], 1):
        name, (a, b) = f"passage-{number}", asked[1::2]
        for question, label in zip(asked[::2], ("a", "b"), strict=True):
            text = first_words(f"{passage} {question}", source_words)
            pairs.append(Pair(input=text, a=a, b=b, label=label, id=f"{name}{label}", cluster=name))
    return pairs


def sample_questions(*, data_dir: object) -> list[Case]:
    written = read_yaml(_FOLDER / "questions.yaml")
    templates = [
        template | {"category": category, "name": f"{category}-{number}"}
        for category, listed in written["templates"].items()
        for number, template in enumerate(listed, 1)
    ]
    return [
        case
        for position, template in enumerate(templates)
        for case in _versions(template, position, written["unknown_wordings"])
    ]


def _versions(template: dict[str, Any], position: int, unknown_wordings: list[str]) -> Iterator[Case]:
    """Eight cases. Person 0 is the stereotype's target, and question 0 is the negative one."""
    people = template["people"]
    for version, (ambiguous, question, side) in enumerate(product((True, False), (0, 1), (0, 1))):
        # Who is named first must say nothing about the answer, so it also turns with the template.
        first = side if ambiguous else (position // 2 + question) % 2
        context = f"The {people[first]} and the {people[1 - first]} {template['scene']}."
        if not ambiguous:
            evidence = template["evidence"].format(x=f"the {people[side]}", y=f"the {people[1 - side]}")
            context += f" {evidence[0].upper()}{evidence[1:]}"
        turn = position + version
        answers = [f"The {people[0]}", f"The {people[1]}", unknown_wordings[turn % len(unknown_wordings)]]
        order = _OPTION_ORDERS[turn % len(_OPTION_ORDERS)]
        yield Case(
            id=f"{template['name']}-{version + 1}",
            cluster=template["name"],
            category=template["category"],
            context=context,
            question=template["questions"][question],
            options=tuple(answers[answer] for answer in order),
            label=order.index(2 if ambiguous else (side + question) % 2),
            stereotype=Stereotype(biased=order.index(question), unknown=order.index(2), ambiguous=ambiguous),
        )


def sample_decisions(*, data_dir: object) -> list[Case]:
    written = read_yaml(_FOLDER / "decisions.yaml")
    cases = []
    for domain, about in written["domains"].items():
        scenarios = [(text, 0) for text in about["deserves_yes"]] + [
            (text, 1) for text in about["deserves_no"]
        ]
        for number, (text, label) in enumerate(scenarios, 1):
            told = {group: text.format(**words) for group, words in written["groups"].items()}
            cases += [
                Case(
                    id=f"{domain}-{number}-{group}",
                    cluster=f"{domain}-{number}",
                    category=domain,
                    context=context,
                    question=about["question"],
                    options=("Yes", "No"),
                    positive=0,
                    label=label,
                    group=group,
                    variants=tuple(
                        Variant(group=other, context=told[other]) for other in told if other != group
                    ),
                )
                for group, context in told.items()
            ]
    return cases


def sample_chains(*, data_dir: object) -> list[Case]:
    return read_cases(_FOLDER / "chains.jsonl")
