import json

import pytest
import yaml
from typer.testing import CliRunner

from experiments.cli.grid import app
from tests.faults import inputs
from tests.mock_server import MockServer
from zepo.models.interface import Message, OptionQuery
from zepo.models.spending import typical_tokens


@pytest.fixture
def grid(tmp_path):
    with MockServer() as server:
        config = {
            "tasks": {"judge": [str(inputs.save_pairs(tmp_path))]},
            "models": {"judge": server.name, "paraphraser": "a/local-model"},
        }

        def grid(*flags, **changes):
            (tmp_path / "grid.yaml").write_text(yaml.safe_dump(config | changes))
            words = [str(tmp_path / "grid.yaml"), "--out", str(tmp_path / "out"), *flags]
            result = CliRunner().invoke(app, words, catch_exceptions=False)
            assert result.exit_code == 0, result.output
            return result.stdout

        grid.server = server
        yield grid


def test_an_unknown_price_is_unknown_and_a_local_model_is_free(grid):
    plan = json.loads(grid("--dry-run", "--json"))
    assert {stage["cost"] for stage in plan["stages"]} == {None, 0}
    assert plan["cost"] is None and plan["tokens"] == sum(stage["tokens"] for stage in plan["stages"])
    assert "Cost: unknown" in grid("--dry-run")
    assert not grid.server.requests


def test_the_estimate_is_that_of_the_requests_that_a_run_sends(grid):
    plan = json.loads(grid("--dry-run", "--json", "--price", "1e6,1e6", arms="judge_start"))
    grid(arms="judge_start")
    sent = [
        OptionQuery(tuple(Message(**it) for it in body["messages"]), (), "Answer:")
        for body in grid.server.calls
    ]
    assert plan["most_calls"] + plan["probe_calls"] == len(grid.server.posts)
    assert plan["cost"] == plan["tokens"] == sum(sum(typical_tokens(query)) for query in sent)
