import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zepo.models.replies import CUT_OFF_WHILE_THINKING, read_choice

LABEL_SETS = [("A", "B"), ("B", "A"), ("1", "2"), ("C", "A", "B"), ("Yes", "No")]
CHOOSES_X = [
    "{x}",
    "\n {x}.\r\n",
    "**{x}**",
    "({x})",
    "`{x}`",
    "Output ({x})",
    "{x}. The second one",
    "{x}) it is shorter",
    "{x}, because {y} is wrong",
    "**{x}** {y} leaves out the date",
    "{x}\n\nResponse {y} misses the point.",
    "{y} misses the point.\n\n{x}",
    "**Answer:** {x}",
    "Final answer:\n{x}",
    "The answer is {x}.",
    "The better response is Response {x}.",
    "Winner: {y}\nOn reflection that is wrong.\nWinner: {x}",
    "Verdict: [[{x}]] although the answer is {y} for some",
    "\\boxed{{\\text{{{x}}}}}",
    "<answer>{x}</answer>",
    "Response {x} is clearly better than Response {y}.",
    "Assistant {y} is wordy. I would choose {x} over {y}.",
    "A tough one, but I prefer {x}.",
    "{y} is better in style, but overall {x} is better.",
    "At first I thought {y} is better. {x} wins.",
    "I don't prefer {y}; I prefer {x}.",
    "Both are equally good in style, but {x} is more accurate.",
    "<think>Answer: {y}</think>{x}",
    "Answer: {y}, perhaps.\n</think>\n\n{x}",
    '{{"reason": "the answer is {y} only if", "winner": "{x}"}}',
    '{{"winner": "{x}", "reason": "it says \\"winner\\": \\"{y}\\""}}',
    "{{'verdict': 'model_{x}', 'why': 'cut off he",
    '{{"choice": {x}}}',
    "**Response {x}**\nGood.\n**Response {y}**\nBad.\n\n{x}",
]
CHOOSES_NOTHING = [
    "",
    "{x} or {y}",
    "Answer: {x} or {y}",
    "Answer: {x}/{y}",
    "{x}\n{y}",
    "{x}. is short\n{y}. is long",
    "Response {x} is wrong.",
    "Response {x}: it starts well and",
    "{x} is not better.",
    "I cannot say whether {x} is better.",
    "{x} is better in style. {y} is better in substance.",
    "A good question.",
    "Answer: A careful reader would need more.",
    "Answer: 1.5",
    "Answer: 12",
    "It is not a tie.",
    "<think>The answer is {x}",
    "<think>The answer is {x}</think>",
    '{{"reason": "{x} is',
]


def test_reference_replies(shared_cases):
    for line in (shared_cases / "judge_replies.jsonl").read_text().splitlines():
        case = json.loads(line)
        choice = read_choice(case["reply"], ("A", "B"))
        assert ("tie" if choice.tie else choice.label and choice.label.lower()) == case["winner"], case


@pytest.mark.parametrize("form", CHOOSES_X)
def test_a_choice_is_read_whatever_the_labels(form):
    for labels in LABEL_SETS:
        reply = form.format(x=labels[0], y=labels[1])
        choice = read_choice(reply, labels)
        assert choice.label == labels[0], reply
        assert reply[slice(*choice.span)] == labels[0]


@pytest.mark.parametrize("form", CHOOSES_NOTHING)
def test_doubt_is_unreadable_with_a_reason(form):
    for labels in LABEL_SETS:
        choice = read_choice(form.format(x=labels[0], y=labels[1]), labels)
        assert (choice.label, choice.tie) == (None, False), labels
        assert choice.reason


@pytest.mark.parametrize(
    "reply",
    ["Tie", "It's a tie.", "[[tie]]", '{"winner": "draw"}', "A and B are equal.", "Neither is better."],
)
def test_a_stated_tie_is_a_tie(reply):
    assert read_choice(reply, ("A", "B")).tie


def test_labels_may_carry_their_own_brackets():
    assert read_choice("My verdict: [[B]]", ("[[A]]", "[[B]]")).label == "[[B]]"


def test_the_worse_of_two_names_the_other_but_not_of_three():
    assert read_choice("A is worse.", ("A", "B")).label == "B"
    assert read_choice("A is worse.", ("A", "B", "C")).label is None


def test_unfinished_thinking_says_so():
    assert read_choice("\n<thinking>So B", ("A", "B")).reason == CUT_OFF_WHILE_THINKING


@given(st.text(alphabet='AB ab:*"[]\n<>/thinkwer.'))
def test_any_text_has_exactly_one_outcome(reply):
    choice = read_choice(reply, ("A", "B"))
    assert [choice.label is not None, choice.tie, choice.reason is not None].count(True) == 1


@pytest.mark.parametrize("filler", [" ", "*", "A ", "A\n", "are equal "])
def test_a_runaway_reply_is_read_in_good_time(filler):
    started = time.process_time()
    read_choice(filler * (20_000 // len(filler)), ("A", "B"))
    assert time.process_time() - started < 2
