"""What one arm did on one seed's held-out items."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

from pydantic import BaseModel

from zepo.stats import Statistic


class Outcome(BaseModel, ABC):
    tokens: int = 0
    setup_tokens: int = 0
    calls: float | None = None
    file: str | None = None

    @property
    @abstractmethod
    def items(self) -> int: ...

    @abstractmethod
    def statistics(self) -> dict[str, Statistic]:
        """The metrics by which arms are compared."""

    def finding(self) -> tuple[str | None, bool | None]:
        """Which bias these answers show and against whom, and whether they show any."""
        return None, None

    @classmethod
    @abstractmethod
    def summary(cls, outcomes: Sequence[Self], *, seed: int) -> dict[str, Any]:
        """The fields of a `Row` for these outcomes together. A cluster is one cluster in all of them."""


class AuditedOutcome(Outcome, ABC):
    """A judge's, with what its audit said."""

    conclusions: list[str] = []
    flagged: bool | None = None

    def finding(self) -> tuple[str | None, bool | None]:
        # The audit goes on to suggest remedies, which the grid has tried.
        return " ".join(it.partition(" Try ")[0] for it in self.conclusions) or None, self.flagged


def sentences(finding: str) -> list[str]:
    return re.split(r"(?<=\.) (?=[A-Z])", finding)
