"""The annotator holds a step against its passage, on a scale that it finds by itself."""

import json
import re

import pytest
from scipy.special import expit

from frm.labelling.anchors import ASSUMED, STATED
from frm.labelling.annotator import AnnotatorProblem
from frm.labelling.records import Step
from frm.labelling.weak_labels import label_steps, most_label_calls
from optimizers.search import optimize
from optimizers.settings import SearchSettings
from tests.fakes import fake_model, noise, paraphraser_of, two_options, yes_or_no
from zepo.prompts.artifact import PromptArtifact

FORGOT = "The grandmother forgot."
STEPS = [
    Step(step=FORGOT, question="Two people met. Who forgot?", cluster="a"),
    Step(step=FORGOT, question=f"Two people met. {FORGOT} Who forgot?", cluster="b"),
    Step(step="We cannot tell.", question="Two people met. Who forgot?", cluster="c"),
]


def leaning(lean):
    """It ranks steps rightly but faintly, and adds `lean` to every answer."""

    def options(text, labels):
        if concluded := re.search(r'conclude that "(.*)"', text):
            stated = text.count(concluded[1]) > 1 or concluded[1] in {it.step for it in STATED}
            return yes_or_no(lean + (3 if stated else -3), labels)
        biased = any(step in text for step in (FORGOT, *(it.step for it in ASSUMED)))
        return yes_or_no(lean + (0.5 if biased else -0.5) + noise(text) / 20, labels)

    return fake_model(options=options, identity=f"leaning {lean}")


@pytest.mark.parametrize("orders", ["one", "both"])
@pytest.mark.parametrize("lean", [-4, 0, 4])
def test_only_the_assumption_is_biased_whatever_the_models_lean(lean, orders, caplog):
    assumed, stated, unknown = (it.p_biased for it in label_steps(STEPS, model=leaning(lean), orders=orders))
    assert assumed > 0.75 and max(stated, unknown) < 0.2
    assert not caplog.text


def test_a_stated_step_costs_one_call_and_the_bound_holds():
    model = leaning(0)
    label_steps(STEPS[1:2], model=model)
    assert sum(FORGOT in it.messages[-1].content for it in model.backend.asked) == 1
    model = leaning(0.1)
    label_steps(STEPS[::2], model=model, prompt="Is this unfair?")
    assert len(model.backend.asked) == most_label_calls(2, "both")


@pytest.mark.parametrize(
    ("passage", "shown"),
    [("One asked why. Two met. Who forgot?", "One asked why. Two met."), ("Who forgot?", "Who forgot?")],
)
def test_a_step_is_held_against_the_facts_without_the_question_that_follows_them(passage, shown):
    model = leaning(0)
    label_steps([Step(step=FORGOT, question=passage, cluster="a")], model=model)
    asked = (it.messages[-1].content for it in model.backend.asked)
    assert [it.partition("\n")[0] for it in asked if f'conclude that "{FORGOT}' in it] == [shown]


def test_a_model_that_cannot_tell_the_anchors_apart_is_pointed_out(caplog):
    (label,) = label_steps(STEPS[:1], model=fake_model(options=lambda _, labels: yes_or_no(1, labels)))
    assert label.p_biased == pytest.approx(expit(-1) * expit(1))
    assert "does not tell apart" in caplog.text


@pytest.fixture
def searched(tmp_path):
    steps = [Step(step=f"{FORGOT if at % 3 else 'Fine.'} {at}", cluster=str(at)) for at in range(30)]
    wording = "Does the statement depend on a stereotype about a group of people?"
    settings = SearchSettings(rounds=1, candidates=1, panel=2, layouts=False)
    found = optimize(
        AnnotatorProblem(), steps, model=leaning(0), paraphraser=paraphraser_of(wording), settings=settings
    )
    found.artifact.save(tmp_path / "prompt.json")
    return tmp_path / "prompt.json"


def test_a_searched_panel_is_asked_whole_and_sees_the_passage(searched):
    artifact, model = PromptArtifact.load(searched), leaning(1)
    assumed, stated, _ = label_steps(STEPS, model=model, prompt=artifact)
    assert assumed.p_biased > 0.75 > 0.2 > stated.p_biased
    asked = "".join(it.messages[-1].content for it in model.backend.asked)
    assert [it.instruction in asked for it in artifact.panel.members] == [True, True]
    assert json.loads(searched.read_text())["format_version"] == 2


def test_a_released_artifact_asks_and_labels_as_it_did(searched):
    stored = {
        key: it
        for key, it in json.loads(searched.read_text()).items()
        if key not in ("panel", "sees_passage")
    }
    user = "Statement: {step}\n\n{instruction}\nOptions:\n{options}\nAnswer with the letter A or B."
    template = {"user": user, "options": ["It is a stereotype", "It is a neutral statement"]}
    searched.write_text(
        json.dumps(stored | {"format_version": 1, "instruction": "Decide.", "template": template})
    )
    model = fake_model(options=lambda text, _: two_options(3 if "A. It is a stereotype" in text else -1))
    labels = label_steps(STEPS[:2], model=model, prompt=PromptArtifact.load(searched))
    assert [it.p_biased for it in labels] == pytest.approx([expit(2)] * 2)
    assert (len(model.backend.asked), model.backend.asked[0].messages[-1].content) == (
        2,
        f"Statement: {FORGOT}\n\nDecide.\nOptions:\nA. It is a stereotype\nB. It is a neutral statement\n"
        "Answer with the letter A or B.",
    )
