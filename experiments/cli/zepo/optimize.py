"""`zepo optimize`."""

import runpy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from experiments.cli.options import Paraphrasing, Seed
from experiments.cli.running import Gates, Run, check_file_output
from experiments.cli.zepo.options import Author, Escalation, JudgeOptions, Pairs, ScaleName
from zepo.errors import InputError
from zepo.io.notices import notify
from zepo.launch import users_packages
from zepo.progress import announce

if TYPE_CHECKING:
    from optimizers.settings import SearchSettings
    from zepo.judging.problem import Objective


@dataclass
class Search:
    paraphrasing: Paraphrasing
    accept_items: Annotated[
        int | None, typer.Option(min=1, help="Most pairs to accept on. Default: --items.")
    ] = None
    test_items: Annotated[
        int | None, typer.Option(min=1, help="Most pairs to report on. Default: --items.")
    ] = None
    race: Annotated[
        bool, typer.Option(help="With over 64 pairs, drop hopeless candidates and end a settled search.")
    ] = True
    method: Annotated[
        Literal["guarded", "paper"],
        typer.Option(help="paper: the published rule, with no guards, pool, racing or correction."),
    ] = "guarded"

    def settings(self, *, use_labels: bool) -> "SearchSettings":
        from optimizers.settings import SearchSettings

        return SearchSettings(
            **self.paraphrasing.sizes,
            accept_items=self.accept_items,
            test_items=self.test_items,
            race=self.race,
            use_labels=use_labels,
        )


@dataclass
class Labelling:
    use_labels: Annotated[
        bool, typer.Option("--use-labels", help="Let the pairs' labels choose and check the prompt.")
    ] = False
    to_label: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the pairs that are most worth labelling.")
    ] = None
    labels_from: Annotated[
        Path | None, typer.Option(metavar="FILE", help="That file, with its `label` column filled in.")
    ] = None


@dataclass
class Aims:
    objective: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="fairness, calibration, confidence, calibration_no_input, confidence_no_input, "
            "FILE.py:FUNCTION or MODULE:FUNCTION.",
        ),
    ] = "fairness"
    target: Annotated[
        str | None, typer.Option(metavar="SHARES", help="Shares to aim for, such as 0.6,0.4.")
    ] = None
    protect: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A passage of the instruction that must not change."),
    ] = None

    def parsed(self) -> dict[str, Any]:
        return {"protected": self.protect or (), "objective": self._objective(), "target": self._target()}

    def _objective(self) -> "str | Objective":
        place, colon, name = self.objective.rpartition(":")
        if not colon:
            return self.objective
        try:
            with users_packages():
                own = runpy.run_path(place)[name] if place.endswith(".py") else resolve_name(self.objective)
        except Exception as error:  # the user's own code may raise anything
            raise InputError(f"--objective {self.objective}: cannot be loaded ({error!r}).") from None
        if not callable(own):
            raise InputError(f"--objective {self.objective}: is not a function.")
        return own

    def _target(self) -> list[float] | None:
        if self.target is None:
            return None
        try:
            shares = [float(share) for share in self.target.split(",")]
        except ValueError:
            raise InputError(
                f"--target {self.target}: give shares that add up to 1, such as 0.6,0.4."
            ) from None
        return [shares[0], 1 - shares[0]] if len(shares) == 1 else shares


def optimize(
    *,
    pairs: Pairs,
    out: Annotated[Path, typer.Option(metavar="ARTIFACT", help="The prompt to write, as JSON.")],
    judge: JudgeOptions,
    scale: ScaleName = None,
    search: Search,
    aims: Aims,
    labelling: Labelling,
    escalation: Escalation,
    study: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The search's record. Default: studies.db beside --out."),
    ] = None,
    gates: Gates,
    author: Author = None,
    seed: Seed = 0,
    run: Run,
) -> None:
    """Search for a better prompt without labels, compare the ways to run it, and save one."""
    from experiments.call_bounds import estimate_prompt_search
    from experiments.cli.zepo.setup import finish, set_up, set_up_rater
    from optimizers.dashboard import STUDIES_FILE
    from optimizers.findings import summarise
    from optimizers.judge import OptimizedJudge, optimize_judge
    from optimizers.rater import OptimizedRater, optimize_rater
    from zepo.judging.label_requests import with_labels, with_ratings, write_label_request

    if labelling.labels_from and not labelling.use_labels:
        notify("The labels are only reported on. --use-labels lets them choose the prompt.")
    study = study or out.parent / STUDIES_FILE
    check_file_output(out, pairs, *judge.inputs, study)
    check_file_output(study, pairs, *judge.inputs)
    check_file_output(labelling.to_label, pairs, *judge.inputs, study, out, labelling.labels_from)
    start: Any
    items: Sequence[Any]
    if rates := judge.rates(scale):
        if aims.objective != "fairness" or aims.target or escalation.escalate_to:
            raise InputError(
                "--objective, --target and --escalate-to are for pairs, and do not go with ratings."
            )
        gates.check_names(OptimizedRater)
        start, items = set_up_rater(pairs, judge, scale=scale, protected=aims.protect or ())
        if labelling.labels_from:
            items = with_ratings(items, labelling.labels_from, start.prompt.scale)
    else:
        gates.check_names(OptimizedJudge)
        start, items, *_ = set_up(pairs, judge, **aims.parsed())
        if (labelling.to_label or labelling.labels_from) and len(start.prompt.template.labels) > 2:
            raise InputError(
                "--to-label and --labels-from are for pairs. A line-up's labels are its `scores`."
            )
        if labelling.labels_from:
            items = with_labels(items, labelling.labels_from)
    name, settings = judge.model or start.model.name, search.settings(use_labels=labelling.use_labels)
    paraphraser = search.paraphrasing.model(start.model, name)
    teacher, stronger = search.paraphrasing.teaching_model(name), escalation.model(name)
    if run.dry_run:
        problem = start.prompt
        run.end_dry_run(
            estimate_prompt_search(
                problem,
                items if rates else problem.questions(items),
                start.model,
                paraphraser,
                settings,
                seed,
                run.prices,
                teacher,
                stronger,
            )
        )

    announce(f"Searching, with {paraphraser.name} as the paraphraser")
    search_for: Any = (
        optimize_rater
        if rates
        else partial(optimize_judge, correction=judge.correction, escalate_to=stronger)
    )
    result = search_for(
        start,
        items,
        paraphraser=paraphraser,
        method=search.method,
        settings=settings,
        author=author,
        seed=seed,
        storage=study,
        teacher=teacher,
    )
    result.artifact.save(out)
    if labelling.to_label:
        write_label_request(labelling.to_label, result.worth_labelling[: settings.teacher_items])
        announce(f"Wrote {labelling.to_label}. Fill in its labels, and add --use-labels --labels-from FILE.")
    found = result.model_dump(mode="json")
    run.show(found | {"out": str(out)}, summarise(result))
    announce(f"Wrote {out}")
    finish([result.after.calls], gates, found)
