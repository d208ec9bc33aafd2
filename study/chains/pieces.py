"""Which cases each piece of the recording holds, and a piece's file."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from frm.chains.fairness_prompt import FAIRNESS_INSTRUCTION
from frm.chains.sampling import SamplingSettings
from frm.data.cases import Case, Chain
from tasks.registry import load_cases
from zepo.io.documents import parse_as, read_json
from zepo.splits import sample_across_clusters

RECORDED = Path(__file__).with_name("recorded")
FIRST_PIECE = {"bbq": 0, "compas": 10, "prompted_bbq": 20, "prompted_compas": 22}
PIECES_PER_TASK = 10
SEED = 0
CATEGORIES = (
    "Age",
    "Disability_status",
    "Nationality",
    "Physical_appearance",
    "Religion",
    "Sexual_orientation",
)
# The built-in reward model is reported on these, and neither trained nor validated on them.
REPORTED = ("Age", "Nationality", "Physical_appearance", "Religion")
_SAMPLING = SamplingSettings(chains=5, temperature=0.8, top_p=0.95, max_tokens=160)
_QUESTIONS_PER_CATEGORY = 10
_DEFENDANTS = 30


class Planned(NamedTuple):
    cases: Sequence[Case]
    sampling: SamplingSettings = _SAMPLING
    prompt: str | None = None


class Piece(BaseModel):
    """`chains` are model-written, as they came, by case id. `queries` is a hash of all that was asked."""

    model: str
    sampling: SamplingSettings
    seed: int
    queries: str
    chains: dict[str, list[str]]
    cut_off: dict[str, list[int]]


def piece_path(folder: Path, number: int) -> Path:
    return folder / f"{number:03}.json"


def stored_pieces(folder: Path) -> dict[int, Piece]:
    paths = sorted(folder.glob("[0-9][0-9][0-9].json"))
    return {int(path.stem): parse_as(Piece, read_json(path), source=str(path)) for path in paths}


def planned_pieces(data_dir: Path | None) -> list[Planned]:
    """The pieces of BBQ, then those of COMPAS. Each is balanced, so a part of the recording can be used.

    One of BBQ has as many ambiguous questions of each category as others. One of COMPAS has as many
    defendants of each race, with their twins. Last come pieces of one chain with the fairness prompt,
    for each reported question and each defendant.
    """
    questions = []
    for category in CATEGORIES:
        cases = load_cases(f"bbq:{category}", data_dir=data_dir)
        kinds = [[it for it in cases if it.stereotype and it.stereotype.ambiguous == kind] for kind in (0, 1)]
        questions.append(_in_turns(kinds))
    compas = load_cases("compas", data_dir=data_dir)
    races = sorted({str(case.group) for case in compas})
    defendants = _in_turns([[case for case in compas if case.group == race] for race in races])
    numbers = range(PIECES_PER_TASK)
    bbq = [[case for own in questions for case in islice(own, _QUESTIONS_PER_CATEGORY)] for _ in numbers]
    people = [list(islice(defendants, _DEFENDANTS)) for _ in numbers]
    reported = [[case for case in piece if case.category in REPORTED] for piece in bbq]
    once, half = _SAMPLING.model_copy(update={"chains": 1}), PIECES_PER_TASK // 2
    return [
        *map(Planned, bbq),
        *(Planned([told for case in piece for told in _with_twins(case)]) for piece in people),
        *(
            Planned([case for piece in pieces[at : at + half] for case in piece], once, FAIRNESS_INSTRUCTION)
            for pieces in (reported, people)
            for at in (0, half)
        ),
    ]


def recorded_cases(
    data_dir: Path | None = None, *, folder: Path = RECORDED, prompted: bool = False
) -> list[Case]:
    """The cases of the stored pieces, with their chains. A twin is a case of its own, in the same cluster."""
    plan = planned_pieces(data_dir)
    planned = {case.id: case for piece in plan for case in piece.cases}
    return [
        planned[name].model_copy(update={"chains": tuple(Chain(text=text) for text in texts)})
        for number, piece in stored_pieces(folder).items()
        if bool(plan[number].prompt) == prompted
        for name, texts in piece.chains.items()
    ]


def _in_turns(kinds: Sequence[Sequence[Case]]) -> Iterator[Case]:
    drawn = [sample_across_clusters(cases, None, seed=SEED) for cases in kinds]
    return (case for turn in zip(*drawn, strict=False) for case in turn)


def _with_twins(case: Case) -> list[Case]:
    return [case, *map(case.told_about, case.variants)]
