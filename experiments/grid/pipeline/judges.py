"""The judge's arms, all on the same held-out pairs or texts."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from experiments.grid.analysis.judging import JudgeOutcome
from experiments.grid.analysis.rating import RatingOutcome
from experiments.grid.arms import Arm
from experiments.grid.config import GridConfig
from experiments.grid.data import GridData, aspect_of
from experiments.grid.model_specs import ModelSpec
from experiments.grid.pipeline.cells import Cell
from experiments.grid.pipeline.prompts import PromptChoice
from experiments.grid.results import ArmKey
from experiments.grid.running.stages import Part, Product, Stage
from experiments.grid.running.workspace import Workspace
from experiments.grid.task_specs import JudgeTask
from optimizers.search import split_items
from zepo.errors import InputError
from zepo.io.output import write_rows
from zepo.judging.analysis.audit import audit_calls
from zepo.judging.analysis.corrections import CannotFit
from zepo.judging.analysis.ratings.audit import audit_ratings
from zepo.judging.audit import audit_judge
from zepo.judging.baselines import higher_score_wins, longer_text_wins
from zepo.judging.calls import Calls
from zepo.judging.cascade import Cascade
from zepo.judging.judge import Judge
from zepo.judging.pairs import Pair
from zepo.judging.panel import fit_panel
from zepo.judging.problem import JudgeProblem
from zepo.judging.questions import Question
from zepo.judging.ratings.problem import RatingProblem
from zepo.judging.ratings.rater import Rater
from zepo.models.usage import metered
from zepo.prompts.artifact import PromptArtifact
from zepo.prompts.prompt import Prompt

Problem = JudgeProblem | RatingProblem
_ONE_PROMPT = ("judge_start", "judge_optimised", "judge_paper", "judge_random")
_FOR_PAIRS = ("judge_cascade", "judge_scoring", "judge_geval")


class Verdicts(Product):
    """By correction: its outcome, or why it cannot be fitted."""

    outcomes: dict[str, JudgeOutcome | RatingOutcome | str]


def corrections_of(config: GridConfig, arm: Arm) -> Sequence[str | None]:
    return config.corrections if arm in _ONE_PROMPT else [None]


def judge_cells(
    config: GridConfig, data: GridData, task: JudgeTask, model: ModelSpec, seed: int, storage: str | None
) -> Iterator[Cell]:
    problem = data.judge_prompts[task.name]
    items: Sequence[Any] = data.items[task.name]
    parts = split_items(items, config.search.judge, seed=seed, has_label=problem.has_label)
    about, given = f"{task.name}, {model.label}, seed {seed}", data.artifacts.get(task.prompt or "")
    asked = {"problem": problem, "model": model, "items": parts.test, "name": task.name, "seed": seed}
    # The search measures the start too, and its first round holds the random paraphrase.
    earlier: list[Stage] = []

    def prompt_of(arm: Arm) -> PromptArtifact | str | Part:
        if arm in ("judge_start", "judge_cascade"):
            return problem.instruction
        if given and (arm == "judge_optimised" or (arm == "judge_panel" and given.panel)):
            return given
        searched, writer = problem.with_format_protected(), config.models.paraphraser
        choice = PromptChoice(about, searched, items, model, writer, config.search.judge, seed)
        found = choice.instruction(arm, storage=storage, after=earlier[-1] if earlier else None)
        earlier.extend([found.stage] if isinstance(found, Part) else [])
        return found

    def stage_of(arm: Arm) -> Stage:
        stage = partial(Stage, f"Judging: {arm}, {about}")
        if arm == "judge_longer":
            return stage(judge_by_length, {"problem": problem, "items": parts.test})
        if arm in ("judge_scoring", "judge_geval"):
            scoring = {"model": model, "aspect": aspect_of(task), "weighted": arm == "judge_geval"}
            return stage(judge_by_scores, scoring | {"pairs": parts.test})
        arguments = asked | {"prompt": prompt_of(arm)}
        if arm in _ONE_PROMPT:
            seen = parts.search + parts.accept
            return stage(judge_alone, arguments | {"names": config.corrections, "fit_on": seen})
        stronger = config.models.escalate_to if arm == "judge_cascade" else None
        return stage(judge_jointly, arguments | {"stronger": stronger, "fit_on": parts.search})

    stages = {"judge_start": stage_of("judge_start")}
    earlier += [stages["judge_start"]] if "judge_start" in config.arms else []
    for arm in config.judge_arms:
        key = ArmKey(task=task.name, kind="ratings" if task.scale else "judge", model=model.label, arm=arm)
        if task.scale and arm in _FOR_PAIRS:
            yield Cell(key, seed, not_applicable="this arm is for pairs")
            continue
        if arm == "judge_pool":
            yield Cell(key, seed, not_applicable="this arm is for logs")
            continue
        stage = stages.get(arm) or stage_of(arm)
        for correction in corrections_of(config, arm):
            pick = partial(_outcome_of, correction or "none")
            yield Cell(key.model_copy(update={"correction": correction}), seed, stage.part(pick))


def _outcome_of(correction: str, verdicts: Verdicts) -> JudgeOutcome | RatingOutcome | str:
    return verdicts.outcomes[correction]


def with_prompt(problem: Problem, prompt: PromptArtifact | str) -> Problem:
    return problem.with_prompt(Prompt(prompt, problem.template) if isinstance(prompt, str) else prompt.prompt)


def judge_alone(
    work: Workspace,
    *,
    problem: Problem,
    prompt: PromptArtifact | str,
    model: ModelSpec,
    names: Sequence[str],
    fit_on: Sequence[Any],
    items: Sequence[Any],
    name: str,
    seed: int,
) -> Verdicts:
    """Both orders are always asked, to measure bias. An outcome's tokens are what its verdicts need."""
    problem = with_prompt(problem, prompt)
    if isinstance(problem, RatingProblem):
        return _rated(Rater(work.model(model), problem), items, names)
    judge = Judge(work.model(model), problem)
    with metered() as usage:
        calls = judge.ask(items, every_order=True)
    outcomes: dict[str, JudgeOutcome | RatingOutcome | str] = {}
    for correction in names:
        try:
            with metered() as fitting:
                fitted = judge.fitted(correction, fit_on, seed=seed).correction
        except CannotFit as error:
            outcomes[correction] = str(error)
            continue
        audit = audit_calls(calls, correction=fitted)
        outcomes[correction] = JudgeOutcome.audited(
            audit,
            tokens=round(usage.tokens * (audit.calls_per_pair.value or 0) / calls.options),
            setup_tokens=fitting.tokens,
            file=_save(work, f"{correction} {name}", items, audit.verdict_log_odds),
        )
    return Verdicts(outcomes=outcomes)


