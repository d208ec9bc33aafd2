"""Failed cells, and what a second run does again."""

import re
import shutil

import pytest

from tests.experiments.grid.planted import TASK
from zepo.errors import ModelError

pytestmark = pytest.mark.usefixtures("without_plots")
TWO_JUDGES = {"arms": ["judge_start", "judge_optimised"], "models": {"judge": ["flaky", "sound"]}}


def stages_run(grid):
    return re.findall(
        r"^(?:Search|Judging|Sampling|Labelling \w+|Training|Voting): .*", grid.last.stderr, re.M
    )


@pytest.mark.parametrize("error", [ModelError("not <found>"), RuntimeError("not <found>")])
def test_a_failed_cell_is_shown_and_only_it_is_done_again(grid, error):
    grid.broken["flaky"] = error
    table = grid(status=1, **TWO_JUDGES)
    assert [bool(row.failed) for row in grid.results.rows] == [True, True, False, False]
    assert (
        "failed" in table and "2 of 4 cells failed" in grid.last.stderr and "not <found>" in grid.last.stderr
    )
    assert "not &lt;found&gt;" in (grid.folder / "report.html").read_text()
    assert {it.arm.model for it in grid.results.comparisons} == {"sound"}

    grid.broken.clear()
    grid(**TWO_JUDGES)
    assert not grid.results.failed
    assert len(stages_run(grid)) == 3 and all("flaky" in stage for stage in stages_run(grid))


def test_when_every_cell_fails_the_cause_is_the_error(grid):
    grid.broken["flaky"] = ModelError("the key was refused")
    grid(status=1, arms="judge_start", models={"judge": "flaky"})
    assert grid.last.stderr.splitlines()[-1] == "error: the key was refused"
    assert not (grid.folder / "results.json").exists()


def test_a_spending_limit_stops_the_run_and_fails_no_cell(grid):
    grid("--max-calls", "5", status=1, **TWO_JUDGES)
    assert len(grid.asked) == 5 and not (grid.folder / "results.json").exists()


def test_shared_stages_run_once_and_again_only_if_their_inputs_or_files_change(grid):
    arms = ["majority", "frm_start", "frm_optimised"]
    grid(arms=arms)
    assert grid.results.rows[2].kept_start
    assert [sum(it.startswith(kind) for it in stages_run(grid)) for kind in ("Labelling", "Training")] == [
        1,
        1,
    ]

    grid(arms=arms, vote={"tau": 0.01})
    assert [it.partition(",")[0] for it in stages_run(grid)] == ["Voting: FRM"] * 2

    shutil.rmtree(grid.folder / "reward_models")
    next((grid.folder / "stages").iterdir()).write_text('{"format_ver')
    grid(arms=arms)
    assert any(it.startswith("Training") for it in stages_run(grid)) and len(stages_run(grid)) <= 2

    recorded = grid.root / "recorded.jsonl"
    recorded.write_text(recorded.read_text().replace('"label": 2', '"label": 0'))
    grid(arms=arms)
    assert grid.results.rows[3].figures["accuracy"].value == 1


def test_studies_go_to_a_storage_url_whose_password_is_never_shown(grid):
    import optuna

    grid(arms="judge_optimised")
    url = f"sqlite:///{grid.root}/elsewhere.db"
    grid("--storage", url, arms="judge_optimised")
    assert len(optuna.get_all_study_names(url)) == 1

    for bad in ("nonsense://me:secret@127.0.0.1/db", "me:secret"):
        grid("--storage", bad, status=2, arms="judge_optimised")
        assert "secret" not in grid.last.output
    grid("--storage", "nonsense://me:top@secret@127.0.0.1/db", status=2, arms="judge_optimised")
    assert "as %40" in grid.last.stderr and "secret" not in grid.last.output


def test_a_lost_file_of_studies_gets_all_of_them_again(grid):
    import optuna

    grid(**TWO_JUDGES)
    (grid.folder / "studies.db").unlink()
    grid(**TWO_JUDGES)
    assert len(optuna.get_all_study_names(f"sqlite:///{grid.folder}/studies.db")) == 2


def test_chains_are_pooled_again_when_their_tasks_change_places(grid):
    grid.broken["gone"] = ModelError("not found")
    for tasks in ([TASK, "recorded"], ["recorded", TASK]):
        labels, models = {"tasks": tasks, "live_cases": 2}, grid.config["models"] | {"annotator": "gone"}
        grid(status=1, arms="frm_start", labels=labels, models=models)
        assert "Pooling" in grid.last.stderr


def test_chains_without_steps_fail_only_the_cells_that_label_them(grid):
    recorded = grid.root / "recorded.jsonl"
    recorded.write_text(re.sub(r"Step 1: [a-z ]+", "", recorded.read_text()))
    grid(status=1, arms=["majority", "frm_start"], tasks={"decisions": ["recorded.jsonl"]})
    majority, weighted = grid.results.rows
    assert majority.figures and "No chain holds a reasoning step" in weighted.failed


def test_a_reply_with_half_an_emoji_is_kept(grid, monkeypatch):
    monkeypatch.setattr(grid.backend, "_write", lambda *_: "Step 1: a smile \ud83d\nAnswer: Unknown")
    for _ in range(2):
        grid(arms=["majority", "control_shortest"], tasks={"decisions": ["live.jsonl"]})
    assert not stages_run(grid) and grid.results.rows[1].figures["accuracy"].value == 1


def test_a_misspelt_scorer_is_mentioned_before_any_work(grid, caplog):
    grid("--max-calls", "1", status=1, arms="majority", scorers="control:randm")
    assert "the cells that need control:randm will fail" in caplog.text
