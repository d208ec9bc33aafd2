"""The reference pages leave nothing out, and point to the right places."""

import re

import pytest

import frm
import zepo
from tests.docs.command_lines import COMMANDS, flags_of, split_command
from tests.docs.pages import ROOT, code_spans, flags_in, prose, section, table_rows

REFERENCE, FORMATS = ROOT / "docs" / "commands.md", ROOT / "docs" / "formats.md"


def listed_commands():
    rows = [row for row in table_rows(prose(REFERENCE)) if len(row) == 4 and row[0].startswith("`")]
    return {split_command(row[0].strip("`").split())[0]: row for row in rows}


def test_every_command_is_listed():
    assert set(listed_commands()) == set(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_row_and_its_shared_sets_name_exactly_its_options(name):
    usage, _, own, sets = listed_commands()[name]
    shared = table_rows(section(REFERENCE, "Shared options"))
    listed = flags_in(
        " ".join([usage, own, *(row[1] for row in shared if row[0] in ["all", *sets.split(", ")])])
    )
    assert listed <= set().union(*flags_of(name))
    assert not [spellings for spellings in flags_of(name) if not spellings & listed]


def test_every_variable_of_ours_is_listed():
    sources = [path for package in ROOT.glob("*/py.typed") for path in package.parent.rglob("*.py")]
    read = {
        name for path in sources for name in re.findall(r'"(ZEPO_\w+)"', path.read_text(encoding="utf-8"))
    }
    assert read == set(re.findall(r"ZEPO_\w+", section(REFERENCE, "Environment variables")))


@pytest.mark.parametrize(
    ("heading", "record"),
    [
        ("The artifact", zepo.PromptArtifact),
        ("Verdicts and rankings", zepo.Verdict),
        ("Chains", frm.Case),
        ("Labels", frm.StepLabel),
        ("Decisions", frm.Decision),
    ],
)
def test_every_stored_field_is_described(heading, record):
    assert set(record.model_fields) - {"format_version"} <= set(code_spans(section(FORMATS, heading)))


def test_the_papers_functions_are_where_the_architecture_says():
    _, _, *rows = table_rows(section(ROOT / "docs" / "architecture.md", "With the papers in hand"))
    assert rows
    for _, _, function, link in rows:
        source = ROOT / link[1 : link.index("]")]
        assert f"\ndef {function.strip('`')}(" in source.read_text(encoding="utf-8")
