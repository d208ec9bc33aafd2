import pytest
import yaml
from typer.testing import CliRunner

from experiments.cli.grid import app
from experiments.grid.results import GridResults
from tests.experiments.grid import planted
from tests.fakes import FakeBackend
from zepo.errors import ModelError
from zepo.models.model import Model


class Grid:
    """Runs the planted grid from its command line. `broken` maps a model's name to its error."""

    def __init__(self, root):
        self.root, self.folder, self.config = root, root / "out", planted.save_grid(root)
        self.backend = FakeBackend(options=planted.options, write=planted.write)
        self.asked, self.broken = self.backend.asked, {}

    def load_model(self, name, dtype=None, **_):
        def fail(*_):
            raise self.broken[name]

        if dtype:
            return Model(FakeBackend(options=planted.options, identity=f"{name} in {dtype}"), name=name)
        if isinstance(self.broken.get(name), ModelError):
            fail()
        backend = (
            FakeBackend(options=fail, write=fail, identity=name) if name in self.broken else self.backend
        )
        return Model(backend, name=name)

    def __call__(self, *flags, status=0, **changes):
        (self.root / "grid.yaml").write_text(yaml.safe_dump(self.config | changes))
        self.last = CliRunner().invoke(app, [str(self.root / "grid.yaml"), "--out", str(self.folder), *flags])
        assert self.last.exit_code == status, (self.last.output, self.last.exception)
        return self.last.stdout

    @property
    def results(self):
        return GridResults.load(self.folder)


@pytest.fixture
def grid(tmp_path, monkeypatch):
    grid = Grid(tmp_path)
    monkeypatch.setattr("experiments.grid.running.workspace.load_model", grid.load_model)
    return grid


@pytest.fixture
def without_plots(monkeypatch):
    """Drawing takes most of a small run's time."""
    monkeypatch.setattr("experiments.grid.report.plots.embedded_figure", lambda *_, **__: "data:,")
