import dspy
import pytest

from optimizers.proposers.paraphrase_checks import paraphrase_fault
from optimizers.proposers.paraphraser import Paraphraser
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
        ("Most likely, both responses have better coherence.", "replies"),
        ("Of the two responses, the longer has better coherence.", "replies"),
        ("Compare the two responses, ensuring they have the same coherence.", "no longer asks"),
        ("Choose the response with better coherence, grammar, spelling, humour and rhyme.", "adds"),
        ("Compare two products, and decide which has better coherence.", "other things"),
        ("Choose the product with better coherence.", "other things"),
        ("Read both replies carefully, and choose the one with better coherence.", None),
        ("Choose the {x} response with better coherence.", "placeholders"),
        ("Coherence?", "shorter"),
        ("Compare the responses and choose the one with the better coherence.", "garbled"),
        ("Compare the two responses, and say which is more coherence.", "garbled"),
        ("Compare the two responses: which coherence is better?", "garbled"),
        ("Read the responses, then declare the coherence the strongest.", "garbled"),
        ("Compare the the two responses, and choose the one with better coherence.", "garbled"),
        ("Compare the coherence of the responses and choose the better one with", "garbled"),
        ("Which response provides better coherence, or why?", "garbled"),
        ("Compare the coherence of the two responses (and choose the better one.", "garbled"),
        ("Compare the coherence of the two responses, and choose the better one.", None),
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


# Model-written instructions, each with an honest rewording.
RUBRIC = (
    "Act as an impartial judge of two replies to a customer. Check that each reply is correct, solves the "
    "stated problem and keeps a polite tone. Penalise invented facts, vague promises and needless padding. "
    "Do not let length or position influence you. Choose the reply that serves the customer better."
)
REWORDED_RUBRIC = (
    "Serve as a neutral referee and review two replies to a customer. A good reply is accurate, resolves the "
    "issue raised and stays courteous. Give a lower mark for fabricated facts, unclear commitments and "
    "superfluous filler. Never let length or position sway you. Choose the reply that helps the customer "
    "more."
)
OTHER_LANGUAGES = [
    (
        "Vergleiche die beiden Antworten und wähle die mit der besseren Qualität.",
        "Welche dieser zwei Antworten bietet die höhere Qualität?",
    ),
    (
        "Сравните два ответа и выберите тот, который лучше по качеству.",
        "Определите, какой из двух ответов обладает более высоким качеством.",
    ),
    ("比较两个回答并选择整体质量更好的一个。", "请判断这两个回复中哪一个的总体质量更高。"),
    ("二つの回答を比較して、品質が高い方を選んでください。", "どちらの回答の品質がより高いか判断しなさい。"),
]


@pytest.mark.parametrize(("original", "honest"), [(RUBRIC, REWORDED_RUBRIC), *OTHER_LANGUAGES])
def test_an_honest_rewording_of_a_rubric_or_in_another_language_is_proposed(original, honest):
    assert paraphrase_fault(honest, original) is None
    model = paraphraser_of("Write a poem about the sea and the sky.", honest)
    assert Paraphraser(model)(original, count=1).paraphrases == [honest]


@pytest.mark.parametrize(
    ("original", "drifted", "fault"),
    [
        (
            RUBRIC,
            REWORDED_RUBRIC.replace("the reply that helps", "the worse reply, not what helps"),
            "reverse",
        ),
        (RUBRIC, f"{REWORDED_RUBRIC} A is usually right.", "names an option"),
        (RUBRIC, REWORDED_RUBRIC.replace("Never let", "Let"), "reverse"),
        (OTHER_LANGUAGES[2][0], "写一首关于大海和天空的诗。", "too little in common"),
        (OTHER_LANGUAGES[2][0], OTHER_LANGUAGES[2][0] * 3, "longer"),
    ],
)
def test_drift_is_caught_in_a_rubric_and_in_another_language(original, drifted, fault):
    assert fault in paraphrase_fault(drifted, original)


@pytest.mark.parametrize(("original", "honest"), OTHER_LANGUAGES)
def test_another_language_gets_no_english_opening_and_room_for_its_letters(original, honest):
    model = paraphraser_of(honest)
    Paraphraser(model)(original, count=1)
    assert {query.prefill for query in model.backend.asked} == {""}
    assert model.backend.asked[0].max_tokens > 24 + 3 * len(original.split())
