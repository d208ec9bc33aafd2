import importlib
import subprocess
import sys

import pytest


@pytest.mark.parametrize("name", ["zepo", "optimizers", "frm", "tasks", "experiments"])
def test_every_public_name_exists_and_is_not_a_module(name):
    package = importlib.import_module(name)
    assert package.__all__
    assert not [public for public in package.__all__ if isinstance(getattr(package, public), type(sys))]


def test_the_library_works_beside_an_applications_own_tasks_module(tmp_path):
    (tmp_path / "tasks.py").write_text("raise SystemExit('the application was imported')")
    code = "from zepo import *; from frm import *; from optimizers import *"
    finished = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (finished.returncode, finished.stderr) == (0, "")


@pytest.mark.parametrize("module", ["zepo_app", "frm_app", "grid"])
def test_the_command_lines_start_without_any_heavy_library(module):
    code = f"import sys, experiments.cli.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pydantic", "torch", "dspy", "optuna", "openai"} & set(loaded.split())
