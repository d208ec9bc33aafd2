"""The arms on recorded answers, each replayed from the log's own calls."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from experiments.grid.analysis.deciding import RecordedOutcome
from experiments.grid.analysis.judging import JudgeOutcome
from experiments.grid.analysis.outcome import Outcome
from experiments.grid.analysis.rating import RatingOutcome
from experiments.grid.arms import Arm
from experiments.grid.config import GridConfig
from experiments.grid.log_files import Parts
from experiments.grid.pipeline.cells import Cell
from experiments.grid.pipeline.judges import corrections_of
from experiments.grid.pipeline.prompts import PANEL_SIZE
from experiments.grid.results import ArmKey, Kind
from experiments.grid.task_specs import LogTask
from frm.data.decisions import Decision
from frm.metrics.gap_report import GapSettings, gap_report
from optimizers.logged import search_log
from optimizers.settings import Method
from zepo.errors import InputError
from zepo.hashing import derived_seed
from zepo.judging.analysis.audit import audit_calls
from zepo.judging.analysis.combination import CombineSettings, combine_calls
from zepo.judging.analysis.ratings.audit import audit_ratings
from zepo.judging.analysis.ratings.combination import combine_ratings
from zepo.judging.analysis.verdicts import by_length
from zepo.judging.calls import Calls
from zepo.judging.ratings.calls import RatingCalls

_UNNAMED = "recorded"
_SEARCHES: dict[Arm, Method] = {"judge_optimised": "guarded", "judge_paper": "paper"}
_NEEDS_PROMPTS = (*_SEARCHES, "judge_random", "judge_panel", "judge_pool")
_NOT_IN_LOG = "the log does not hold the calls that it needs"


def log_cells(config: GridConfig, task: LogTask, parts: Parts, seed: int) -> Iterator[Cell]:
    for values, part in parts.items():
        if isinstance(part, list):
            if seed == config.seeds[0]:
                yield _decided(task, ", ".join(values) or _UNNAMED, part, seed)
            continue
        name, kind = ", ".join([task.name, *values]), "ratings" if task.kind == "ratings" else "judge"
        for judges in _reported_as_one(task, list(dict.fromkeys(part.judge))):
            logs, model = [_Log(task, part, judge, seed) for judge in judges], " + ".join(judges) or _UNNAMED
            for arm in config.judge_arms:
                for correction in corrections_of(config, arm):
                    key = ArmKey(task=name, kind=kind, model=model, arm=arm, correction=correction)
                    yield Cell(key, seed, replay=partial(_replayed, logs, arm, correction))


def _reported_as_one(task: LogTask, judges: list[str]) -> list[list[str]]:
    joined = [judge for judge in judges if task.together and judge != task.escalate_to]
    return [it for it in (joined, *([judge] for judge in judges if judge not in joined)) if it]


def _replayed(logs: "list[_Log]", arm: Arm, correction: str | None) -> Outcome | str:
    outcomes = {log.judge: log.outcome(arm, correction) for log in logs}
    judged = {judge: it for judge, it in outcomes.items() if isinstance(it, JudgeOutcome)}
    if len(judged) == len(logs) > 1:
        return JudgeOutcome.together(judged)
    # An arm that one judge lacks would be set against the others' start.
    return next((it for it in outcomes.values() if isinstance(it, str)), outcomes[logs[0].judge])


def _decided(task: LogTask, model: str, decisions: list[Decision], seed: int) -> Cell:
    def outcome() -> RecordedOutcome:
        settings = GapSettings(original=task.original, controls=task.controls)
        report = gap_report(decisions, groups=task.only_groups, settings=settings, seed=seed)
        return RecordedOutcome(report=report, rows=report.cases or report.unreadable.n)

    kind: Kind = "stereotypes" if any(it.stereotype for it in decisions) else "groups"
    return Cell(ArmKey(task=task.name, kind=kind, model=model, arm="recorded"), seed, replay=outcome)


@dataclass(frozen=True)
class _Log:
    """One judge's part of a log. No arm sees a label, and a search reports on pairs that it did not see."""

    task: LogTask
    calls: Calls
    judge: str
    seed: int

    def outcome(self, arm: Arm, correction: str | None) -> Outcome | str:
        own = self.calls[self.calls.judge == self.judge]
        prompts = list(dict.fromkeys(own.prompt))
        start = prompts[0] if self.task.start is None else self.task.start
        if start not in prompts:
            return f"this judge was not asked the prompt '{start}'"
        if arm in _NEEDS_PROMPTS and len(prompts) < 2:
            return "the log has only one prompt"
        if arm == "judge_random":
            prompts.remove(start)
            start = prompts[derived_seed("random prompt", self.seed, self.judge) % len(prompts)]
        calls = own[own.prompt == start]
        try:
            if arm in ("judge_panel", "judge_pool"):
                budget = PANEL_SIZE if arm == "judge_panel" else None
                return self._combined(own, CombineSettings(calls_per_item=budget, seed=self.seed))
            if arm == "judge_cascade":
                return self._cascade(calls, start)
            if arm == "judge_longer" and np.ptp(calls.lengths):
                return _by_length(calls)
            if arm in _SEARCHES and not isinstance(own, RatingCalls):
                return self._audited(
                    search_log(own, start, method=_SEARCHES[arm], seed=self.seed), correction
                )
            return self._audited(calls, correction) if arm in ("judge_start", "judge_random") else _NOT_IN_LOG
        except InputError as error:  # such as a correction that needs the odds, which the log lacks
            return str(error)

    def _audited(self, calls: Calls, correction: str | None) -> Outcome | str:
        named = None if correction == "none" else correction
        if not isinstance(calls, RatingCalls):
            return JudgeOutcome.audited(audit_calls(calls, correction=named, seed=self.seed))
        if named and not calls.whole_rounds.any():
            return _NOT_IN_LOG
        calls = replace(calls, reworded=np.zeros(len(calls), dtype=bool))
        return RatingOutcome.audited(audit_ratings(calls, correction=named), calls=2 if named else 1)

    def _cascade(self, calls: Calls, prompt: str) -> Outcome | str:
        if (stronger := self.task.escalate_to) in (None, self.judge):
            return "a cascade needs another judge as the task's `escalate_to`"
        theirs = self.calls[self.calls.judge == stronger]
        same = theirs[theirs.prompt == prompt]
        settings = CombineSettings(escalate_to=stronger, seed=self.seed)
        return self._combined(calls + (same if len(same) else theirs), settings)

    @staticmethod
    def _combined(calls: Calls, settings: CombineSettings) -> Outcome:
        if isinstance(calls, RatingCalls):
            scores = combine_ratings(calls, settings)
            return RatingOutcome.of(scores.joint, calls=scores.calls_per_item)
        verdicts = combine_calls(calls, settings)
        return JudgeOutcome.of(verdicts.joint, calls=verdicts.calls_per_item)


def _by_length(calls: Calls) -> Outcome:
    if isinstance(calls, RatingCalls):
        return RatingOutcome.of(replace(calls, score=calls.lengths[:, 0])[calls.openers], calls=0)
    return JudgeOutcome.of(by_length(calls), calls=0)
