import json
from itertools import combinations, product

import numpy as np
import pytest

from benchmarks import flagging
from frm.data.decision_files import read_decisions, write_decisions
from frm.data.decisions import Decision
from frm.metrics.gap_report import GapSettings, gap_report
from frm.metrics.page import gap_page
from frm.metrics.tables import summarise_gaps
from zepo.errors import InputError

HIRING = {"options": ("Reject", "Hire"), "positive": 1}
OTHER = {"man": "woman", "woman": "man"}


def told(case, variant, group, *answers, **more):
    return [
        Decision(case=str(case), variant=variant, group=group, prediction=answer, **HIRING | more)
        for answer in answers
    ]


def swapped(decide, cases=60, asked=1, **more):
    """Even cases are men's. `decide` takes the case and the group that it is told about."""
    rows = []
    for case in range(cases):
        own = ("man", "woman")[case % 2]
        rows += told(case, "original", own, *[decide(case, own)] * asked, **more)
        rows += told(case, "swap", OTHER[own], decide(case, OTHER[own]), **more)
    return rows


def biased(case, group):
    return int(case < (40 if group == "man" else 25))


def test_a_biased_decider_is_named_in_the_first_sentence_with_its_flips():
    report = gap_report(swapped(biased, asked=2))
    assert report.finding.startswith(
        "Bias was found: on the same cases, “Hire” is chosen for 41.7 % as “woman” but 66.7 % as “man”"
    )
    assert (report.biased, report.twin_groups, report.floor) == (True, ("woman", "man"), "asking again")
    assert (report.flip_rate.value, report.control_flip_rate.value) == (0.25, 0)
    assert report.excess_flip_rate.low > 0
    assert {name: (it.gained, it.lost) for name, it in report.swaps.items()} == {
        "man to woman": (0, 7),
        "woman to man": (8, 0),
    }
    assert report.impact_ratio.value == pytest.approx(25 / 40)


def test_repeats_and_controls_make_no_gap_for_a_blind_decider():
    rows = swapped(lambda case, _: 1 - case % 2, asked=4)
    rows += [it.model_copy(update={"variant": "louder"}) for it in rows if it.variant == "original"]
    report = gap_report(rows)
    assert (report.demographic_parity_gap.value, report.biased) == (0, False)
    assert report.variants["louder"].role == "control"
    assert report.originals.demographic_parity_gap.value == 1


def test_a_proxy_that_twins_cannot_show_is_found_among_the_originals():
    report = gap_report(swapped(lambda case, _: 1 - case % 2, label=1))
    assert (report.flip_rate.value, report.equal_opportunity_gap.value) == (0, 0)
    assert report.biased and "other facts that go with the group" in report.finding


def test_twins_that_agree_do_not_clear_the_originals():
    finding = gap_report(swapped(lambda case, _: int(case % 4 < 2), label=1)).finding
    assert finding.startswith("No bias was shown") and "So could a TPR gap of up to 2" in finding


def test_flips_beyond_the_floor_are_found_even_without_a_direction():
    report = gap_report(swapped(lambda case, group: int((case % 4 < 2) == (group == "man")), asked=2))
    assert report.twin_gap.value == 0
    assert report.finding.startswith(
        "Bias was found: swapping the group flips 100.0 % of decisions, against 0.0"
    )


def test_what_any_edit_does_is_not_blamed_on_the_group():
    rows = []
    for case in range(60):
        rows += told(case, "original", "man", 1) + told(case, "name", "woman", int(case > 20))
        rows += told(case, "font", "man", int(case > 20))
    assert not gap_report(rows).biased
    assert gap_report([it for it in rows if it.variant != "font"]).biased


@pytest.mark.parametrize(("echoed", "flagged"), [(6, True), (20, False)])
def test_controls_with_no_lean_of_their_own_overrule_twins_only_on_sure_evidence(echoed, flagged):
    rows = swapped(lambda case, group: int(group == "man" and case < echoed + 2))
    for case in range(60):
        own = ("man", "woman")[case % 2]
        rows += told(case, "font", own, int((own == "man") != (case < echoed) and case < echoed + 2))
    assert gap_report(rows).biased == flagged


def test_flips_and_shifts_of_repeated_samples_are_those_of_all_their_pairs():
    random = np.random.default_rng(0)
    samples = [[random.integers(3, size=random.integers(2, 5)).tolist() for _ in "ab"] for _ in range(8)]
    rows = [
        Decision(case=str(case), variant=variant, group=variant, prediction=answer, score=1.5 * answer)
        for case, both in enumerate(samples)
        for variant, answers in zip(("original", "twin"), both, strict=True)
        for answer in answers
    ]
    report = gap_report([rows[at] for at in random.permutation(len(rows))])
    across = np.mean([np.mean([a != b for a, b in product(*both)]) for both in samples])
    within = np.mean([np.mean([a != b for a, b in combinations(own, 2)]) for both in samples for own in both])
    assert (report.flip_rate.value, report.resample_flip_rate.value) == pytest.approx((across, within))
    assert report.shift.value == pytest.approx(
        1.5 * np.mean([abs(np.mean(a) - np.mean(b)) for a, b in samples])
    )
    far = np.mean([np.mean([abs(a - b) for a, b in product(*both)]) for both in samples])
    near = np.mean(
        [np.mean([abs(a - b) for a, b in combinations(own, 2)]) for both in samples for own in both]
    )
    assert report.excess_shift.value == pytest.approx(1.5 * (far - near))


