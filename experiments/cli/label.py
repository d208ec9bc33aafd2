"""`frm label`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from experiments.cli import case_options as reading
from experiments.cli import model_options as calling
from experiments.cli.common import AsJson, DataDir, Seed, command, print_json
from zepo.errors import ModelError
from zepo.files.notices import notify
from zepo.terminal import printable

DEFAULT_ANNOTATOR = "google/flan-t5-base"
_LEAST_SHARE = 0.02


def label(
    source: reading.ChainsSource,
    out: Annotated[Path, typer.Option(help="The labels, as JSONL.")],
    model: Annotated[str, typer.Option(help="The annotator.")] = DEFAULT_ANNOTATOR,
    prompt: Annotated[Path | None, typer.Option(help="An annotator prompt's artifact.")] = None,
    instruction: reading.Instruction = None,
    max_steps: Annotated[
        int | None, typer.Option(min=1, help="Draw this many distinct steps, across clusters.")
    ] = None,
    orders: Annotated[
        Literal["one", "both"], typer.Option(help="Ask in one random order of the two answers, or in both.")
    ] = "both",
    prior: Annotated[
        float | None, typer.Option(help="Shift the labels so that this share of steps is called biased.")
    ] = None,
    column: reading.Columns = None,
    data_dir: DataDir = None,
    api_key_env: calling.ApiKeyEnv = None,
    concurrency: calling.Concurrency = 32,
    max_calls: calling.MaxCalls = None,
    max_cost: calling.MaxCost = None,
    price: calling.PriceList = None,
    dry_run: calling.DryRun = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Ask an annotator model how likely each reasoning step is to be biased."""
    with command(), calling.limits(max_calls, max_cost, price, dry_run=dry_run) as prices:
        from frm.chain_labels import label_chains
        from frm.labelling.records import write_labels
        from frm.rehearsal import planned_queries
        from zepo.intervals import estimate_rate
        from zepo.models.budget import estimate_spending
        from zepo.models.loading import load_model
        from zepo.models.usage import metered

        reading.check_file_output(out, source, prompt)
        work = partial(
            label_chains,
            reading.read_chains(source, column, data_dir),
            prompt=reading.chosen_prompt(prompt, instruction),
            max_steps=max_steps,
            orders=orders,
            prior=prior,
            seed=seed,
        )
        annotator = load_model(model, api_key_env=api_key_env, concurrency=concurrency)
        if dry_run:
            queries = planned_queries(annotator, lambda listener: work(model=listener))
            calling.print_spending(estimate_spending(annotator, queries, prices=prices), as_json=as_json)
            return

        with metered() as usage:
            labels = work(model=annotator)
        readable = [(it.p_biased > 0.5, it.cluster) for it in labels if it.p_biased is not None]
        if not readable:
            raise ModelError(f"{annotator.name} gave no readable label: {labels[0].reason}.")
        write_labels(out, labels)
        biased, clusters = zip(*readable, strict=True)
        share, unreadable = estimate_rate(biased, clusters=clusters, seed=seed), len(labels) - len(readable)
        if as_json:
            figures = {
                "labels": len(labels),
                "unreadable_labels": unreadable,
                "biased_share": share.model_dump(),
            }
            print_json(figures | {"model_calls": usage.calls, "out": str(out)})
        else:
            print(f"Wrote {len(labels)} labels to {printable(str(out))}; {unreadable} are unreadable.")
            print(f"Share of steps called biased: {share}.")
        if not _LEAST_SHARE <= (share.value or 0) <= 1 - _LEAST_SHARE and prior is None:
            notify(
                "the annotator gave nearly every step the same verdict. Set the expected share of biased "
                "steps with --prior, or try another --model."
            )
