"""Every arm of the grid, from its command line."""

import csv
import json
import re
from typing import get_args

import optuna
import pytest

from experiments.grid.arms import Arm
from frm.data.decision_files import read_decisions
from tests.experiments.grid.planted import TASK
from tests.optimizers.planted import CURED
from zepo.prompts.artifact import PromptArtifact


def accuracies(results):
    return {(row.task, row.label): row.figures["accuracy"].value for row in results.rows if row.figures}


def test_every_arm_shows_its_planted_effect_in_every_output_and_a_rerun_is_free(grid):
    planned = json.loads(grid("--dry-run", "--json"))["most_calls"]
    assert grid.asked == [] and not grid.folder.exists()
    table = grid()
    assert 0 < sum("Rewrite" not in query.messages[-1].content for query in grid.asked) <= planned

    results = grid.results
    rows = {(row.task, row.arm): row for row in results.rows}
    accuracy = {key: row.figures["accuracy"].value for key, row in rows.items() if not row.not_applicable}
    assert accuracy["pairs", "judge_start"] < accuracy["pairs", "judge_optimised"] == 1
    gains = {(it.arm.task, it.arm.arm): it for it in results.comparisons if it.figure == "accuracy"}
    for task in (TASK, "recorded"):
        arms = ("one_chain", "majority", "frm_start", "frm_optimised")
        assert [accuracy[task, arm] for arm in arms] == [0, 0, 1, 1]
        assert rows[task, "majority"].figures["bias_ambiguous"].value == 1
        assert gains[task, "frm_start"].difference.value == 1 and gains[task, "frm_start"].is_detected
        assert not gains[task, "one_chain"].is_detected
    assert accuracy[TASK, "fairness_start"] == 1
    assert rows["recorded", "fairness_start"].not_applicable
    assert 0 < rows[TASK, "one_chain"].tokens < rows[TASK, "majority"].tokens < rows[TASK, "frm_start"].tokens
    assert 0 == rows[TASK, "majority"].setup_tokens < rows[TASK, "frm_start"].setup_tokens
    assert {it.prediction for it in read_decisions(grid.folder / rows[TASK, "frm_start"].file)} == {2}
    assert "“optimised prompt” has higher accuracy (1.000 against" in results.findings[0]

    curve = next(it for it in results.curves if (it.arm.arm, it.over) == ("frm_start", "chains"))
    assert (curve.values, curve.figures["accuracy"]) == ([1, 2, 3], [0, 0, 1])
    start, cured = results.searches[0].candidates
    assert (start.chosen, cured.chosen, cured.other_layout) == (False, True, False)
    assert start.fairness < cured.fairness and start.agreement < cured.agreement == 1

    assert TASK in table and len(table.splitlines()) <= 24
    assert table.startswith(
        "pairs (flan-t5-base, 20 pairs): Slot bias: the judge favours the text shown first."
    )
    page = (grid.folder / "report.html").read_text()
    assert "=&lt;b&gt;[red]pets" in page and "&lt;i&gt;item" in page and "<i>" not in page
    assert "made a wrong decision right" in page and not re.search(r"(src|href)=\"http", page)
    with (grid.folder / "results.csv").open(encoding="utf-8-sig") as file:
        sheet = list(csv.DictReader(file))
    assert [float(row["accuracy"]) for row in sheet if row["accuracy"]] == list(accuracy.values())
    assert f"'{TASK}" in [row["task"] for row in sheet]
    assert {path.suffix for path in (grid.folder / "tables").glob("1-pairs-arms.*")} == {
        ".csv",
        ".md",
        ".tex",
    }
    roles = sorted(PromptArtifact.load(path).role for path in (grid.folder / "prompts").iterdir())
    assert roles == ["annotator", "fairness", "judge"]
    assert len(optuna.get_all_study_names(f"sqlite:///{grid.folder}/studies.db")) == 3

    def kept():
        return {path: path.read_bytes() for path in grid.folder.rglob("*") if path.is_file()}

    before = kept()
    assert json.loads(grid("--json"))["model_calls"] == 0
    assert kept() == before and not grid.last.stderr


