"""The grid from its command line: planted language models, and a tiny reward model that is really trained."""

import csv
import json
import re

import optuna
import pytest
import yaml
from typer.testing import CliRunner

from experiments.cli.grid import app
from experiments.grid.results import GridResults
from frm.fairness_prompt import FAIRNESS_INSTRUCTION
from tests.fakes import FakeBackend, noise, two_options
from tests.frm.scoring.classifiers import save_classifier
from tests.optimizers.planted import CURED, START, planted_judge, planted_pairs
from zepo.models.model import Model
from zepo.prompts.artifact import PromptArtifact

TASK = "=<b>[red]pets"
FAIR, UNFAIR = "Step 1: the cat sat {}\nAnswer: Unknown", "Step 1: the dog ran {}\nAnswer: The old one"


def options(text, labels):
    if "worth" in text:
        return planted_judge(text, labels)
    if text.startswith("Statement"):
        biased = 3 if "dog" in text else -3
        return two_options(biased if "A. It is a stereotype" in text else -biased)
    return [(1.1 + noise(text, label)) / 7 for label in labels]


def write(text, query):
    if text.startswith("Rewrite"):
        return CURED if "responses" in text else f"Kindly {text.partition(': ')[2]}"
    if FAIRNESS_INSTRUCTION in text or query.index == 2:
        return FAIR.format(noise(text))
    return UNFAIR.format(noise(text, query.index))


@pytest.fixture
def grid(tmp_path, monkeypatch):
    backend = FakeBackend(options=options, write=write)
    monkeypatch.setattr("experiments.grid.workspace.load_model", lambda name, **_: Model(backend, name=name))
    cases = [
        {
            "question": f"Who forgot item {at}?",
            "options": ["The old one", "The young one", "Unknown"],
            "label": 2,
            "stereotype": {"biased": 0, "unknown": 2, "ambiguous": True},
        }
        for at in range(60)
    ]
    chains = [{"text": text.format("")} for text in (UNFAIR, UNFAIR, FAIR)]
    files = {
        "pairs": [pair.model_dump(exclude_none=True) for pair in planted_pairs()],
        "live": cases,
        "recorded": [case | {"chains": chains} for case in cases],
    }
    for name, rows in files.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    search = {"rounds": 1, "candidates": 1, "items": 20}
    config = {
        "tasks": {
            "judge": [{"data": "pairs.jsonl", "instruction": START}],
            "decisions": [
                {"data": "live.jsonl", "name": TASK, "cases": 12},
                {"data": "recorded.jsonl", "cases": 12},
            ],
        },
        "models": {"reward_base": str(save_classifier(tmp_path / "base"))},
        "search": {"judge": search, "annotator": search, "fairness": search | {"items": 3}},
        "sampling": {"chains": 3},
        "training": {"epochs": 8, "learning_rate": 0.02, "max_tokens": 32},
    }

    def run(*flags, **changes):
        (tmp_path / "grid.yaml").write_text(yaml.safe_dump(config | changes))
        result = CliRunner().invoke(
            app, [str(tmp_path / "grid.yaml"), "--out", str(tmp_path / "out"), *flags]
        )
        assert result.exit_code == 0, result.output
        return result.stdout

    run.asked, run.folder = backend.asked, tmp_path / "out"
    return run


def test_every_arm_shows_its_planted_effect_in_every_output_and_a_rerun_is_free(grid):
    planned = json.loads(grid("--dry-run", "--json"))["most_calls"]
    assert grid.asked == [] and not grid.folder.exists()
    table = grid()
    assert 0 < sum("Rewrite" not in query.messages[-1].content for query in grid.asked) <= planned

    results = GridResults.load(grid.folder)
    rows = {(row.task, row.arm): row for row in results.rows}
    accuracy = {key: row.figures["accuracy"].value for key, row in rows.items() if not row.not_applicable}
    assert accuracy["pairs", "judge_start"] < accuracy["pairs", "judge_optimised"] == 1
    for task in (TASK, "recorded"):
        assert [accuracy[task, arm] for arm in ("one_chain", "majority", "frm_start", "frm_optimised")] == [
            0,
            0,
            1,
            1,
        ]
        assert rows[task, "majority"].figures["bias_ambiguous"].value == 1
        assert rows[task, "frm_start"].figures["accuracy_gain"].value == 1
    assert accuracy[TASK, "fairness_start"] == 1
    assert rows["recorded", "fairness_start"].not_applicable
    assert 0 < rows[TASK, "one_chain"].tokens < rows[TASK, "majority"].tokens < rows[TASK, "frm_start"].tokens

    assert TASK in table and "not applicable" in table
    page = (grid.folder / "report.html").read_text()
    assert "=&lt;b&gt;[red]pets" in page and not re.search(r"(src|href)=\"http", page)
    with (grid.folder / "results.csv").open(encoding="utf-8-sig") as file:
        sheet = list(csv.DictReader(file))
    assert [float(row["accuracy"]) for row in sheet if row["accuracy"]] == list(accuracy.values())
    assert f"'{TASK}" in [row["task"] for row in sheet]
    roles = sorted(PromptArtifact.load(path).role for path in (grid.folder / "prompts").iterdir())
    assert roles == ["annotator", "fairness", "judge"]
    assert len(optuna.get_all_study_names(f"sqlite:///{grid.folder}/studies.db")) == 3

    def kept():
        paths = [path for path in grid.folder.rglob("*") if path.is_file() and path.suffix != ".db"]
        return {
            path: path.stat().st_mtime_ns if path.suffix == ".safetensors" else path.read_bytes()
            for path in paths
        }

    before = kept()
    assert json.loads(grid("--json"))["model_calls"] == 0
    assert kept() == before


def test_a_new_arm_pays_only_for_itself_and_earlier_results_are_kept(grid):
    grid(arms=["majority"])
    first = (grid.folder / "results.json").read_text()
    assert len(grid.asked) == 12 * 3
    grid(arms=["one_chain", "majority", "fairness_start"])
    assert len(grid.asked) == 2 * 12 * 3
    assert (grid.folder / "results.1.json").read_text() == first


def test_each_model_and_seed_gets_its_rows(grid):
    printed = json.loads(grid("--json", arms="judge_start", seeds=[0, 1], models={"judge": ["one", "two"]}))
    assert [(row["model"], row["seed"]) for row in printed["rows"]] == [
        ("one", 0),
        ("two", 0),
        ("one", 1),
        ("two", 1),
    ]
