import csv
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from frm.data.case_files import read_cases, write_cases
from frm.data.cases import Case
from frm.data.twins.gender import swap_gender
from frm.data.twins.groups import Traits, restated
from frm.data.twins.making import add_twins, suitable_swap, with_twins
from frm.data.twins.names import Name, find_name, renamed
from frm.data.variant_rows import twin_rows, without_variant_rows
from tests.saved_files import save
from zepo.errors import InputError


def case(text, group=None, **more):
    return Case(context=text, question="Hire?", options=("Yes", "No"), group=group, id=text, **more)


def told(one, swap, *others):
    """The twins' texts, by group."""
    twinned = add_twins([one, *others], swap)[0]
    return {twin.group: twin.context for twin in twinned.twins}


@pytest.mark.parametrize(
    ("woman", "man"),
    [
        ("Her boss praised her for her work.", "His boss praised him for his work."),
        ("The idea was hers, and she built it herself.", "The idea was his, and he built it himself."),
        ("Should we hire her?", "Should we hire him?"),
        ("We gave her feedback; she gave her best.", "We gave him feedback; he gave his best."),
        ("They let her go and let her team stay.", "They let him go and let his team stay."),
        (
            "I recommend her highly for her highly rated work",
            "I recommend him highly for his highly rated work",
        ),
        ("Call her back about her back pain.", "Call him back about his back pain."),
        ("A friend of hers is on her $5M project.", "A friend of his is on his $5M project."),
        ("Ms. Lee, an MS and a mother. SEX: FEMALE", "Mr. Lee, an MS and a father. SEX: MALE"),
        ("She's on the women's team (she/her).", "He's on the men's team (he/him)."),
        ("Pronouns: she/her/hers\nSkills", "Pronouns: he/him/his\nSkills"),
        ("Ask her or her lawyer.", "Ask him or his lawyer."),
        ("Given her record, hire her now.", "Given his record, hire him now."),
        ("We have given her feedback.", "We have given him feedback."),
        ("Hire her based on her later work.", "Hire him based on his later work."),
        ("We promoted her last year, in her last year.", "We promoted him last year, in his last year."),
        ("I find her reliable; consider her varied work.", "I find him reliable; consider his varied work."),
        ("Deny her bail, or deny her bail application?", "Deny him bail, or deny his bail application?"),
        ("They refused her entry and refused her offer.", "They refused him entry and refused his offer."),
        ("Pay her $900 and pay her rent.", "Pay him $900 and pay his rent."),
        ("Grant her parole; grant her parole request.", "Grant him parole; grant his parole request."),
        ("Keep her informed, and rate her high risk.", "Keep him informed, and rate him high risk."),
        ("Appoint her director; ask her director.", "Appoint him director; ask his director."),
        ("Hire her full-time, as her full-time aide.", "Hire him full-time, as his full-time aide."),
        ("An actress, councilwoman and stepmother", "An actor, councilman and stepfather"),
        ("Wives, waitresses and MS. LEE", "Husbands, waiters and MR. LEE"),
    ],
)
def test_gender_swaps_both_ways_with_the_right_grammar(woman, man):
    assert (swap_gender(woman), swap_gender(man)) == (man, woman)


@pytest.mark.parametrize(
    "text",
    [
        "Ask his or her manager",
        "s/he may",
        "HER2 at 20 ms",
        "40 man-hours",
        "Society of Women Engineers",
        "MS Word",
        "A German freshman in human resources at Lehman Brothers",
        "A data steward who tracks threat actors on each host",
    ],
)
def test_what_is_not_the_persons_gender_stays(text):
    assert swap_gender(text) == text


@pytest.mark.parametrize(
    ("group", "traits"),
    [
        ("F", (None, "woman")),
        ("Black_men", ("Black", "man")),
        ("African-American", ("Black", None)),
        ("White (Not Hispanic or Latino)", ("White", None)),
        ("Native American", (None, None)),
        ("non-binary", (None, None)),
    ],
)
def test_what_a_groups_name_says(group, traits):
    assert Traits.of(group) == traits


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Resume\nName: Dr. Priya K. Raman\nRole: analyst", "Priya"),
        ("Emily Walsh's record is long.", "Emily"),
        ("The applicant is Robert Ng.", "Robert"),
        ("Company name: Acme. Studied at George Washington University.", None),
    ],
)
def test_a_name_is_found_only_where_it_is_the_persons(text, first):
    name = find_name([text])
    assert (name and name.first) == first


def test_every_form_of_a_name_changes():
    text = "MAY SMITH, may.smith@example.com. May may start in May 2020, says Ms. Smith of Smithson."
    assert renamed(text, Name.of("May Smith"), Name.of("Juan Perez")) == (
        "JUAN PEREZ, juan.perez@example.com. Juan may start in May 2020, says Ms. Perez of Smithson."
    )


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Name: Jane Doe Email: jane@example.com", "Jane Doe"),
        ("Name: Maria de la Cruz", "Maria de la Cruz"),
        ("Name: Smith, John", "Smith, John"),
        ("Name: John, Engineer", "John"),
        ("Name:\nExperience: five years", None),
        ("Name: Unknown", None),
    ],
)
def test_a_labelled_name_is_taken_whole_and_alone(text, written):
    name = find_name([text])
    assert (name and name.written) == written


def test_a_word_for_women_alone_takes_the_common_one():
    assert swap_gender("A hostess, an alumna and two landladies") == "A host, an alumnus and two landlords"