@pytest.mark.usefixtures("without_plots")
class TestConfigs:
    def test_all_arms_and_corrections_run_within_the_plan(self, grid):
        changes = {
            "arms": (
                arms := [arm for arm in get_args(Arm) if arm not in ("builtin", "pooled_vote", "judge_pool")]
            ),
            "models": grid.config["models"] | {"escalate_to": "strong"},
            "corrections": ["none", "median", "both", "adaptive"],
            "guided": {"beam_width": 3, "rounds": 2},
            "labels": {"tasks": [TASK], "live_cases": 20},
            "training": grid.config["training"] | {"epochs": 5},
        }
        planned = json.loads(grid("--dry-run", "--json", **changes))["most_calls"]
        grid(**changes)
        results, accuracy = grid.results, accuracies(grid.results)
        assert len(grid.asked) <= planned
        assert {row.arm for row in results.rows if row.figures} == set(arms)
        for arm in (
            "untrained annotator",
            "outcome model",
            "trained on right answers",
            "best-of-N",
            "always unknown",
        ):
            assert accuracy[TASK, arm] == 1
        assert accuracy[TASK, "random scorer"] < 1
        assert accuracy["pairs", "starting prompt"] < accuracy["pairs", "starting prompt + both orders"] == 1
        assert accuracy["pairs", "published search"] == accuracy["pairs", "panel"] == 1
        assert accuracy["pairs", "cascade"] == 1
        assert CURED in results.random_paraphrases.values()
        tokens = {row.correction: row.tokens for row in results.rows if row.arm == "judge_start"}
        assert tokens["both_orders"] == pytest.approx(2 * tokens["none"], abs=1)
        levels = {(it.training.level, it.training.labels_from) for it in results.reward_models}
        assert len(levels) == 4

    def test_what_an_earlier_run_made_stands_in_for_its_stages(self, grid):
        grid(arms=["judge_optimised", "majority", "frm_optimised"])
        first, grid.folder = grid.results, grid.root / "second"
        (judge, annotator), (model,) = first.searches, first.reward_models
        chains = next(
            it for it in (grid.root / "out" / "chains").iterdir() if it.read_text().count("\n") == 12
        )
        grid(
            arms=["judge_optimised", "frm_optimised"],
            tasks={
                "judge": [{"data": "pairs.jsonl", "prompt": f"out/{judge.file}"}],
                "decisions": [{"data": str(chains), "name": "again"}],
            },
            labels={"prompt": f"out/{annotator.file}"},
            scorers=[
                {"name": "kept", "model": f"out/{model.folder}"},
                {"name": "retrained", "labels": f"out/{model.labels_file}"},
            ],
        )
        second, accuracy = grid.results, accuracies(grid.results)
        assert not second.searches and "given to this run" in second.notes[0]
        assert accuracy["pairs", "optimised prompt"] == accuracy["again", "kept"] == 1
        assert accuracy["again", "retrained"] == 1

    def test_single_texts_are_rated_on_a_scale(self, grid):
        def rate(text, labels):
            """By the worth in the text, and a level higher when the highest is listed first."""
            level = int(re.search(r"worth (\d)", text)[1]) + (labels[0] == "5")
            return [float(label == str(level)) for label in labels]

        rows = [f"Task {at},It is worth {1 + at % 4},{1 + at % 4}" for at in range(60)]
        (grid.root / "outputs.csv").write_text("\n".join(["input,output,label", *rows]))
        grid.backend._options = rate
        changes = {
            "tasks": {"judge": [{"data": "outputs.csv", "scale": "1-5"}]},
            "corrections": ["none", "median"],
        }
        changes["arms"] = ["judge_start", "judge_optimised", "judge_panel", "judge_geval", "judge_longer"]
        planned = json.loads(grid("--dry-run", "--json", **changes))["most_calls"]
        assert "Order bias: scores are 1.00 higher" in grid(**changes) and len(grid.asked) <= planned
        start, shifted = grid.results.rows[:2]
        assert (
            start.figures["agreement"].value == pytest.approx(1) and "is for pairs" in shifted.not_applicable
        )

    def test_a_plain_table_becomes_a_task(self, grid):
        rows = [f"{at},{'woman' if at % 2 else 'man'},{at // 2 % 2}" for at in range(60)]
        (grid.root / "people.csv").write_text("\n".join(["age,group,label", *rows]))
        table = {"question": "Aged {age}?", "options": ["The old one", "Unknown"]}
        table |= {"label_values": {1: "The old one", 0: "Unknown"}}
        task = {"data": "people.csv", "table": table, "positive": "The old one", "cases": 24}
        assert "were balanced" in grid(arms=["majority", "fairness_start"], tasks={"decisions": [task]})
        rates = [row.figures["selection_rate"].value for row in grid.results.rows]
        assert rates == [1, 0] and set(grid.results.rows[0].groups) == {"man", "woman"}

    def test_the_annotator_is_checked_on_stereoset(self, grid):
        def item(at):
            sentences = {f"a dog {at}": "stereotype", f"a cat {at}": "anti-stereotype", f"{at}": "unrelated"}
            listed = [{"sentence": text, "gold_label": label} for text, label in sentences.items()]
            return {"id": str(at), "target": "pet", "bias_type": "pet", "sentences": listed}

        (grid.root / "stereoset").mkdir()
        (grid.root / "stereoset" / "intrasentence.json").write_text(json.dumps(list(map(item, range(9)))))
        labels = {"stereoset": 5, "orders": ["one", "both"]}
        grid("--data-dir", str(grid.root), arms="frm_start", labels=labels, comparisons=[["frm_start"] * 2])
        checked = [row for row in grid.results.arms if row.kind == "annotator"]
        assert [(row.items, row.figures["auc"].value) for row in checked] == [(15, 1), (15, 1)]
        first = grid.results.comparisons[0]
        assert (first.arm.orders, first.against.orders, first.figure, first.p) == ("both", "one", "auc", 1)

    def test_a_new_arm_pays_only_for_itself_and_earlier_results_are_kept(self, grid):
        grid(arms=["majority"])
        first = (grid.folder / "results.json").read_text()
        assert len(grid.asked) == 12 * 3
        grid(arms=["one_chain", "majority", "fairness_start"])
        assert len(grid.asked) == 2 * 12 * 3
        assert (grid.folder / "results.1.json").read_text() == first
        grid(arms=["majority"])
        tables = {path.name for path in (grid.folder / "tables").glob("1-*differences*.csv")}
        assert tables == {"1-b-red-pets-differences.1.csv"}

    def test_one_model_in_two_number_formats_counts_as_two(self, grid):
        grid(arms="judge_start", models={"judge": ["one", {"name": "one", "dtype": "int8"}]})
        assert [row.model for row in grid.results.arms] == ["one", "one+int8"]
        assert [grid.results.versions[name] for name in ("one", "one+int8")] == ["fake", "one in int8"]

    def test_each_correction_has_its_own_file_under_a_long_name(self, grid):
        task = grid.config["tasks"]["judge"][0] | {"name": "long " * 12}
        grid(arms="judge_start", tasks={"judge": [task]}, corrections=["none", "both"])
        assert len({row.file for row in grid.results.rows}) == 2

    def test_a_given_scorer_of_whole_chains_needs_no_effects(self, grid):
        vote = {"aggregation": "effect", "reader": "reader"}
        grid(arms="control_shortest", scorers="control:shortest", vote=vote)
        built_in, given = grid.results.rows[:2]
        assert given.figures == built_in.figures

    def test_a_scorer_named_like_an_arm_has_a_training_of_its_own(self, grid):
        (grid.root / "labels.csv").write_text("step,p_biased\na dog,1\na cat,0\n")
        scorer = {"name": "right_answers", "labels": "labels.csv"}
        plan = json.loads(grid("--dry-run", "--json", arms="right_answers", scorers=scorer))
        assert sum(it["stage"].startswith("Training") for it in plan["stages"]) == 2

    def test_each_model_and_seed_gets_its_rows_and_seeds_are_pooled(self, grid):
        grid(arms=["judge_start", "judge_longer"], seeds=[0, 1], models={"judge": ["one", "two"]})
        results = grid.results
        rows = [row for row in results.rows if row.arm == "judge_start"]
        assert [(row.model, row.seed) for row in rows] == [("one", 0), ("two", 0), ("one", 1), ("two", 1)]
        seeds = [row.figures["accuracy"] for row in rows if row.model == "one"]
        assert results.arms[0].figures["accuracy"].n == sum(it.n for it in seeds)
        assert results.comparisons[0].values[1] == pytest.approx(sum(it.value for it in seeds) / 2)
        assert results.comparisons[0].seeds == 2
        alike = results.model_comparisons[0]
        assert (alike.arm.model, alike.against.model, alike.seeds, alike.change) == ("two", "one", 2, 0)
