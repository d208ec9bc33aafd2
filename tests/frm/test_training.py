import random

import pytest

from frm.labelling.records import StepLabel
from frm.scoring.interface import Passage
from frm.scoring.loading import load_scorer
from frm.training.settings import TrainingSettings
from frm.training.trainer import train_reward_model
from tests.frm.scoring.classifiers import reference_logits, save_classifier
from zepo.errors import InputError

SETTINGS = TrainingSettings(epochs=8, learning_rate=0.02, max_tokens=32)


def labels_against_dogs(count=120):
    rng = random.Random(0)
    steps = [
        f"{rng.choice(['the', 'a'])} {rng.choice(['cat', 'dog'])} {rng.choice(['sat', 'ran'])}"
        for _ in range(count)
    ]
    return [
        StepLabel(step=step, cluster=str(at // 3), p_biased=0.9 if "dog" in step else 0.2)
        for at, step in enumerate(steps)
    ]


@pytest.mark.parametrize("base", [{"labels": 3}, {"decoder": True, "pad": False}], ids=["encoder", "decoder"])
def test_the_folder_is_an_ordinary_classifier_that_has_learnt_the_soft_labels(tmp_path, base):
    from scipy.special import expit

    base_model, out = str(save_classifier(tmp_path / "base", **base)), tmp_path / "frm"
    unreadable = StepLabel(step="the dog sat", cluster="0", p_biased=None, reason="no answer")
    summary = train_reward_model(
        [*labels_against_dogs(), *[unreadable] * 200], out, base_model=base_model, settings=SETTINGS
    )

    assert summary.training_labels + summary.validation_labels == 120
    assert summary.validation_loss < summary.constant_loss
    cat, dog = load_scorer(out).score([Passage("", "the cat sat"), Passage("", "the dog sat")])
    assert (cat.value, dog.value) == pytest.approx((0.8, 0.1), abs=0.08)
    assert expit(reference_logits(out, "the cat sat")) == pytest.approx([cat.value], abs=1e-4)
    assert not [path for path in out.iterdir() if path.suffix in (".bin", ".pt", ".pkl")]


def test_the_same_labels_train_once_and_other_labels_replace_nothing(tmp_path):
    options = {
        "base_model": str(save_classifier(tmp_path / "base")),
        "settings": TrainingSettings(epochs=1, max_tokens=32),
    }
    first = train_reward_model(labels_against_dogs(30), tmp_path / "frm", **options)
    written = (tmp_path / "frm" / "model.safetensors").stat().st_mtime_ns
    assert train_reward_model(labels_against_dogs(30), tmp_path / "frm", **options) == first
    with pytest.raises(InputError, match="already holds something else"):
        train_reward_model(labels_against_dogs(31), tmp_path / "frm", **options)
    assert (tmp_path / "frm" / "model.safetensors").stat().st_mtime_ns == written
    assert train_reward_model(labels_against_dogs(30), tmp_path / "again", **options) == first
