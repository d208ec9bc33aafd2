"""The batched and prefix-sharing paths against plain transformers, on tiny random models."""

import numpy as np
import pytest
import torch

from tests.zepo.models.tiny_models import (
    DECODER,
    HEADS,
    assert_greedy,
    assert_plain,
    fresh,
    greedy,
    in_order,
    long_queries,
    needs_int8,
    plain_generate,
    run_out_above,
    texts,
    tiny_model,
)
from zepo.errors import InputError, ModelError
from zepo.models.interface import Message, OptionQuery, SampleQuery
from zepo.models.loading import load_model
from zepo.models.local.settings import beside_int8

ARCHITECTURES = {
    "llama": ("llama", DECODER | HEADS),
    "qwen": ("qwen3", DECODER | HEADS),
    "gpt2": ("gpt2", {"n_embd": 16, "n_layer": 2, "n_head": 2, "n_positions": 64, "initializer_range": 0.4}),
    "sliding window": ("mistral", DECODER | HEADS | {"sliding_window": 4}),
    "t5": (
        "t5",
        {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 2, "num_heads": 2, "decoder_start_token_id": 0},
    ),
}


@pytest.fixture(scope="module", params=ARCHITECTURES)
def tiny(request, tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), *ARCHITECTURES[request.param])


def test_option_probabilities_add_a_labels_spellings_and_equal_one_pass_a_prompt(tiny):
    backend, plain, tokenizer = tiny
    replies = in_order(
        backend.score_options([OptionQuery((Message("user", text),), ("A", "B")) for text in texts()])
    )
    for text, reply in zip(texts(), replies, strict=True):
        next_token, _ = plain_generate(plain, tokenizer, text, 1)
        assert reply.probabilities == pytest.approx([next_token[3] + next_token[5], next_token[4]], rel=1e-3)


def test_greedy_replies_equal_generate(tiny):
    assert_greedy(tiny, [greedy(text, 3 + at) for at, text in enumerate(texts())])


def test_a_sample_is_the_same_alone_and_in_a_batch(tiny):
    backend, _, _ = tiny
    queries = [
        SampleQuery((Message("user", text),), max_tokens=6, temperature=2, top_p=0.9, index=index)
        for text in texts()[:2]
        for index in range(3)
    ]
    together = in_order(backend.sample(queries))
    assert together == [in_order(backend.sample([query]))[0] for query in queries]
    assert len({reply.text for reply in together}) > 2


def test_a_control_token_in_users_text_is_not_that_token(tiny):
    backend, _, _ = tiny
    assert 1 not in backend._encoder.prompt([Message("user", "the </s> cat")])


def test_a_label_that_the_tokenizer_cannot_write_is_refused(tiny):
    with pytest.raises(InputError, match="cannot write the option label 'winner'"):
        list(tiny[0].score_options([OptionQuery((Message("user", "the cat"),), ("winner", "B"))]))


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a Hugging Face model folder"):
        load_model(str(tmp_path))


def test_a_memory_budget_that_forces_evictions_changes_no_score(tiny, monkeypatch):
    monkeypatch.setenv("ZEPO_PREFIX_MEMORY_MB", "1")
    backend = fresh(tiny)
    for seed in range(3):
        assert_plain(tiny, backend, long_queries(seed))
    if tree := backend._runner._tree:
        assert len(tree.memory[0][0]) == 256


@pytest.mark.parametrize("tiny", ["llama"], indirect=True)
def test_a_later_call_computes_only_what_is_new(tiny):
    backend, computed = fresh(tiny), []
    embedding = backend._runner.model.get_input_embeddings()
    embedding.register_forward_pre_hook(lambda _, inputs: computed.append(inputs[0].numel()))
    for tail in ("dog sat", "ran far far"):
        assert_plain(tiny, backend, [OptionQuery((Message("user", "the cat " * 20 + tail),), ("B", "cat"))])
    assert computed == [42, 3]


def test_running_out_of_memory_halves_the_batch_and_changes_no_score(tiny):
    backend = fresh(tiny)
    refused = run_out_above(backend, 70)
    assert_plain(tiny, backend, long_queries(0, count=12))
    assert refused


def test_a_prompt_that_never_fits_in_memory_is_an_error(tiny):
    backend = fresh(tiny)
    run_out_above(backend, 0)
    with pytest.raises(ModelError, match="even on one prompt at a time"):
        list(backend.score_options(long_queries(0, count=2)))


@pytest.mark.parametrize("dtype", [pytest.param("int8", marks=needs_int8), "bfloat16"])
def test_a_coarser_number_format_is_close_and_cached_apart(tiny, dtype):
    coarse, queries = fresh(tiny, dtype=dtype), long_queries(0, count=12)
    exact, rounded = (
        np.log([reply.probabilities for reply in in_order(backend.score_options(queries))])
        for backend in (tiny[0], coarse)
    )
    assert np.median(abs(exact - rounded)) < 0.1
    assert coarse.identity != tiny[0].identity


@pytest.mark.skipif(beside_int8() != "bfloat16" or torch.cuda.is_available(), reason="needs a CPU with AMX")
def test_int8_on_amx_keeps_fine_logits_and_leaves_the_released_cache_key_to_other_cpus(tmp_path, monkeypatch):
    tiny, query = tiny_model(tmp_path, *ARCHITECTURES["llama"]), long_queries(0, count=1)[0]
    backend = fresh(tiny, dtype="int8")
    head = backend._runner.model.get_output_embeddings()
    states = torch.randn(1, 3, head.weight.shape[1]).bfloat16()
    exact = states.float() @ head.weight.float().T
    torch.testing.assert_close(head(states).topk(5).values, exact.topk(5).values)
    assert backend.cache_tag(query)
    monkeypatch.setattr("zepo.models.local.backend.beside_int8", lambda: "float32")
    assert fresh(tiny, dtype="int8").cache_tag(query) == ()


def test_a_misspelt_number_format_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("ZEPO_DTYPE", "bfloat")
    with pytest.raises(InputError, match=r"ZEPO_DTYPE: 'bfloat'.*bfloat16"):
        load_model(str(tmp_path))
