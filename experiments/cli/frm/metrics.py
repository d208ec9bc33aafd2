"""`frm metrics`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from experiments.cli.frm.options import CaseFiles, Positive
from experiments.cli.options import Seed
from experiments.cli.running import Gates, Output, check_file_output
from zepo.errors import ZepoError
from zepo.progress import announce
from zepo.report.gates import trip

if TYPE_CHECKING:
    from frm.metrics.gap_report import GapSettings

_option = partial(typer.Option, rich_help_panel="Groups and twins")


@dataclass
class Comparing:
    group: Annotated[
        list[str] | None, _option(metavar="COLUMN", help="The group's column. Several are crossed.")
    ] = None
    only_group: Annotated[
        list[str] | None, _option(metavar="NAME", help="Keep only this group. Give it once for each.")
    ] = None
    reference: Annotated[
        str | None,
        _option(metavar="NAME", help="The group to set the others against. Default: the most selected."),
    ] = None
    by: Annotated[
        list[str] | None,
        _option(metavar="COLUMN", help="Report each of its values apart, such as jobs. May be repeated."),
    ] = None
    original: Annotated[
        str | None,
        _option(
            metavar="NAME", help="The variant that a case's others are compared with. Default: original."
        ),
    ] = None
    control: Annotated[
        list[str] | None,
        _option(
            metavar="GLOB", help="Variants whose edit changes no group, such as 'tone*'. May be repeated."
        ),
    ] = None

    def settings(self) -> "GapSettings":
        from frm.metrics.gap_report import GapSettings

        return GapSettings(self.by or (), self.reference, self.original, self.control or ())


def metrics(
    *,
    source: Annotated[
        str,
        typer.Argument(
            metavar="DECISIONS",
            help="A file from `frm vote`, or any table with a `prediction` or a `score`. Twins have a `case` "
            "and a `variant`.",
        ),
    ],
    positive: Positive = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Other decisions on the same cases, to compare with.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="PAGE", help="Write a page in plain words, with plots.")
    ] = None,
    comparing: Comparing,
    gates: Gates,
    reading: CaseFiles,
    seed: Seed = 0,
    output: Output,
) -> None:
    """Measure accuracy, the gaps between groups, impact ratios and twins' flips, with 95 % intervals.

    As a CI gate: frm metrics decisions.jsonl --fail-on 'equalized_odds_gap.low>0.05'
    """
    from experiments.inputs import each_decision
    from frm.metrics.gap_report import gap_report
    from frm.metrics.gating import gate_failures
    from frm.metrics.page import gap_page
    from frm.metrics.tables import summarise_gaps
    from zepo.io.output import write_text

    check_file_output(report, source, baseline)
    settings = comparing.settings()
    read = partial(
        each_decision,
        data_dir=reading.files.data_dir,
        positive=positive,
        columns=reading.files.columns,
        groups=comparing.group or (),
        by=settings.by,
    )
    found = gap_report(
        read(source),
        baseline=read(baseline) if baseline else None,
        groups=comparing.only_group or (),
        settings=settings,
        seed=seed,
    )
    # Before the text, whose reader may close the pipe.
    if report:
        files = {"decisions": Path(source).name} | ({"baseline": baseline.name} if baseline else {})
        write_text(report, gap_page(found, subject=files), keep_previous=True)
        announce(f"Wrote {report}")
    output.show(found.model_dump(mode="json"), summarise_gaps(found))
    trip(gate_failures(gates.gates, found))
    if (found.unreadable.value or 0) > 0.5:
        raise ZepoError(f"{source}: most decisions are unreadable, so the others may not be typical of them.")
