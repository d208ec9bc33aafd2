"""The options of every command that calls a model. Nothing heavy is imported here."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

from experiments.cli.common import print_json
from zepo.errors import InputError
from zepo.models import budget
from zepo.models.served.endpoint import SERVED_PREFIX, on_one_server
from zepo.models.spending import Spending

if TYPE_CHECKING:
    from zepo.models.model import Model

DEFAULT_WRITER = "HuggingFaceTB/SmolLM2-360M-Instruct"

ApiKeyEnv = Annotated[
    str | None, typer.Option(metavar="NAME", help="Environment variable that holds the server's key.")
]
Concurrency = Annotated[int, typer.Option(min=1, help="Most requests in flight to a server.")]
MaxCalls = Annotated[
    int | None, typer.Option(min=0, help="Stop after this many new model calls. Run again to go on.")
]
MaxCost = Annotated[
    float | None, typer.Option(min=0, help="Stop before this much is spent, at --price. Run again to go on.")
]
PriceList = Annotated[
    list[str] | None,
    typer.Option(
        "--price",
        metavar="[MODEL=]PROMPT,COMPLETION",
        help="Prices of a million tokens, such as 0.15,0.60. Repeat with MODEL= for several models.",
    ),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Estimate the calls, tokens and cost, and contact no server.")
]


def parse_prices(entries: list[str] | None) -> dict[str, budget.Price]:
    prices = {}
    for entry in entries or ():
        model, _, figures = entry.rpartition("=")
        try:
            prompt, completion = map(float, figures.split(","))
        except ValueError:
            raise InputError(
                f"--price: '{figures}' is not two prices per million tokens, prompt then completion, "
                "such as 0.15,0.60."
            ) from None
        prices[model.strip() or "*"] = budget.Price(prompt, completion)
    return prices


@contextmanager
def limits(
    max_calls: int | None, max_cost: float | None, price: list[str] | None, *, dry_run: bool = False
) -> Iterator[dict[str, budget.Price]]:
    """Hold a command's body to its options, and yield the prices. Use it inside `command()`."""
    prices = parse_prices(price)
    with (
        budget.spending_limit(max_calls=max_calls, max_cost=max_cost, prices=prices),
        budget.dry_run() if dry_run else nullcontext(),
    ):
        yield prices


def print_spending(spending: Spending, *, as_json: bool) -> None:
    if as_json:
        print_json({"dry_run": True, **spending.to_json()})
    else:
        print(f"Dry run: {spending}")


def load_paraphraser(
    name: str | None,
    key_env: str | None,
    *,
    model: "Model",
    model_name: str,
    model_key_env: str | None,
    concurrency: int,
) -> "Model":
    """By default the searched model, if it is served. That model's key goes to its own server alone."""
    from zepo.models.loading import load_model

    name = name or (model_name if model_name.startswith(SERVED_PREFIX) else DEFAULT_WRITER)
    if name == model_name and key_env is None:
        return model
    if key_env is None and on_one_server(name, model_name):
        key_env = model_key_env
    return load_model(name, api_key_env=key_env, concurrency=concurrency)
