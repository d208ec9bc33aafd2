import pytest

from tests.fakes import fake_model
from tests.mock_server import MockServer
from tests.optimizers.planted import CURED, START, planted_judge, planted_pairs
from zepo.judging.problem import JudgeProblem
from zepo.models.budget import LimitReached, spending_limit
from zepo.models.loading import load_model


def read(model):
    return JudgeProblem(START).read_items(model, [START, CURED], planted_pairs(5))


@pytest.fixture
def batches(monkeypatch):
    """The sizes of the batches that a model is asked, with room for only six served queries."""
    monkeypatch.setattr("zepo.choice._MOST_SERVED_QUERIES_HELD", 6)

    def watch(model):
        sizes, ask = [], model.score_options
        model.score_options = lambda queries: sizes.append(len(queries)) or ask(queries)
        return sizes

    return watch


def test_a_server_is_asked_in_chunks_under_one_limit_with_the_same_readings(batches, monkeypatch):
    with MockServer() as server:
        model = load_model(server.name)
        with spending_limit(max_calls=10), pytest.raises(LimitReached):
            read(model)
        assert len(server.posts) == 10
        sizes = batches(model)
        in_chunks = read(model)
        monkeypatch.setattr("zepo.choice._MOST_SERVED_QUERIES_HELD", 20)
        assert read(model) == in_chunks
    assert sizes == [6, 6, 6, 2, 20]


def test_a_local_model_keeps_its_one_batch(batches):
    model = fake_model(options=planted_judge)
    sizes = batches(model)
    read(model)
    assert sizes == [20]