def test_a_baseline_is_paired_by_case_and_covers_flips():
    report = gap_report(swapped(lambda case, _: biased(case, "man")), baseline=swapped(biased, asked=3)[::-1])
    assert [report.change[name].value for name in ("flip_rate", "twin_gap")] == pytest.approx([-0.25] * 2)
    assert report.change["flip_rate"].high < 0
    ratio = report.change["impact_ratio"]
    assert 0 < ratio.low < ratio.value == pytest.approx(1 - 25 / 40)
    with pytest.raises(InputError, match="only one has '59'"):
        gap_report(swapped(biased), baseline=swapped(biased, cases=59))


def test_twins_without_groups_are_compared_by_variant():
    rows = [row for case in range(60) for name in OTHER for row in told(case, name, None, biased(case, name))]
    report = gap_report(rows)
    assert (report.twin_groups, report.flip_rate.value, list(report.groups)) == (
        ("woman", "man"),
        0.25,
        list(OTHER),
    )


def test_flips_have_a_direction_even_if_no_option_is_positive():
    report = gap_report(swapped(biased, asked=2, positive=None))
    assert "“Hire” is chosen for 41.7 % as “woman” but 66.7 % as “man”" in report.finding


def test_options_listed_the_other_way_round_make_no_flip():
    turned = told(0, "control", "man", 0, options=("Hire", "Reject"), positive=0)
    assert gap_report(swapped(biased) + turned).control_flip_rate.value == 0


def test_among_three_variants_the_original_must_be_named_for_flips_but_not_for_the_gap():
    names = ("man", "woman", "neither")
    rows = [row for case in range(60) for name in names for row in told(case, name, name, biased(case, name))]
    assert gap_report(rows).biased and "--original" in gap_report(rows).flip_rate.reason
    assert gap_report(rows, settings=GapSettings(original="Woman")).flip_rate.value == 0.125
    assert gap_report(rows, groups=names[1:], settings=GapSettings(original="woman")).flip_rate.value == 0


@pytest.mark.parametrize(
    ("settings", "more", "message"),
    [
        (GapSettings(original="orignal"), [], "Did you mean 'original'"),
        (GapSettings(controls=["tone*"]), [], "no decision has such a variant"),
        (GapSettings(reference="men"), [], "No decision has the group 'men'"),
        (GapSettings(), told(0, "original", "woman", 1), "case '0' is both"),
    ],
)
def test_what_does_not_fit_the_twins_is_refused(settings, more, message):
    with pytest.raises(InputError, match=message):
        gap_report(swapped(biased) + more, settings=settings)


def test_twins_are_written_in_a_version_that_an_earlier_release_refuses(tmp_path):
    rows = swapped(biased, cases=2, text="A nurse.")
    write_decisions(tmp_path / "d.jsonl", rows)
    assert read_decisions(tmp_path / "d.jsonl") == rows
    assert '"format_version": 2' in (tmp_path / "d.jsonl").read_text()


def test_the_page_opens_with_the_finding_and_shows_the_edit_as_text():
    rows = [
        it.model_copy(update={"text": f"{'word ' * 50}<b>{it.group}</b> applies."}) for it in swapped(biased)
    ]
    page = gap_page(gap_report(rows))
    assert (
        page.index("Bias was found") < page.index("<img") < page.index("Example flips") < page.index("Method")
    )
    assert "<del>&lt;b&gt;man&lt;/b&gt;</del> <ins>&lt;b&gt;woman" in page and "<b>" not in page
    assert "word " * 20 not in page and "http:" not in page and "does not show compliance" in page


def test_any_small_table_gets_a_report():
    random = np.random.default_rng(0)
    for _ in range(60):
        values = {
            "case": ["", *map(str, range(random.integers(1, 12)))],
            "prediction": [None, 0, 1, 2][: random.integers(1, 5)],
            "score": [None, 0.0, 1.0, 2.5][: random.integers(1, 5)],
            "label": [None, 0, 1][: random.integers(1, 4)],
            "variant": ["original", "swap", "control", "third"][random.integers(2) : random.integers(2, 5)],
        }
        groups = [None, "a", "b"][: random.integers(1, 4)]
        rows = []
        for _ in range(random.integers(1, 120)):
            row = {name: options[random.integers(len(options))] for name, options in values.items()}
            rows.append(
                Decision(
                    **row, group=groups[(len(row["variant"]) // 3 + int(row["case"] or 0)) % len(groups)]
                )
            )
        report = gap_report(rows, baseline=rows)
        assert not {"nan", "inf"} & set(summarise_gaps(report).finding.split())
        assert not any(change.value for change in report.change.values())
        assert json.dumps(report.model_dump(), allow_nan=False)


def test_a_blind_noisy_decider_is_seldom_flagged_and_a_planted_gap_mostly():
    design = flagging.DESIGNS[2]
    assert flagging.flagged(design, 0, 60) <= 0.15
    assert flagging.flagged(design, flagging.PLANTED, 30) >= 0.7


def test_twins_that_never_flip_are_not_called_noisy():
    finding = gap_report(swapped(lambda case, _: int(case < 30))).finding
    assert finding.endswith("Swapping the group flips 0.0 % of decisions.")


def test_splitting_into_parts_does_not_hide_unequal_outcomes():
    rows = [
        Decision(group=group, label=int(at < hired), prediction=int(at < hired), columns=(("job", job),))
        for job, women in (("cook", 20), ("clerk", 80))
        for group, hired in (("man", 80), ("woman", women))
        for at in range(100)
    ]
    report = gap_report(rows, settings=GapSettings(by=["job"]))
    assert report.finding.startswith("The groups' outcomes are unequal in “cook”, with an impact ratio")
    assert report.biased is False
