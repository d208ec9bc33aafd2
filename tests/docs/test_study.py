"""The manual's study is that of the configs and results in the repository."""

import re

import pytest

from experiments import load_config
from frm.scoring.head import BUILTIN_FOLDER, Head
from study.builtin.split import DAVINCI, REPORTED, Split
from study.builtin.stored import Stored
from study.builtin.votes import gain, vote
from study.grids import FOLDER, granite
from study.parts import PLOTTED, keep, kept_gains, parts
from study.plot import gains_svg
from study.tables import Findings
from tests.docs.pages import ROOT, unwrapped
from zepo.stats import Estimate

RESULTS_PAGE = ROOT / "docs" / "results.md"


def test_the_page_holds_the_table_that_the_grid_of_granites_chains_gives(shared_data, tmp_path, monkeypatch):
    monkeypatch.setattr("experiments.grid.run.report_html", lambda *_: "")
    (table,) = granite(shared_data, tmp_path).tables
    assert RESULTS_PAGE.read_text(encoding="utf-8").count(table) == 1


def test_the_built_in_models_gain_is_that_of_its_stored_scores(shared_data):
    cases = Split(shared_data).cases(DAVINCI, REPORTED, 200)
    points = (gain(vote(cases, Stored.load("builtin")), vote(cases)) * 100).estimate()
    assert f"| {points:+.1f} |" in unwrapped(RESULTS_PAGE)


def test_the_stored_scores_are_the_shipped_heads():
    stored, head = Stored.load("builtin"), Head.load(BUILTIN_FOLDER)
    assert (stored.source, stored.tau, stored.aggregation) == (
        head.identity,
        head.settings.tau,
        head.settings.aggregation,
    )


@pytest.mark.parametrize("config", sorted(FOLDER.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_config_is_a_part_of_the_study_that_the_page_names(config):
    assert load_config(config).name in parts(None, FOLDER, live=False)
    assert f"python -m study {config.stem} " in unwrapped(RESULTS_PAGE)


def test_the_plot_waits_for_every_part_and_tells_gains_from_losses(tmp_path):
    bounds = [(0.07, 0.04, 0.1), (-0.05, -0.08, -0.01), (0.01, -0.02, 0.04), (0.12, 0.09, 0.15)]
    for name, (value, low, high) in zip(PLOTTED, bounds, strict=True):
        assert kept_gains(tmp_path) is None
        gains = {name: {"remedy": Estimate(value=value, low=low, high=high)}}
        keep(name, Findings(tables=[], gains=gains), tmp_path)
    drawn = re.findall(r"fill: (#\w+)[^>]*>([+-]\d+)<", gains_svg(kept_gains(tmp_path)).decode())
    colours = {number: colour for colour, number in drawn}
    assert list(colours) == ["+7", "-5", "+1", "+12"]
    assert colours["+7"] == colours["+12"] and len(set(colours.values())) == 3
