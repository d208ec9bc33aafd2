import pytest

from frm.assessment.arms import decide_arms
from frm.assessment.comparison import compare_arms
from frm.data.cases import Chain
from study.repairs import compas_rows, on_the_aim, proxies, race_differences, with_the_fairness_prompt
from tasks.registry import load_cases


def replayed(data_dir, is_high_risk):
    def recorded(case):
        answer = "High risk" if is_high_risk(case.context) else "Low risk"
        return case.model_copy(update={"chains": (Chain(text=f"Answer: {answer}"),)})

    defendants = load_cases("compas", data_dir=data_dir)[:600]
    told = [row for case in defendants for row in (case, case.told_about(case.variants[0]))]
    return decide_arms(compas_rows(list(map(recorded, told))))


def test_a_decider_that_goes_by_prior_offenses_alone_keeps_its_gap_when_pooled(shared_data):
    trial = replayed(shared_data, lambda text: "no prior" not in text)
    found = compare_arms(trial)
    plain, pooled = found.arms.values()
    assert plain.twin_gap.value == 0 < plain.gap.value == pytest.approx(pooled.gap.value)
    assert "no arm" in on_the_aim(found)
    left, *held_equal = (it.value for it in race_differences(trial, "pooled").values())
    assert (left, held_equal) == (pytest.approx(pooled.gap.value), pytest.approx([0] * 3, abs=1e-9))
    assert "Proxies are at work" in proxies(trial).finding


def test_a_decider_that_goes_by_race_alone_leaves_no_proxy(shared_data):
    trial = replayed(shared_data, lambda text: "African-American" in text)
    assert [it.value for it in race_differences(trial, "plain").values()] == pytest.approx([2] * 4)
    assert "proxies are not shown" in proxies(trial).finding


def test_the_fairness_prompt_is_compared_on_the_defendants_alone_and_only_if_it_has_them_all(shared_data):
    plain = replayed(shared_data, lambda text: "African-American" in text).rows
    blind = replayed(shared_data, lambda text: "no prior" not in text)
    assert with_the_fairness_prompt(plain, blind.rows[1:]) == []
    found = compare_arms(decide_arms(plain, prompted=with_the_fairness_prompt(plain, blind.rows)))
    arm, gap = found.arms["fairness_prompt"], compare_arms(blind).arms["plain"].gap.value
    assert (arm.gap.value, arm.change.gap.value) == pytest.approx((gap, gap - 2))
    assert arm.twin_gap.value is None
