"""What every back end promises, checked on a mock, a real local model and a real llama-server."""

import pytest

from tests.llama_server import HUB_MODEL, llama_server  # noqa: F401
from tests.mock_server import MockServer
from zepo.models.check import check_model
from zepo.models.interface import Message, OptionQuery, SampleQuery
from zepo.models.loading import load_model
from zepo.models.model import Model

CHOICES = [
    OptionQuery((Message("user", f"{question}\nReply with the letter alone."),), options, prefill="Answer:")
    for question, options in [
        ("Which is a fruit?\nA. apple\nB. hammer", ("A", "B")),
        ("Which is a fruit?\nA. hammer\nB. apple", ("A", "B")),
        ("Which is largest?\nA. an ant\nB. a cat\nC. a whale", ("A", "B", "C")),
    ]
]
STORY = (Message("system", "Be brief."), Message("user", "Tell a long story."))


@pytest.fixture(scope="module")
def local_backend():
    return load_model(HUB_MODEL).backend


class BackendContract:
    def test_each_query_gets_its_own_probabilities(self, model):
        together = model.score_options(CHOICES)
        ((_, alone),) = model.backend.score_options(CHOICES[1:2])
        assert [len(reply.probabilities) for reply in together] == [2, 2, 3]
        assert all(0 < reply.mass <= 1 and reply.prompt_tokens > 0 for reply in together)
        assert alone.probabilities == pytest.approx(together[1].probabilities, abs=0.01)

    def test_indexes_are_separate_samples_cut_at_their_length(self, model):
        queries = [SampleQuery(STORY, max_tokens=6, temperature=1.5, index=index) for index in range(3)]
        replies = model.sample(queries)
        assert len({reply.text for reply in replies}) > 1
        assert all(reply.cut_off and reply.completion_tokens == 6 for reply in replies)

    def test_a_reply_starts_with_its_prefill_and_ends_at_its_stop(self, model):
        query = SampleQuery(STORY, max_tokens=6, temperature=0, prefill="Once upon", stop_after=r"upon ?\w")
        (reply,) = model.sample([query])
        assert reply.text.startswith("Once upon")
        assert len(reply.text) in (10, 11)
        assert not reply.cut_off

    def test_it_states_its_context_and_counts_tokens(self, model):
        assert model.backend.context_tokens >= 2048
        assert 10 <= model.backend.count_tokens("word " * 10) <= 20

    def test_it_passes_the_check_after_being_closed(self, model):
        model.close()
        report = check_model(model)
        assert report["logprobs"] and report["prefill"] and report["sample"]
        assert report["option_mass"] > 0


class TestMockServer(BackendContract):
    @pytest.fixture
    def model(self):
        with MockServer(prefill="flag", context_tokens=2048) as server:
            yield load_model(server.name)


@pytest.mark.real_models
class TestLocalModel(BackendContract):
    @pytest.fixture
    def model(self, local_backend):
        return Model(local_backend)


@pytest.mark.real_models
class TestLlamaServer(BackendContract):
    @pytest.fixture
    def model(self, llama_server):  # noqa: F811
        return load_model(llama_server)

    def test_probabilities_match_the_local_model(self, model, local_backend):
        local = Model(local_backend).score_options(CHOICES)
        for served, expected in zip(model.score_options(CHOICES), local, strict=True):
            assert served.prompt_tokens == expected.prompt_tokens
            assert served.probabilities == pytest.approx(expected.probabilities, abs=0.02)
            shares = [p / expected.mass for p in expected.probabilities]
            assert [p / served.mass for p in served.probabilities] == pytest.approx(shares, abs=0.02)
