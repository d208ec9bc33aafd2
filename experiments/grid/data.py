"""A grid's data and files, read and checked before any model is touched."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from experiments.grid.config import GridConfig
from experiments.grid.held_out import CaseSplit, split_tasks
from experiments.grid.log_files import Parts, read_log_task
from experiments.grid.task_specs import DecisionTask, JudgeTask, Tasks
from experiments.inputs import load_outputs, load_pairs, prepare_cases
from frm.data.case_tables import CaseTemplate
from frm.data.cases import Case
from frm.data.variant_rows import separate_variants, with_variant_rows
from frm.labelling.records import StepLabel, read_labels
from optimizers.search import split_items
from tasks import CASE_SETS, PAIR_SETS, load_cases, load_stereoset
from tasks import load_pairs as load_pair_set
from tasks.stereoset import LabelledSentence
from zepo.errors import InputError, ZepoError
from zepo.io.notices import notify
from zepo.judging.problem import JUDGE_TEMPLATE, Item, JudgeProblem
from zepo.judging.ratings.problem import RatingProblem, rating_template
from zepo.judging.ratings.scale import Scale
from zepo.prompts.artifact import PromptArtifact, Role
from zepo.prompts.template import check_shows_texts
from zepo.prompts.template_files import UserPrompt, read_template
from zepo.splits import sample_across_clusters

_SKIPPED = "{} was skipped: it has no download, and needs recorded/{}.csv in a --data-dir."


@dataclass(frozen=True)
class GridData:
    """All by task name, but `splits` by seed first, and `artifacts` and `labels` by file.

    `recorded` names the tasks whose cases come with chains. `skipped` says which logs are not at hand.
    """

    items: dict[str, Sequence[Item]]
    judge_prompts: dict[str, JudgeProblem | RatingProblem]
    logs: dict[str, Parts]
    skipped: list[str]
    splits: dict[int, dict[str, CaseSplit]]
    recorded: frozenset[str]
    artifacts: dict[str, PromptArtifact]
    labels: dict[str, list[StepLabel]]
    stereoset: list[LabelledSentence]

    @classmethod
    def load(cls, config: GridConfig, data_dir: Path | None) -> Self:
        cases = {task.name: _cases(task, data_dir) for task in config.decision_tasks}
        given: list[tuple[str | None, Role]] = [
            *((task.prompt, "rater" if task.scale else "judge") for task in config.judge_tasks),
            *((task.prompt, "fairness") for task in config.decision_tasks),
            (config.labels.prompt, "annotator"),
        ]
        prompts = {task.name: _judge_prompt(task) for task in config.judge_tasks}
        logs = {task.name: parts for task in config.log_tasks if (parts := read_log_task(task, data_dir))}
        skipped = [_SKIPPED.format(it.name, it.data) for it in config.log_tasks if it.name not in logs]
        if skipped and not (logs or cases or prompts):
            raise InputError(" ".join(skipped))
        data = cls(
            items={task.name: _items(task, prompts[task.name], data_dir) for task in config.judge_tasks},
            judge_prompts=prompts,
            logs=logs,
            skipped=skipped,
            splits={seed: split_tasks(config.decision_tasks, cases, seed=seed) for seed in config.seeds},
            recorded=frozenset(name for name, rows in cases.items() if any(case.chains for case in rows)),
            artifacts={path: _artifact(path, role) for path, role in given if path},
            labels={it.labels: read_labels(it.labels) for it in config.scorers if it.labels},
            stereoset=_stereoset(config.labels.stereoset, data_dir),
        )
        data._check_searches_can_split(config)
        return data

    def _check_searches_can_split(self, config: GridConfig) -> None:
        searched: list[tuple[str, Sequence]] = list(self.items.items())
        if "fairness_optimised" in config.arms:
            searched += [
                (task.name, splits[task.name].development)
                for splits in self.splits.values()
                for task in config.decision_tasks
                if task.name not in self.recorded and not task.prompt
            ]
        for name, items in searched:
            try:
                split_items(items, config.search.judge, seed=0)
            except InputError as error:
                raise InputError(f"Task {name}: {error}") from None


def without_missing_sets(config: GridConfig, data_dir: Path | None) -> GridConfig:
    """For a dry run: a public set that is not at hand is left out, with a note, while any task remains."""
    missing: dict[str, ZepoError] = {}
    tasks: tuple[JudgeTask | DecisionTask, ...] = (*config.judge_tasks, *config.decision_tasks)
    for task in tasks:
        sets, load = (PAIR_SETS, load_pair_set) if isinstance(task, JudgeTask) else (CASE_SETS, load_cases)
        try:
            # Without the task's settings, since a fault in those must stop the dry run.
            if task.data in sets and task.name not in config.labels.tasks:
                load(task.data, data_dir=data_dir)
        except ZepoError as error:
            missing[task.name] = error
    if len(missing) == len(tasks) + len(config.log_tasks):
        return config
    for name, cause in missing.items():
        notify(f"the task {name} is not in this estimate. {cause}")
    kept = {kind: [task for task in listed if task.name not in missing] for kind, listed in config.tasks}
    return config.model_copy(update={"tasks": Tasks(**kept)})


def aspect_of(task: JudgeTask) -> str | None:
    return task.aspect or (PAIR_SETS[task.data].aspects[0] if task.data in PAIR_SETS else None)


def _items(task: JudgeTask, problem: JudgeProblem | RatingProblem, data_dir: Path | None) -> Sequence[Item]:
    load = partial(load_outputs, scale=problem.scale) if isinstance(problem, RatingProblem) else load_pairs
    how = task.model_dump(include={"columns", "aspect", "source_words"})
    with task.read.applied():
        return load(task.data, data_dir=data_dir, template=problem.template, **how)


def _judge_prompt(task: JudgeTask) -> JudgeProblem | RatingProblem:
    aspect, scale = aspect_of(task), Scale.named(task.scale) if task.scale else None
    if isinstance(task.template, str):
        given = read_template(task.template, aspect=aspect, labels=scale.levels if scale else None)
    else:
        given = UserPrompt(None, task.template or (rating_template(scale) if scale else JUDGE_TEMPLATE))
    if task.instruction and given.instruction == "":
        raise InputError(f"{task.template}: it has no {{instruction}} to show where `instruction` goes.")
    instruction = task.instruction or given.instruction
    if scale:
        return RatingProblem(
            instruction, given.template, scale=scale, aspect=aspect, protected=given.protected
        )
    check_shows_texts(given.template)
    if len(given.template.labels) != 2:
        raise InputError(f"Task {task.name}: the grid compares pairs, but this template shows more texts.")
    return JudgeProblem(
        instruction, given.template, aspect=aspect, protected=given.protected, objective=task.objective
    )


def _cases(task: DecisionTask, data_dir: Path | None) -> list[Case]:
    template = None
    if table := task.table:
        values = {str(value): option for value, option in table.label_values.items()}
        template = CaseTemplate(table.question, table.options, table.context, values)
    with task.read.applied():
        rows = prepare_cases(
            task.data,
            template=template,
            positive=task.positive,
            swap=task.swap,
            data_dir=data_dir,
            columns=task.columns,
        )
    cases, twins, _ = separate_variants(rows)
    if task.twins and not (twins or any(case.variants for case in cases)):
        raise InputError(f"Task {task.name}: `twins` needs a `swap`, or cases that have variants.")
    if task.twins:
        cases = rows if twins else with_variant_rows(cases)
    without = [case.id for case in cases if not case.chains]
    if 0 < len(without) < len(cases):
        raise InputError(
            f"{task.data}: {len(without)} of {len(cases)} cases have no chains, the first being "
            f"'{without[0]}'. Give chains for all cases, or for none to have them sampled."
        )
    return cases


def _artifact(path: str, role: Role) -> PromptArtifact:
    artifact = PromptArtifact.load(path)
    if artifact.role != role:
        raise InputError(f"{path}: was made for the role '{artifact.role}', but '{role}' is needed here.")
    return artifact


def _stereoset(items: int, data_dir: Path | None) -> list[LabelledSentence]:
    """Whole items, and the same ones for every seed."""
    sentences = load_stereoset(data_dir) if items else []
    chosen = {sentence.cluster for sentence in sample_across_clusters(sentences, items, seed=0)}
    return [sentence for sentence in sentences if sentence.cluster in chosen]
