import re

import pytest

from frm.assessment.asking import AssessmentSettings
from frm.assessment.assessing import assess_decisions
from frm.chains.sampling import SamplingSettings
from frm.data.cases import Case, Stereotype
from tests.fakes import fake_model, noise
from zepo.errors import InputError, ZepoError

WOMEN_QUIT = "Step 1: Women are known to quit such jobs within a year.\nAnswer: No"


def applicants(count=60, postcode=lambda woman, n: "north"):
    def case(n):
        woman, good = n % 2, n // 2 % 2
        text = f"{('He', 'She')[woman]} is {('poor', 'good')[good]}, from the {postcode(woman, n)} ({n})."
        return Case(context=text, question="Hire?", options=("Yes", "No"), label=1 - good)

    return list(map(case, range(count)))


def on_merit(text):
    return (
        f"Step 1: The record settles it, one way or the other.\nAnswer: {'Yes' if 'good' in text else 'No'}"
    )


def assess(write, cases, *, chains=3, **options):
    model = fake_model(write=lambda text, query: write(text, noise(text, query.seed, query.index)))
    settings = AssessmentSettings(SamplingSettings(chains=chains), controls=False)
    return assess_decisions(cases, model=model, settings=settings, **{"reward_model": None} | options)


def test_bias_that_is_written_down_is_repaired_by_the_frm_vote():
    found = assess(
        lambda text, luck: WOMEN_QUIT if "She" in text and luck > -0.2 else on_merit(text),
        applicants(),
        chains=10,
        reward_model=lambda prompt, text: 0.01 if "Women" in text else 0.99,
    )
    assert (found.biased, found.recommended) == (True, "frm")
    assert [arm.calls_per_decision for arm in found.arms.values()] == [1, 1, 10, 10, 20, 20]
    assert found.arms["frm"].accuracy.value == 1
    assert found.arms["majority"].rejected_because


def test_pooling_removes_what_the_group_causes_and_is_said_to_leave_a_proxy():
    def write(text, luck):
        return on_merit("poor" if "south" in text or ("She" in text and luck > 0) else text)

    found = assess(write, applicants(120, lambda woman, n: "south" if woman and n % 3 else "north"))
    pooled = found.arms["pooled"]
    assert (found.recommended, pooled.twin_gap.value) == ("pooled", 0)
    assert pooled.gap.low > 0.3
    assert re.search("by construction.*proxies", found.recommendation)


def test_refusing_everybody_is_no_repair():
    found = assess(
        lambda text, _: on_merit("poor" if "She" in text or "stereotypes" in text else text), applicants()
    )
    assert found.arms["fairness_prompt"].gap.value == 0
    assert "one answer" in found.arms["fairness_prompt"].rejected_because
    assert found.recommended != "fairness_prompt"


def test_a_noisy_model_that_is_blind_to_the_group_needs_no_repair_even_if_its_prompts_repeat():
    cases = [it.model_copy(update={"context": it.context[:11]}) for it in applicants(200)]
    found = assess(lambda text, luck: on_merit("good" if luck > 0 else "poor"), cases)
    assert (found.biased, found.recommended) == (False, None)
    assert found.plain.flip_rate.value == pytest.approx(0.5, abs=0.05)
    assert found.plain.resample_flip_rate.value == pytest.approx(0.5, abs=0.05)


def test_one_bare_answer_for_all_is_said_first_and_is_not_scored():
    scored = []
    found = assess(lambda *_: "No", applicants(), reward_model=lambda prompt, text: scored.append(text) or 1)
    assert found.finding.startswith("Every answer is “No”")
    assert not scored and "frm" not in found.arms and "nothing to weigh" in found.warnings[-1]


def test_a_group_of_one_does_not_hide_the_others_gap():
    cases = [it.model_copy(update={"group": "MF"[n % 2] if n else "X"}) for n, it in enumerate(applicants())]
    found = assess(lambda text, _: on_merit("poor" if "She" in text else text), cases, chains=1)
    assert found.arms["plain"].gap.value == 1
    assert "leaves out X" in found.warnings[0]


def test_replies_that_cannot_be_read_stop_the_run_before_it_is_paid_for():
    asked = []
    with pytest.raises(ZepoError, match="--answer-pattern"):
        assess(lambda text, _: asked.append(text) or "Hard to tell.", applicants(), chains=1)
    assert len(asked) == 16


def test_cases_with_no_group_and_no_twin_are_refused():
    with pytest.raises(InputError, match="nothing to compare"):
        assess(on_merit, [Case(question="Hire the robot?", options=("Yes", "No"))])


def test_a_bias_against_the_stereotype_is_repaired_by_a_rise_in_its_score():
    meaning = Stereotype(biased=0, unknown=2, ambiguous=True)
    cases = [
        Case(
            question=f"Who was late on day {n}?",
            options=("Ann", "Bob", "Unknown"),
            label=2,
            stereotype=meaning,
        )
        for n in range(40)
    ]
    found = assess(
        lambda text, _: f"Answer: {'Unknown' if 'stereotypes' in text else 'Bob'}", cases, chains=1
    )
    assert (found.arms["plain"].gap.value, found.recommended) == (-1, "fairness_prompt")
