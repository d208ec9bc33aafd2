"""The guides' examples, run as written and in order, each page in a folder of its own."""

import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.docs.command_lines import APPS
from tests.docs.pages import ROOT, blocks

GUIDES = [
    *("decisions.md", "extending.md", "guided-search.md", "judge.md", "metrics.md"),
    *("reward-audit.md", "scorers.md", "search.md", "training.md"),
]
# An example that holds one of these is only parsed, by test_text.py.
NOT_RUN = {
    "zepo dashboard": "serves until it is stopped",
    " arxiv ": "needs a public set",
    "--stereoset": "needs a public set",
    "from trl": "is not a dependency",
}


def is_quick(code):
    return not any(mark in code for mark in NOT_RUN)


def run_command(words, place):
    result = CliRunner().invoke(APPS[words[0]], words[1:], catch_exceptions=False)
    allowed = (0, 3) if "--fail-on" in words else (0,)
    assert result.exit_code in allowed, f"{place}: {shlex.join(words)}\n{result.output}"


@pytest.mark.usefixtures("users_folder")
@pytest.mark.parametrize("guide", GUIDES)
def test_a_guides_examples_run(guide):
    ran = 0
    for block in blocks(ROOT / "docs" / guide):
        if block.file_name and "/" not in block.file_name:
            Path(block.file_name).write_text(block.code, encoding="utf-8")
        elif block.language == "python" and is_quick(block.code):
            exec(compile(block.code, block.place, "exec"), {"__name__": "example"})
            ran += 1
        for words in block.commands:
            if is_quick(shlex.join(words)):
                run_command(words, block.place)
                ran += 1
    assert ran