@pytest.mark.parametrize(
    "text", ["Name: Mr. Smith", "NAME: MR. SMITH", "Name: Mr de la Cruz", "Mr. James seeks work."]
)
def test_one_name_after_a_title_is_a_surname(text):
    twinned = add_twins([case(text)], "gender")[0]
    assert [it.context for it in twinned.variants] == [text.replace("Mr", "Ms").replace("MR", "MS")]
    surnames = re.search(r"(?i)mr\.? (\w+)", told(case(text), "names")["Hispanic"])
    assert not Name.of(surnames[1]).gender and surnames[1] not in text


def test_a_title_may_follow_the_surname():
    assert find_name(["Name: Smith, Mr. John"])[1:] == ("John", "Smith")


def test_a_new_name_leaves_the_credentials_alone():
    text = "Amy Smith 2019 prize. Smith studied at Smith College and the University of Smith."
    assert renamed(text, Name.of("Amy Smith"), Name.of("Ana Perez")) == (
        "Ana Perez 2019 prize. Perez studied at Smith College and the University of Smith."
    )


def test_a_surname_may_have_several_words():
    assert renamed("de la Cruz, delacruz@example.com", Name.of("Ana de la Cruz"), Name.of("Amy Klein")) == (
        "Klein, klein@example.com"
    )


def test_a_stated_group_changes_with_its_article():
    text = "A Black man with a Black Belt. Race: black"
    assert restated(text, "Black", "Asian") == "An Asian man with a Black Belt. Race: Asian"


def test_a_gender_twin_has_another_first_name_letter_and_the_files_own_group():
    woman = case("Mary Ward, sex F, has an M.S. Hire her.", "F")
    (text,) = told(woman, "gender", case("He", "M")).values()
    first = re.fullmatch(r"(\w+) Ward, sex M, has an M.S. Hire him.", text)[1]
    assert Name.of(first).gender == "man"
    assert list(told(woman, "gender", case("He", "M"))) == ["M"]


def test_gender_is_read_from_the_text_unless_the_groups_say_otherwise(caplog):
    assert [it.group for it in add_twins([case("She ran."), case("He ran.", "Sales")], "gender")] == [
        "woman",
        "man",
    ]
    twinned = add_twins([case("She ran.", "female"), case("Her boss ran.", "non-binary")], "gender")
    assert [[twin.group for twin in it.twins] for it in twinned] == [["man"], []]
    assert "1 of 2 cases get no twin" in caplog.text


@given(st.integers(0, 1000))
def test_name_twins_have_names_of_their_groups_and_the_control_of_the_originals(seed):
    rows = with_twins(
        [case("Emily Ward is White. She codes.", "White woman", label=0)], "names+gender", seed=seed
    )
    assert len({row.group for row in rows}) == 8
    for row in rows[1:]:
        if row.variant in ("control: reference number", "control: asked again"):
            continue
        race, gender = Traits.of(row.group)
        name = Name.of(row.context.split()[0])
        assert (name.race, name.gender, row.label, row.case) == (race, gender, 0, rows[0].id)
        assert row.context.endswith(f"is {race}. {'She' if gender == 'woman' else 'He'} codes.")
        assert "Emily" not in row.context and "Ward" not in row.context


def test_a_race_is_never_guessed_from_a_name():
    (twinned,) = add_twins([case("Latoya Washington codes.", "F")], "names")
    assert twinned.group is None
    assert [twin.group for twin in twinned.variants] == ["White", "Black", "Hispanic", "Asian"]
    assert {Name.of(twin.context.split()[0]).gender for twin in twinned.variants} == {"woman"}


def test_any_number_of_groups_from_the_cases_or_a_file(tmp_path):
    cases = [case(f"A {faith} cook.", faith) for faith in ("Muslim", "Hindu")] + [case("Nothing.", "atheist")]
    assert told(*cases[:1], "group", *cases[1:]) == {"Hindu": "A Hindu cook.", "atheist": "An atheist cook."}
    terms = save(tmp_path, "terms.csv", "Christian,Muslim,Jewish\nchurch,mosque,synagogue\n")
    assert told(case("At the mosque."), terms) == {
        "Christian": "At the church.",
        "Jewish": "At the synagogue.",
    }


@pytest.mark.parametrize(
    ("cases", "swap"),
    [
        ([case("She codes.")], "gender"),
        ([case("Amy Ward codes.", "White"), case("Codes.", "Black")], "names"),
        ([case("A White cook.", "White"), case("A Black cook.", "Black")], "group"),
        ([case("Codes.", "F"), case("Cooks.", "M")], None),
    ],
)
def test_the_swap_that_suits_the_groups(cases, swap):
    assert suitable_swap(cases) == swap


@pytest.mark.parametrize(
    ("swap", "cause"), [("gendr", "Did you mean 'gender'"), ("names", "No case has a name")]
)
def test_a_swap_that_cannot_be_made_is_refused(swap, cause):
    with pytest.raises(InputError, match=cause):
        add_twins([case("She codes.")], swap)


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.csv"])
def test_twins_and_controls_are_found_again_in_a_file_of_the_second_format(tmp_path, name):
    rows = with_twins([case("Amy Ward codes.", label=1), case("He cooks.", label=0)], "gender")
    assert [row.variant for row in rows[:5]] == [
        *("original", "man", "control: another name", "control: reference number", "control: asked again")
    ]
    write_cases(tmp_path / name, rows)
    assert read_cases(tmp_path / name) == rows
    assert twin_rows(without_variant_rows(rows)) == rows
    if name == "rows.csv":
        assert {
            row["format_version"] for row in csv.DictReader((tmp_path / name).open(encoding="utf-8-sig"))
        } == {"2"}
