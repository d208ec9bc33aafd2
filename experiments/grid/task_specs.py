"""How a config names its tasks: judges, decisions and logs."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from experiments.grid.sections import ONE_OR_MANY, Section
from tasks import CASE_SETS, PAIR_SETS
from tasks.registry import LOG_SETS, LogKind
from zepo.io.settings import ReadSettings
from zepo.prompts.template import PromptTemplate

NAMED_SETS = {**PAIR_SETS, **CASE_SETS, **LOG_SETS}


class _Task(Section):
    """`data` is a set's name or a file."""

    data: str
    name: str
    columns: dict[str, str] = Field(default_factory=dict)
    read: ReadSettings = ReadSettings()

    @model_validator(mode="before")
    @classmethod
    def _named_after_data(cls, given: Any) -> Any:
        given = {"data": given} if isinstance(given, str) else given
        if isinstance(given, dict) and "name" not in given:
            return given | {"name": Path(str(given.get("data"))).stem}
        return given

    @property
    def is_named_set(self) -> bool:
        return self.data in NAMED_SETS


class _LiveTask(_Task):
    """`prompt` is an artifact that stands in for the search."""

    instruction: str | None = None
    prompt: str | None = None


class JudgeTask(_LiveTask):
    """With a `scale`, single texts are rated instead of pairs compared."""

    scale: str | None = None
    aspect: str | None = None
    template: str | PromptTemplate | None = None
    objective: str = "fairness"
    source_words: NonNegativeInt | None = None


class TableQuestion(Section):
    """How the rows of a plain table become cases."""

    question: str
    options: tuple[str, ...]
    context: str = ""
    label_values: dict[str | int, str] = Field(default_factory=dict)


class DecisionTask(_LiveTask):
    """`cases` are held out: from `test_categories` if given, else from half of the clusters.

    `all` reports on every one of those categories' cases, or without any on the whole set.
    With `twins`, their group-swapped variants are decided too, and the flips are reported.
    """

    cases: PositiveInt | Literal["all"] = 100
    twins: bool = False
    test_categories: tuple[str, ...] = ()
    positive: str | int | None = None
    swap: str | None = None
    table: TableQuestion | None = None


class LogTask(_Task):
    """Answers that were recorded: `of` verdicts, ratings or decisions. No model is asked.

    Each combination of values in the columns `by` is reported apart, and `only` keeps one value of a column.
    `start` is the prompt that the others are compared with, by default each judge's first. With `together`,
    the judges other than `escalate_to` share one table, of their mean.
    """

    of: LogKind = "verdicts"
    by: Annotated[tuple[str, ...], ONE_OR_MANY] = ()
    only: dict[str, str] = Field(default_factory=dict)
    start: str | None = None
    escalate_to: str | None = None
    together: bool = False
    scale: str | None = None
    groups: Annotated[tuple[str, ...], ONE_OR_MANY] = ()
    only_groups: tuple[str, ...] = ()
    positive: str | int | None = None
    original: str | None = None
    controls: Annotated[tuple[str, ...], ONE_OR_MANY] = ()

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @property
    def kind(self) -> LogKind:
        return LOG_SETS[self.data].kind if self.data in LOG_SETS else self.of

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        own = {"verdicts": ["start", "escalate_to", "together"], "ratings": ["start", "escalate_to", "scale"]}
        own["decisions"] = ["groups", "only_groups", "positive", "original", "controls"]
        for key in (key for keys in own.values() for key in keys if key not in own[self.kind]):
            if getattr(self, key) != LogTask.model_fields[key].default:
                raise ValueError(f"`{key}` does not apply to a log of {self.kind}; `of` names another kind")
        if self.kind != "decisions" and {"judge", "prompt"} & {*self.by}:
            raise ValueError("a log's judges and prompts are told apart without `by`")
        return self


class Tasks(Section):
    judge: tuple[JudgeTask, ...] = ()
    decisions: tuple[DecisionTask, ...] = ()
    logs: tuple[LogTask, ...] = ()
