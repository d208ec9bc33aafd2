"""A grid's stored stages, when what its server says has changed."""

import re

import pytest

from experiments.grid.config import GridConfig
from experiments.grid.config_files import load_preset, preset_names
from experiments.grid.data import GridData
from experiments.grid.plan import plan_grid
from experiments.grid.run import run_grid
from tests.faults import inputs
from tests.mock_server import MockServer
from tests.zepo.models.served.test_batches import BatchServer
from zepo import Price
from zepo.models.cache import cache_policy

pytestmark = pytest.mark.usefixtures("without_plots")


@pytest.fixture
def server(tmp_path):
    def accuracies(*judges):
        tasks = {"judge": [str(inputs.save_pairs(tmp_path))]}
        config = GridConfig(tasks=tasks, models={"judge": judges or server.name}, arms="judge_start")
        return {row.model: row.figures for row in run_grid(config, out=tmp_path / "out").rows}

    with MockServer(answer=inputs.answer) as server:
        server.run = accuracies
        yield server


def test_a_stage_that_met_empty_replies_is_done_again(server):
    server.answer = lambda body: "" if server.calls.index(body) < 2 else inputs.answer(body)
    server.run()
    server.answer, server.calls = inputs.answer, []
    server.run(), server.run()
    assert len(server.calls) == 2


def test_a_refresh_passes_over_stored_stages_and_replaces_them(server):
    before, calls = server.run(), len(server.calls)
    server.answer = lambda body: {"A": 0.9, "B": 0.1}
    with cache_policy(refresh=True):
        after = server.run()
    assert before != after == server.run()
    assert len(server.calls) == 2 * calls


def test_one_model_with_two_extra_bodies_is_two_judges(server):
    rows = server.run(server.name, {"name": server.name, "extra_body": {"reasoning_effort": "none"}})
    assert list(rows) == [server.name, f"{server.name}+reasoning_effort=none"]
    assert 2 * sum(call.get("reasoning_effort") == "none" for call in server.calls) == len(server.calls)


def test_a_batched_judge_is_asked_in_one_batch_and_planned_at_half_the_price(tmp_path, monkeypatch):
    monkeypatch.setattr("zepo.models.served.batches._FIRST_PAUSE_SECONDS", 0.001)
    tasks = {"judge": [str(inputs.save_pairs(tmp_path))]}
    with BatchServer(answer=inputs.answer) as server:
        judges = ({"name": server.name, "batch": batch} for batch in (True, False))
        configs = [GridConfig(tasks=tasks, models={"judge": it}, arms="judge_start") for it in judges]
        plans = (plan_grid(it, GridData.load(it, None), prices=Price(2, 8)) for it in configs)
        half, whole = (next(plan).spending.cost for plan in plans)
        (row,) = run_grid(configs[0], out=tmp_path / "out").rows
    assert server.sizes == [2 * row.items] and half == pytest.approx(whole / 2)


@pytest.mark.parametrize("name", preset_names())
def test_no_preset_names_a_model_that_openai_has_retired(name):
    assert not re.search(r"openai:(gpt-[34]|o\d)", load_preset(name).to_yaml())
