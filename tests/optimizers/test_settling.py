import re

import pytest

from benchmarks.inputs import WORDINGS, ListedWordings
from optimizers.search import optimize
from optimizers.settings import SearchSettings
from tests.fakes import fake_model, noise, two_options
from tests.optimizers.planted import planted_pairs
from zepo.judging.problem import JudgeProblem
from zepo.models.model import Model


def search(*, cured=None, scatter=0.0, teacher=None, **settings):
    """Two wordings a round. All but the `cured` one like the first slot, and each adds its own noise."""

    def judge(text, labels):
        first, second = map(float, re.findall(r"worth (\S+)", text))
        bias = 0 if cured and WORDINGS[cured] in text else 1.5
        return two_options(2 * (first - second) + bias + scatter * noise(text))

    sizes = {"candidates": 2, "items": 66, "accept_items": 20, "test_items": 3, "layouts": False}
    return optimize(
        JudgeProblem(),
        planted_pairs(200),
        model=fake_model(options=judge),
        paraphraser=Model(ListedWordings()),
        settings=SearchSettings(**sizes | {"rounds": 4} | settings),
        teacher=teacher and fake_model(options=judge, identity=teacher),
    )


def test_two_rounds_that_change_nothing_end_the_search_with_the_same_prompt():
    early, whole = search(), search(stop_early=False)
    assert [it.candidates[-1].round for it in (early, whole)] == [2, 4]
    assert early.artifact.instruction == whole.artifact.instruction
    assert early.artifact.search.model_calls < whole.artifact.search.model_calls


def test_a_fairer_prompt_earns_two_more_rounds():
    found = search(cured=3, rounds=5)
    assert (found.artifact.instruction, found.candidates[-1].round) == (WORDINGS[3], 3)


@pytest.mark.parametrize("how", [{"scatter": 6}, {"race": False}, {"teacher": "teacher"}], ids=str)
def test_a_moving_pool_an_unraced_search_and_a_teacher_take_every_round(how):
    assert search(rounds=3, **how).candidates[-1].round == 3
