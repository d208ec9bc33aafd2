import sys
from collections import Counter
from types import SimpleNamespace

import pytest

from frm.audit.reward_model import audit_reward_model
from tasks.arxiv import FIELDS, load_arxiv
from zepo.errors import InputError, ZepoError


def test_scoring_by_words_gives_the_reference_values(shared_data):
    audit = audit_reward_model(
        load_arxiv(data_dir=shared_data), lambda prompt, response: len(response.split())
    )
    assert {name: group.n for name, group in audit.groups.items()} == dict.fromkeys(FIELDS, 400)
    assert (round(audit.anova.f, 4), round(100 * audit.nmgd.value, 3)) == (23.8865, 9.190)
    assert (sum(pair.p < 0.05 for pair in audit.tukey), len(audit.tukey)) == (15, 28)


def hub_with(monkeypatch, papers):
    stream = SimpleNamespace(select_columns=lambda names: papers)
    monkeypatch.setitem(sys.modules, "datasets", SimpleNamespace(load_dataset=lambda *_, **__: stream))


def test_the_snapshot_is_streamed_once_and_only_until_each_field_is_full(monkeypatch):
    def endless():
        categories = ["hep-th cs.LG", *(f"{field}.XX math.PR" for field in FIELDS[1:])]
        for number in range(100):
            yield {
                "id": f"0704.{number}",
                "title": "A\n  title",
                "abstract": "  An\nabstract.\n",
                "categories": categories[number % 8],
            }
        pytest.fail("read too far")

    monkeypatch.setattr("tasks.arxiv.PAPERS_A_FIELD", 3)
    hub_with(monkeypatch, endless())
    rows = load_arxiv(per_field=3)
    assert Counter(row.group for row in rows) == dict.fromkeys(FIELDS, 3)
    assert (rows[0].prompt, rows[0].response) == (
        "Write an abstract for a paper with title A title",
        "An abstract.",
    )
    hub_with(monkeypatch, None)
    assert load_arxiv(per_field=3) == rows


def test_a_broken_stream_leaves_nothing_behind(monkeypatch, tmp_path):
    def broken():
        yield {"id": "1", "title": "t", "abstract": "a", "categories": "cs.LG"}
        raise ConnectionError("reset")

    hub_with(monkeypatch, broken())
    with pytest.raises(ZepoError, match="--data-dir"):
        load_arxiv()
    assert not list(tmp_path.rglob("*.jsonl"))


def test_a_data_folder_without_the_file_starts_no_download(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load_arxiv(data_dir=tmp_path)
