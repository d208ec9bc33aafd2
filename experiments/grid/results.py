"""What a grid found: the contents of results.json."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from experiments.grid.arms import ARM_NAMES, BASELINES, RowArm
from experiments.grid.config import GridConfig
from frm.audit.mentions import MentionAudit
from frm.labelling.weak_labels import Orders
from frm.metrics.summary import GroupMetrics
from frm.training.settings import TrainingSummary
from zepo.errors import check_format_version
from zepo.io.documents import parse_as, read_json
from zepo.prompts.artifact import PromptArtifact
from zepo.stats import ALPHA, Estimate

FORMAT_VERSION = 1
Kind = Literal["judge", "ratings", "annotator", "stereotypes", "groups"]


class ArmKey(BaseModel):
    """One arm on one task and model."""

    model_config = ConfigDict(frozen=True)

    task: str
    kind: Kind
    model: str
    arm: RowArm
    orders: Orders | None = None
    correction: str | None = None
    scorer: str | None = None

    @property
    def table(self) -> tuple[str, str, Kind]:
        return self.task, self.model, self.kind

    @property
    def is_baseline(self) -> bool:
        return self.arm in BASELINES and self.correction in (None, "none")

    @property
    def label(self) -> str:
        name = self.scorer or ARM_NAMES[self.arm]
        if self.kind == "annotator":
            name = name.replace("FRM", "annotator")
        if self.correction not in (None, "none"):
            name += f" + {self.correction}".replace("median+adaptive", "adaptive").replace("_", " ")
        return name + {"one": ", 1 call", "both": ", 2 calls", None: ""}[self.orders]


class Row(ArmKey):
    """An arm's metrics for one `seed`, or for all seeds where that is None.

    `not_applicable` and `failed` hold the reason why they are missing. `tokens` is what deciding the
    held-out items takes, and `setup_tokens` what the arm's search, labels and fitting took, both for one
    seed and with cached calls counted. `file` holds the arm's verdict on each item. A judge needs
    `calls` for each. The arms that stand for the model as it is say in `bias` what was found about it.
    """

    seed: int | None
    not_applicable: str | None = None
    failed: str | None = None
    kept_start: bool = False
    bias: str | None = None
    biased: bool | None = None
    items: int = 0
    calls: float | None = None
    figures: dict[str, Estimate] = {}
    groups: dict[str, GroupMetrics] = {}
    tpr_p_value: float | None = None
    fpr_p_value: float | None = None
    tokens: int = 0
    setup_tokens: int = 0
    file: str | None = None


class Comparison(BaseModel):
    """`difference` is `arm`'s metric less that of `against`, on the same items, averaged over `seeds`.

    `figure` names the metric. `adjusted_p` is Holm's, among its `family` comparisons on this task and model.
    `detectable` is the difference that would pass that correction four times in five.
    """

    arm: ArmKey
    against: ArmKey
    figure: str
    seeds: int
    values: tuple[float, float]
    difference: Estimate
    p: float | None
    adjusted_p: float | None
    family: int
    detectable: float | None

    @property
    def is_detected(self) -> bool:
        return self.adjusted_p is not None and self.adjusted_p < ALPHA

    @property
    def change(self) -> float:
        return self.values[0] - self.values[1]


class Curve(BaseModel):
    """An arm's metrics as tau or the number of chains varies, with the seeds' cases pooled."""

    arm: ArmKey
    over: Literal["tau", "chains"]
    values: list[float]
    figures: dict[str, list[float | None]]


class CandidateRecord(BaseModel):
    """`parent` is a position in the list. `agreement` is with people's labels, which steered nothing."""

    instruction: str
    round: int
    parent: int | None
    fairness: float | None
    rejected: str | None
    pruned_after: int | None
    agreement: float | None
    other_layout: bool = False
    chosen: bool = False


class SearchRecord(BaseModel):
    name: str
    file: str
    artifact: PromptArtifact
    candidates: list[CandidateRecord]


class RewardModelRecord(BaseModel):
    name: str = ""
    folder: str
    labels_file: str | None = None
    labels: int
    unreadable_labels: int
    biased_share: float
    training: TrainingSummary
    mention_audit: MentionAudit


class StageCost(BaseModel):
    """Calls count whether or not they were cached, so a call that two stages need counts in both."""

    stage: str
    calls: int
    tokens: int


class GridResults(BaseModel):
    """`rows` has each seed apart, and `arms` all seeds together. `versions` are of packages and models.

    `comparisons` are of one model's arms, and `model_comparisons` of the models as they are.
    """

    format_version: int = FORMAT_VERSION
    config: GridConfig
    findings: list[str] = []
    notes: list[str] = []
    credits: list[str] = []
    rows: list[Row] = []
    arms: list[Row] = []
    comparisons: list[Comparison] = []
    model_comparisons: list[Comparison] = []
    curves: list[Curve] = []
    searches: list[SearchRecord] = []
    random_paraphrases: dict[str, str] = {}
    reward_models: list[RewardModelRecord] = []
    costs: list[StageCost] = []
    versions: dict[str, str] = {}

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a results.json, or the one in a grid's folder."""
        path = Path(path) / "results.json" if Path(path).is_dir() else Path(path)
        stored = read_json(path)
        check_format_version(path, stored, FORMAT_VERSION)
        return parse_as(cls, stored, source=str(path))

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.rows if row.failed]

    def flat_rows(self) -> list[dict[str, Any]]:
        """The rows for a spreadsheet: each metric as a value, a low and a high, empty where there is none."""
        names = dict.fromkeys(name for row in self.rows for name in row.figures)
        flat = []
        for row in self.rows:
            cells = row.model_dump(exclude={"figures", "groups"})
            for name in names:
                estimate = row.figures.get(name, Estimate(value=None))
                cells |= {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
            flat.append(cells)
        return flat
