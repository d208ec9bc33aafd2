"""Trying a model before a long run: what it supports, and whether its choices can be read."""

import time
from typing import Any

from zepo.models.interface import Message, OptionQuery, SampleQuery
from zepo.models.model import Model
from zepo.models.served.backend import ServedBackend

_QUESTION = "Which is a colour?\nA. table\nB. green\nReply with the letter alone."
_CHOICE = OptionQuery((Message("user", _QUESTION),), ("A", "B"), prefill="Answer:")


def check_model(model: Model, *, seed: int = 0) -> dict[str, Any]:
    """Ask past the cache, so that the answer is about the model as it is now."""
    backend = model.backend
    report: dict[str, Any] = {"model": model.identity, "served": False, "logprobs": True, "prefill": True}
    caveats = []
    if isinstance(backend, ServedBackend):
        found = backend.capabilities(ask_again=True)
        caveats = backend.caveats()
        report |= {"served": True, "logprobs": found.top_logprobs > 0}
        report |= found.model_dump(
            include={"top_logprobs", "prefill", "thinks", "length_setting", "settings"}
        )
    ((_, sample),) = backend.sample(
        [SampleQuery((Message("user", "Name a colour."),), max_tokens=16, seed=seed)]
    )
    started = time.perf_counter()
    ((_, choice),) = backend.score_options([_CHOICE])
    return report | {
        "context_tokens": backend.context_tokens,
        "seconds_per_call": round(time.perf_counter() - started, 3),
        "option_probabilities": choice.probabilities and dict(zip("AB", choice.probabilities, strict=True)),
        "option_mass": choice.mass,
        "unreadable": choice.reason,
        "sample": sample.text,
        "caveats": caveats,
    }
