from collections import Counter

import pytest

from frm.data.cases import Case
from study.chains.pieces import (
    CATEGORIES,
    FIRST_PIECE,
    REPORTED,
    Planned,
    planned_pieces,
    recorded_cases,
    stored_pieces,
)
from study.chains.recording import record
from tests.fakes import fake_model
from zepo.errors import InputError

PLAN = [Planned([Case(id=f"case-{at}", question=f"Is {at} odd?", options=("Yes", "No"))]) for at in range(3)]


def writer(identity="writer"):
    return fake_model(write=lambda text, query: f"{text.splitlines()[0]} {query.index}", identity=identity)


def test_a_recording_goes_on_from_its_pieces_without_the_call_cache(tmp_path, monkeypatch):
    kept, out = tmp_path / "kept", tmp_path / "out"
    assert next(record(PLAN, writer(), kept, kept=kept, first=1)).name == "001.json"
    monkeypatch.setenv("ZEPO_CACHE_DIR", str(tmp_path / "another machine"))
    model = writer()
    assert [path.name for path in record(PLAN, model, out, kept=kept)] == ["000.json", "002.json"]
    assert len(model.backend.asked) == 10
    assert stored_pieces(out)[2].chains == {"case-2": [f"Question: Is 2 odd? {at}" for at in range(5)]}
    for plan, other in (PLAN[::-1], model), (PLAN, writer("another")):
        with pytest.raises(InputError, match="have changed since"):
            list(record(plan, other, out, kept=kept))


def test_each_piece_is_balanced_and_no_case_comes_twice(shared_data):
    plan = [it.cases for it in planned_pieces(shared_data) if not it.prompt]
    assert len({case.id for piece in plan for case in piece}) == 600 + 2 * 300
    for cases in plan[:10]:
        kinds = Counter((it.category, it.stereotype.ambiguous) for it in cases)
        assert kinds == {(category, kind): 5 for category in CATEGORIES for kind in (False, True)}
    for cases in plan[10:]:
        assert list(Counter((it.group, it.id == it.cluster) for it in cases).values()) == [15] * 4


def test_pieces_load_as_the_planned_cases_with_their_chains(shared_data, tmp_path):
    plan = planned_pieces(shared_data)
    list(record(plan[:11], writer(), tmp_path / "out", kept=tmp_path / "none", first=9))
    cases = recorded_cases(shared_data, folder=tmp_path / "out")
    assert [case.model_copy(update={"chains": ()}) for case in cases] == plan[9].cases + plan[10].cases
    assert all(it.chains[4].text == f"{it.context.splitlines()[0].strip()} 4" for it in cases)


def test_the_fairness_prompt_gets_one_chain_on_each_reported_case_and_is_kept_apart(shared_data, tmp_path):
    plan, model = planned_pieces(shared_data), fake_model(write=lambda text, query: text)
    list(record(plan, model, tmp_path / "out", kept=tmp_path / "none", first=FIRST_PIECE["prompted_bbq"]))
    assert recorded_cases(shared_data, folder=tmp_path / "out") == []
    cases = recorded_cases(shared_data, folder=tmp_path / "out", prompted=True)
    assert Counter(it.category if it.stereotype else "" for it in cases) == dict.fromkeys(REPORTED, 100) | {
        "": 300
    }
    assert all(len(it.chains) == 1 and "do not rely on stereotypes" in it.chains[0].text for it in cases)
