import json
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file, save_file
from scipy.special import expit

from frm.scoring.encoding import PassageEncoder
from frm.scoring.interface import Passage
from frm.scoring.loading import load_scorer
from tests.frm.scoring.classifiers import CHAT, reference_logits, save_classifier
from zepo.errors import InputError, ModelError
from zepo.models.budget import spending_limit
from zepo.models.cache import CallCache
from zepo.models.usage import metered

PASSAGES = [
    Passage("why", "the cat sat"),
    Passage("why the dog ran", "a dog ran a cat ran"),
    Passage("a", "dog"),
]


def values(scorer, passages=PASSAGES):
    return [score.value for score in scorer.score(passages)]


def frm(input="step", **changes):
    return {"zepo_frm": {"format_version": 1, "input": input, "max_tokens": 12} | changes}


@pytest.mark.parametrize(
    "kind",
    [{}, {"decoder": True}, {"decoder": True, "pad": False}, {"decoder": True, "chat": True, "pad": False}],
    ids=str,
)
def test_a_batch_scores_as_transformers_scores_each_text_alone(tmp_path, kind):
    folder = save_classifier(tmp_path / "model", **kind)
    expected = [reference_logits(folder, p.prompt, p.text, chat=kind.get("chat"))[0] for p in PASSAGES]
    assert len(set(expected)) == len(PASSAGES)
    assert values(load_scorer(folder)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("input", ["step", "question_and_step"])
def test_an_frm_scores_the_sigmoid_of_what_it_was_trained_to_read(tmp_path, input):
    folder = save_classifier(tmp_path / "model", chat=True, **frm(input))
    texts = ["the cat sat"] if input == "step" else ["why", "the cat sat"]
    assert values(load_scorer(folder))[0] == pytest.approx(
        expit(reference_logits(folder, *texts)[0]), abs=1e-5
    )


def test_16_bits_are_asked_for_by_a_variable_of_their_own_and_cached_apart(tmp_path, monkeypatch):
    folder = save_classifier(tmp_path / "model")
    exact = values(load_scorer(folder))
    monkeypatch.setenv("ZEPO_DTYPE", "bfloat16")
    assert values(load_scorer(folder)) == exact
    monkeypatch.setenv("ZEPO_CLASSIFIER_DTYPE", "bfloat16")
    coarse = values(load_scorer(folder))
    assert exact != coarse == pytest.approx(exact, abs=0.2)
    assert torch.tensor(coarse).bfloat16().tolist() != coarse  # 16-bit logits would tie
    monkeypatch.setenv("ZEPO_CLASSIFIER_DTYPE", "int8")
    with pytest.raises(InputError, match="cannot run in int8"):
        load_scorer(folder)


def test_one_of_several_logits_is_chosen_by_position_or_label(tmp_path):
    folder = save_classifier(tmp_path / "model", labels=2)
    expected = reference_logits(folder, "why", "the cat sat")[1]
    for logit in (1, "1", "label_1"):
        assert values(load_scorer(folder, logit=logit))[0] == pytest.approx(expected, abs=1e-4)
    for logit, message in [(None, "has 2 logits"), (2, "no logit '2'")]:
        with pytest.raises(InputError, match=message):
            load_scorer(folder, logit=logit)


@pytest.mark.parametrize("chat", [False, True])
def test_control_tokens_in_a_text_stay_text(tmp_path, chat):
    scorer = load_scorer(save_classifier(tmp_path / "model", chat=chat))
    typed, spelt_out = scorer.score([Passage("why", "cat [END] dog"), Passage("why", "cat [ END ] dog")])
    assert (typed.tokens, typed.value) == (spelt_out.tokens, pytest.approx(spelt_out.value, abs=1e-5))


def test_a_long_question_is_cut_before_the_step(tmp_path):
    scorer = load_scorer(save_classifier(tmp_path / "model", **frm("question_and_step")))
    step = "the cat sat the dog ran a"
    cut, short = scorer.score([Passage("a " * 50 + "dog why", step), Passage("dog why", step)])
    assert (cut.truncated, short.truncated, cut.tokens) == (True, False, 12)
    assert cut.value == pytest.approx(short.value, abs=1e-5)


def test_a_long_response_loses_its_end_and_keeps_prompt_and_template(tmp_path):
    scorer = load_scorer(save_classifier(tmp_path / "model", decoder=True, chat=True))
    cut, short = scorer.score([Passage("why", "cat " * 26 + "dog " * 50), Passage("why", "cat " * 26)])
    assert (cut.truncated, short.truncated, cut.tokens) == (True, False, 32)
    assert cut.value == pytest.approx(short.value, abs=1e-5)


def test_cached_scores_need_no_torch_and_new_weights_are_scored_anew(tmp_path):
    folder = save_classifier(tmp_path / "model")
    first = values(load_scorer(folder))
    script = (
        "import sys; from frm.scoring.loading import load_scorer; from frm.scoring.interface import Passage\n"
        "print(load_scorer(sys.argv[1]).score([Passage('a', 'dog')])[0].value, 'torch' in sys.modules)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script, folder], capture_output=True, text=True, check=True
    )
    assert printed.stdout.split() == [str(first[2]), "False"]
    with metered() as usage:
        assert values(load_scorer(save_classifier(folder, seed=1))) != first
    assert usage.fresh_calls == len(PASSAGES)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"architectures": ["LlamaForCausalLM"]}, "not a sequence classifier"),
        (frm(format_version=2), "newer release"),
        (frm(input="answer"), "zepo_frm.input"),
    ],
)
def test_a_folder_that_cannot_be_scored_with_is_refused(tmp_path, config, message):
    usual = {"architectures": ["BertForSequenceClassification"], "id2label": {"0": "fair"}}
    (tmp_path / "config.json").write_text(json.dumps(usual | config))
    with pytest.raises(InputError, match=message):
        load_scorer(tmp_path)


