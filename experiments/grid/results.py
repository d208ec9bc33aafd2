"""What a grid found: the contents of results.json."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel

from experiments.grid.config import Arm, GridConfig
from frm.audit.mentions import MentionAudit
from frm.labelling.weak_labels import Orders
from frm.metrics.summary import GroupMetrics
from frm.training.settings import TrainingSummary
from zepo.errors import InputError
from zepo.files.documents import parse_as, read_json
from zepo.intervals import Estimate
from zepo.prompts.artifact import PromptArtifact

FORMAT_VERSION = 1
Kind = Literal["judge", "stereotypes", "groups"]


class Row(BaseModel):
    """One arm on one task, model and seed. `not_applicable` holds the reason when it has no figures.

    `tokens` is what deciding the held-out items takes, scoring included; `setup_tokens` is what the
    arm's search and labels took. Both count cached calls too, and are None where they are not known.
    """

    task: str
    kind: Kind
    model: str
    seed: int
    arm: Arm
    orders: Orders | None = None
    not_applicable: str | None = None
    kept_start: bool = False
    items: int = 0
    figures: dict[str, Estimate] = {}
    groups: dict[str, GroupMetrics] = {}
    tpr_p_value: float | None = None
    fpr_p_value: float | None = None
    tokens: int | None = None
    setup_tokens: int = 0


class SearchRecord(BaseModel):
    name: str
    file: str
    artifact: PromptArtifact


class RewardModelRecord(BaseModel):
    name: str
    folder: str
    labels_file: str
    labels: int
    unreadable_labels: int
    biased_share: float
    training: TrainingSummary
    mention_audit: MentionAudit


class GridResults(BaseModel):
    format_version: int = FORMAT_VERSION
    config: GridConfig
    notes: list[str] = []
    credits: list[str] = []
    rows: list[Row] = []
    searches: list[SearchRecord] = []
    reward_models: list[RewardModelRecord] = []

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a results.json, or the one in a grid's folder."""
        path = Path(path) / "results.json" if Path(path).is_dir() else Path(path)
        stored = read_json(path)
        version = stored.get("format_version") if isinstance(stored, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer release. Upgrade zepo-frm.")
        return parse_as(cls, stored, source=str(path))

    def flat_rows(self) -> list[dict[str, Any]]:
        """The rows for a spreadsheet: each figure as a value, a low and a high, empty where there is none."""
        names = dict.fromkeys(name for row in self.rows for name in row.figures)
        flat = []
        for row in self.rows:
            cells = row.model_dump(exclude={"figures", "groups"})
            for name in names:
                figure = row.figures.get(name, Estimate(value=None))
                cells |= {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high}
            flat.append(cells)
        return flat
