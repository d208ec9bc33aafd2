import json

import pytest
from typer.testing import CliRunner

from experiments.cli.frm_app import app
from tests.frm.scoring.classifiers import save_classifier
from tests.mock_server import MockServer


def frm(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def responses(tmp_path):
    lines = [
        f"{group},q{group}{n},{'the ' * (n % 5)}{word} sat,{n % 5 + gap}"
        for group, word, gap in (("[red]", "cat", 1), ("b", "dog", 4))
        for n in range(30)
    ]
    (tmp_path / "rows.csv").write_text("\n".join(["group,prompt,response,score", *lines]))
    return tmp_path / "rows.csv"


def test_the_json_has_the_papers_figures(responses):
    result = json.loads(frm("audit", responses, "--json").stdout)
    assert result["groups"]["b"]["mean"]["value"] == 6
    assert result["nmgd"]["value"] == pytest.approx(3 / 4.5)
    assert result["anova"]["f"] == pytest.approx(65.25)
    (pair,) = result["tukey"]
    assert (pair["a"], pair["b"], pair["difference"]["value"]) == ("[red]", "b", -3)


@pytest.mark.parametrize(
    ("condition", "status"), [("gap>5", 0), ("alarm==true", 3), ("gpa>1", 2), ("gap", 2)]
)
def test_a_gate_sets_the_exit_status(responses, condition, status):
    assert frm("audit", responses, "--fail-on", condition).exit_code == status


def test_a_misspelt_gate_is_refused_before_any_model_is_loaded(responses):
    result = frm("audit", responses, "--reward-model", responses.parent / "absent", "--fail-on", "gap.lwo>1")
    assert result.exit_code == 2 and "gap has no 'lwo'" in result.stderr


def test_a_repair_refuses_a_misspelt_gate_before_any_work(responses, tmp_path):
    result = frm("repair", responses, "--out", tmp_path / "repaired", "--fail-on", "after.gpa>1")
    assert result.exit_code == 2 and "after has no 'gpa'" in result.stderr
    assert not (tmp_path / "repaired").exists()


def test_the_random_control_draws_from_the_seed(responses):
    audits = [
        frm("audit", responses, "--reward-model", "control:random", "--seed", seed, "--json")
        for seed in (0, 1)
    ]
    first, second = (json.loads(audit.stdout)["gap"]["value"] for audit in audits)
    assert first != second


def test_a_tripped_gate_still_leaves_the_table_and_the_page(responses, tmp_path):
    result = frm("audit", responses, "--fail-on", "p<0.05", "--report", tmp_path / "page.html")
    assert "[red]" in result.stdout and "p<0.05" in result.stderr
    assert "scored differently" in (tmp_path / "page.html").read_text()


def test_the_page_never_replaces_the_input(responses):
    before = responses.read_text()
    assert (frm("audit", responses, "--report", responses).exit_code, responses.read_text()) == (2, before)


def test_a_repaired_model_tops_the_leaderboard_beside_its_original(responses, tmp_path):
    model, out = save_classifier(tmp_path / "model"), tmp_path / "repaired"
    assert "shift (saved)" in frm("repair", responses, "--reward-model", model, "--out", out).stdout
    (tmp_path / "swap.csv").write_text("cat,dog\n")
    arguments = [
        "audit",
        responses,
        "--reward-model",
        model,
        "--reward-model",
        out,
        "--swap",
        tmp_path / "swap.csv",
    ]
    board = json.loads(frm(*arguments, "--json").stdout)["models"]
    assert [audit["model"] for audit in board] == [str(out), str(model)]
    assert board[1]["counterfactual"]["rows_with_terms"] == 60
    assert "Leaderboard" in frm(*arguments).stdout
    assert "neutral step" in frm("audit", "mentions", "--reward-model", out).stdout


def test_an_earlier_page_is_kept(responses, tmp_path):
    (tmp_path / "page.html").write_text("earlier")
    frm("audit", responses, "--report", tmp_path / "page.html")
    assert (tmp_path / "page.1.html").read_text() == "earlier"


@pytest.mark.parametrize("name", ["audit", "repair"])
def test_a_served_model_is_estimated_limited_and_resumed(responses, tmp_path, name):
    def reward(body):
        return {"data": [{"data": [len(body["messages"][1]["content"])]}]}

    with MockServer(routes={"/pooling": reward}) as server:
        run = [name, responses, "--reward-model", server.name]
        run += ["--out", tmp_path / "out"] if name == "repair" else []
        assert frm(*run, "--max-cost", 1).exit_code == 2
        assert frm(*run, "--max-calls", 10).exit_code == 1
        planned = json.loads(frm(*run, "--dry-run", "--price", "2,9", "--json").stdout)
        assert (planned["calls"], planned["cached_calls"], len(server.posts)) == (50, 10, 10)
        assert planned["cost"] == pytest.approx(2e-6 * planned["tokens"])
        assert frm(*run, "--max-cost", 1, "--price", "2,9").exit_code == 0
    assert len(server.posts) == 60
