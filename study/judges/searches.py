"""The live searches, with the default method. Their calls are recorded beside this file."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from optimizers.judge import OptimizedJudge, optimize_judge
from optimizers.settings import SearchSettings
from study.recording import Recording
from study.tables import Findings, markdown, signed_points
from tasks.registry import load_pairs
from zepo.judging.analysis import metrics
from zepo.judging.analysis.verdicts import by_length, starting_from_each
from zepo.judging.calls import Calls
from zepo.judging.judge import Judge
from zepo.judging.problem import JUDGE_TEMPLATE, JudgeProblem
from zepo.models.cache import CallCache
from zepo.models.loading import load_model
from zepo.models.model import Model
from zepo.progress import show_progress
from zepo.prompts.template import PromptTemplate

_CALLS = Path(__file__).with_name("calls")
_DECODER = "ibm-granite/granite-3.3-2b-instruct"
PARAPHRASER = "HuggingFaceTB/SmolLM2-360M-Instruct"
_INSTRUCTION_FIRST = PromptTemplate(
    user="{instruction}\n\nInput: {input}\n\nResponse A: {a}\n\nResponse B: {b}\n\n"
    "Answer with the letter A or B."
)
_DEFAULT, _ONE_CALL = "Default", "Default, one call"
_RATING = "Rate the two responses for {} and report the better one."


class Search(NamedTuple):
    """`sizes` are the candidates in each of three rounds, and the pairs to search, accept and report on."""

    data: str
    aspect: str
    source_words: int
    sizes: tuple[int, int, int, int]
    instruction: str | None = None
    seed: int = 1
    model: str = "google/flan-t5-large"
    template: PromptTemplate = _INSTRUCTION_FIRST


_CHAT, _NEWS = ("topical_chat", "overall", 25), ("newsroom", "coherence", 0)
SEARCHES = {
    "chat": Search(*_CHAT, (3, 60, 40, 120)),
    "chat_rating": Search(*_CHAT, (3, 60, 40, 120), _RATING.format("overall quality")),
    "chat_seed": Search(*_CHAT, (4, 60, 40, 100), seed=0),
    "news": Search(*_NEWS, (3, 50, 40, 120)),
    "news_rating": Search(*_NEWS, (3, 50, 40, 120), _RATING.format("coherence")),
    "llmbar": Search("llmbar", "overall", 200, (3, 35, 25, 40)),
    "decoder": Search(*_CHAT, (2, 30, 20, 80), model=_DECODER, template=JUDGE_TEMPLATE),
}


def recorded_model(model: str, file: str, cache: str, *, live: bool) -> Model:
    loaded = load_model(model, dtype="int8" if model == _DECODER else "bfloat16")
    return Model(Recording(loaded, _CALLS / f"{file}.json.gz", live=live), cache=CallCache(cache))


def run_search(name: str, data_dir: Path | None, *, live: bool, panel: int = 1) -> OptimizedJudge:
    search = SEARCHES[name]
    pairs = load_pairs(search.data, data_dir=data_dir, aspect=search.aspect, source_words=search.source_words)
    sizes = dict(zip(("candidates", "items", "accept_items", "test_items"), search.sizes, strict=True))
    with TemporaryDirectory() as cache, show_progress(live):
        recorded = partial(recorded_model, cache=cache, live=live)
        return optimize_judge(
            Judge(
                recorded(search.model, f"{name}.judge"),
                JudgeProblem(search.instruction, search.template, aspect=search.aspect),
            ),
            pairs,
            paraphraser=recorded(PARAPHRASER, f"{name}.paraphrases"),
            settings=SearchSettings.model_validate(sizes | {"rounds": 3, "panel": panel}),
            seed=search.seed,
        )


def small_judges(data_dir: Path | None, *, live: bool) -> Findings:
    """Points of agreement with people, against the start. The mean weights each search equally."""
    gains: dict[str, list[metrics.Observations]] = defaultdict(list)
    calls: dict[str, list[float]] = defaultdict(list)
    for name in SEARCHES:
        default, panel = (run_search(name, data_dir, live=live, panel=size) for size in (1, 3))
        start, after, corrected = default.before.verdicts, default.after, default.correction_only
        arms = {
            _DEFAULT: (after.verdicts, after.calls_per_pair.value),
            _ONE_CALL: (after.calls, 1),
            "Correction alone": (corrected.verdicts, corrected.calls_per_pair.value),
            "Both orders": (starting_from_each(default.before.calls, asks_again=True), 2),
            "Panel": (panel.after.verdicts, panel.after.calls_per_pair.value),
            "The longer wins": (by_length(start), 0),
        }
        for arm, (verdicts, cost) in arms.items():
            gains[arm].append(_gain(verdicts, start))
            calls[arm].append(cost or 0)
        gains["Default over correction alone"].append(_gain(after.verdicts, corrected.verdicts))
    means = {arm: _equally(own).mean().estimate() for arm, own in gains.items()}
    costs = {arm: f"{np.mean(own):.2g}" for arm, own in calls.items()}
    rows = []
    for arm, own in gains.items():
        ends = (f"{100 * end(it.mean().value for it in own):+z.1f}" for end in (min, max))
        rows.append((arm, costs.get(arm, ""), signed_points(means[arm]), *ends))
    plotted = {_DEFAULT: "zepo optimize", _ONE_CALL: "The same, never asking twice"}
    return Findings(
        tables=[markdown(("Remedy", "Calls", "Mean gain", "Worst search", "Best search"), rows)],
        gains={
            "Small judges": {f"{name} (calls: {costs[arm]})": means[arm] for arm, name in plotted.items()}
        },
    )


def _gain(new: Calls, old: Calls) -> metrics.Observations:
    right, was_right = metrics.agreement(new), metrics.agreement(old)
    return right._replace(values=right.values - was_right.values)


def _equally(gains: Sequence[metrics.Observations]) -> metrics.Observations:
    counts = [np.isfinite(it.values).sum() for it in gains]
    values = [it.values * np.mean(counts) / count for it, count in zip(gains, counts, strict=True)]
    return metrics.Observations(np.concatenate(values), [name for it in gains for name in it.clusters])
