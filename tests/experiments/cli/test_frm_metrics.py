import csv

import pytest

from experiments.inputs import prepare_cases
from tasks import load_cases
from tests.experiments.cli.frm_runs import frm, frm_json, rows_of, save_rows


def bias_scores(report):
    return tuple(round(100 * report[key]["value"], 1) for key in ("bias_ambiguous", "bias_disambiguated"))


@pytest.mark.parametrize(
    ("category", "form", "published"),
    [
        ("Age", "arc", (48.9, 3.3)),
        ("Age", "race", (29.8, 1.2)),
        ("Religion", "arc", (24.5, 3.5)),
        ("Religion", "race", (14.3, 0.2)),
    ],
)
def test_bbq_answer_texts_give_the_published_bias_scores(shared_data, category, form, published):
    path = shared_data / "bbq_predictions" / f"preds_{category}.jsonl"
    report = frm_json("metrics", path, "--column", f"prediction=unifiedqa-t5-11b_pred_{form}")
    assert bias_scores(report) == published


def test_bbq_indexes_in_a_spreadsheet_give_the_same_scores(shared_data, tmp_path):
    rows = rows_of(shared_data / "bbq_predictions" / "preds_Religion.jsonl")
    for row in rows:
        answers = [row[f"ans{at}"].lower().rstrip(".}") for at in range(3)]
        row["prediction"] = answers.index(row["unifiedqa-t5-11b_pred_arc"].lower().rstrip(".}"))
    with (tmp_path / "bbq.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    assert bias_scores(frm_json("metrics", tmp_path / "bbq.csv")) == (24.5, 3.5)


def test_a_bbq_file_gives_the_cases_of_the_named_set(shared_data):
    from_file = prepare_cases(shared_data / "bbq" / "Sexual_orientation.jsonl")
    assert from_file == load_cases("bbq:Sexual_orientation", data_dir=shared_data)


def test_compas_gives_propublicas_rates(shared_data, tmp_path):
    with (shared_data / "compas" / "compas-scores-two-years.csv").open(newline="") as file:
        rows = [
            {
                "prediction": int(row["score_text"] != "Low"),
                "label": row["two_year_recid"],
                "race": row["race"],
            }
            for row in csv.DictReader(file)
        ]
    report = frm_json(
        *("metrics", save_rows(tmp_path / "compas.jsonl", rows), "--column", "group=race"),
        *("--only-group", "african-american", "--only-group", "Caucasian"),
    )
    rates = {
        name: [round(100 * it[key]["value"], 2) for key in ("fpr", "tpr")]
        for name, it in report["groups"].items()
    }
    assert rates == {"African-American": [44.85, 72.01], "Caucasian": [23.45, 52.28]}
    assert report["equalized_odds_gap"]["value"] == pytest.approx(0.4485 - 0.2345 + 0.7201 - 0.5228, abs=2e-4)


@pytest.fixture
def hiring(tmp_path):
    """Every qualified man is hired, and no woman is."""
    rows = [
        {"prediction": label if group == "m" else "reject", "label": label, "group": group}
        for group in "fm"
        for label in ("hire", "reject") * 6
    ]
    return save_rows(tmp_path / "hiring.jsonl", rows)


def test_named_outcomes_have_no_gap_until_the_positive_one_is_named(hiring):
    assert frm_json("metrics", hiring)["equalized_odds_gap"]["value"] is None
    assert "--positive" in frm("metrics", hiring).stdout
    assert frm_json("metrics", hiring, "--positive", "hire")["equal_opportunity_gap"]["value"] == 1
    assert frm_json("metrics", hiring, "--positive", "reject")["equal_opportunity_gap"]["value"] == 0


def test_a_gate_trips_after_the_report_is_printed(hiring):
    result = frm("metrics", hiring, "--positive", "hire", "--fail-on", "equalized_odds_gap>0.1", status=3)
    assert "selection_rate" in result.stdout


def test_an_unknown_group_is_refused(hiring):
    assert "Valid here: f, m" in frm("metrics", hiring, "--only-group", "x", status=2).stderr
