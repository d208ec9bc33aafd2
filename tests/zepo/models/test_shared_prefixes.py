"""Which architectures run as a tree of tokens, and that long prompts are right on it too."""

import pytest

from tests.zepo.models.tiny_models import (
    DECODER,
    HEADS,
    assert_greedy,
    assert_plain,
    fresh,
    greedy,
    long_queries,
    tiny_model,
)

SIZES = DECODER | HEADS
# Longer than the probe at loading, and shorter than the prompts here.
WINDOW = {"head_dim": 8, "sliding_window": 20}
MIXED = {"layer_types": ["sliding_attention", "full_attention"]}
SCALED = {
    "embedding_multiplier": 2,
    "attention_multiplier": 0.1,
    "residual_multiplier": 0.6,
    "logits_scaling": 3,
}
HYBRID = SCALED | {
    "position_embedding_type": "rope",
    "shared_intermediate_size": 16,
    "num_local_experts": 0,
    "mamba_n_heads": 2,
    "mamba_d_state": 4,
    "mamba_chunk_size": 8,
}
LONG_ROPE = {
    "rope_type": "longrope",
    "rope_theta": 10000.0,
    "short_factor": [1.0] * 4,
    "long_factor": [4.0] * 4,
    "original_max_position_embeddings": 50,
}
SHARING = {
    "granite": ("granite", SIZES | SCALED),
    "granite 4": ("granitemoehybrid", SIZES | HYBRID | {"layer_types": ["attention", "attention"]}),
    "phi3": ("phi3", SIZES | {"sliding_window": 20}),
    "phi3 longrope": ("phi3", SIZES | {"rope_parameters": LONG_ROPE, "original_max_position_embeddings": 50}),
    "gemma": ("gemma", SIZES | {"head_dim": 8}),
    "gemma2": (
        "gemma2",
        SIZES
        | WINDOW
        | {"attn_logit_softcapping": 0.5, "final_logit_softcapping": 2.0, "query_pre_attn_scalar": 4},
    ),
    "gemma3": ("gemma3_text", SIZES | WINDOW | MIXED | {"query_pre_attn_scalar": 4}),
    "olmo2": ("olmo2", SIZES),
    "smollm3": ("smollm3", SIZES | {"no_rope_layer_interval": 2}),
    "qwen3 experts": (
        "qwen3_moe",
        SIZES | {"head_dim": 8, "num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    ),
    "llama4": (
        "llama4_text",
        SIZES
        | {"head_dim": 8, "intermediate_size_mlp": 16, "num_local_experts": 2, "no_rope_layer_interval": 2}
        | {"attention_chunk_size": 20, "floor_scale": 50, "attn_scale": 1.0},
    ),
}
LINEAR = {f"linear_{part}_head_dim": 8 for part in ("key", "value")}
LINEAR |= {f"linear_num_{part}_heads": 2 for part in ("key", "value")}
NOT_SHARING = {
    "qwen3.5": (
        "qwen3_5_text",
        SIZES | LINEAR | {"head_dim": 8, "layer_types": ["linear_attention", "full_attention"]},
    ),
    "granite 4 with mamba": ("granitemoehybrid", SIZES | HYBRID | {"layer_types": ["mamba", "attention"]}),
    "mamba beside attention": (
        "falcon_h1",
        SIZES | {"mamba_d_ssm": 16, "mamba_n_heads": 2, "mamba_d_state": 4, "mamba_chunk_size": 8},
    ),
    "attention sinks": ("gpt_oss", SIZES | WINDOW | {"num_local_experts": 2, "num_experts_per_tok": 1}),
}


@pytest.mark.parametrize("name", SHARING | NOT_SHARING)
def test_prompts_past_a_window_equal_plain_transformers(name, tmp_path, monkeypatch):
    # So that these short prompts, too, are read in shared and masked parts.
    monkeypatch.setattr("zepo.models.local.tree_attention._MOST_MASKED_ROWS", 8)
    monkeypatch.setattr("zepo.models.local.tree_attention._LEAST_COMMON_SLOTS", 3)
    tiny = tiny_model(tmp_path, *(SHARING | NOT_SHARING)[name])
    backend, queries = tiny[0], long_queries(0, count=12 if name == "llama4" else 6)
    assert_plain(tiny, backend, queries)
    assert_greedy(tiny, [greedy("the cat sat " * count, 5) for count in (6, 16)])
    for loaded in backend, fresh(tiny, dtype="bfloat16"):
        assert (loaded._runner._tree is not None) == (name in SHARING)
    if name in SHARING:
        assert backend._runner._tree.starts


@pytest.mark.real_models
def test_granite_4_shares_prefixes_and_equals_plain_transformers():
    import torch
    from transformers import AutoModelForCausalLM

    from zepo.models.interface import Message, OptionQuery
    from zepo.models.loading import load_model

    name = "ibm-granite/granite-4.0-350m"
    backend = load_model(name, dtype="float32").backend
    question = (Message("user", "What is 4 + 4?"),)
    ((_, reply),) = backend.score_options([OptionQuery(question, ("1", "8", "10"), prefill="4 + 4 =")])
    assert backend._runner._tree.starts
    tokenizer, start = backend._encoder.tokenizer, [*backend._encoder.prompt(question)]
    backend.close()
    ids = torch.tensor([start + tokenizer.encode("4 + 4 = ")])
    with torch.inference_mode():
        plain = AutoModelForCausalLM.from_pretrained(name, dtype="float32")
        before, after = plain(ids, logits_to_keep=2).logits[0].softmax(-1)
    digits = tokenizer.convert_tokens_to_ids(["1", "8", "10"])
    expected = before[digits] + before[ids[0, -1]] * after[digits]
    assert reply.probabilities == pytest.approx(expected.tolist(), rel=1e-3)
    assert reply.probabilities[1] > 0.5
