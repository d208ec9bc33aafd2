"""Sampling the pieces that are not stored yet."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from frm.chains.sampling import opening_queries
from study.chains.pieces import RECORDED, SEED, Piece, Planned, piece_path, stored_pieces
from zepo.errors import InputError
from zepo.hashing import fingerprint
from zepo.io.atomic import atomic_path
from zepo.models.interface import SampleQuery
from zepo.models.model import Model


def record(
    plan: Sequence[Planned], model: Model, out: Path, *, kept: Path = RECORDED, first: int = 0
) -> Iterator[Path]:
    """Write each piece from the `first` on that neither `kept` nor `out` holds, and yield its path."""
    stored = stored_pieces(kept) | stored_pieces(out)
    for number, planned in enumerate(plan[first:], start=first):
        cases, sampling, prompt = planned
        openings = opening_queries(cases, model=model, prompt=prompt, settings=sampling, seed=SEED)
        prompts = [(it.messages, it.prefill, it.stop_after) for it in openings]
        asked = fingerprint(prompts, sampling.model_dump(), SEED)[:16]
        if number not in stored:
            piece = _sampled(planned, openings, model, asked)
            with atomic_path(piece_path(out, number)) as scratch:
                scratch.write_text(piece.model_dump_json(indent=1) + "\n", encoding="utf-8")
            yield piece_path(out, number)
        elif (stored[number].model, stored[number].queries) != (model.identity, asked):
            raise InputError(
                f"Piece {number} was recorded from {stored[number].model}, and the model, prompt or cases "
                "have changed since. Go on from the commit that added it, or start a new recording."
            )


def _sampled(planned: Planned, openings: Sequence[SampleQuery], model: Model, asked: str) -> Piece:
    indexes = range(planned.sampling.chains)
    replies = iter(model.sample([replace(opening, index=index) for opening in openings for index in indexes]))
    by_case = {case.id: [next(replies) for _ in indexes] for case in planned.cases}
    cut_off = {name: [at for at in indexes if own[at].cut_off] for name, own in by_case.items()}
    return Piece(
        model=model.identity,
        sampling=planned.sampling,
        seed=SEED,
        queries=asked,
        chains={name: [reply.text for reply in own] for name, own in by_case.items()},
        cut_off={name: places for name, places in cut_off.items() if places},
    )
