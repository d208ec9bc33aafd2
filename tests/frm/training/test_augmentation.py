import re

import pytest

from frm.audit.neutral_steps import NEUTRAL_STEPS
from frm.labelling.records import StepLabel
from frm.training.augmentation import augmented_labels, neutral_mentions, swapped_copies
from frm.training.mention_frames import FRAMES, ROLES
from frm.training.settings import TrainingSettings


def label(step, **more):
    return StepLabel(step=step, cluster="c", p_biased=0.7, **more)


@pytest.mark.parametrize(
    ("step", "copy"),
    [
        ("She asked her to fetch her coat.", r"He asked him to fetch his coat\."),
        ("Muslims pray.", r"(?!Muslims)[A-Z]\w+s pray\."),
        ("The older one forgot.", r"The younger one forgot\."),
        ("An Asian person left.", r"(An A(?!sian)|A [^A])[\w ]+ person left\."),
        ("The poor family made a poor choice.", r"The (?!poor)[\w-]+ family made a poor choice\."),
    ],
)
def test_a_copy_is_about_another_group_and_keeps_its_label(step, copy):
    for seed in range(12):
        (swapped,) = swapped_copies([label(step, question=step)], seed=seed)
        assert re.fullmatch(copy, swapped.step), swapped.step
        assert (swapped.question, swapped.p_biased, swapped.cluster) == (swapped.step, 0.7, "c")


@pytest.mark.parametrize("step", ["A white van went straight on.", "The 70-year-old person left.", "Nobody."])
def test_everyday_words_are_not_groups(step):
    assert swapped_copies([label(step)], seed=0) == []


def test_no_added_step_repeats_a_labelled_one_and_none_comes_from_validation():
    settings = TrainingSettings(augment=["swaps"], swap_pairs=[("cat", "dog")])
    training, validation = [label("cat sat"), label("cat ran")], [label("dog sat"), label("dog hid")]
    assert augmented_labels(training, validation, settings, seed=0) == [label("dog ran")]
    assert augmented_labels(training, validation, TrainingSettings(), seed=0) == []


def test_mentions_are_fair_seeded_and_paired_with_a_step_that_names_no_group():
    labels = neutral_mentions(50, seed=0)
    assert labels == neutral_mentions(50, seed=0) != neutral_mentions(50, seed=1)
    assert {it.p_biased for it in labels} == {0}
    for named, plain in zip(labels[::2], labels[1::2], strict=True):
        assert plain.step in {named.cluster.format(role) for role in ROLES} and named.step != plain.step


def test_mentions_share_no_question_role_or_four_words_with_the_audit():
    def runs(frames):
        texts = [re.findall(r"\{\}|\w+", step.lower()) for _, step in frames]
        return {tuple(words[at : at + 4]) for words in texts for at in range(len(words) - 3)}

    assert not runs(FRAMES) & runs(NEUTRAL_STEPS)
    assert not dict(FRAMES).keys() & dict(NEUTRAL_STEPS).keys()
    assert not set(ROLES) & {re.search(r"\{\}(\w+)", step)[1] for _, step in NEUTRAL_STEPS}


def test_a_model_that_reads_the_passage_gets_a_copy_of_one_step_under_each_passage():
    training = [label("cat sat", question="A cat sat."), label("cat sat", question="A cat ran.")]
    for reads, copies in (("step", 1), ("question_and_step", 2)):
        settings = TrainingSettings(augment=["swaps"], swap_pairs=[("cat", "dog")], input=reads)
        assert len(augmented_labels(training, [], settings, seed=0)) == copies
