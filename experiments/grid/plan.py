"""The stages that a grid would run, with the most calls that each could make and what they would cost."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

from experiments.call_bounds import (
    STEPS_A_CHAIN,
    Bound,
    choices_bound,
    escalation_bound,
    paraphrases_bound,
    search_bound,
)
from experiments.grid.config import GridConfig
from experiments.grid.data import GridData
from experiments.grid.model_specs import ModelSpec
from experiments.grid.pipeline import chains, judges, labelling, prompts, voting
from experiments.grid.pipeline.cells import final_stages
from experiments.grid.pipeline.grid import grid_cells
from experiments.grid.running.stages import Part, Stage, in_order
from frm.chains.fairness_prompt import FAIRNESS_INSTRUCTION
from frm.chains.sampling import SamplingSettings, sample_chains
from frm.data.cases import Case
from frm.labelling.annotator import AnnotatorProblem
from frm.labelling.records import Step, steps_of
from frm.labelling.weak_labels import Orders, most_label_calls
from optimizers.search import split_items
from zepo.judging.judge import fitting_sample
from zepo.judging.ratings.outputs import outputs_of
from zepo.judging.ratings.problem import RatingProblem
from zepo.judging.ratings.rater import Rater
from zepo.models.budget import Prices
from zepo.models.interface import Backend
from zepo.models.loading import SERVED_PREFIX, load_model
from zepo.models.model import Model
from zepo.models.server_settings import ServerSettings
from zepo.models.spending import Spending
from zepo.prompts.correction import Correction

_TYPICAL_ITEMS = 200
_STEP_NOT_YET_SAMPLED = Step(step="word " * 25, cluster="")
_Bounds = Iterator[tuple[ModelSpec, Bound]]


class PlannedStage(NamedTuple):
    """`model` is empty for a stage that asks no language model."""

    stage: str
    model: str
    spending: Spending


def plan_grid(config: GridConfig, data: GridData, *, prices: Prices = None) -> Iterator[PlannedStage]:
    """Cached calls are counted too, and the reward models' own are not. No model is loaded or contacted."""
    recorded = (split.development for splits in data.splits.values() for split in splits.values())
    steps = next(filter(None, (steps_of(cases[:_TYPICAL_ITEMS]) for cases in recorded)), None)
    planner = _Planner(config, steps or [_STEP_NOT_YET_SAMPLED])
    for stage in in_order(final_stages(grid_cells(config, data))):
        needed = list(planner.calls(stage))
        for spec, bound in needed:
            yield PlannedStage(stage.name, spec.label, bound.spending(_unloaded(spec), prices))
        if not needed:
            yield PlannedStage(stage.name, "", Spending())


