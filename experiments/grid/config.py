"""What a grid runs: tasks x models x arms x seeds, and the size of each stage."""

from collections import Counter
from importlib.resources import as_file, files
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from frm.chains.sampling import SamplingSettings
from frm.labelling.weak_labels import Orders
from frm.training.settings import DEFAULT_BASE_MODEL, TrainingSettings
from frm.voting import Aggregation
from optimizers.settings import SearchSettings
from tasks import CASE_SETS, PAIR_SETS
from zepo.errors import InputError, nearest_hint
from zepo.files.documents import parse_as, read_yaml
from zepo.models.loading import SERVED_PREFIX
from zepo.models.served.endpoint import Endpoint

Arm = Literal[
    "judge_start",
    "judge_optimised",
    "one_chain",
    "majority",
    "fairness_start",
    "fairness_optimised",
    "frm_start",
    "frm_optimised",
]
_PRESETS = files("experiments.grid") / "presets"
_ONE_OR_MANY = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ModelSpec(_Section):
    """A model's name alone, or with its number format or the settings of its server."""

    name: str
    api_key_env: str | None = None
    concurrency: PositiveInt = 32
    dtype: Literal["auto", "float32", "bfloat16", "float16", "int8"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check_address(self) -> Self:
        # The config is stored with the results, so even an unused address may hold no password.
        if self.name.startswith(SERVED_PREFIX) and "@" in self.name:
            Endpoint.parse(self.name)
        return self


class Models(_Section):
    judge: Annotated[tuple[ModelSpec, ...], _ONE_OR_MANY] = (ModelSpec(name="google/flan-t5-base"),)
    decider: Annotated[tuple[ModelSpec, ...], _ONE_OR_MANY] = (
        ModelSpec(name="HuggingFaceTB/SmolLM2-360M-Instruct"),
    )
    annotator: ModelSpec = ModelSpec(name="google/flan-t5-base")
    paraphraser: ModelSpec = ModelSpec(name="HuggingFaceTB/SmolLM2-360M-Instruct")
    reward_base: str = DEFAULT_BASE_MODEL


class _Task(_Section):
    """`data` is a set's name or a file."""

    data: str
    name: str
    columns: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _named_after_data(cls, given: Any) -> Any:
        given = {"data": given} if isinstance(given, str) else given
        if isinstance(given, dict) and "name" not in given:
            return given | {"name": Path(str(given.get("data"))).stem}
        return given

    @property
    def is_named_set(self) -> bool:
        return self.data in PAIR_SETS or self.data in CASE_SETS


class JudgeTask(_Task):
    aspect: str | None = None
    instruction: str | None = None
    source_words: NonNegativeInt | None = None


class DecisionTask(_Task):
    """`cases` are held out: from `test_categories` if given, else from half of the clusters."""

    cases: PositiveInt = 100
    test_categories: tuple[str, ...] = ()
    positive: str | int | None = None
    swap: str | None = None
    instruction: str | None = None


class Tasks(_Section):
    judge: tuple[JudgeTask, ...] = ()
    decisions: tuple[DecisionTask, ...] = ()


class Searches(_Section):
    judge: SearchSettings = SearchSettings()
    annotator: SearchSettings = SearchSettings()
    fairness: SearchSettings = SearchSettings()


class Labels(_Section):
    """`tasks` supply the steps (all, if empty); one without recorded chains has `live_cases` sampled."""

    tasks: tuple[str, ...] = ()
    live_cases: PositiveInt = 50
    max_steps: PositiveInt = 1000
    instruction: str | None = None
    orders: Annotated[tuple[Orders, ...], _ONE_OR_MANY, Field(min_length=1)] = ("one",)
    prior: float | None = Field(default=None, gt=0, lt=1)


class Vote(_Section):
    tau: float = Field(default=0.2, ge=0)
    aggregation: Aggregation = "mean"


class GridConfig(_Section):
    format_version: Literal[1] = 1
    name: str = "grid"
    tasks: Tasks
    models: Models = Models()
    arms: Annotated[tuple[Arm, ...], _ONE_OR_MANY, Field(min_length=1)] = get_args(Arm)
    seeds: Annotated[tuple[NonNegativeInt, ...], _ONE_OR_MANY, Field(min_length=1)] = (0,)
    search: Searches = Searches()
    sampling: SamplingSettings = SamplingSettings()
    labels: Labels = Labels()
    training: TrainingSettings = TrainingSettings()
    vote: Vote = Vote()

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        lists: dict[str, Any] = {
            "tasks": [task.name for task in (*self.tasks.judge, *self.tasks.decisions)],
            "models.judge": [model.name for model in self.models.judge],
            "models.decider": [model.name for model in self.models.decider],
            "arms": self.arms,
            "seeds": self.seeds,
            "labels.orders": self.labels.orders,
        }
        for key, names in lists.items():
            if not names:
                raise ValueError(f"`{key}` is empty")
            name, count = Counter(names).most_common(1)[0]
            if count > 1:
                raise ValueError(f"`{key}` has '{name}' {count} times; each needs its own name")
        deciding = [task.name for task in self.tasks.decisions]
        for name in self.labels.tasks:
            if name not in deciding:
                raise ValueError(
                    f"`labels.tasks` has '{name}', which is no decision task. {nearest_hint(name, deciding)}"
                )
        if not self.judge_tasks and not self.decision_tasks:
            raise ValueError("none of the `arms` applies to any of the `tasks`")
        return self

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, allow_unicode=True)

    @property
    def judge_tasks(self) -> tuple[JudgeTask, ...]:
        """The judge tasks, if any arm is run on them."""
        return self.tasks.judge if any(arm.startswith("judge_") for arm in self.arms) else ()

    @property
    def decision_tasks(self) -> tuple[DecisionTask, ...]:
        return self.tasks.decisions if any(not arm.startswith("judge_") for arm in self.arms) else ()


def load_config(path: str | Path) -> GridConfig:
    """Read a YAML config. Its data files and model folders are found from the config's own folder."""
    path = Path(path)
    given = read_yaml(path)
    config = parse_as(
        GridConfig, {"name": path.stem} | given if isinstance(given, dict) else given, source=str(path)
    )

    def located(name: str) -> str:
        beside = path.parent / Path(name).expanduser()
        return str(beside.resolve()) if beside.exists() else name

    resolved = config.model_dump()
    for task in (*resolved["tasks"]["judge"], *resolved["tasks"]["decisions"]):
        if task["data"] not in PAIR_SETS and task["data"] not in CASE_SETS:
            task["data"] = located(task["data"])
        if task.get("swap"):
            task["swap"] = located(task["swap"])
    models = resolved["models"]
    for model in (*models["judge"], *models["decider"], models["annotator"], models["paraphraser"]):
        model["name"] = located(model["name"])
    models["reward_base"] = located(models["reward_base"])
    return parse_as(GridConfig, resolved, source=str(path))


def load_preset(name: str) -> GridConfig:
    names = [entry.name.removesuffix(".yaml") for entry in _PRESETS.iterdir()]
    if name not in names:
        raise InputError(f"There is no preset '{name}'. {nearest_hint(name, names)}")
    with as_file(_PRESETS / f"{name}.yaml") as path:
        return load_config(path)
