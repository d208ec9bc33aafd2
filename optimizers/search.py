"""A whole search: split the items, search on one part, accept on another, and report on the third."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Generic, NamedTuple, cast, get_args

from optimizers import selection
from optimizers.answers import Answers
from optimizers.greedy import Candidate, greedy_search, select
from optimizers.pool import Pool
from optimizers.proposers.interface import Proposer
from optimizers.proposers.layouts import MOVES, Layouts
from optimizers.proposers.paraphrases import Paraphrases
from optimizers.racing import MOST_ITEMS_UNRACED, Race
from optimizers.settings import Method, SearchSettings
from optimizers.settling import PATIENCE, Settling
from optimizers.study import StudyRecord
from optimizers.teacher import Teacher, labels_as_teacher, model_as_teacher
from zepo.choice import ChoiceProblem, Item, Metrics
from zepo.errors import InputError, ModelError, check_name
from zepo.hashing import fingerprint
from zepo.io.in_memory import as_items
from zepo.io.notices import notify
from zepo.models.loading import ModelSource, as_model
from zepo.models.model import Model
from zepo.models.usage import metered
from zepo.progress import announce, show_progress
from zepo.prompts.artifact import Ancestor, HeldOut, PromptArtifact, SearchSummary
from zepo.prompts.panel import Panel
from zepo.prompts.prompt import Prompt
from zepo.splits import Clustered, sample_across_clusters, split_by_cluster

_SHARES = (0.35, 0.25, 0.4)
# So few labels prove nothing in a report, and are all spent on the choice and its check.
_FEW_LABELS = 60


class Parts(NamedTuple, Generic[Item]):
    search: list[Item]
    accept: list[Item]
    test: list[Item]


@dataclass(frozen=True)
class SearchResult(Generic[Item]):
    """`panel` is the best one found, even if the artifact keeps none. `contested` are the search items,
    those first on which the prompts differ most.
    """

    artifact: PromptArtifact
    candidates: list[Candidate]
    parts: Parts[Item]
    panel: Panel | None = None
    contested: Sequence[Item] = ()


def split_items(
    items: Sequence[Item],
    settings: SearchSettings,
    *,
    seed: int,
    has_label: Callable[[Item], bool] = lambda _: False,
) -> Parts[Item]:
    """Three parts with no document or template in common, each cut to its size in `settings`."""
    parts = split_by_cluster(items, _SHARES, seed=seed)
    labelled = [item for item in items if settings.use_labels and has_label(item)]
    taught = {item.cluster for item in labelled}
    rest = [item for item in items if item.cluster not in taught]
    few = len(labelled) <= _FEW_LABELS or not all(any(map(has_label, part)) for part in parts[:2])
    if len(taught) > 1 and few and len({it.cluster for it in rest}) >= len(_SHARES):
        teaching = split_by_cluster([it for it in items if it.cluster in taught], _SHARES[:2], seed=seed)
        parts = [[item for item in part if item.cluster not in taught] for part in parts]
        parts = [parts[0] + teaching[0], parts[1] + teaching[1], parts[2]]
        if not parts[2]:
            parts = split_by_cluster(items, _SHARES, seed=seed)
    drawn = [sample_across_clusters(part, None, seed=seed) for part in parts]
    for part in drawn[:2] if labelled else ():
        part.sort(key=lambda item: not has_label(item))
    return Parts(*(part[:size] for part, size in zip(drawn, settings.part_sizes, strict=True)))


def most_calls(settings: SearchSettings, search: int, accept: int, test: int) -> int:
    """The most calls that `optimize` makes to its model, given the arrangements in each part."""
    layouts = 0 if settings.layouts is False else settings.rounds * len(MOVES)
    finalists = 1 + max(settings.panel, selection.FINALISTS)
    return (1 + settings.rounds * settings.candidates + layouts) * search + finalists * (accept + test)


def optimize(
    problem: ChoiceProblem[Item],
    items: Sequence[Item],
    *,
    model: ModelSource,
    paraphraser: ModelSource,
    settings: SearchSettings | None = None,
    seed: int = 0,
    storage: str | Path | None = None,
    name: str | None = None,
    method: Method = "guarded",
    proposers: Sequence[Proposer] = (),
    teacher: ModelSource | None = None,
) -> SearchResult[Item]:
    """Search for the prompt under which `model` answers most uniformly, and closest to all prompts' pool.

    With a `teacher`, the winner is the prompt that is closest to that model instead. The study is recorded
    in `storage`, a SQLite file's path or an Optuna URL, under `name`. Further `proposers` offer candidates
    of their own beside each round's paraphrases and layouts.
    """
    check_name("method", method, get_args(Method))
    items = as_items(items, Clustered, problem.items_in)  # type: ignore[arg-type]
    settings, model, paraphraser = settings or SearchSettings(), as_model(model), as_model(paraphraser)
    parts = split_items(items, settings, seed=seed, has_label=problem.has_label)
    guide = _teacher(problem, parts.search, None if teacher is None else as_model(teacher), settings, method)
    data = fingerprint(
        [
            [list(arrangement.fields.items()) for item in part for arrangement in problem.arrangements(item)]
            for part in parts
        ]
    )
    record = None
    if storage is not None:
        about = {
            "role": problem.role,
            "model": model.identity,
            "paraphraser": paraphraser.identity,
            "teacher": guide and guide.name,
            "data_fingerprint": data,
            "seed": seed,
            "method": method,
            "objective": problem.objective_name,
            **settings.model_dump(),
        }
        labelled = [
            item for item in parts.search + parts.accept if settings.use_labels and problem.has_label(item)
        ]
        labels = problem.labelled_opinions(labelled).tolist() if labelled else None
        identity = fingerprint(
            about, problem.instruction, problem.template.model_dump(), problem.keep, problem.protected, labels
        )
        record = StudyRecord(
            storage, f"{name or problem.role} {identity[:8]}", rounds=settings.rounds, about=about
        )

    offering: list[Proposer] = [Paraphrases(paraphraser, problem, settings.candidates, method, seed)]
    built_in = method == "guarded" and problem.template == problem.built_in
    if built_in if settings.layouts is None else settings.layouts:
        offering.append(Layouts([MOVES[move] for move in problem.moves]))
    answers, fresh = Answers(problem, model, parts.search), Answers(problem, model, parts.accept)
    with metered() as usage:
        # A teacher may prefer a prompt that moves neither fairness nor the pool.
        searching = settings.model_copy(update={"stop_early": False}) if guide else settings
        found = _search(answers, [*offering, *proposers], searching, method, seed, record)
        ranking, final, outcome = _choose(answers, fresh, found, settings, method, guide)
        size = settings.panel if settings.panel > 1 else selection.FINALISTS
        members = list(dict.fromkeys([final.prompt, *ranking.panel]))[:size]
        panel = selection.weighted_panel(answers, members, equal=bool(guide)) if len(members) > 1 else None
    announce(f"  {outcome}")
    if len(members) < settings.panel:
        notify(f"Only {len(members)} of the prompts tried can sit on the panel, and not {settings.panel}.")
    if record:
        record.conclude(ranking.candidates, final, outcome)

    # Asked together, so that each text is read once.
    before, after = problem.read_prompts(model, [problem.start, final.prompt], parts.test)
    artifact = PromptArtifact(
        role=problem.role,
        instruction=final.instruction,
        template=final.prompt.template,
        keep=problem.keep,
        protected=problem.protected,
        panel=panel if settings.panel > 1 else None,
        sees_passage=problem.sees_passage,
        model=model.identity,
        model_name=model.name,
        data_fingerprint=data,
        seed=seed,
        improved=final.parent is not None,
        outcome=outcome,
        lineage=tuple(
            Ancestor(instruction=it.instruction, round=it.round, fairness=it.fairness) for it in final.lineage
        ),
        held_out=HeldOut(
            items=len(parts.test),
            before=problem.with_prompt(problem.start).estimates(parts.test, before),
            after=problem.with_prompt(final.prompt).estimates(parts.test, after),
        ),
        search=SearchSummary(
            paraphraser=paraphraser.identity,
            rounds=settings.rounds,
            candidates=settings.candidates,
            items=len(parts.search),
            candidates_measured=len(found) - 1,
            model_calls=usage.calls,
            tokens=usage.tokens,
            method=method,
            objective=problem.objective_name,
            teacher=guide and guide.name,
        ),
    )
    contested = Pool(answers, [it.prompt for it in found]).contested() if problem.keeps_answers else ()
    return SearchResult(artifact, ranking.candidates, parts, panel, [parts.search[row] for row in contested])


def choose_among(
    problem: ChoiceProblem[Item],
    prompts: Sequence[Prompt],
    items: Sequence[Item],
    *,
    method: Method,
    seed: int,
) -> Prompt:
    """What a search would keep if these were its candidates, for a `problem` that looks its answers up."""
    settings = SearchSettings(rounds=1, race=False)
    parts = split_by_cluster(items, _SHARES[:2], seed=seed) if method == "guarded" else [items, ()]
    answers, fresh = (Answers(problem, cast(Model, None), part) for part in parts)
    with show_progress(False):
        found = _search(answers, [lambda *_: list(prompts)], settings, method, seed, None)
    return _choose(answers, fresh, found, settings, method, None)[1].prompt


def _teacher(
    problem: ChoiceProblem[Item],
    items: Sequence[Item],
    model: Model | None,
    settings: SearchSettings,
    method: Method,
) -> Teacher[Item] | None:
    if model is None and not settings.use_labels:
        return None
    if model and settings.use_labels:
        raise InputError("Either a teacher or the labels choose the prompt. Give --teacher or --use-labels.")
    if method == "paper" or not problem.keeps_answers:
        chosen = "The published method" if method == "paper" else f"The {problem.role} prompt's search"
        raise InputError(f"{chosen} chooses by fairness alone, so it takes no teacher and no labels.")
    if model:
        return model_as_teacher(problem, model, settings.teacher_items)
    if not any(map(problem.has_label, items)):
        raise InputError("--use-labels: none of the items to search on has a `label`.")
    return labels_as_teacher(problem)


def _search(
    answers: Answers[Item],
    proposers: Sequence[Proposer],
    settings: SearchSettings,
    method: Method,
    seed: int,
    record: StudyRecord | None,
) -> list[Candidate]:
    problem, guarded = answers.problem, method == "guarded"
    metrics = partial(selection.guarded_metrics, answers) if guarded else answers.metrics
    rejection = selection.guard(answers) if guarded else lambda candidate, start: None

    def propose(best: Prompt, tried: Sequence[Prompt], round_number: int) -> list[Prompt]:
        announce(f"  round {round_number} of {settings.rounds}")
        offered = (prompt for proposer in proposers for prompt in proposer(best, tried, round_number))
        return [prompt for prompt in dict.fromkeys(offered) if prompt not in tried]

    def is_over(best: Prompt, tried: Sequence[Prompt]) -> bool:
        if over := bool(settling and settling.is_over(best, tried)):
            announce(f"  stopping early: {PATIENCE} rounds changed neither the best prompt nor the pool")
        return over

    def measure(prompts: Sequence[Prompt]) -> list[Metrics]:
        answers.read(prompts)
        return [metrics(prompt) for prompt in prompts]

    start = Candidate(problem.start, measure([problem.start])[0])
    if "fairness" not in start.metrics:
        reason = next(it.reason for item in answers.of(start.prompt)[1] for it in item if it.reason)
        raise ModelError(
            f"{answers.model.name} gave no readable answer to the starting {problem.role} prompt in "
            f"every order of any item: {reason}."
        )

    race = settling = None
    # Another objective has a scale of its own, and need not mean the same on a part of the items.
    if (
        settings.race
        and guarded
        and "objective" not in start.metrics
        and len(answers.items) > MOST_ITEMS_UNRACED
    ):
        clusters = [item.cluster for item in answers.items]
        race = Race(start, clusters, read=answers.read, metrics=metrics, rejection=rejection, seed=seed)
        settling = Settling(answers) if settings.stop_early and problem.keeps_answers else None
    found = greedy_search(
        start,
        rounds=settings.rounds,
        propose=propose,
        measure=race.measure if race else measure,
        rejection=rejection,
        is_over=is_over,
    )
    candidates = []
    for candidate in chain([start], found):
        remark = f" (rejected: {candidate.rejection})" if candidate.rejection else ""
        if candidate.pruned:
            remark = f" (pruned after {candidate.pruned.items} items: {candidate.pruned.reason})"
        layout = " [another layout]" if candidate.prompt.template != problem.template else ""
        announce(
            f"    {problem.objective_name} {candidate.score:+.3f}  {candidate.instruction}{layout}{remark}"
        )
        candidates.append(candidate)
        if record:
            record.add(candidate)
    return candidates


def _choose(
    answers: Answers[Item],
    fresh: Answers[Item],
    candidates: Sequence[Candidate],
    settings: SearchSettings,
    method: Method,
    teacher: Teacher[Item] | None,
) -> tuple[selection.Ranking, Candidate, str]:
    """The winner, if it also beats the start on items that the search never saw. Otherwise the start."""
    size = max(settings.panel, selection.FINALISTS)
    pooled = method == "guarded" and answers.problem.keeps_answers
    if teacher:
        ranking, merit = selection.by_teacher(answers, candidates, size, teacher), f"closer to {teacher.name}"
    elif pooled:
        ranking, merit = selection.by_pool(answers, candidates, size), "more even or closer to the pool"
    else:
        ranking, merit = selection.by_score(candidates, size), "fairer"
    if not teacher and "objective" in candidates[0].metrics:
        merit = f"higher in {answers.problem.objective_name}"
    start, winner = ranking.candidates[0], select(ranking.candidates)
    kept = "so the starting prompt is kept."
    if len(candidates) == 1:
        return ranking, start, f"No usable paraphrase was proposed, {kept}"
    if winner is start:
        return ranking, start, f"No candidate was {merit} and passed the guards, {kept}"
    if method == "paper":
        return (
            ranking,
            winner,
            f"A paraphrase was {merit} on the search items, and replaces the start unchecked.",
        )
    if teacher:
        cause = selection.failed_teachers_check(fresh, winner.prompt, teacher)
    else:
        cause = selection.failed_check(fresh, winner.prompt, ranking.panel, pooled=pooled)
    if cause:
        failed = replace(winner, rejection=f"on fresh items, {cause}")
        ranking = selection.Ranking(
            [failed if it is winner else it for it in ranking.candidates], ranking.panel[1:]
        )
        return ranking, start, f"The best candidate failed on fresh items ({cause}), {kept}"
    outcome = f"A candidate was {merit}, passed a check on fresh items, and replaces the start."
    if pooled and not teacher and "closeness_to_start" not in winner.metrics:
        outcome += (
            " The start followed the slot alone, so only a teacher could tell if both ask the same thing."
        )
    return ranking, winner, outcome
