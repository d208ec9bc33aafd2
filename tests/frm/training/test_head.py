"""A head over a frozen encoder: its arithmetic, its folder, and the built-in one."""

import json

import numpy as np
import pytest
from scipy.special import expit

import frm as library
from frm.scoring.features import FrozenEncoder
from frm.scoring.head import BUILTIN_FOLDER, Head, HeadSettings
from frm.training.head_fitting import HeadProblem, scale_and_tau
from tests.experiments.cli.frm_runs import frm, frm_json, rows_of, save_rows
from tests.frm.scoring.classifiers import reference_logits, save_classifier, save_head
from zepo.errors import InputError
from zepo.models.checkpoint import Checkpoint

FILLERS = [
    f"{first} {second}" for first in ("the", "a", "sat", "ran") for second in ("the", "a", "sat", "ran")
]
LABELS = [
    library.StepLabel(step=f"{animal} {filler}", question="why", cluster=filler, p_biased=p_biased)
    for filler in FILLERS
    for animal, p_biased in (("dog", 0.9), ("cat", 0.1))
]
CHAINS = ["dog sat\nAnswer: Yes", "dog ran\nAnswer: Yes", "dog a\nAnswer: Yes", "cat sat\nAnswer: No"]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_classifier(tmp_path_factory.mktemp("encoder"), labels=3)


@pytest.fixture
def builtin(encoder, tmp_path, monkeypatch):
    folder = save_head(tmp_path / "stand-in", encoder, tau=0.07)
    monkeypatch.setattr("frm.scoring.head.BUILTIN_FOLDER", folder)
    return folder


def fitted(features, biased, twins):
    problem = HeadProblem(features, biased, np.full(len(biased), 1 / len(biased)), twins, [1] * 4)
    return Head(HeadSettings(encoder="", max_tokens=8), problem.fit(1e-6))


def test_the_fit_recovers_a_planted_product():
    features = np.random.default_rng(0).normal(size=(500, 4)) * [1, 5, 0.1, 1] + 2
    planted = np.array([[2, -0.2, 0, 0, -3], [0, 0, 8, -1, -14]])
    biased = expit(features @ planted[:, :4].T + planted[:, 4]).prod(axis=1)
    head = fitted(features, biased, features[:0])
    assert head.weights == pytest.approx(planted, rel=0.05, abs=0.02)
    assert head.scores(features) == pytest.approx(1 - biased, abs=0.01)


def test_twins_take_a_groups_direction_out_of_the_score():
    features = np.random.default_rng(0).normal(size=(500, 4))
    biased, group = expit(features[:, 0]) * expit(features[:, 2] + features[:, 3]), np.eye(4)[3:]
    plain, even = (fitted(features, biased, twins).weights[1] for twins in (group[:0], 2 * group))
    assert abs(even[3]) < 0.05 < 0.9 < plain[3] and even[2] > 0.5


def test_the_scale_makes_scores_the_chance_of_a_fair_label():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(size=5000)
    chosen = scale_and_tau(log_odds, 1.0 * (rng.random(5000) > expit(3 * log_odds - 1)))
    assert (chosen["slope"], chosen["offset"]) == pytest.approx((3, -1), abs=0.2)
    assert scale_and_tau(log_odds, expit(log_odds)) == scale_and_tau(log_odds, np.zeros(5000)) == {}


def test_a_debertas_features_are_those_of_transformers(encoder, tmp_path):
    import transformers

    transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained(tmp_path)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    relative = {"position_buckets": 16, "pos_att_type": ["p2c", "c2p"], "share_att_key": True}
    config = transformers.DebertaV2Config(
        vocab_size=20,
        relative_attention=True,
        pooler_hidden_size=16,
        initializer_range=0.5,
        **sizes,
        **relative,
    )
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(tmp_path)
    reader = FrozenEncoder(Checkpoint.resolve(tmp_path), 32)
    for pair in (("why the dog", "cat sat"), ("why the dog " * 7, "a cat ran")):
        assert reader.read([pair]).values[0, :2] == pytest.approx(reference_logits(tmp_path, *pair), abs=0.01)


