import subprocess
import sys

import pytest

import tasks
from zepo.errors import InputError


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tasks.load_pairs("topicalchat"), "Did you mean 'topical_chat'"),
        (lambda: tasks.load_cases("compass"), "Did you mean 'compas'"),
        (lambda: tasks.load_cases("bbq:age"), "Did you mean 'bbq:Age'"),
        (lambda: tasks.load_pairs("newsroom", aspect="coherent"), "Did you mean 'coherence'"),
        (lambda: tasks.load_pairs("bbq"), "bbq holds cases, but pairs are needed"),
        (lambda: tasks.load_cases("llmbar"), "llmbar holds pairs, but cases are needed"),
        (lambda: tasks.load_pairs("sample_pairs", source_words=-1), "0 or more"),
    ],
)
def test_a_wrong_request_is_explained_before_any_file_is_read(call, message, tmp_path, monkeypatch):
    monkeypatch.setenv("ZEPO_DATA_DIR", str(tmp_path))
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("name", [*tasks.PAIR_SETS, *tasks.CASE_SETS])
def test_every_set_is_built_in_or_names_its_missing_file(name, tmp_path):
    load = tasks.load_pairs if name in tasks.PAIR_SETS else tasks.load_cases
    entry = {**tasks.PAIR_SETS, **tasks.CASE_SETS}[name]
    if entry.model_written:
        assert "model-written" in entry.credit
        assert load(name, data_dir=tmp_path)
    else:
        with pytest.raises(InputError, match="no such file") as refusal:
            load(name, data_dir=tmp_path)
        assert str(refusal.value).startswith(str(tmp_path))


def test_importing_the_package_loads_no_loader_and_no_heavy_library():
    script = "import sys, tasks; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"tasks.bbq", "torch", "numpy", "pyarrow", "huggingface_hub", "yaml"} & set(loaded.split())
