"""The problem that one search loop solves for every role: a lettered choice in several arrangements."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, ClassVar, Generic, TypeVar

from zepo.models.interface import OptionQuery, OptionReply, SampleQuery, SampleReply
from zepo.models.model import Model
from zepo.models.replies import read_choice
from zepo.objectives import LEAST_PROBABILITY
from zepo.progress import as_one_job
from zepo.prompts.artifact import Role
from zepo.prompts.fitting import fit_fields
from zepo.prompts.template import PromptTemplate, bare_labels
from zepo.splits import Clustered

Item = TypeVar("Item", bound=Clustered)
Figures = dict[str, float]

_LEAST_READABLE_MASS = 0.01
GUARD_TOLERANCE = 0.02
# Every instruction up to this length leaves the same room, so that all candidates see the same texts.
_INSTRUCTION_TOKENS = 48
_MOST_SERVED_QUERIES_HELD = 4096


@dataclass(frozen=True)
class Showing:
    """One arrangement of an item. `order[k]` is the option that is shown under the k-th label."""

    fields: Mapping[str, str]
    order: tuple[int, ...]


def rotated_orders(count: int) -> list[tuple[int, ...]]:
    """The orders in which each option takes each label once."""
    return [tuple((first + step) % count for step in range(count)) for first in range(count)]


@dataclass(frozen=True)
class Reading:
    """The model's answer to a showing. `by_label` sums to one; it is None, with a reason, if unreadable.

    In a `tie` the model picked no option, and `by_label` is even.
    """

    order: tuple[int, ...]
    by_label: tuple[float, ...] | None
    mass: float = 0.0
    cut: bool = False
    reason: str | None = None
    tie: bool = False

    @property
    def by_option(self) -> tuple[float, ...] | None:
        return self.by_label and tuple(self.by_label[self.order.index(at)] for at in range(len(self.order)))

    @property
    def log_odds(self) -> float:
        """Of option 0 against option 1, wherever they were shown. NaN if unreadable."""
        if (options := self.by_option) is None:
            return math.nan
        return math.log(max(options[0], LEAST_PROBABILITY)) - math.log(max(options[1], LEAST_PROBABILITY))


class ChoiceProblem(ABC, Generic[Item]):
    """A role says how its items are shown, what fair answers look like, and which are degenerate.

    `instruction` is where a search starts, `keep` the words that every paraphrase must contain, and
    `protected` the passages that it must contain letter for letter.
    """

    role: ClassVar[Role]
    cuttable: ClassVar[tuple[str, ...]]
    objective_name = "fairness"

    def __init__(
        self,
        instruction: str,
        template: PromptTemplate,
        keep: Sequence[str] = (),
        protected: Sequence[str] = (),
    ) -> None:
        self.instruction = instruction
        self.template = template
        self.keep = tuple(keep)
        self.protected = tuple(protected)

    @abstractmethod
    def showings(self, item: Item) -> list[Showing]: ...

    @abstractmethod
    def role_figures(self, items: Sequence[Item], readings: Sequence[Sequence[Reading]]) -> Figures:
        """`fairness` (at most 0, higher is better) and the role's other figures. Labels must not enter.

        A search maximises the figure `objective` if there is one, and `fairness` otherwise.
        Only items whose every showing was readable are passed, and there is at least one.
        """

    @abstractmethod
    def role_objection(self, candidate: Figures, start: Figures) -> str | None:
        """Why the candidate is uniform for the wrong reason, if it is."""

    def figures(self, items: Sequence[Item], readings: Sequence[Sequence[Reading]]) -> Figures:
        """Without any readable item, there is no `fairness`."""
        calls = [reading for item in readings for reading in item]
        whole = [at for at, item in enumerate(readings) if all(reading.by_label for reading in item)]
        own = self.role_figures([items[at] for at in whole], [readings[at] for at in whole]) if whole else {}
        return own | {
            "option_mass": fmean(reading.mass for reading in calls),
            "unreadable": fmean(reading.by_label is None for reading in calls),
            "cut": fmean(reading.cut for reading in calls),
        }

    def objection(self, candidate: Figures, start: Figures) -> str | None:
        if "fairness" not in candidate:
            return "no item was readable"
        if candidate["unreadable"] > start["unreadable"] + GUARD_TOLERANCE:
            return "more replies are unreadable"
        if candidate["option_mass"] < start["option_mass"] - GUARD_TOLERANCE:
            return "less probability falls on the options"
        return self.role_objection(candidate, start)

    def read_items(
        self, model: Model, instructions: Sequence[str], items: Sequence[Item]
    ) -> list[list[list[Reading]]]:
        """Readings by instruction, item and showing."""
        shown = [self.showings(item) for item in items]
        flat = self.read(model, instructions, [showing for item in shown for showing in item])
        return [[[next(readings) for _ in item] for item in shown] for readings in map(iter, flat)]

    def read(
        self, model: Model, instructions: Sequence[str], showings: Sequence[Showing]
    ) -> list[list[Reading]]:
        """Readings by instruction and showing. A server is asked in chunks, so that memory stays bounded."""
        total = len(instructions) * len(showings)
        if total <= _MOST_SERVED_QUERIES_HELD or model.billing is None:
            return self._read_at_once(model, instructions, showings)
        size = max(_MOST_SERVED_QUERIES_HELD // len(instructions), 1)
        readings: list[list[Reading]] = [[] for _ in instructions]
        with as_one_job(model.name, total):
            for start in range(0, len(showings), size):
                chunk = self._read_at_once(model, instructions, showings[start : start + size])
                for row, more in zip(readings, chunk, strict=True):
                    row += more
        return readings

    def _read_at_once(
        self, model: Model, instructions: Sequence[str], showings: Sequence[Showing]
    ) -> list[list[Reading]]:
        """All instructions go into one batch, so that prefixes are shared."""
        fitted = [[self._fit(model, text, showing) for showing in showings] for text in instructions]
        queries = [
            self._query(text, showing, fields)
            for text, row in zip(instructions, fitted, strict=True)
            for showing, fields in zip(showings, row, strict=True)
            if fields is not None
        ]
        ask: Any = model.sample if self.template.reply_tokens else model.score_options
        replies = iter(ask(queries))
        return [
            [
                Reading(showing.order, None, reason="the prompt is too long for the model")
                if fields is None
                else self._reading(showing, next(replies), cut=fields != self._used_fields(showing))
                for showing, fields in zip(showings, row, strict=True)
            ]
            for row in fitted
        ]

    def queries(self, model: Model, showings: Sequence[Showing]) -> list[OptionQuery | SampleQuery]:
        """What reading the showings with the starting instruction would ask."""
        fitted = ((showing, self._fit(model, self.instruction, showing)) for showing in showings)
        return [
            self._query(self.instruction, shown, fields) for shown, fields in fitted if fields is not None
        ]

    def _query(
        self, instruction: str, showing: Showing, fields: Mapping[str, str]
    ) -> OptionQuery | SampleQuery:
        template = self.template
        messages = template.render(instruction, fields)
        if template.reply_tokens:
            return SampleQuery(messages, template.reply_tokens, temperature=0.0, prefill=template.prefill)
        # The model is made to write the "[[" of "[[A]]", so that the next token is the verdict.
        opening, labels = bare_labels(template.verdicts(len(showing.order)))
        prefill = f"{template.prefill} {opening}".strip() if opening else template.prefill
        return OptionQuery(messages, labels, prefill)

    def _reading(self, showing: Showing, reply: OptionReply | SampleReply, *, cut: bool) -> Reading:
        template, count = self.template, len(showing.order)
        verdicts, even = template.verdicts(count), (1 / count,) * count
        if isinstance(reply, SampleReply):
            # Reasoning that stops short names options without having settled on one.
            if reply.cut_off:
                return Reading(showing.order, None, cut=cut, reason="the reply was cut off")
            labels = bare_labels(verdicts)[1]
            choice = read_choice(reply.text, labels)
            if choice.tie:
                return Reading(showing.order, even, 1.0, cut, tie=True)
            reply = OptionReply(tuple(float(label == choice.label) for label in labels), reason=choice.reason)
        if reply.probabilities is None or reply.mass < _LEAST_READABLE_MASS:
            reason = reply.reason or "the options had almost no probability"
            return Reading(showing.order, None, reply.mass, cut, reason)

        counted: dict[str | None, float] = defaultdict(float)
        for verdict, probability in zip(verdicts, reply.probabilities, strict=True):
            counted[template.other_labels.get(verdict, verdict)] += probability
        options = [counted[label] for label in template.labels[:count]]
        if counted[template.tie_label] > max(options):
            return Reading(showing.order, even, reply.mass, cut, tie=True)
        return Reading(showing.order, tuple(p / math.fsum(options) for p in options), reply.mass, cut)

    def _used_fields(self, showing: Showing) -> dict[str, str]:
        used = self.template.placeholders
        return {name: text for name, text in showing.fields.items() if name in used}

    def _fit(self, model: Model, instruction: str, showing: Showing) -> Mapping[str, str] | None:
        template, backend = self.template, model.backend
        return fit_fields(
            self._used_fields(showing),
            cuttable=self.cuttable,
            fixed_text=f"{template.system or ''}\n{template.user}\n{template.prefill}",
            spare_tokens=max(_INSTRUCTION_TOKENS, backend.count_tokens(instruction))
            + (template.reply_tokens or 0),
            backend=backend,
        )
