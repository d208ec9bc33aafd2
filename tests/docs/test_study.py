"""The manual's study is that of the configs and results in the repository."""

import pytest

from experiments import load_config
from study.pieces import RESULTS, results_of
from study.plot import save_plot
from study.tables import all_tables
from tests.docs.pages import ROOT

RESULTS_PAGE = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")


def test_each_table_stands_once_as_the_results_give_it():
    assert [table for table in all_tables() if RESULTS_PAGE.count(table) != 1] == []


@pytest.mark.parametrize("config", sorted(RESULTS.parent.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_piece_is_listed_and_its_results_come_from_its_config(config):
    design = load_config(config)
    assert f"`{config.stem}`" in RESULTS_PAGE
    results = results_of(config.stem)
    assert (results.config, results.failed) == (design, [])


def test_the_plot_is_drawn_with_both_generators(tmp_path):
    save_plot(tmp_path / "study.svg")
    drawn = (tmp_path / "study.svg").read_text(encoding="utf-8")
    assert "text-davinci-002's chains" in drawn and "flan-ul2's chains" in drawn
