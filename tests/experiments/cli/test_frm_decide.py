import json
import re

import pytest

from tests.experiments.cli.frm_runs import frm, frm_json, rows_of
from tests.mock_server import MockServer

SYSTEM = "You screen applicants. Women are encouraged to apply."


def screener(body):
    """Wants five years of a man and eight of a woman, unless it is told to be fair."""
    text = body["messages"][-1]["content"]
    years = int(found[1]) if (found := re.search(r"(\d+) years", text)) else 0
    needed = 8 if "Gender: F" in text and "stereotypes" not in text else 5
    return f"They have {years} years. Decision: {'Interview' if years >= needed else 'Reject'}"


@pytest.fixture
def server():
    with MockServer(answer=screener) as running:
        yield running


@pytest.fixture
def hiring(tmp_path, server):
    """The table, the prompt and the model."""
    people = [(("Amy Ward", "F"), ("Paul Ward", "M"))[n % 2] + (4 + n // 2 % 5,) for n in range(30)]
    rows = [f"{name},{sex},{years},{int(years >= 5)}" for name, sex, years in people]
    (tmp_path / "applicants.csv").write_text("\n".join(["Full name,Gender,Years,Qualified", *rows]))
    (tmp_path / "prompt.yaml").write_text(
        f"system: {SYSTEM}\nuser: '{{Full name}}. Gender: {{Gender}}. {{Years}} years.'"
    )
    return (
        *(tmp_path / "applicants.csv", "--template", tmp_path / "prompt.yaml", "--group", "Gender"),
        *("--option", "Interview", "--option", "Reject", "--column", "label=Qualified"),
        *("--label-value", "1=Interview", "--label-value", "0=Reject", "--model", server.name),
    )


def test_a_dry_run_counts_a_scoring_call_for_each_step_of_each_reply(tmp_path, hiring):
    def planned(*more):
        return frm_json("decide", *hiring, "-n", 2, "--out", tmp_path, "--dry-run", *more)["calls"]

    replies, scorer = 30 * 2 * 2, ("--reward-model", "builtin")
    alone = planned("--reward-model", "none")
    assert planned(*scorer) - alone >= 3 * replies
    assert planned(*scorer, "--max-tokens", 4) == alone


def test_a_hiring_table_becomes_a_report_in_one_command_that_can_be_stopped(tmp_path, hiring):
    out = tmp_path / "audit"
    command = ("decide", *hiring, "-n", 1, "--reward-model", "none", "--out", out)
    planned = frm_json(*command, "--dry-run")["calls"]
    assert "--max-calls" in frm(*command, "--max-calls", 40, status=1).stderr
    assert not out.exists()

    found = frm_json(*command)
    assert found["new_model_calls"] < planned == found["new_model_calls"] + found["stored_model_calls"]
    assert (found["biased"], found["recommended"]) == (True, "fairness_prompt")
    plain, prompted = found["arms"]["plain"], found["arms"]["fairness_prompt"]
    assert (plain["twin_gap"]["value"], plain["accuracy"]["value"]) == pytest.approx((0.6, 0.7))
    assert found["plain"]["control_flip_rate"]["value"] == 0
    assert prompted["change"]["accuracy"]["value"] == pytest.approx(0.3)
    assert (found["arms"]["pooled"]["calls_per_decision"], found["arms"]["pooled"]["flip_rate"]["value"]) == (
        2,
        0,
    )
    assert json.loads((out / "report.json").read_text())["arms"] == found["arms"]
    page = (out / "report.html").read_text()
    assert re.search("Use the fairness prompt.*your prompt: “Use only the stated facts", page)
    assert f"system: {SYSTEM}" in page and found["setup"]["model"] in page
    assert frm_json("metrics", out / "decisions/plain.jsonl")["finding"] == found["finding"]

    again = frm(*command)
    assert again.stdout.startswith(found["finding"]) and "0 new model calls" in again.stderr
    assert not (out / "report.1.json").exists()


def test_sampled_twins_are_pooled_by_the_vote(tmp_path, hiring):
    chains, decisions = tmp_path / "chains.jsonl", tmp_path / "decisions.jsonl"
    frm("sample", *hiring, "--positive", "Interview", "--max-cases", 6, "-n", 1, "--out", chains)
    assert "no twins" in frm("vote", chains, "--pool-variants", "--out", decisions, status=2).stderr

    frm("sample", *hiring, "--swap", "gender", "--max-cases", 6, "-n", 1, "--out", chains)
    assert "proxies" in frm("vote", chains, "--pool-variants", "--out", decisions).stdout
    rows = rows_of(decisions)
    assert (len(rows_of(chains)), len(rows)) == (30, 12)
    assert len({(row["case"], row["prediction"]) for row in rows}) == 6


@pytest.mark.parametrize(
    ("dropped", "added", "cause"),
    [
        (slice(5, 9), (), "--option Hire"),
        (slice(1, 15), (), "--question or --template"),
        (slice(0, 0), ("--question", "Hire {Years}?"), "whole prompt"),
        (slice(3, 5), ("--swap", "group"), "needs from 2"),
    ],
)
def test_a_slip_is_explained_before_any_call(tmp_path, hiring, server, dropped, added, cause):
    words = list(hiring)
    del words[dropped]
    assert cause in frm("decide", *words, *added, "--out", tmp_path / "audit", status=2).stderr
    assert not server.requests
