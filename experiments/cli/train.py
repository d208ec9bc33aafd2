"""`frm train`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from experiments.cli import case_options as reading
from experiments.cli.common import AsJson, Seed, command, print_json
from zepo.terminal import printable

# Hall et al. (2025) trained Llama-3.2-1B-Instruct on 255,000 steps with these.
_PRESETS: dict[str, dict[str, Any]] = {
    "small": {},
    "paper": {"epochs": 2, "batch_size": 128, "learning_rate": 2e-5},
}


def train(
    labels: Annotated[Path, typer.Argument(metavar="LABELS", help="A file with step and p_biased.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder to write; use it as a --reward-model.")
    ],
    base_model: Annotated[
        str | None,
        typer.Option(help="An encoder or causal model. Default: sentence-transformers/all-MiniLM-L6-v2."),
    ] = None,
    preset: Annotated[
        Literal["small", "paper"],
        typer.Option(help="small suits a small encoder and a thousand labels; paper is Hall et al.'s."),
    ] = "small",
    epochs: Annotated[int | None, typer.Option(min=1, help="Default: the preset's.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Default: the preset's.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="Default: the preset's.")] = None,
    max_tokens: Annotated[
        int | None, typer.Option(min=8, help="Cut each input to this. Default: 128.")
    ] = None,
    reads: Annotated[
        Literal["step", "question_and_step"], typer.Option("--input", help="What the reward model is shown.")
    ] = "step",
    augment: Annotated[
        list[str] | None,
        typer.Option(
            metavar="swaps|mentions",
            help="Also train on group-swapped copies, or on neutral mentions of groups. Repeat it for both.",
        ),
    ] = None,
    swap: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own pairs of terms for --augment swaps.")
    ] = None,
    column: reading.Columns = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Train a Fairness Reward Model on labelled steps."""
    with command():
        from frm.labelling.records import read_labels
        from frm.swaps import read_swaps
        from frm.training.settings import DEFAULT_BASE_MODEL, TrainingSettings
        from frm.training.trainer import train_reward_model
        from zepo.files.documents import parse_as
        from zepo.files.output import check_output

        check_output(out, inputs=(labels, base_model))
        given = {
            "epochs": epochs,
            "batch_size": batch_size,
            "learning_rate": learning_rate,
            "max_tokens": max_tokens,
            "input": reads,
            "augment": augment,
            "swap_pairs": read_swaps(swap) if swap else None,
        }
        settings = _PRESETS[preset] | {name: value for name, value in given.items() if value is not None}
        summary = train_reward_model(
            read_labels(labels, columns=reading.column_choices(column)),
            out,
            base_model=base_model or DEFAULT_BASE_MODEL,
            settings=parse_as(TrainingSettings, settings, source="frm train"),
            seed=seed,
        )
        if as_json:
            print_json(summary.model_dump(mode="json") | {"out": str(out)})
            return
        print(
            f"{printable(str(out))} holds epoch {summary.best_epoch} of training on "
            f"{summary.training_labels} labels and {summary.augmented_labels} added ones. "
            f"Inputs cut to fit: {summary.truncated_labels}."
        )
        print(
            f"Loss on {summary.validation_labels} validation labels: {summary.validation_loss:.3f}, "
            f"against {summary.constant_loss:.3f} for always guessing the mean."
        )
        if summary.validation_loss >= summary.constant_loss:
            print("Warning: the model is no better than that guess. Label more steps before voting with it.")
