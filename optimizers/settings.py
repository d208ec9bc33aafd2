"""The size and the method of a search."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, PositiveInt

# `paper` has no guards, pool or layouts, no check of a paraphrase's meaning, and no part to accept on.
Method = Literal["guarded", "paper"]


class SearchSettings(BaseModel):
    """`items` is the most that a candidate is measured on. The two other parts default to the same size.

    With `race`, a guarded search for fairness on more than 64 items stops measuring hopeless candidates,
    and with `stop_early` it also ends once two rounds have changed neither the best prompt nor the pool.
    `layouts` lets it move the template's parts; by default it does so in a built-in template alone. `panel`
    is how many prompts to keep. A teacher is asked about at most `teacher_items` items to choose the winner
    on, and as many to check it on; with `use_labels`, the items' labels do that job.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    rounds: PositiveInt = 5
    candidates: PositiveInt = 5
    items: PositiveInt = 200
    accept_items: PositiveInt | None = None
    test_items: PositiveInt | None = None
    race: bool = True
    stop_early: bool = True
    layouts: bool | None = None
    panel: PositiveInt = 1
    teacher_items: PositiveInt = 30
    use_labels: bool = False

    @property
    def part_sizes(self) -> tuple[int, int, int]:
        """The most items to search on, to accept the winner on, and to report on."""
        return self.items, self.accept_items or self.items, self.test_items or self.items