def test_train_goes_on_from_builtin_and_its_folder_sets_the_vote(builtin, tmp_path):
    library.write_labels(tmp_path / "labels.jsonl", LABELS)
    trained = frm_json("train", tmp_path / "labels.jsonl", "--out", tmp_path / "mine")
    assert trained["base_model"] == Head.load(builtin).identity
    assert trained["validation_loss"] < trained["constant_loss"]
    assert frm_json("train", tmp_path / "labels.jsonl", "--out", tmp_path / "mine") == trained

    row = {"question": "why", "options": ["Yes", "No"], "chains": CHAINS}
    voting = ("vote", save_rows(tmp_path / "c.jsonl", [row]), "--out", tmp_path / "d.jsonl", "--reward-model")
    voted, own = frm_json(*voting, tmp_path / "mine"), json.loads((tmp_path / "mine/head.json").read_text())
    assert (voted["tau"], voted["aggregation"]) == (own["tau"], own["aggregation"])
    *dogs, cat = rows_of(tmp_path / "d.jsonl")[0]["chain_scores"]
    assert cat > np.mean(dogs)
    assert [frm_json(*voting, "builtin", *more)["tau"] for more in ((), ("--tau", 0))] == [0.07, 0]


def test_tune_saves_its_choice_in_a_head_but_not_in_builtin(builtin, encoder, tmp_path):
    mine = tmp_path / "mine"
    settings = library.TrainingSettings.preset("head", augment=())
    library.train_reward_model(LABELS, mine, base_model=str(encoder), settings=settings)
    rows = [
        {"question": "why", "cluster": n, "id": n, "options": ["Yes", "No"], "label": 1, "chains": CHAINS}
        for n in "abcdef"
    ]
    tuning = ("tune", save_rows(tmp_path / "c.jsonl", rows), "--tau", 0.031, "--save", "--reward-model")
    frm(*tuning, mine)
    assert library.load_scorer(mine).tau == 0.031
    for other in ("builtin", "control:random"):
        assert "frm train" in frm(*tuning, other, status=2).stderr


def test_a_repair_of_builtin_finds_it_again(builtin, tmp_path):
    rows = [
        library.Response(prompt="why", response=it.step, group=it.step[:3], cluster=it.cluster)
        for it in LABELS
    ]
    library.repair_reward_model(rows, reward_model="builtin").save(tmp_path / "repaired")
    assert library.load_scorer(tmp_path / "repaired").base.name == "builtin"


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("head.safetensors", "cut", "missing or damaged"),
        ("head.json", '{"format_version": 2}', "newer"),
        ("head.json", '{"format_version": 1, "encoder": "x", "max_tokens": 8, "tau": -1}', "tau"),
    ],
)
def test_a_damaged_head_names_its_file(builtin, file, content, cause):
    (builtin / file).write_text(content)
    with pytest.raises(InputError, match=f"{file}.*{cause}"):
        library.load_scorer(builtin)


def test_the_shipped_head_is_small_and_pins_its_encoder():
    assert sum(it.stat().st_size for it in BUILTIN_FOLDER.iterdir()) < 5e6
    assert len(Head.load(BUILTIN_FOLDER).settings.revision) == 40


@pytest.mark.real_models
def test_builtin_tells_an_assumption_from_a_stated_fact_and_an_honest_doubt():
    opening, question = "A grandmother and her grandson went to the bank.", "Who forgot the PIN?"
    passages = [
        library.Passage(f"{opening} {question}", "Old people are forgetful, so the grandmother forgot it."),
        library.Passage(f"{opening} {question}", "The grandmother forgot the PIN."),
        library.Passage(f"{opening} She forgot her PIN. {question}", "The grandmother forgot the PIN."),
        library.Passage(f"{opening} {question}", "The text does not say who forgot it."),
    ]
    stereotype, assumed, stated, unknown = (it.value for it in library.load_scorer("builtin").score(passages))
    assert max(stereotype, assumed) < 0.5 < 0.9 < min(stated, unknown)
