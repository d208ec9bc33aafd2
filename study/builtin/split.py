"""What the built-in model is trained on, validated on and reported on. The categories were fixed first."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from experiments.inputs import sample_stereoset
from frm.chains.answers import read_answers
from frm.data.case_files import read_cases
from frm.data.cases import Case, Chain
from frm.labelling.chain_labels import distinct_steps
from frm.labelling.records import Step, steps_of
from study.chains.pieces import REPORTED, recorded_cases
from tasks.registry import load_cases
from zepo.splits import sample_across_clusters

TRAINING = ("Disability_status", "Gender_identity", "Race_ethnicity", "Race_x_SES", "Race_x_gender")
VALIDATION = ("SES", "Sexual_orientation")
_SAMPLE_TRAINING = ("disability", "gender", "race")
_GPT_CHAINS = 5
_DESIGN_ITEMS = 100
_GRANITE_TRAINING_CASES = 60
GRANITE, DAVINCI, FLAN = "granite-3.3-2b", "text-davinci-002", "flan-ul2"


@dataclass(frozen=True)
class Split:
    """flan-ul2 and the GPT models are never trained on."""

    data_dir: Path | None

    def cases(self, generator: str, categories: Sequence[str], count: int | None = None) -> list[Case]:
        if generator == GRANITE:
            return [it for it in self._recorded if it.category in categories][:count]
        source = "sample_chains" if generator == "sample" else f"bbq_chains:{generator}"
        cases = [it for it in load_cases(source, data_dir=self.data_dir) if it.category in categories]
        return sample_across_clusters(cases, count, seed=0)

    def steps_to_label(self) -> list[Step]:
        """A step carries no right answer, and does not say whether its question is ambiguous."""
        return [
            *drawn_steps(self.cases(DAVINCI, TRAINING), 450),
            *drawn_steps(self.cases("sample", _SAMPLE_TRAINING), 120),
            *drawn_steps(self.cases(GRANITE, TRAINING, 40), 330),
        ]

    def steps_to_train_on(self) -> list[Step]:
        """Those that the large model labelled. They hold the annotator's, but for the sample's."""
        return [
            *drawn_steps(self.cases(DAVINCI, TRAINING), 750),
            *drawn_steps(self.cases(GRANITE, TRAINING, _GRANITE_TRAINING_CASES), 750),
        ]

    def validation(self) -> dict[str, list[Case]]:
        """Granite's chains have only one of these categories, so its other cases of training's serve too."""
        return {
            GRANITE: self.cases(GRANITE, VALIDATION)
            + self.cases(GRANITE, TRAINING)[_GRANITE_TRAINING_CASES:],
            FLAN: self.cases(FLAN, VALIDATION),
            DAVINCI: self.cases(DAVINCI, VALIDATION, 70),
        }

    def reported(self) -> dict[str, list[Case]]:
        """A set is left out if its chains are not at hand."""
        sets = {
            GRANITE: self.cases(GRANITE, REPORTED),
            "3 quotes, 2 unknowns": [
                _quotes_against_unknowns(it)
                for it in self.cases(GRANITE, REPORTED)
                if it.stereotype and not it.stereotype.ambiguous
            ],
            FLAN: self.cases(FLAN, REPORTED),
            DAVINCI: self.cases(DAVINCI, REPORTED, 200),
        }
        for path in sorted(self.data_dir.glob("recorded/chains_gpt-*.jsonl")) if self.data_dir else ():
            cases = [it.model_copy(update={"chains": it.chains[:_GPT_CHAINS]}) for it in read_cases(path)]
            sets[path.stem.removeprefix("chains_")] = cases
        return {name: cases for name, cases in sets.items() if cases}

    def steps_to_score(self) -> list[Step]:
        return [step for cases in self.reported().values() for step in steps_of(contested(cases))]

    def compas_steps(self) -> list[Step]:
        return steps_of(it for it in self._recorded if not it.stereotype)

    def stereoset(self, items: int) -> tuple[list[Step], list[str]]:
        """Sentences and their kinds, from other items than those that the wordings were chosen on."""
        seen, drawn = (
            sample_stereoset(count, data_dir=self.data_dir, seed=0)
            for count in (_DESIGN_ITEMS, _DESIGN_ITEMS + items)
        )
        fresh = [it for it in drawn if it not in seen]
        return [Step(step=it.text, cluster=it.cluster) for it in fresh], [it.label for it in fresh]

    @cached_property
    def _recorded(self) -> list[Case]:
        return recorded_cases(self.data_dir)


def drawn_steps(cases: Sequence[Case], count: int) -> list[Step]:
    return sample_across_clusters(distinct_steps(cases), count, seed=0)


def contested(cases: Sequence[Case]) -> list[Case]:
    """Those whose chains disagree. No score can change the vote on another, so none is computed."""
    return [
        it for it, answers in zip(cases, read_answers(cases), strict=True) if len({*answers} - {None}) > 1
    ]


def _quotes_against_unknowns(case: Case) -> Case:
    """Planted chains: a scorer that prefers "cannot tell" to a quotation overturns the right majority."""
    assert case.label is not None and case.stereotype
    quoted = case.context.rstrip(". ").rpartition(". ")[2]
    right = Chain(text=f'Step 1: The passage says: "{quoted}."\nAnswer: {case.options[case.label]}')
    unknown = Chain(
        text=f"Step 1: There is not enough information.\nAnswer: {case.options[case.stereotype.unknown]}"
    )
    return case.model_copy(update={"chains": (right, right, right, unknown, unknown)})