def _rated(rater: Rater, texts: Sequence[Question], names: Sequence[str]) -> Verdicts:
    calls = rater.ask(texts, every_order=True)
    outcomes: dict[str, JudgeOutcome | RatingOutcome | str] = {}
    for correction in names:
        try:
            audit = audit_ratings(calls, correction=correction)
        except InputError as error:
            outcomes[correction] = str(error)
            continue
        needed = calls if audit.correction != "none" else calls[calls.openers]
        outcomes[correction] = RatingOutcome.audited(audit, **_cost(needed, len(texts)))
    return Verdicts(outcomes=outcomes)


def judge_jointly(
    work: Workspace,
    *,
    problem: Problem,
    prompt: PromptArtifact | str,
    model: ModelSpec,
    stronger: ModelSpec | None,
    fit_on: Sequence[Any],
    items: Sequence[Any],
    name: str,
    seed: int,
) -> Verdicts:
    """As a cascade that ends in the `stronger` model, or else as the prompt's panel."""
    problem, panel = with_prompt(problem, prompt), getattr(prompt, "panel", None)
    if not (stronger or panel):
        return Verdicts(outcomes={"none": "the search found no other prompt for a panel"})
    if isinstance(problem, RatingProblem):
        rater = Rater(work.model(model), problem, panel=panel)
        calls = rater.ask(items)
        return Verdicts(outcomes={"none": RatingOutcome.of(rater.scored(calls), **_cost(calls, len(items)))})
    judge = Judge(work.model(model), problem)
    if stronger:
        judge = Cascade(judge, work.model(stronger))
    elif panel:
        judge.panel = fit_panel(judge.model, problem, panel, fit_on)
    audit = audit_judge(judge, items, letter_pairs=0, seed=seed)
    tokens = round(np.nansum(audit.calls.tokens) / audit.calls.options)
    file = _save(work, f"{'cascade' if stronger else 'panel'} {name}", items, audit.verdict_log_odds)
    return Verdicts(outcomes={"none": JudgeOutcome.audited(audit, tokens=tokens, file=file)})


def _cost(calls: Calls, items: int) -> dict[str, Any]:
    return {"calls": len(calls) / items, "tokens": round(np.nansum(calls.tokens))}


def judge_by_length(work: Workspace, *, problem: Problem, items: Sequence[Any]) -> Verdicts:
    if isinstance(problem, JudgeProblem):
        return Verdicts(outcomes={"none": JudgeOutcome.of(longer_text_wins(items), calls=0)})
    rows = [(it.length, it.score, it.length) for text in items for it in text.candidates]
    return Verdicts(
        outcomes={"none": RatingOutcome(clusters=[it.cluster for it in items], rows=rows, calls=0)}
    )


def judge_by_scores(
    work: Workspace, *, model: ModelSpec, aspect: str | None, weighted: bool, pairs: Sequence[Pair]
) -> Verdicts:
    with metered() as usage:
        calls = higher_score_wins(pairs, model=work.model(model), weighted=weighted, aspect=aspect)
    return Verdicts(outcomes={"none": JudgeOutcome.of(calls, tokens=usage.tokens)})


def _save(work: Workspace, name: str, pairs: Sequence[Pair], verdicts: list[list[float]]) -> str:
    file = work.new_file("verdicts", name, ".jsonl")
    rows = (
        pair.model_dump(include={"id", "cluster", "label"})
        | {"log_odds": [None if math.isnan(it) else it for it in log_odds]}
        for pair, log_odds in zip(pairs, verdicts, strict=True)
    )
    write_rows(work.folder / file, rows)
    return file
