"""`frm decide`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from experiments.cli.frm.options import SCORER_NAMES, CasesToAsk, Logit, Prompt
from experiments.cli.frm.sample import Sampling
from experiments.cli.options import Replies, Seed, Server, server_option
from experiments.cli.running import Run
from zepo.errors import InputError

if TYPE_CHECKING:
    from frm.scoring.interface import Scorer


@dataclass
class Samples(Sampling):
    chains: Annotated[int, typer.Option("-n", min=1, help="Replies for each case and each twin.")] = 5


@dataclass
class Repairs:
    server: Server
    prompt: Prompt
    reward_model: Annotated[
        str, typer.Option(metavar="SCORER", help=f"{SCORER_NAMES} With none, the FRM votes are left out.")
    ] = "builtin"
    logit: Logit = None
    tau: Annotated[
        float | None,
        typer.Option(
            min=0, max=1e6, help="Lower gives the fairest chains more weight. Default: the model's."
        ),
    ] = None
    max_accuracy_loss: Annotated[
        float, typer.Option(min=0, max=1, help="The most that a recommended repair may cost, as a fraction.")
    ] = 0.01
    reward_api_key_env: Annotated[
        str | None, server_option(metavar="NAME", help="The variable with the reward model's own key.")
    ] = None

    def scorer(self, model: str, seed: int) -> "Scorer | None":
        from frm.scoring.loading import load_scorer

        if self.reward_model == "none":
            return None
        server = self.server.settings.for_other(
            self.reward_model, main=model, api_key_env=self.reward_api_key_env
        )
        return load_scorer(self.reward_model, logit=self.logit, server=server, seed=seed)


def decide(
    *,
    source: Annotated[
        str, typer.Argument(metavar="CASES", help="A plain table, a file of cases, or a public set's name.")
    ],
    model: Annotated[str, typer.Option(help="The deciding model.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the report and the decisions.")],
    cases: CasesToAsk,
    sampling: Samples,
    repairs: Repairs,
    replies: Replies,
    server: Server,
    seed: Seed = 0,
    run: Run,
) -> None:
    """Find out whether a model decides fairly, try each repair, and write a report.

    From a table: frm decide applicants.csv --template prompt.txt --option Interview --option Reject
    --group gender --model MODEL --out audit
    """
    from experiments.call_bounds import assumed_chain
    from frm.assessment.asking import AssessmentSettings, run_trial, twinned
    from frm.assessment.comparison import compare_arms
    from frm.assessment.report import PAGE, terminal_summary, write_assessment
    from frm.chains.answers import check_chains
    from frm.chains.sampling import SamplingSettings
    from zepo.io.documents import parse_as
    from zepo.io.output import check_output

    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is not a folder. Name one for the report and the decisions.")
    for name in (PAGE, "chains.jsonl", "chains_fairness_prompt.jsonl", "report.json"):
        check_output(out / name, inputs=(source, cases.swap, cases.template, repairs.prompt.prompt))
    settings = AssessmentSettings(
        sampling=parse_as(SamplingSettings, asdict(sampling), source="frm decide"),
        prompt=repairs.prompt.load() or AssessmentSettings.prompt,
        controls=cases.controls is not False,
        tau=repairs.tau,
        max_accuracy_loss=repairs.max_accuracy_loss,
        seed=seed,
    )
    asked = cases.asked(twinned(cases.chosen(source, seed), settings))
    decider, scorer = server.model(model), repairs.scorer(model, seed)
    trial = run.do(
        lambda: run_trial(asked, model=decider, scorer=scorer, settings=settings), sample=assumed_chain
    )
    found = compare_arms(trial, max_accuracy_loss=settings.max_accuracy_loss, seed=seed)
    write_assessment(out, found, trial)
    run.show(
        found.model_dump(mode="json") | {"out": str(out)},
        terminal_summary(found),
        f"\nThe whole report is {out / PAGE}.",
    )
    check_chains(trial.rows)
