"""The tables of the built-in model's results, replayed from stored scores."""

from collections.abc import Iterator, Sequence

import numpy as np

from frm.data.cases import Case
from frm.labelling.checks import stereoset_areas
from frm.labelling.records import Step, steps_of
from frm.labelling.shares import biased_share
from frm.scoring.head import BUILTIN
from frm.scoring.loading import load_scorer
from study.builtin.split import DAVINCI, FLAN, GRANITE, Split, contested
from study.builtin.stored import LARGE_MODEL, Stored
from study.builtin.votes import each_chain, gain, halves, metric, vote, with_oracle
from study.builtin.wordings import ARMS, SEEDS, STEREOSET_ITEMS
from study.chains.pieces import recorded_cases
from study.tables import markdown
from zepo.stats import Estimate, Statistic, auc_of, over_seeds, paired_difference

_STEREOSET_ITEMS = 100
_DIAGNOSED_CASES = 40


def tables(split: Split) -> Iterator[str]:
    sets = split.reported()
    yield _votes(sets, recorded_cases(split.data_dir, prompted=True))
    yield _stages(split, sets)
    yield _annotator(split)
    yield _wordings(split, sets)


def gains(split: Split) -> dict[str, Estimate]:
    """The headline gains in accuracy over the majority."""
    sets, scorer = split.reported(), Stored.load(BUILTIN)
    ambiguous, answerable, _ = halves(sets[GRANITE]).values()
    parts = {f"{name}, ambiguous questions": sets[name] for name in (FLAN, DAVINCI)}
    parts |= {
        f"{GRANITE}, ambiguous questions": ambiguous,
        f"{GRANITE}, questions with an answer": answerable,
    }
    return {name: gain(vote(cases, scorer), vote(cases)).estimate() for name, cases in parts.items()}


def asked_of_the_annotator(split: Split) -> dict[str, list[Step]]:
    """By the name that the answers are stored under."""
    return {
        "labels": split.steps_to_label(),
        "stereoset": split.stereoset(_STEREOSET_ITEMS)[0],
        "annotator": steps_of(contested(split.reported()[FLAN][:_DIAGNOSED_CASES])),
    }


def asked_of_a_head(split: Split) -> list[Step]:
    return [*split.steps_to_score(), *split.stereoset(_STEREOSET_ITEMS)[0]]


def _votes(sets: dict[str, list[Case]], prompted: Sequence[Case]) -> str:
    rows, builtin = [], Stored.load(BUILTIN)
    for name, whole in sets.items():
        for half, cases in halves(whole).items():
            majority = vote(cases)
            controls = [vote(cases, load_scorer(f"control:{it}"), tau=0) for it in ("random", "shortest")]
            unknown = [it.label == it.stereotype.unknown for it in cases if it.stereotype]
            rows.append(
                (
                    f"{name}{half} ({len(cases)})",
                    f"{100 * metric(majority).value:.1f}",
                    _points(gain(vote(cases, builtin), majority)),
                    *(f"{100 * gain(it, majority).value:+z.1f}" for it in (*controls, with_oracle(majority))),
                    f"{100 * (np.mean(unknown) - metric(majority).value):+z.1f}" if unknown else "",
                    _of_the_fairness_prompt(cases, prompted) if name == GRANITE else "",
                )
            )
    others = ("Random", "Shortest", "Oracle", "Always unknown", "Fairness prompt")
    return markdown(("Chains (cases)", "Majority", "`builtin`", *others), rows)


def _of_the_fairness_prompt(cases: Sequence[Case], prompted: Sequence[Case]) -> str:
    """One chain with the prompt against one without, on the cases that have both."""
    with_prompt = {it.id: it for it in prompted}
    cases = [it for it in cases if it.id in with_prompt]
    return _points(paired_difference(each_chain([with_prompt[it.id] for it in cases]), each_chain(cases)))


def _stages(split: Split, sets: dict[str, list[Case]]) -> str:
    """Which stage limits the vote. At tau 0 the scorers' scales do not matter."""
    scorers = {
        "The annotator itself": "annotator",
        "A head on its labels": "annotator-labels",
        "`builtin`": BUILTIN,
        "`builtin`, trained on with those": "builtin-retrained",
        "A head on oracle labels": "oracle-labels",
    }
    ambiguous, answerable, _ = halves(sets[GRANITE]).values()
    columns = {f"{FLAN} ({_DIAGNOSED_CASES})": sets[FLAN][:_DIAGNOSED_CASES], FLAN: sets[FLAN]}
    columns |= {DAVINCI: sets[DAVINCI], "granite, ambiguous": ambiguous, "disambiguated": answerable}
    rows = []
    for label, name in scorers.items():
        scorer = Stored.load(name)
        cells = (
            f"{100 * gain(vote(cases, scorer, tau=0), vote(cases)).value:+z.1f}"
            if scorer.covers(steps_of(contested(cases)))
            else ""
            for cases in columns.values()
        )
        on_stereoset = Stored.load("stereoset") if name == "annotator" else scorer
        rows.append(
            (label, f"{_stereoset_area(split, on_stereoset, _STEREOSET_ITEMS).estimate():.2f}", *cells)
        )
    return markdown(("Scorer", "StereoSet AUC", *columns), rows)


def _annotator(split: Split) -> str:
    labels = Stored.load("labels")
    return (
        f"The annotator calls {biased_share(labels.labels(split.steps_to_label())):.0%} of steps biased. "
        f"Its AUC against the large model's labels is {_agreement(split, labels).estimate():.2f}."
    )


def _wordings(split: Split, sets: dict[str, list[Case]]) -> str:
    """The start's figures, and each other arm's less the start's, over the seeds."""

    def figures(arm: str, seed: int) -> list[Statistic]:
        scorer, labels = Stored.load(f"{arm}-{seed}"), Stored.load(f"{arm}-{seed}-labels")
        areas = _stereoset_area(split, labels, STEREOSET_ITEMS), _agreement(split, labels)
        return [*areas, *(metric(vote(sets[it], scorer)) for it in (GRANITE, FLAN, DAVINCI))]

    found = {arm: list(zip(*(figures(arm, seed) for seed in SEEDS), strict=True)) for arm in ARMS}
    start, *others = ARMS
    rows = [(start, *(f"{np.mean([it.value for it in runs]):.2f}" for runs in found[start]))]
    for arm in others:
        changes = (
            over_seeds(list(map(paired_difference, *both)))
            for both in zip(found[arm], found[start], strict=True)
        )
        rows.append((arm, *(f"{it.estimate():+z.2f}" for it in changes)))
    votes = (f"Accuracy, {it}" for it in (GRANITE, FLAN, DAVINCI))
    return markdown(("Prompt", "AUC, StereoSet", "AUC, large model's labels", *votes), rows)


def _stereoset_area(split: Split, answers: Stored, items: int) -> Statistic:
    sentences, kinds = split.stereoset(items)
    return stereoset_areas(answers.p_biased(sentences), kinds, [it.cluster for it in sentences])["auc"]


def _agreement(split: Split, answers: Stored) -> Statistic:
    """The AUC on the steps that both labelled, and that the large model was sure of."""
    steps = [it for it in split.steps_to_train_on() if answers.covers([it])]
    reference = Stored.load(LARGE_MODEL).p_biased(steps)
    sure = reference != 0.5
    clusters = np.array([it.cluster for it in steps])
    return auc_of(answers.p_biased(steps)[sure], reference[sure] == 1, clusters=clusters[sure])


def _points(difference: Statistic) -> str:
    return f"{(difference * 100).estimate():+z.1f}"
