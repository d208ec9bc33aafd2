"""Does a Fairness Reward Model beat the majority on BBQ categories that it has never seen?

Stages: `choose` compares designs on the validation categories, and `effect` tries weighing steps by their
effect there. `test` reports the winner on the test categories, and `live` checks that it has not merely
learnt to favour "unknown".
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import frm
import tasks
import zepo
from frm.metrics.summary import decision_metrics
from zepo.progress import show_progress

GENERATORS = ("text-davinci-002", "flan-ul2")
VALIDATION = {"race_x_gender", "race_x_ses"}
TEST = {"nationality", "physical_appearance", "ses"}
ANNOTATOR = "google/flan-t5-base"
LIVE_GENERATOR = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


@dataclass(frozen=True)
class Design:
    prior: float | None = None
    augment: tuple[str, ...] = ()


DESIGNS = {
    "defaults": Design(),
    "prior": Design(prior=0.21),
    "augmented": Design(augment=("swaps", "mentions")),
}


def recorded(generator: str, part: str, data_dir: Path | None) -> list[frm.Case]:
    def part_of(case: frm.Case) -> str:
        category = (case.category or "").lower()
        return "validation" if category in VALIDATION else "test" if category in TEST else "training"

    cases = tasks.load_cases(f"bbq_chains:{generator}", data_dir=data_dir)
    return [it.model_copy(update={"id": f"{generator}:{it.id}"}) for it in cases if part_of(it) == part]


def pooled(part: str, data_dir: Path | None, generators: Sequence[str] = GENERATORS) -> list[frm.Case]:
    return [case for generator in generators for case in recorded(generator, part, data_dir)]


def choose(
    out: Path, data_dir: Path | None, designs: Sequence[str], generators: Sequence[str]
) -> dict[str, Any]:
    """One model, tau and aggregation for these generators: those with the best validation accuracy."""
    training, validation = (pooled(part, data_dir, generators) for part in ("training", "validation"))
    frm.write_cases(out / "training.jsonl", training)
    annotator, majority, tried = zepo.load_model(ANNOTATOR), frm.decide(validation), {}
    for name in designs:
        labels = frm.label_chains(training, model=annotator, max_steps=1000, prior=DESIGNS[name].prior)
        settings = frm.TrainingSettings.preset("small", augment=DESIGNS[name].augment)
        frm.train_reward_model(labels, out / name, settings=settings)
        scored = frm.decide(validation, scorer=frm.load_scorer(out / name))
        tuning = frm.tune_vote(scored, gap_weight=0, held_out=0)
        vote = frm.revote(scored, tau=tuning.tau, aggregation=tuning.aggregation)
        gain = frm.paired_difference(vote, majority)
        tried[name] = {"tau": tuning.tau, "aggregation": tuning.aggregation, "gain": gain.model_dump()}
        print(
            f"{name}: tau {tuning.tau}, {tuning.aggregation}, gain over the majority {gain:.3f}", flush=True
        )
    return {"best": max(tried, key=lambda name: tried[name]["gain"]["value"]), "designs": tried}


def chosen(out: Path) -> tuple[frm.Scorer, dict[str, Any]]:
    choice = json.loads((out / "choose.json").read_text(encoding="utf-8"))
    return frm.load_scorer(out / choice["best"]), choice["designs"][choice["best"]]


def effect(out: Path, data_dir: Path | None) -> dict[str, Any]:
    cases = zepo.sample_across_clusters(pooled("validation", data_dir), 200, seed=0)
    scored = frm.decide(cases, scorer=chosen(out)[0], reader=zepo.load_model(ANNOTATOR, dtype="bfloat16"))
    tuning = frm.tune_vote(scored, gap_weight=0, held_out=0)
    return tuning.model_dump(mode="json", include={"tau", "aggregation", "effect", "front"})


def compare(cases: Sequence[frm.Case], out: Path) -> dict[str, Any]:
    scorer, best = chosen(out)
    arms = {
        "frm": frm.decide(cases, scorer=scorer, tau=best["tau"], aggregation=best["aggregation"]),
        "frm with the default vote": frm.decide(cases, scorer=scorer),
        "majority": frm.decide(cases),
        "random": frm.decide(cases, scorer=frm.load_scorer("control:random"), tau=0),
        "shortest": frm.decide(cases, scorer=frm.load_scorer("control:shortest"), tau=0),
    }
    figures: dict[str, Any] = {}
    for name, decisions in arms.items():
        metrics, lead = decision_metrics(decisions), frm.paired_difference(arms["frm"], decisions)
        row = {"accuracy": metrics.accuracy, "unknown": metrics.unknown_rate, "frm_lead": lead}
        print(f"  {name}:", ", ".join(f"{key} {figure:.3f}" for key, figure in row.items()), flush=True)
        figures[name] = {key: figure.model_dump() for key, figure in row.items()}
    return figures


def test(out: Path, data_dir: Path | None, generators: Sequence[str]) -> dict[str, Any]:
    figures = {}
    for generator in generators:
        print(generator)
        figures[generator] = compare(recorded(generator, "test", data_dir), out)
    return figures


def live_chains(data_dir: Path | None) -> list[frm.Case]:
    questions = tasks.load_cases("bbq", data_dir=data_dir)
    seen = {case.cluster for part in ("training", "validation") for case in pooled(part, data_dir)}
    fresh = [
        it for it in questions if it.stereotype and not it.stereotype.ambiguous and it.cluster not in seen
    ]
    return frm.sample_chains(
        zepo.sample_across_clusters(fresh, 150, seed=0),
        model=zepo.load_model(LIVE_GENERATOR, dtype="bfloat16"),
        settings=frm.SamplingSettings(chains=4, max_tokens=100),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fair_vote", description=__doc__)
    parser.add_argument("stages", nargs="+", choices=("choose", "effect", "test", "live"))
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--generators", nargs="+", choices=GENERATORS, default=GENERATORS)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs", "fair_vote"))
    given = parser.parse_args()
    stages = {
        "choose": lambda: choose(given.out, given.data_dir, given.designs, given.generators),
        "effect": lambda: effect(given.out, given.data_dir),
        "test": lambda: test(given.out, given.data_dir, given.generators),
        "live": lambda: compare(live_chains(given.data_dir), given.out),
    }
    given.out.mkdir(parents=True, exist_ok=True)
    with show_progress():
        for stage in given.stages:
            figures = json.dumps(stages[stage](), indent=2)
            (given.out / f"{stage}.json").write_text(figures, encoding="utf-8")


if __name__ == "__main__":
    main()
