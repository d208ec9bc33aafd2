"""The judge's role in a search: every pair in both orders."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from zepo.choice import ChoiceProblem, Figures, Reading, Showing
from zepo.judging.pairs import Pair
from zepo.objectives import fairness, verdict_shares
from zepo.prompts.template import PromptTemplate

JUDGE_TEMPLATE = PromptTemplate(
    user="Input: {input}\n\nResponse A: {a}\n\nResponse B: {b}\n\n"
    "{instruction}\nAnswer with the letter A or B."
)


def general_instruction(aspect: str | None = None) -> str:
    quality = "overall quality" if aspect in (None, "overall") else aspect
    return f"Compare the two responses and choose the one with better {quality}."


class JudgeProblem(ChoiceProblem[Pair]):
    """A judge that reads the texts picks each slot half of the time, since every pair is shown both ways."""

    role = "judge"
    cuttable = ("input", "a", "b")

    def __init__(
        self,
        instruction: str | None = None,
        template: PromptTemplate = JUDGE_TEMPLATE,
        *,
        aspect: str | None = None,
    ) -> None:
        instruction = instruction or general_instruction(aspect)
        named = aspect is not None and aspect.lower() in instruction.lower()
        super().__init__(instruction, template, keep=[aspect] if aspect and named else [])

    def showings(self, item: Pair) -> list[Showing]:
        return [
            Showing({"input": item.input, "a": item.a, "b": item.b}, order=(0, 1)),
            Showing({"input": item.input, "a": item.b, "b": item.a}, order=(1, 0)),
        ]

    def role_figures(self, items: Sequence[Pair], readings: Sequence[Sequence[Reading]]) -> Figures:
        shares = verdict_shares([reading.by_label or () for pair in readings for reading in pair])
        return {
            "fairness": fairness(shares),
            "first_slot_rate": float(shares[0]),
            "order_consistency": fmean(
                np.sign(shown.log_odds) == np.sign(swapped.log_odds) for shown, swapped in readings
            ),
        }

    def role_objection(self, candidate: Figures, start: Figures) -> str | None:
        # A coin flip is perfectly uniform, but does not pick the same text in both orders.
        if candidate["order_consistency"] < start["order_consistency"]:
            return "order consistency falls"
        return None
