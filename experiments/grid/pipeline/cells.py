"""One arm on one task, model and seed, and the stages behind it."""

from collections.abc import Iterable
from dataclasses import dataclass

from experiments.grid.results import ArmKey
from experiments.grid.running.stages import Part, Stage, in_order


@dataclass(frozen=True)
class Cell:
    """`outcome` leads to what the arm decided. Without one, `not_applicable` says why."""

    key: ArmKey
    seed: int
    outcome: Part | None = None
    not_applicable: str | None = None

    @property
    def stages(self) -> list[Stage]:
        return in_order([self.outcome.stage], lambda stage: stage.needs) if self.outcome else []


def final_stages(cells: Iterable[Cell]) -> list[Stage]:
    return [cell.outcome.stage for cell in cells if cell.outcome]
