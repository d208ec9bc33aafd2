import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tasks import PAIR_SETS, load_pairs
from tasks.shortening import first_words, last_words
from tests.tasks.files import save
from zepo.errors import InputError


@pytest.fixture
def dialogue(tmp_path):
    rows = [
        {
            "source": "hello there \n how are you \n\n",
            "context": "cats purr \n",
            "system_id": name,
            "system_output": f"reply of {name} ",
            "scores": {"overall": overall, "groundedness": 3 - overall},
        }
        for name, overall in [("good", 3), ("poor", 0.1 + 0.2), ("equally poor", 0.3)]
    ]
    save(tmp_path / "topical_chat/topical_chat.json", rows)
    return tmp_path


def winners(pairs):
    return [{"a": pair.author_a, "b": pair.author_b, "tie": None}[pair.label] for pair in pairs]


def test_labels_follow_the_scores_of_the_aspect(dialogue):
    assert winners(load_pairs("topical_chat", data_dir=dialogue)) == ["good", "good", None]
    grounded = load_pairs("topical_chat", data_dir=dialogue, aspect="groundedness")
    assert winners(grounded) == ["poor", "equally poor", None]
    assert all(pair.a == f"reply of {pair.author_a}" for pair in grounded)


@pytest.mark.parametrize(
    ("aspect", "words", "shown"),
    [
        ("overall", None, "hello there\nhow are you"),
        ("overall", 4, "there\nhow are you"),
        ("overall", 0, ""),
        ("groundedness", 1, "you\n\nFact: cats purr"),
        ("groundedness", 0, "Fact: cats purr"),
    ],
)
def test_a_dialogue_keeps_its_end_and_shows_its_fact_only_for_groundedness(dialogue, aspect, words, shown):
    pairs = load_pairs("topical_chat", data_dir=dialogue, aspect=aspect, source_words=words)
    assert {pair.input for pair in pairs} == {shown}


def test_a_missing_score_is_named(dialogue):
    with pytest.raises(InputError, match=r"topical_chat\.json.* 1.*no score for 'coherence'"):
        load_pairs("topical_chat", data_dir=dialogue, aspect="coherence")


@given(st.text(" \nab"), st.integers(0, 8))
def test_shortening_keeps_whole_words_from_the_right_end(text, count):
    assert first_words(text, count).split() == text.split()[:count]
    assert last_words(text, count).split() == text.split()[::-1][:count][::-1]


def test_an_article_loses_its_html_and_keeps_its_start(tmp_path):
    source = "It&#x27;s <b>true</b>.</p><p>1 &lt; 2 and 3 > 2. More follows."
    rows = [
        {"doc_id": 7, "source": source, "system_output": text, "scores": {"coherence": 1}} for text in "xy"
    ]
    save(tmp_path / "newsroom/newsroom.json", rows)
    (pair,) = load_pairs("newsroom", data_dir=tmp_path, source_words=9)
    assert pair.input == "It's true.\n1 < 2 and 3 > 2."


@pytest.mark.parametrize(
    ("name", "count", "documents"),
    [("topical_chat", 900, 60), ("newsroom", 1260, 60), ("summeval", 6600, 100), ("llmbar", 100, 100)],
)
def test_documents_stay_apart_without_their_source(shared_data, name, count, documents):
    pairs = load_pairs(name, data_dir=shared_data, aspect=PAIR_SETS[name].aspects[-1], source_words=0)
    assert (len({pair.id for pair in pairs}), len({pair.cluster for pair in pairs})) == (count, documents)
    assert {pair.input for pair in pairs} == {""}


def test_no_system_keeps_to_the_first_slot_whatever_the_aspect(shared_data):
    sides = {
        tuple(pair.author_a for pair in load_pairs("topical_chat", data_dir=shared_data, aspect=aspect))
        for aspect in PAIR_SETS["topical_chat"].aspects
    }
    (first,) = sides
    assert [count / 300 for count in Counter(first).values()] == pytest.approx([0.5] * 6, abs=0.1)


def test_summeval_scores_are_the_experts_means(shared_data):
    pair = load_pairs("summeval", data_dir=shared_data)[0]
    assert {pair.author_a: pair.score_a, pair.author_b: pair.score_b}["M8"] == pytest.approx(5 / 3)


def test_the_preferred_side_of_mt_bench_is_kept(shared_data):
    rows = json.loads((shared_data / "llmbar/mt_bench.json").read_text())
    pairs = load_pairs("mt_bench", data_dir=shared_data)
    assert [getattr(pair, pair.label) for pair in pairs] == [row[f"output_{row['label']}"] for row in rows]
