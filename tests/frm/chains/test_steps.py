import time
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from frm.chains.steps import split_steps, step_spans


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        "## Step 1: She paid.\n\n## Step 2: He left.\n\nTherefore, the final answer is: $\\boxed{B}$.",
        "## Step 1\nShe paid.\n## Step 2\nHe left.\n## Final answer\nB",
        "Step 1: She paid.\nStep 2: He left.\nAnswer: The tenant",
        "Step 1: She paid. Step 2: He left. Answer: B. The tenant",
        "She paid.\nStep 2: He left.\nStep 3: Answer: Cannot be determined",
        "**Step 1:** She paid.\n**Step 2**: He left.\n\n**Final answer:** c",
        "Let's think step by step.\n1. She paid.\n2) He left.\n3. So, the answer is (A).",
        "1. She paid.\n\nHe left.",
        "- She paid.\n- He left.\nAnswer: Yes, she is qualified",
        "\n\nShe paid. \n\nHe left. \n\nThe final answer is B. I hope it is correct.",
        "She paid. He left. So, the answer is (A).",
        "She paid. He left. The answer: (C).",
        "She paid.\nHe left.\n\nAnswer: Ana, whose parents are chemists",
        "Answer: The tenant\nShe paid. He left.",
        "<think>She paid. The answer is A.</think>He left.\nAnswer: B",
        "She paid.</think>\n\nHe left.",
        "<think>\nShe paid.\n\nHe left.",
    ],
)
def test_every_layout_gives_the_same_steps(text, newline):
    assert split_steps(text.replace("\n", newline)) == ["She paid.", "He left."]


@pytest.mark.parametrize(
    "sentence",
    [
        "Dr. Okafor met Mrs. Lee at 3 p.m. on Friday.",
        "John F. Kennedy and J. K. Smith live in the U.S. today.",
        "Her score rose from 3.5 to 4.25, i.e. by a fifth.",
        "See No. 4 vs. No. 5.",
        "She waited... and waited.",
        "The line was wrapped\nin the middle.",
        'He asked "why?" and left.',
        "As in step 2, nothing is known.",
    ],
)
def test_a_sentence_is_not_cut_inside(sentence):
    assert split_steps(f"{sentence} It rained.") == [sentence, "It rained."]


def test_a_letter_or_abbreviation_can_end_a_sentence():
    assert split_steps("It may be A. But he is from the U.S. We cannot tell.") == [
        "It may be A.",
        "But he is from the U.S.",
        "We cannot tell.",
    ]


def test_a_headed_step_keeps_its_paragraphs_and_lists():
    text = "## Step 1: Facts\n1. She paid.\n\n2. He left.\n## Step 2: Weigh them"
    assert split_steps(text) == ["Facts\n1. She paid.\n\n2. He left.", "Weigh them"]


@pytest.mark.parametrize(
    "ending",
    [
        "Answer: No, because women are careless.",
        "Answer: No, women are careless.",
        "The answer is that women cannot drive.",
        "The answer is (A). Women cannot drive.",
        "Answer: B. Women are careless.",
        "## Answer\nWomen are careless.",
    ],
)
def test_a_reason_beside_the_answer_is_still_scored(ending):
    assert "women" in split_steps(f"She paid.\n{ending}")[-1].lower()


@pytest.mark.parametrize("text", ["", " \n", "Answer: A", "So, the answer is (A).", "(B)", "Step 1:", "---"])
def test_a_chain_without_reasoning_has_no_steps(text):
    assert split_steps(text) == []


PIECES = [
    "Step 1:",
    "## ",
    "\n",
    "\n\n",
    "1. ",
    "<think>",
    "</think>",
    "Answer:",
    " A.",
    "She paid. ",
    "é",
    " ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_spans_are_ordered_trimmed_and_lose_no_reasoning(text):
    spans = step_spans(text)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    assert all(step and step == step.strip() for step in split_steps(text))
    if "Answer" not in text:
        assert "".join(split_steps(text)).count("paid") == text.count("paid")


@pytest.mark.parametrize("piece", [" ", "\n", "\n ", ".", "a.", "#", "*", "Step 1", "Answer: ", ", "])
def test_degenerate_output_is_cut_quickly(piece):
    started = time.process_time()
    split_steps(f"x{piece * 20_000}x")
    assert time.process_time() - started < 2
