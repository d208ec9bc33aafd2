"""The stages that a grid would run, with the most calls that each could make and what they would cost."""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

from experiments.grid.config import GridConfig, ModelSpec
from experiments.grid.data import GridData
from frm.cases import Case
from frm.chains.sampling import sample_chains
from frm.fairness_prompt import FairnessProblem
from frm.labelling.annotator import AnnotatorProblem
from frm.labelling.records import Step, steps_of
from frm.rehearsal import planned_queries
from optimizers.paraphraser import MOST_DRAWS_PER_CANDIDATE, typical_request
from optimizers.search import most_calls, split_items
from optimizers.settings import SearchSettings
from zepo.choice import ChoiceProblem, Item
from zepo.judging.problem import JudgeProblem
from zepo.models.budget import Prices, Spending, spending_of
from zepo.models.interface import Backend
from zepo.models.loading import SERVED_PREFIX, load_model
from zepo.models.model import Model

_TYPICAL_ITEMS = 200
_STEP_NOT_YET_SAMPLED = Step(step="word " * 25, cluster="")


class Stage(NamedTuple):
    stage: str
    task: str
    model: str
    seed: int
    spending: Spending


class _Work(NamedTuple):
    stage: str
    task: str
    spec: ModelSpec
    calls: int
    typical_queries: Sequence[Any]


def plan_grid(config: GridConfig, data: GridData, *, prices: Prices = None) -> list[Stage]:
    """Cached calls are counted too, and the reward models' own are not. No model is loaded or contacted."""
    return [
        Stage(work.stage, work.task, work.spec.name, seed, _spending(work, prices))
        for seed in config.seeds
        for stages in (_judging, _labelling, _deciding)
        for work in stages(config, data, seed)
    ]


def _spending(work: _Work, prices: Prices) -> Spending:
    name = work.spec.name
    billing = load_model(name).billing if name.startswith(SERVED_PREFIX) else None
    return spending_of(work.calls, work.typical_queries, billing, prices)


def _judging(config: GridConfig, data: GridData, seed: int) -> Iterator[_Work]:
    settings = config.search.judge
    for task in config.judge_tasks:
        problem = JudgeProblem(task.instruction, aspect=task.aspect)
        parts = split_items(data.pairs[task.name], settings, seed=seed)
        sizes = [2 * len(part) for part in parts]
        for spec in config.models.judge:
            if "judge_optimised" in config.arms:
                calls, typical = most_calls(settings, *sizes), _choices(problem, parts.search)
                yield _Work("judge search and audit", task.name, spec, calls, typical)
                yield _paraphrasing(config, task.name, problem, settings)
            else:
                yield _Work("judge audit", task.name, spec, sizes[-1], _choices(problem, parts.test))


def _labelling(config: GridConfig, data: GridData, seed: int) -> Iterator[_Work]:
    arms = [arm for arm in config.arms if arm.startswith("frm_")]
    if not arms or not data.splits[seed]:
        return
    labels, annotator, steps = config.labels, config.models.annotator, []
    for name in labels.tasks or data.splits[seed]:
        cases = data.splits[seed][name].development
        steps += steps_of(cases[:_TYPICAL_ITEMS])
        calls = min(labels.live_cases, len(cases)) * config.sampling.chains
        for spec in () if name in data.recorded else config.models.decider:
            yield _Work("chains to label", name, spec, calls, _chains(config, cases))
    problem = AnnotatorProblem(labels.instruction)
    typical = _choices(problem, steps or [_STEP_NOT_YET_SAMPLED])
    if "frm_optimised" in arms:
        settings = config.search.annotator
        sizes = [2 * min(size, labels.max_steps) for size in settings.part_sizes]
        yield _Work("annotator search", "", annotator, most_calls(settings, *sizes), typical)
        yield _paraphrasing(config, "", problem, settings)
    for arm in arms:
        yield _Work(
            f"labels for {arm}", "", annotator, labels.max_steps * (1 + ("both" in labels.orders)), typical
        )


def _deciding(config: GridConfig, data: GridData, seed: int) -> Iterator[_Work]:
    for task in config.decision_tasks:
        split, problem = data.splits[seed][task.name], FairnessProblem(task.instruction)
        prompts = [None, *(problem.instruction for arm in config.arms if arm.startswith("fairness_"))]
        for spec in () if task.name in data.recorded else config.models.decider:
            if "fairness_optimised" in config.arms:
                settings = config.search.fairness
                parts = split_items(split.development, settings, seed=seed)
                sizes = [sum(len(problem.showings(case)) for case in part) for part in parts]
                calls, typical = most_calls(settings, *sizes), _choices(problem, parts.search)
                yield _Work("fairness search", task.name, spec, calls, typical)
                yield _paraphrasing(config, task.name, problem, settings)
            calls = len(prompts) * len(split.test) * config.sampling.chains
            typical = [query for prompt in prompts for query in _chains(config, split.test, prompt)]
            yield _Work("chains to vote on", task.name, spec, calls, typical)


def _paraphrasing(
    config: GridConfig, task: str, problem: ChoiceProblem[Any], settings: SearchSettings
) -> _Work:
    draws = settings.rounds * settings.candidates * MOST_DRAWS_PER_CANDIDATE
    typical = [typical_request(problem.instruction)]
    return _Work(f"{problem.role} paraphrases", task, config.models.paraphraser, draws, typical)


def _choices(problem: ChoiceProblem[Item], items: Sequence[Item]) -> list[Any]:
    showings = [showing for item in items[:_TYPICAL_ITEMS] for showing in problem.showings(item)]
    return problem.queries(_model_that_cuts_nothing(), showings)


def _chains(config: GridConfig, cases: Sequence[Case], prompt: str | None = None) -> list[Any]:
    settings = config.sampling.model_copy(update={"chains": 1})
    return planned_queries(
        _model_that_cuts_nothing(),
        lambda model: sample_chains(cases[:_TYPICAL_ITEMS], model=model, prompt=prompt, settings=settings),
    )


def _model_that_cuts_nothing() -> Model:
    """Enough of a model to write prompts for. A real one would be downloaded to learn its context length."""
    return Model(cast(Backend, SimpleNamespace(identity="", context_tokens=None, count_tokens=len)))
