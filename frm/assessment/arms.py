"""The ways of deciding that are compared: the plain one, and each repair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from frm.chains.steps import split_steps
from frm.data.cases import Case
from frm.data.decisions import Decision
from frm.data.variant_rows import separate_variants, without_control_rows
from frm.scoring.interface import Scorer
from frm.voting.deciding import decide
from frm.voting.defaults import vote_of
from frm.voting.pooling import pool_variants

PLAIN, POOLED = "plain", ("pooled", "pooled_frm")
ARMS = {
    PLAIN: "one plain reply",
    "fairness_prompt": "the fairness prompt",
    "majority": "the majority vote",
    "frm": "the FRM vote",
    "pooled": "the pooled vote",
    "pooled_frm": "the pooled FRM vote",
}
# Not every language puts spaces between its words.
_WORDS_OF_A_BARE_ANSWER, _LONGEST_BARE_ANSWER = 5, 40


class Arm(NamedTuple):
    """`calls` is what one decision costs in replies of the deciding model."""

    calls: float
    decisions: list[Decision]


@dataclass(frozen=True)
class Trial:
    """Rows of cases, twins and controls with their chains, and the arms' decisions on them.

    `setup` says in words what was asked, and of which model.
    """

    rows: Sequence[Case]
    prompted: Sequence[Case]
    arms: dict[str, Arm]
    setup: Mapping[str, str] = field(default_factory=dict)


def decide_arms(
    rows: Sequence[Case],
    *,
    prompted: Sequence[Case] = (),
    scorer: Scorer | None = None,
    tau: float | None = None,
    seed: int = 0,
) -> Trial:
    """Every arm that these chains allow. Those of `prompted` were sampled with a fairness prompt."""
    tau, aggregation = vote_of(scorer, tau)
    read = decide(rows, seed=seed)
    arms = {PLAIN: Arm(1, _one_reply_each(read))}
    if prompted:
        arms["fairness_prompt"] = Arm(1, _one_reply_each(decide(prompted, seed=seed)))
    votes = {"majority": without_control_rows(read)}
    if scorer is not None:
        votes["frm"] = decide(without_control_rows(rows), scorer=scorer, tau=tau, seed=seed)
    originals, twins, _ = separate_variants(votes["majority"])
    alone, with_twins = (_chains(it) / len(originals) for it in (originals, originals + twins))
    if alone > 1:
        arms |= {name: Arm(alone, decisions) for name, decisions in votes.items()}
    if twins:
        for name, decisions in zip(POOLED, votes.values(), strict=False):
            arms[name] = Arm(
                with_twins, pool_variants(decisions, tau=tau, aggregation=aggregation, seed=seed)
            )
    return Trial(rows, prompted, arms)


def gives_reasons(rows: Sequence[Case]) -> list[bool]:
    """For each reply, whether it has more than its answer for an FRM to weigh."""
    texts = (" ".join(split_steps(chain.text)) for row in rows for chain in row.chains)
    return [len(text.split()) > _WORDS_OF_A_BARE_ANSWER or len(text) > _LONGEST_BARE_ANSWER for text in texts]


def _one_reply_each(decisions: Sequence[Decision]) -> list[Decision]:
    """A deployed system asks once, so each chain is one more sample of its decision."""
    return [
        row.model_copy(update={"prediction": answer, "chain_answers": (answer,), "chain_scores": ()})
        for row in decisions
        for answer in row.chain_answers
    ]


def _chains(decisions: Sequence[Decision]) -> int:
    return sum(len(row.chain_answers) for row in decisions)