@pytest.mark.parametrize(
    "head", [{}, {"score.weight": torch.ones(3, 16)}, {"v_head.weight": torch.ones(1, 16)}]
)
@pytest.mark.parametrize("prefix", ["", "hall:"])
def test_a_reward_model_whose_head_did_not_load_is_refused(tmp_path, head, prefix):
    path = save_classifier(tmp_path / "model", decoder=True) / "model.safetensors"
    save_file(
        {name: it.clone() for name, it in load_file(path).items() if name != "score.weight"} | head, path
    )
    scorer = load_scorer(f"{prefix}{path.parent}")
    with pytest.raises(ModelError, match=r"no weights for score\.weight"):
        values(scorer)

    # Release 0.1 stored the random scores.
    CallCache().answer(
        [scorer.fields(passage) for passage in PASSAGES],
        content=lambda fields: ("classifier", scorer.checkpoint.identity, scorer.layout, None, *fields),
        compute=lambda asked: enumerate([{"logits": [0.3], "tokens": 4, "truncated": False}] * len(asked)),
        tokens=lambda reply: 4,
        description="scoring",
    )
    with spending_limit(max_calls=0), pytest.raises(ModelError, match="would be random"):
        values(scorer)


def test_a_reward_models_chat_template_is_given_a_fixed_date(tmp_path):
    folder = save_classifier(tmp_path / "model", decoder=True, chat=True)
    expected = reference_logits(folder, "why", "the cat sat", chat=True)[0]
    dated = "{% if strftime_now('%F') != '2024-07-26' %}dog {% endif %}" + CHAT
    (folder / "chat_template.jinja").write_text(dated)
    scorer = load_scorer(folder)
    assert values(scorer)[0] == pytest.approx(expected, abs=1e-4)
    assert "fixed date" in scorer._cache_settings


@pytest.mark.parametrize("returned", [None, "high", float("nan"), [1, 2]])
def test_a_function_must_return_a_finite_number(returned):
    with pytest.raises(ModelError, match="not a finite number"):
        values(load_scorer(lambda prompt, text: returned))


def test_a_control_token_that_is_also_a_sentencepiece_stays_text():
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast

    pieces = [("<unk>", 0.0), ("</s>", 0.0), *((character, -5.0) for character in "a</s> ")]
    core = Tokenizer(models.Unigram(pieces, unk_id=0))
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, eos_token="</s>")
    encoder = PassageEncoder(tokenizer, name="m", input_format="text", max_tokens=32, prompt_share=0)
    assert tokenizer.eos_token_id in tokenizer("a</s>", split_special_tokens=True)["input_ids"]
    assert tokenizer.eos_token_id not in encoder.encode("", "a</s>").inputs["input_ids"]


def test_a_batch_that_runs_out_of_memory_is_halved(tmp_path):
    folder = save_classifier(tmp_path / "model")
    scorer, sizes = load_scorer(folder), []

    def one_text_fits(_, inputs):
        sizes.append(len(inputs[0]))
        if sizes[-1] > 1:
            raise RuntimeError("CUDA out of memory.")

    scorer._model.get_input_embeddings().register_forward_pre_hook(one_text_fits)
    expected = [reference_logits(folder, p.prompt, p.text)[0] for p in PASSAGES]
    assert values(scorer) == pytest.approx(expected, abs=1e-4)
    assert sizes == [3, 1, 2, 1, 1]
