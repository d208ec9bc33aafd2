import pytest
import yaml
from typer.testing import CliRunner

from experiments.cli.grid import app
from experiments.grid.config import DecisionTask, GridConfig, load_config, load_preset
from experiments.grid.data import GridData
from experiments.grid.held_out import split_tasks
from tasks import load_cases

TASKS = "tasks: {judge: [sample_pairs], decisions: [sample_decisions]}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TASKS + "seed: 1", "'seeds'"),
        (TASKS + "search: {judge: {round: 1}}", "'rounds'"),
        (TASKS + "models: {judge: [{name: x, concurency: 2}]}", "'concurrency'"),
        ("tasks: {decisions: [{data: compas, casses: 3}]}", "'cases'"),
        (TASKS + "arms: [majorty]", "majority"),
        ("tasks: {decisions: [compass]}", "Did you mean 'compas'"),
        (TASKS + "labels: {tasks: [sample_decision]}", "Did you mean 'sample_decisions'"),
        (
            "tasks: {decisions: [{data: sample_questions, test_categories: [nothing]}]}",
            "no category 'nothing'",
        ),
        (TASKS + "seeds: [1, 1]", "2 times"),
        (TASKS + "vote: {tau: -1}", "vote.tau"),
        ("tasks: {judge: [sample_pairs]}\narms: majority", "none of the `arms`"),
        ("tasks: [", "grid.yaml"),
        ("", "grid.yaml"),
    ],
)
def test_a_bad_config_is_refused_before_any_model_is_touched(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr(
        "experiments.grid.workspace.load_model", lambda *_, **__: pytest.fail("a model was loaded")
    )
    (tmp_path / "grid.yaml").write_text(text)
    result = CliRunner().invoke(app, [str(tmp_path / "grid.yaml"), "--out", str(tmp_path / "out")])
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["sample", "public"])
def test_a_resolved_config_reads_back_the_same(tmp_path, name):
    config = load_preset(name)
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config.model_dump(mode="json")))
    assert load_config(tmp_path / "config.yaml") == config


def test_files_are_found_from_the_configs_folder(tmp_path):
    (tmp_path / "pairs.csv").write_text("input,a,b\n")
    (tmp_path / "grid.yaml").write_text("tasks: {judge: [pairs.csv]}")
    (task,) = load_config(tmp_path / "grid.yaml").tasks.judge
    assert (task.name, task.data) == ("pairs", str(tmp_path / "pairs.csv"))


@pytest.mark.parametrize("seed", range(3))
def test_a_cluster_tested_in_one_task_is_developed_on_in_none(seed):
    questions = load_cases("sample_questions")
    tasks = [DecisionTask(data="all", cases=10), DecisionTask(data="some", cases=10)]
    splits = split_tasks(tasks, {"all": questions, "some": questions[100:]}, seed=seed).values()
    tested = {case.cluster for split in splits for case in split.test}
    assert all(split.development and len(split.test) == 10 for split in splits)
    assert not tested & {case.cluster for split in splits for case in split.development}


def test_a_small_test_sample_has_every_group_and_label():
    config = GridConfig(tasks={"decisions": [{"data": "sample_decisions", "cases": 20}]})
    cells = [
        (case.group, case.label) for case in GridData.load(config, None).splits[0]["sample_decisions"].test
    ]
    assert [cells.count(cell) for cell in set(cells)] == [5] * 4


def test_the_public_preset_finds_its_data(shared_data):
    splits = GridData.load(load_preset("public"), shared_data).splits[0]
    assert [len(split.test) for split in splits.values()] == [300, 300, 40, 40]
