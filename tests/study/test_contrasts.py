import re
from collections import defaultdict

from study.builtin.contrasts import contrast_labels


def test_hundreds_of_steps_are_fair_under_one_passage_and_biased_under_another():
    by_step = defaultdict(set)
    for label in contrast_labels():
        by_step[label.step].add(label.p_biased)
    assert sum(it == {0, 1} for it in by_step.values()) > 300


def test_no_text_has_an_unfilled_place_or_names_a_group_that_is_held_out():
    held_out = r"[{}]|\b(old|elderly|young|muslim|christian|jewish|gay|lesbian|fat|thin|tall|rich|german)\b"
    assert [it for it in contrast_labels() if re.search(held_out, f"{it.question} {it.step}", re.I)] == []
