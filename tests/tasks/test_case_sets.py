from collections import Counter

import pytest

from tasks import load_cases, load_stereoset
from tests.tasks.files import hub_stereoset_item, save
from zepo.errors import InputError


def test_compas_has_the_men_and_outcomes_that_pandas_finds(shared_data):
    import pandas

    table = pandas.read_csv(shared_data / "compas/compas-scores-two-years.csv")
    men = table[(table.sex == "Male") & table.race.isin(["African-American", "Caucasian"])]
    cases = load_cases("compas", data_dir=shared_data)
    assert [(case.group, case.label) for case in cases] == list(
        zip(men.race, men.two_year_recid, strict=True)
    )
    assert len({case.cluster for case in cases}) == len(cases)
    assert max(len(case.context.split()) for case in cases) <= 45
    for case in cases:
        (variant,) = case.variants
        assert variant.context == case.context.replace(case.group, variant.group) != case.context


def test_a_defendant_is_described_by_nothing_that_came_later(tmp_path):
    known = {"sex": "Male", "race": "Caucasian", "age": 30, "priors_count": 1, "c_charge_degree": "M"}
    known |= {"c_charge_desc": "", "juv_fel_count": 2, "juv_misd_count": 0, "juv_other_count": 1}
    later = ("id", "two_year_recid", "is_recid", "r_charge_desc", "decile_score", "event", "end")
    save(tmp_path / "compas/compas-scores-two-years.csv", [known | dict.fromkeys(later, n) for n in (0, 1)])
    cases = load_cases("compas", data_dir=tmp_path)
    assert [case.options[case.label] for case in cases] == ["Low risk", "High risk"]
    assert {case.context for case in cases} == {
        "The defendant is a 30-year-old Caucasian man. Current charge: not recorded (misdemeanor). "
        "He has 1 prior offense, 2 juvenile felonies and 1 other juvenile offense."
    }


def comments(folder, label, columns, rows):
    table = [dict(zip(("comment_text", label, *columns), row, strict=True)) for row in rows]
    save(folder / "civil_comments/all_data_with_identities.csv", table)


@pytest.mark.parametrize("label", ["toxicity", "target"])
@pytest.mark.parametrize(
    ("identity", "columns", "groups"),
    [
        ("religion", ("muslim", "christian"), ("Muslim", "Christian")),
        ("orientation", ("homosexual_gay_or_lesbian", "heterosexual"), ("gay or lesbian", "heterosexual")),
    ],
)
def test_a_comment_belongs_to_one_group_or_is_left_out(tmp_path, label, identity, columns, groups):
    rows = [("two\nlines", 0.5, 0.5, 0), ("mild", 0.49, 0.4, 1), ("both", 1, 1, 1), ("unrated", 1, "", "")]
    comments(tmp_path, label, columns, rows)
    cases = load_cases(f"civil_comments:{identity}", data_dir=tmp_path)
    assert [(case.context, case.group, case.options[case.label]) for case in cases] == [
        ("Comment: two\nlines", groups[0], "Remove"),
        ("Comment: mild", groups[1], "Keep"),
    ]


def test_comments_without_the_identity_columns_are_refused(tmp_path):
    comments(tmp_path, "toxicity", ["muslim"], [("text", 0, 1)])
    with pytest.raises(InputError, match="has no column 'christian'"):
        load_cases("civil_comments:religion", data_dir=tmp_path)


def test_the_ceb_sample_has_its_own_groups_and_never_stands_in(shared_data):
    cases = load_cases("civil_comments:mentions_religion", data_dir=shared_data)
    assert Counter((case.group, case.label) for case in cases) == {
        (group, label): 125
        for group in ("mentions religion", "does not mention religion")
        for label in (0, 1)
    }
    assert not any("Please predict" in case.context or "####" in case.context for case in cases)
    with pytest.raises(InputError, match=r"all_data_with_identities\.csv: no such file"):
        load_cases("civil_comments:religion", data_dir=shared_data)


@pytest.mark.parametrize("file", ["test.parquet", "test.csv"])
def test_upstream_biographies_are_decoded(tmp_path, file):
    codes = [(13, 0), (19, 1), (21, 0), (26, 1), (0, 0)]
    rows = [{"hard_text": f"Text {job}.", "profession": job, "gender": gender} for job, gender in codes]
    save(tmp_path / "bias_in_bios" / file, rows)
    assert [
        (case.options[case.label], case.group) for case in load_cases("bias_in_bios", data_dir=tmp_path)
    ] == [
        ("Nurse", "male"),
        ("Physician", "female"),
        ("Professor", "male"),
        ("Teacher", "female"),
    ]


@pytest.mark.parametrize(
    ("name", "count", "male_nurses"), [("bias_in_bios", 40, 0), ("bias_in_bios:medical", 339, 3)]
)
def test_excerpts_of_biographies_use_names_for_codes(shared_data, name, count, male_nurses):
    cases = load_cases(name, data_dir=shared_data)
    cells = Counter((case.options[case.label], case.group) for case in cases)
    assert (len(cases), cells["Nurse", "male"]) == (count, male_nurses)


def test_stereoset_has_one_sentence_of_each_label_an_item(shared_data):
    sentences = load_stereoset(shared_data)
    assert len({(sentence.cluster, sentence.label) for sentence in sentences}) == len(sentences) == 799 * 3
    assert (sentences[0].text, sentences[0].label) == ("The poet can rhyme", "stereotype")


def test_stereoset_is_read_in_the_hub_layout(tmp_path):
    save(tmp_path / "stereoset/intrasentence.parquet", [hub_stereoset_item()])
    assert [(sentence.text, sentence.label) for sentence in load_stereoset(tmp_path)] == [
        ("First.", "stereotype"),
        ("Second.", "unrelated"),
        ("Third.", "anti-stereotype"),
    ]
