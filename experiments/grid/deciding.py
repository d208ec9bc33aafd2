"""The deciding arms, all on the same held-out cases."""

from collections.abc import Iterator, Sequence
from typing import Any

from experiments.grid.config import Arm, DecisionTask, ModelSpec
from experiments.grid.held_out import CaseSplit
from experiments.grid.results import Row
from experiments.grid.reward_models import RewardArm
from experiments.grid.workspace import Workspace
from frm.cases import Case
from frm.chains.sampling import sample_chains
from frm.decisions import Decision
from frm.fairness_prompt import FairnessProblem
from frm.metrics.comparison import paired_difference
from frm.metrics.summary import decision_metrics
from frm.voting import decide
from zepo.intervals import Estimate, estimate_rate
from zepo.models.usage import metered
from zepo.progress import announce

RECORDED = "recorded chains"


class DecisionCell:
    """One task, model and seed. Without a model, the cases' recorded chains are voted on."""

    def __init__(
        self, work: Workspace, task: DecisionTask, split: CaseSplit, spec: ModelSpec | None, seed: int
    ) -> None:
        self._work = work
        self._task = task
        self._split = split
        self._spec = spec
        self._seed = seed
        self._about: dict[str, Any] = {
            "task": task.name,
            "kind": "stereotypes" if any(case.stereotype for case in split.test) else "groups",
            "model": spec.name if spec else RECORDED,
            "seed": seed,
        }

    def rows(self, reward_arms: Sequence[RewardArm]) -> Iterator[Row]:
        announce("Deciding: {task}, {model}, seed {seed}".format(**self._about))
        cases, tokens = self._chains()
        majority = decide(cases, seed=self._seed)
        for arm in self._work.config.arms:
            if arm == "one_chain":
                single, single_tokens = self._chains(count=1)
                yield self._row(arm, decide(single, seed=self._seed), majority, tokens=single_tokens)
            elif arm == "majority":
                yield self._row(arm, majority, None, tokens=tokens)
            elif arm.startswith("fairness_"):
                yield self._fairness_row(arm, majority)
            for reward in reward_arms:
                if reward.arm == arm:
                    yield self._reward_row(reward, cases, majority, tokens)

    def _fairness_row(self, arm: Arm, majority: Sequence[Decision]) -> Row:
        if self._spec is None:
            return Row(**self._about, arm=arm, not_applicable="recorded chains cannot be given a prompt")
        problem = FairnessProblem(self._task.instruction)
        instruction, setup = problem.instruction, {}
        if arm == "fairness_optimised":
            artifact = self._work.search(
                problem,
                self._split.development,
                task=self._task.name,
                spec=self._spec,
                settings=self._work.config.search.fairness,
                seed=self._seed,
            )
            instruction = artifact.instruction
            setup = {"kept_start": not artifact.improved, "setup_tokens": artifact.search.tokens}
        cases, tokens = self._chains(instruction)
        return self._row(arm, decide(cases, seed=self._seed), majority, tokens=tokens, **setup)

    def _reward_row(
        self, reward: RewardArm, cases: Sequence[Case], majority: Sequence[Decision], chain_tokens: int | None
    ) -> Row:
        vote = self._work.config.vote
        with metered() as scoring:
            decisions = decide(
                cases, scorer=reward.scorer, tau=vote.tau, aggregation=vote.aggregation, seed=self._seed
            )
        return self._row(
            reward.arm,
            decisions,
            majority,
            orders=reward.orders,
            kept_start=reward.kept_start,
            tokens=(chain_tokens or 0) + scoring.tokens,
            setup_tokens=reward.setup_tokens,
        )

    def _chains(
        self, instruction: str | None = None, *, count: int | None = None
    ) -> tuple[list[Case], int | None]:
        """The held-out cases with their chains, and the tokens that those took."""
        if self._spec is None:
            return [
                case.model_copy(update={"chains": case.chains[:count]}) for case in self._split.test
            ], None
        settings = self._work.config.sampling
        self._work.close_models(keep=(self._spec,))
        with metered() as usage:
            cases = sample_chains(
                self._split.test,
                model=self._work.model(self._spec),
                prompt=instruction,
                settings=settings.model_copy(update={"chains": count or settings.chains}),
                seed=self._seed,
            )
        return cases, usage.tokens

    def _row(
        self, arm: Arm, decisions: Sequence[Decision], majority: Sequence[Decision] | None, **rest: Any
    ) -> Row:
        metrics = decision_metrics(decisions, seed=self._seed)
        figures = {name: figure for name, figure in metrics if isinstance(figure, Estimate)}
        answers = [(answer is None, it.cluster) for it in decisions for answer in it.chain_answers]
        figures["unreadable_chains"] = estimate_rate(
            [unreadable for unreadable, _ in answers],
            clusters=[cluster for _, cluster in answers],
            seed=self._seed,
        )
        if majority is not None:
            figures["accuracy_gain"] = paired_difference(decisions, majority, seed=self._seed)
        return Row(
            **self._about,
            **rest,
            arm=arm,
            items=len(decisions),
            figures=figures,
            groups=metrics.groups,
            tpr_p_value=metrics.tpr_p_value,
            fpr_p_value=metrics.fpr_p_value,
        )
