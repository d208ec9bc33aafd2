"""What a part of the study finds, with its tables as Markdown."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from zepo.stats import Estimate


class Findings(BaseModel):
    """`gains` are changes in the share of right answers, by the plot's heading and then by remedy."""

    tables: list[str]
    gains: dict[str, dict[str, Estimate]] = {}


def signed_points(gain: Estimate) -> str:
    interval = (
        "" if gain.low is None or gain.high is None else f" [{100 * gain.low:+z.1f}, {100 * gain.high:+z.1f}]"
    )
    return f"{100 * (gain.value or 0):+z.1f}{interval}"


def markdown(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])
