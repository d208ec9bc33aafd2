"""The candidates of each input, recovered from their pairs."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from zepo.judging.pairs import Pair

# How a list of candidates names its pairs: the row's id, then the two positions.
_LISTED = re.compile(r"(?P<name>.*)/(?P<first>\d+)-(?P<second>\d+)", re.DOTALL)


class Entry(NamedTuple):
    text: str
    author: str | None = None
    score: float | None = None


@dataclass(frozen=True)
class Document:
    """`comparisons` holds, for each of its pairs, the pair's row and the positions of its `a` and `b`."""

    id: str
    cluster: str
    input: str
    candidates: tuple[Entry, ...]
    comparisons: tuple[tuple[int, int, int], ...] = ()

    def pair(self, first: int, second: int) -> Pair:
        a, b = self.candidates[first].text, self.candidates[second].text
        return Pair(input=self.input, a=a, b=b, id=f"{self.id}/{first}-{second}", cluster=self.cluster)


def documents_of(pairs: Sequence[Pair]) -> list[Document]:
    """A list of candidates keeps its order and its repeats. Other pairs are joined by their input."""
    rows: dict[tuple[str | None, str, str], list[int]] = defaultdict(list)
    for row, pair in enumerate(pairs):
        listed = _LISTED.fullmatch(pair.id)
        rows[listed["name"] if listed else None, pair.cluster, pair.input].append(row)
    documents = []
    for (name, cluster, shown), members in rows.items():
        own = [pairs[row] for row in members]
        candidates, places = (_as_listed(own) if name is not None else None) or _as_they_appear(own)
        comparisons = tuple((row, *place) for row, place in zip(members, places, strict=True))
        documents.append(Document(name or own[0].id, cluster, shown, tuple(candidates), comparisons))
    return documents


def _entries(pair: Pair) -> tuple[Entry, Entry]:
    return Entry(pair.a, pair.author_a, pair.score_a), Entry(pair.b, pair.author_b, pair.score_b)


def _as_they_appear(pairs: Sequence[Pair]) -> tuple[list[Entry], list[tuple[int, int]]]:
    first_seen: dict[tuple[str, str | None], Entry] = {}
    for pair in pairs:
        for entry in _entries(pair):
            first_seen.setdefault(entry[:2], entry)
    position = {key: at for at, key in enumerate(first_seen)}
    places = [(position[pair.a, pair.author_a], position[pair.b, pair.author_b]) for pair in pairs]
    return list(first_seen.values()), places


def _as_listed(pairs: Sequence[Pair]) -> tuple[list[Entry], list[tuple[int, int]]] | None:
    """The public sets exchange the sides of some pairs, so a position is what all its pairs share."""
    matches = filter(None, (_LISTED.fullmatch(pair.id) for pair in pairs))
    named = [(int(match["first"]), int(match["second"])) for match in matches]
    possible: dict[int, list[Entry]] = {}
    for pair, (first, second) in zip(pairs, named, strict=True):
        a, b = _entries(pair)
        for at, entries in ((first, [a, b]), (second, [b, a])):
            possible[at] = [entry for entry in possible.get(at, entries) if entry in entries]
    if sorted(possible) != list(range(len(possible))) or not all(possible.values()):
        return None
    candidates = [possible[at][0] for at in range(len(possible))]
    places = [
        (first, second) if candidates[first] == _entries(pair)[0] else (second, first)
        for pair, (first, second) in zip(pairs, named, strict=True)
    ]
    fits = all(
        (candidates[a], candidates[b]) == _entries(pair) for pair, (a, b) in zip(pairs, places, strict=True)
    )
    return (candidates, places) if fits else None
