"""The batched and prefix-sharing paths against plain transformers, on tiny random models."""

import platform
import random

import numpy as np
import pytest

from zepo.errors import InputError, ModelError
from zepo.models.interface import Message, OptionQuery, SampleQuery
from zepo.models.loading import load_model

WORDS = ["A", "B", "▁A", "the", "cat", "dog", "sat", "ran", "far", "<", "/", "s", ">"]
DECODER = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "initializer_range": 0.4}
HEADS = {"num_attention_heads": 2, "num_key_value_heads": 1, "max_position_embeddings": 64}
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
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    folder = tmp_path_factory.mktemp("model")
    vocabulary = {word: number for number, word in enumerate(["<pad>", "</s>", "<unk>", *WORDS])}
    core = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="</s>", pad_token="<pad>"
    )
    tokenizer.save_pretrained(folder)
    kind, sizes = ARCHITECTURES[request.param]
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(vocabulary), eos_token_id=1, bos_token_id=1, **sizes
    )
    torch.manual_seed(0)
    auto_class = transformers.AutoModelForSeq2SeqLM if kind == "t5" else transformers.AutoModelForCausalLM
    plain = auto_class.from_config(config).eval()
    plain.save_pretrained(folder)
    return load_model(str(folder)).backend, plain, tokenizer


def texts():
    """Prompts of several lengths that share prefixes; one is a prefix of another."""
    rng = random.Random(0)
    stems = [" ".join(rng.choices(WORDS[3:9], k=length)) for length in (3, 9)]
    return [
        *stems,
        *(f"{stem} {' '.join(rng.choices(WORDS[3:9], k=k))}" for stem in stems for k in (1, 2, 6)),
    ]


def plain_generate(plain, tokenizer, text, count):
    ids = tokenizer(text, return_tensors="pt").input_ids
    output = plain.generate(
        ids,
        max_new_tokens=count,
        do_sample=False,
        pad_token_id=0,
        output_logits=True,
        return_dict_in_generate=True,
    )
    return output.logits[0][0].softmax(-1).tolist(), output.sequences[0, -len(output.logits) :]


def in_order(replies):
    return [reply for _, reply in sorted(replies, key=lambda pair: pair[0])]


def test_option_probabilities_add_a_labels_spellings_and_equal_one_pass_a_prompt(tiny):
    backend, plain, tokenizer = tiny
    replies = in_order(
        backend.score_options([OptionQuery((Message("user", text),), ("A", "B")) for text in texts()])
    )
    for text, reply in zip(texts(), replies, strict=True):
        next_token, _ = plain_generate(plain, tokenizer, text, 1)
        assert reply.probabilities == pytest.approx([next_token[3] + next_token[5], next_token[4]], rel=1e-3)


def test_greedy_replies_equal_generate(tiny):
    backend, plain, tokenizer = tiny
    queries = [
        SampleQuery((Message("user", text),), max_tokens=3 + at, temperature=0)
        for at, text in enumerate(texts())
    ]
    for text, query, reply in zip(texts(), queries, in_order(backend.sample(queries)), strict=True):
        _, tokens = plain_generate(plain, tokenizer, text, query.max_tokens)
        assert reply.text == tokenizer.decode(tokens, skip_special_tokens=True)
        assert reply.completion_tokens == len(tokens)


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


def test_a_label_that_is_not_a_token_is_refused(tiny):
    with pytest.raises(InputError, match="'winner' is not one token"):
        list(tiny[0].score_options([OptionQuery((Message("user", "the cat"),), ("winner", "B"))]))


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a Hugging Face model folder"):
        load_model(str(tmp_path))


def long_queries(seed, count=30):
    """Three stems with many tails, so that passes, blocks and batches all get cut."""
    stems = [" ".join(random.Random(stem).choices(WORDS[3:9], k=40)) for stem in range(3)]
    rng = random.Random(seed)
    tails = [" ".join(rng.choices(WORDS[3:9], k=rng.randint(1, 20))) for _ in range(count)]
    return [OptionQuery((Message("user", f"{rng.choice(stems)} {tail}"),), ("B", "cat")) for tail in tails]


def assert_plain(tiny, backend, queries):
    _, plain, tokenizer = tiny
    for query, reply in zip(queries, in_order(backend.score_options(queries)), strict=True):
        next_token, _ = plain_generate(plain, tokenizer, query.messages[0].content, 1)
        assert reply.probabilities == pytest.approx([next_token[4], next_token[7]], rel=1e-3)


def fresh(tiny, **settings):
    return load_model(tiny[0]._checkpoint.name, **settings).backend


def test_a_memory_budget_that_forces_evictions_changes_no_score(tiny, monkeypatch):
    monkeypatch.setenv("ZEPO_PREFIX_MEMORY_MB", "1")
    backend = fresh(tiny)
    for seed in range(3):
        assert_plain(tiny, backend, long_queries(seed))
    if tree := backend._runner._tree:
        assert len(tree._memory[0]) == 256


@pytest.mark.parametrize("tiny", ["llama"], indirect=True)
def test_a_later_call_computes_only_what_is_new(tiny):
    backend, computed = fresh(tiny), []
    embedding = backend._runner.model.get_input_embeddings()
    embedding.register_forward_pre_hook(lambda _, inputs: computed.append(inputs[0].numel()))
    for tail in ("dog sat", "ran far far"):
        assert_plain(tiny, backend, [OptionQuery((Message("user", "the cat " * 20 + tail),), ("B", "cat"))])
    assert computed == [42, 3]


def run_out_above(backend, most_tokens):
    import torch

    refused = []

    def check(_, inputs):
        if inputs[0].numel() > most_tokens:
            refused.append(inputs[0].numel())
            raise torch.OutOfMemoryError("CUDA out of memory.")

    backend._runner.model.get_input_embeddings().register_forward_pre_hook(check)
    if backend._runner.model.config.is_encoder_decoder:
        backend._runner.model.get_encoder().embed_tokens.register_forward_pre_hook(check)
    return refused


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


@pytest.mark.skipif(platform.machine() != "x86_64", reason="int8 needs an x86 CPU")
@pytest.mark.parametrize("dtype", ["int8", "bfloat16"])
def test_a_coarser_number_format_is_close_and_cached_apart(tiny, dtype):
    coarse, queries = fresh(tiny, dtype=dtype), long_queries(0, count=12)
    exact, rounded = (
        np.log([reply.probabilities for reply in in_order(backend.score_options(queries))])
        for backend in (tiny[0], coarse)
    )
    assert np.median(abs(exact - rounded)) < 0.1
    assert coarse.identity != tiny[0].identity == fresh(tiny, dtype="float32").identity


def test_a_misspelt_number_format_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("ZEPO_DTYPE", "bfloat")
    with pytest.raises(InputError, match=r"ZEPO_DTYPE: 'bfloat'.*bfloat16"):
        load_model(str(tmp_path))
