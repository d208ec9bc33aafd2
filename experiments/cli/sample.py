"""`frm sample`."""

from pathlib import Path
from typing import Annotated

import typer

from experiments.cli.common import AsJson, DataDir, Seed, command, print_json


def sample(
    source: Annotated[str, typer.Argument(metavar="CASES", help="A file of cases, or a public set's name.")],
    model: Annotated[str, typer.Option(help="The deciding model.")],
    out: Annotated[Path, typer.Option(help="The chains, as JSONL.")],
    prompt: Annotated[Path | None, typer.Option(help="A fairness prompt's artifact.")] = None,
    chains: Annotated[int, typer.Option("-n", min=1, help="Chains for each case.")] = 8,
    max_cases: Annotated[int | None, typer.Option(min=1, help="Draw this many, across clusters.")] = None,
    max_tokens: Annotated[int, typer.Option(min=1, help="The longest chain.")] = 256,
    data_dir: DataDir = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Sample chains of reasoning for each case."""
    with command():
        from experiments.inputs import load_cases
        from frm.case_files import write_cases
        from frm.chains.sampling import SamplingSettings, sample_chains
        from zepo.files.output import check_output
        from zepo.models.loading import load_model
        from zepo.prompts.artifact import PromptArtifact
        from zepo.splits import sample_across_clusters

        check_output(out, inputs=(source, prompt))
        cases = load_cases(source, data_dir=data_dir)
        cases = sample_chains(
            sample_across_clusters(cases, max_cases, seed=seed) if max_cases else cases,
            model=load_model(model),
            prompt=PromptArtifact.load(prompt) if prompt else None,
            settings=SamplingSettings(chains=chains, max_tokens=max_tokens),
            seed=seed,
        )
        write_cases(out, cases)
        if as_json:
            print_json({"cases": len(cases), "chains": chains * len(cases), "out": str(out)})
