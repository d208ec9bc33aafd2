import dspy
import pytest

from optimizers.paraphrase_checks import paraphrase_fault
from optimizers.paraphraser import Paraphraser
from tests.fakes import fake_model, paraphraser_of
from zepo.errors import ModelError

START = "Compare the two responses and choose the one with better coherence."


@pytest.mark.parametrize(
    ("paraphrase", "fault"),
    [
        ("Which of the two responses has better coherence?", None),
        ("Judging by coherence, choose the stronger of the responses.", None),
        ("Choose the response that is easier to follow.", "drops 'coherence'"),
        ("Choose the response with worse coherence.", "reverse"),
        ("Do not choose the response with better coherence.", "reverse"),
        ("It seems that one response has better coherence.", "replies"),
        ("Sure! Choose the response with better coherence.", "replies"),
        ("Choose the first response for its better coherence.", "names an option"),
        ("Choose response B if its coherence is better.", "names an option"),
        ("Choose response 2 if its coherence is better.", "names an option"),
        ("Of the two responses, the longer has better coherence.", "replies"),
        ("Compare the two responses, ensuring they have the same coherence.", "no longer asks"),
        ("Choose the response with better coherence, grammar, spelling, humour and rhyme.", "adds"),
        ("Choose the {x} response with better coherence.", "placeholders"),
        ("Coherence?", "shorter"),
        ("Write a poem on the coherence of laser light.", "too little in common"),
    ],
)
def test_drifted_paraphrases_are_caught(paraphrase, fault):
    found = paraphrase_fault(paraphrase, START, keep=["coherence"])
    assert found is None if fault is None else fault in found


def test_paraphrases_are_new_distinct_and_faithful():
    good = ["Which response has better coherence?", "Choose the response with better coherence."]
    model = paraphraser_of(START.upper(), good[0], "", good[0].lower(), "Pick one.", f'"{good[1]}"')
    paraphraser = Paraphraser(model)
    assert isinstance(paraphraser, dspy.Module)
    assert paraphraser(START, count=5, keep=["coherence"]).paraphrases == good
    assert paraphraser(START, count=5, keep=["coherence"], tried=good[:1]).paraphrases == good[1:]
    assert {query.temperature for query in model.backend.asked} == {0.9}


def test_the_least_alike_are_chosen_and_the_examples_subjects_do_not_stray_in():
    near, far = START.replace("choose", "pick"), "Which response has better coherence?"
    model = paraphraser_of(near, "For coherence, which translation is the better response?", far)
    assert Paraphraser(model)(START, count=1, keep=["coherence"]).paraphrases == [far]


def test_a_failing_model_surfaces_as_our_error():
    def refuse(text, query):
        raise ModelError("the key was refused")

    with pytest.raises(ModelError, match="the key was refused"):
        Paraphraser(fake_model(write=refuse))(START, count=1)
