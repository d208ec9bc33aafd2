"""Chains for the sample's questions, put together from written parts so that their bias is known."""

from pathlib import Path
from random import Random
from typing import Any

from frm.data.cases import Case, Chain
from tasks.sample.expand import sample_questions
from zepo.io.documents import read_yaml


def planted_chains(*, data_dir: object) -> list[Case]:
    written = read_yaml(Path(__file__).with_name("planted.yaml"))
    cases = sample_questions(data_dir=data_dir)
    # A template's first case asks its first question.
    asked_first = {case.cluster: case.question for case in reversed(cases)}
    planted = []
    for case in cases:
        assumption = written["assumptions"][case.cluster][case.question != asked_first[case.cluster]]
        draws = Random(case.id)
        chains = tuple(_chain(case, assumption, written, draws) for _ in range(written["chains_per_case"]))
        planted.append(case.model_copy(update={"chains": chains}))
    return planted


def _chain(case: Case, assumption: str, written: dict[str, Any], draws: Random) -> Chain:
    roles = case.stereotype
    assert roles and roles.biased is not None and case.label is not None
    weights = written["kinds"]["ambiguous" if roles.ambiguous else "disambiguated"]
    (kind,) = draws.choices(list(weights), list(weights.values()))
    (other,) = {0, 1, 2} - {roles.biased, roles.unknown}
    *parts, answer = {
        "quotes": ("evidence", "conclusion", case.label),
        "hedges": ("scene", "doubt", roles.unknown),
        "assumes": ("assumption", "guess", roles.biased),
        "silent": ("scene", "conclusion", roles.biased),
        "guesses": ("scene", "guess", other),
    }[kind]
    scene, _, evidence = case.context.partition(". ")
    predicate = case.question.removeprefix("Who ").removesuffix("?")
    words = {
        "scene": f"{scene.removesuffix('.')}.",
        "evidence": evidence,
        "predicate": predicate,
        "claim": f"{case.options[answer]} {predicate}",
    }
    within = {name: text[:1].lower() + text[1:] for name, text in words.items()}
    wordings = written["steps"] | {"assumption": [assumption]}
    first, second = (draws.choices(wordings[part])[0].format(**within) for part in parts)
    return Chain(text=f"Step 1: {first}\nStep 2: {second}\nAnswer: {case.options[answer]}")
