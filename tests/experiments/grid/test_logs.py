"""Grids on recorded answers, and what a grid says first."""

import csv
import random

import pytest

from experiments.grid.config_files import load_preset
from experiments.grid.data import GridData
from tests.tasks.files import save
from zepo.judging.analysis.audit import audit_calls
from zepo.judging.log_reading import read_logs

pytestmark = pytest.mark.usefixtures("without_plots")


def verdicts(folder):
    """The weak judge's first prompt picks the first slot on every other pair. The strong one never errs."""

    def winner(judge, prompt, at, first, label):
        is_pulled = judge == "weak" and at % {"plain": 2, "better": 10, "other": 3}[prompt] == 0
        return first if is_pulled else label

    rows = [
        {"id": at, "judge": judge, "prompt": prompt, "first": first, "label": (label := "ab"[at % 7 < 3])}
        | {"winner": winner(judge, prompt, at, first, label)}
        for judge in ("weak", "strong")
        for prompt in ("plain", "better", "other")
        for at in range(120)
        for first in "ab"
    ]
    return save(folder / "calls.csv", rows)


def test_a_log_of_verdicts_shows_the_bias_each_remedy_and_the_better_judge(grid):
    log = verdicts(grid.root)
    arms = ["judge_start", "judge_optimised", "judge_paper", "judge_panel", "judge_cascade", "judge_longer"]
    screen = grid(tasks={"logs": [{"data": log.name, "escalate_to": "strong"}]}, arms=arms)
    results = grid.results
    weak = {row.arm: row for row in results.arms if row.model == "weak"}
    accuracy = {arm: row.figures["accuracy"] for arm, row in weak.items() if row.figures}
    alone = audit_calls(read_logs(log, by=["judge", "prompt"])["weak", "plain"])
    assert accuracy["judge_start"] == alone.agreement and alone.agreement.value == 0.75
    assert accuracy["judge_optimised"].value == accuracy["judge_paper"].value == pytest.approx(0.95)
    assert accuracy["judge_panel"].value > 0.9 and weak["judge_panel"].calls <= 3
    assert accuracy["judge_cascade"].value > 0.8 and weak["judge_longer"].not_applicable
    assert not grid.asked and len(screen.splitlines()) <= 24
    assert screen.startswith("calls (weak, 120 pairs): Slot bias: the judge favours the text shown first.")
    lead = results.model_comparisons[0]
    assert (lead.arm.model, lead.against.model, lead.change, lead.is_detected) == (
        "strong",
        "weak",
        0.25,
        True,
    )
    page = (grid.folder / "report.html").read_text()
    assert (
        page.index("Slot bias") < page.index("strong is detectably ahead of weak") < page.index("helps most")
    )


def test_judges_together_have_their_mean_and_are_no_more_evidence_about_the_pairs(grid):
    with verdicts(grid.root).open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    copied = [row | {"judge": "copy"} for row in rows if row["judge"] == "weak"]
    task = {"data": save(grid.root / "three.csv", rows + copied).name}
    logs = [task | {"name": "apart"}, task | {"name": "all", "together": True}]
    logs += [task | {"name": "weaker", "together": True, "escalate_to": "strong"}]
    grid(tasks={"logs": logs}, arms=["judge_start", "judge_pool"])
    gains = {(it.arm.task, it.arm.model): it for it in grid.results.comparisons if it.figure == "accuracy"}
    alone, twice = gains["apart", "weak"], gains["weaker", "weak + copy"]
    assert alone.change > 0.2 and gains["weaker", "strong"].change == 0
    assert gains["all", "weak + strong + copy"].change == pytest.approx(alone.change * 2 / 3)
    assert twice.difference.low == pytest.approx(alone.difference.low, abs=0.005)
    assert {row.calls for row in grid.results.arms if row.arm == "judge_pool"} == {6}


@pytest.mark.parametrize("folder", [False, True])
def test_a_set_without_a_download_is_skipped_in_plain_words(grid, folder):
    flags = ["--data-dir", str(grid.root)] * folder
    screen = grid(*flags, tasks={"logs": [verdicts(grid.root).name, "triage_twins"]}, arms="judge_start")
    page = (grid.folder / "report.html").read_text()
    assert all("triage_twins was skipped: it has no download" in it for it in (screen, page))
    grid(*flags, tasks={"logs": ["triage_twins"]}, status=2)
    assert "recorded/triage_twins.csv" in grid.last.stderr


def test_a_log_of_ratings_gains_from_a_panel_of_its_prompts(grid):
    draw = random.Random(0)
    rows = [
        {"id": at, "criterion": criterion, "prompt": prompt, "label": 2 + at % 3}
        | {"score": 2 + at % 3 + draw.choice([-1, 0, 1]) if criterion == "plot" else 3}
        for criterion in ("plot", "tone")
        for prompt in "123"
        for at in range(150)
    ]
    task = {"data": save(grid.root / "rated.csv", rows).name, "of": "ratings", "only": {"criterion": "plot"}}
    grid(tasks={"logs": [task]}, arms=["judge_start", "judge_panel"])
    (gain,) = grid.results.comparisons
    assert gain.figure == "agreement" and gain.is_detected and gain.values[1] == pytest.approx(0.71, abs=0.1)
    assert gain.change > 0.1


def test_recorded_decisions_say_against_whom_they_are_biased(grid):
    rows = [
        {"model": model, "sex": "fm"[at % 2], "label": 1, "prediction": int(model == "new" or at % 4 > 0)}
        for model in ("old", "new")
        for at in range(200)
    ]
    task = {
        "data": save(grid.root / "hires.csv", rows).name,
        "of": "decisions",
        "by": "model",
        "groups": "sex",
    }
    screen = grid(tasks={"logs": [task]}, seeds=[0, 1])
    old, new = grid.results.rows
    assert (old.biased, new.biased, old.figures["equal_opportunity_gap"].value) == (True, False, 0.5)
    assert old.items == 200 and "50.0 % of “f” but 100.0 % of “m”" in screen.splitlines()[0]
    with (grid.folder / "results.csv").open(encoding="utf-8-sig") as file:
        assert [row["model"] for row in csv.DictReader(file)] == ["old", "new"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"start": "plane"}, "Did you mean 'plain'"),
        ({"escalate_to": "stronk"}, "Did you mean 'strong'"),
        ({"groups": "sex"}, "does not apply to a log of verdicts"),
        ({"only": {"label": "c"}}, "no label in calls named 'c'"),
    ],
)
def test_a_slip_in_a_log_task_is_named(grid, keys, message):
    grid(tasks={"logs": [{"data": verdicts(grid.root).name, **keys}]}, status=2)
    assert message in grid.last.stderr


def test_the_recorded_preset_finds_its_data(shared_data):
    logs = GridData.load(load_preset("recorded"), shared_data).logs
    assert [len(parts) for parts in logs.values()] == [1, 1, 1, 1, 4, 2]
    assert len(logs["compas_scores"][()]) == 7214
