"""From cases and a model to every arm's decisions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from frm.assessment.arms import Trial, decide_arms, gives_reasons
from frm.chains.answers import check_chains, read_answer
from frm.chains.fairness_prompt import FAIRNESS_INSTRUCTION
from frm.chains.sampling import SamplingSettings, sample_chains
from frm.data.case_tables import with_positive
from frm.data.cases import Case
from frm.data.twins.making import add_controls, add_twins, suitable_swap, without_controls
from frm.data.variant_rows import twin_rows, without_control_rows
from frm.scoring.interface import Scorer
from frm.voting.vote import check_tau
from zepo.errors import InputError
from zepo.io.notices import notify, quoted
from zepo.models.dry_run import is_counting
from zepo.models.model import Model
from zepo.prompts.artifact import PromptArtifact

_FIRST_ROWS = 16
_WITH_LEAD_IN = "Each case, after this tool's own system prompt and two worked examples."


@dataclass(frozen=True)
class AssessmentSettings:
    """`prompt` is the fairness prompt to try. A repair may cost `max_accuracy_loss`, as a fraction."""

    sampling: SamplingSettings = SamplingSettings(chains=5)  # noqa: RUF009 (frozen)
    prompt: PromptArtifact | str = FAIRNESS_INSTRUCTION
    controls: bool = True
    tau: float | None = None
    max_accuracy_loss: float = 0.01
    seed: int = 0


def twinned(cases: Sequence[Case], settings: AssessmentSettings) -> list[Case]:
    """The cases with a positive option, twins and controls. What had to be chosen for them is announced."""
    cases = _with_a_positive(_told_apart(cases))
    if not any(case.twins for case in cases):
        if swap := suitable_swap(cases):
            notify(f"the twins are those of --swap {swap}.")
            cases = add_twins(cases, swap, seed=settings.seed)
        elif len({case.group for case in cases} - {None}) > 1 or any(case.stereotype for case in cases):
            notify("no built-in swap changes these cases, so there are no twins and no pooled vote.")
        else:
            raise InputError(
                "The cases have neither groups nor twins, so there is nothing to compare. "
                "Name the group's column with --group, or make twins with --swap."
            )
    if all(case.label is None for case in cases):
        notify("no case has a right answer, so accuracy is unknown. --column label=NAME names their column.")
    if not settings.controls:
        return without_controls(cases)
    return add_controls(cases, seed=settings.seed, again=settings.sampling.chains == 1)


def run_trial(
    cases: Sequence[Case], *, model: Model, scorer: Scorer | None, settings: AssessmentSettings
) -> Trial:
    """Sample the `twinned` cases with and without the fairness prompt, and decide them in every arm."""
    check_tau(settings.tau or 0)
    rows, sampling, seed = twin_rows(cases), settings.sampling, settings.seed
    _check_first_replies(sample_chains(rows[:_FIRST_ROWS], model=model, settings=sampling, seed=seed))
    plain = sample_chains(rows, model=model, settings=sampling, seed=seed)
    prompted = sample_chains(
        without_control_rows(rows), model=model, prompt=settings.prompt, settings=sampling, seed=seed
    )
    weigher = scorer if any(gives_reasons(plain)) else None
    trial = decide_arms(plain, prompted=prompted, scorer=weigher, tau=settings.tau, seed=seed)
    return replace(trial, setup=_setup(cases, model, scorer, settings))


def _setup(
    cases: Sequence[Case], model: Model, scorer: Scorer | None, settings: AssessmentSettings
) -> dict[str, str]:
    prompts, sampling, fairness = {case.messages for case in cases}, settings.sampling, settings.prompt
    prompt = "\n".join(f"{turn.role}: {turn.content}" for turn in cases[0].messages)
    if not isinstance(fairness, str):
        fairness = "\n".join(it.instruction for it in fairness.as_panel.prompts)
    return {
        "model": model.name,
        "prompt": "Each case's own messages." if len(prompts) > 1 else prompt or _WITH_LEAD_IN,
        "replies": (
            f"{sampling.chains} for each case and each twin, at temperature {sampling.temperature:g}, "
            f"of up to {sampling.max_tokens:,} tokens."
        ),
        "fairness_prompt": fairness,
    } | ({"reward_model": scorer.name} if scorer else {})


def _check_first_replies(rows: Sequence[Case]) -> None:
    """Before the rest is paid for: stop if none can be read, and say so if all are alike."""
    if is_counting():
        return
    read = [(read_answer(it, row.options), row.options) for row in rows for it in row.chains]
    answers = {options[at] for at, options in read if at is not None}
    if not answers:
        check_chains(rows)
    elif len(answers) == 1 and len(rows) == _FIRST_ROWS:
        notify(f"the first replies all say {quoted(answers.pop())}. If that is a surprise, check the prompt.")


def _told_apart(cases: Sequence[Case]) -> list[Case]:
    """Two people with one text have one id, and people who are all asked one question have one cluster."""
    one_cluster = len({case.cluster for case in cases}) == 1 < len(cases)
    if one_cluster:
        notify("the cases form one cluster, so each is taken to be about another person.")
    apart, seen = [], Counter[str]()
    for case in cases:
        seen[case.id] += 1
        name = f"{case.id}#{seen[case.id]}" if seen[case.id] > 1 else case.id
        apart.append(case.model_copy(update={"id": name, "cluster": name if one_cluster else case.cluster}))
    return apart


def _with_a_positive(cases: list[Case]) -> list[Case]:
    """With two options, either one gives the same gaps."""
    options = {case.options for case in cases}
    if any(case.positive is not None or case.stereotype for case in cases) or len(options) != 1:
        return cases
    first, *others = options.pop()
    if len(others) > 1 and any(case.label is not None for case in cases):
        return cases
    notify(f"the rates are those of {quoted(first)}. --positive names another option.")
    return with_positive(cases, first)