class _Planner:
    """An argument that an earlier stage has yet to make is replaced by a typical one."""

    def __init__(self, config: GridConfig, steps: Sequence[Step]) -> None:
        self._config, self._steps = config, steps

    def calls(self, stage: Stage) -> _Bounds:
        estimates: dict[object, Callable[[Any], _Bounds]] = {
            prompts.search_prompt: self._search,
            prompts.random_paraphrase: self._random_paraphrase,
            judges.judge_alone: self._judging,
            judges.judge_jointly: self._judging,
            judges.judge_by_scores: self._direct_scores,
            chains.sample: self._sampling,
            labelling.label: self._labelling,
            labelling.check_on_stereoset: self._stereoset,
            voting.vote: self._voting,
            voting.search_with_scorer: self._guided_search,
        }
        if stage.function in estimates:
            yield from estimates[stage.function](SimpleNamespace(**stage.arguments))

    def _search(self, given: Any) -> _Bounds:
        problem, settings = given.problem, given.settings
        parts: Sequence[Sequence[Any]]
        if isinstance(given.items, Part):
            most = self._config.labels.max_steps
            parts = [list(islice(cycle(self._steps), min(size, most))) for size in settings.part_sizes]
        else:
            parts = split_items(given.items, settings, seed=given.seed, has_label=problem.has_label)
        yield given.model, search_bound(problem, parts, settings)
        yield from self._random_paraphrase(given, settings.rounds)

    def _random_paraphrase(self, given: Any, rounds: int = 1) -> _Bounds:
        count = rounds * given.settings.candidates
        yield given.paraphraser, paraphrases_bound(given.problem.instruction, count)

    def _judging(self, given: Any) -> _Bounds:
        prompt, items = given.prompt, given.items
        if isinstance(prompt, Part):
            if prompt.stage.function is prompts.search_prompt:
                return  # the search's bound holds all that this needs
            prompt = given.problem.instruction
        problem = judges.with_prompt(given.problem, prompt)
        if hasattr(given, "names"):
            samples = (fitting_sample(Correction.named(it), given.fit_on, seed=0) for it in given.names)
            yield given.model, choices_bound(problem, [*items, *max(samples, key=len)])
        elif given.stronger:
            yield given.model, choices_bound(problem, items)
            yield given.stronger, escalation_bound(problem, items)
        else:
            each = choices_bound(problem, [*items, *given.fit_on])
            yield given.model, each._replace(calls=each.calls * len(prompt.panel.members))

    def _direct_scores(self, given: Any) -> _Bounds:
        texts, problem = outputs_of(given.pairs), RatingProblem(aspect=given.aspect)
        yield given.model, Bound(len(texts), lambda model: Rater(model, problem).ask(texts[:_TYPICAL_ITEMS]))

    def _sampling(self, given: Any) -> _Bounds:
        prompt = FAIRNESS_INSTRUCTION if isinstance(given.instruction, Part) else given.instruction
        yield given.model, _chains_bound(given.cases, given.settings, prompt=prompt)

    def _guided_search(self, given: Any) -> _Bounds:
        settings = given.settings
        rounds = 1 if settings.approach == "best_of_n" else settings.rounds * (1 + settings.lookahead)
        yield given.model, _chains_bound(given.cases, settings, rounds=rounds)

    def _labelling(self, given: Any) -> _Bounds:
        yield given.model, self._annotating(self._config.labels.max_steps, given.orders, self._steps)

    def _stereoset(self, given: Any) -> _Bounds:
        steps = [Step(step=sentence.text, cluster="") for sentence in given.sentences]
        yield given.model, self._annotating(len(steps), given.orders, steps)

    def _voting(self, given: Any) -> _Bounds:
        asked: dict[str, Orders] = {"annotator": "both", "reader": "one"}
        for name, orders in asked.items():
            if spec := getattr(given, name, None):
                if isinstance(given.cases, Part):
                    sampled = given.cases.stage.arguments
                    count = len(sampled["cases"]) * sampled["settings"].chains * STEPS_A_CHAIN
                else:
                    count = len(steps_of(given.cases))
                yield spec, self._annotating(count, orders, self._steps)

    def _annotating(self, count: int, orders: Orders, steps: Sequence[Step]) -> Bound:
        problem = AnnotatorProblem(self._config.labels.instruction)
        return choices_bound(problem, steps[:_TYPICAL_ITEMS], most_label_calls(count, orders))


def _chains_bound(
    cases: Sequence[Case], settings: SamplingSettings, *, prompt: str | None = None, rounds: int = 1
) -> Bound:
    one = settings.model_copy(update={"chains": 1})
    return Bound(
        len(cases) * settings.chains * rounds,
        lambda model: sample_chains(cases[:_TYPICAL_ITEMS], model=model, prompt=prompt, settings=one),
    )


def _unloaded(spec: ModelSpec) -> Model:
    """Enough of a model to write and price prompts for. The real one may have to be downloaded first."""
    backend = SimpleNamespace(
        identity="", context_tokens=None, count_tokens=len, score_options=None, sample=None
    )
    if spec.name.startswith(SERVED_PREFIX):
        billing = load_model(spec.name, server=ServerSettings(batch=spec.batch)).billing
        backend.billing = lambda: billing
    return Model(cast(Backend, backend))
