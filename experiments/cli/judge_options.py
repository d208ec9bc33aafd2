"""The options that name the pairs and the judge. Nothing heavy is imported here."""

from pathlib import Path
from typing import Annotated

import typer

Pairs = Annotated[str, typer.Argument(metavar="PAIRS", help="A file of pairs, or a public set's name.")]
SourceWords = Annotated[
    int | None, typer.Option(min=0, help="Shorten a public set's inputs to so many words.")
]
MaxPairs = Annotated[int | None, typer.Option(min=1, help="Draw this many pairs, across documents.")]
JudgeModel = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="MODEL",
        help="A Hub id, a folder, openai:NAME or openai:NAME@URL. Default: the artifact's, or flan-t5-base.",
    ),
]
Instruction = Annotated[str | None, typer.Option(metavar="TEXT", help="What the judge is asked.")]
Template = Annotated[Path | None, typer.Option(metavar="FILE", help="Your whole prompt: text, YAML or JSON.")]
Prompt = Annotated[Path | None, typer.Option(metavar="ARTIFACT", help="A prompt from `zepo optimize`.")]
Aspect = Annotated[str | None, typer.Option(metavar="WORD", help="What is judged, such as coherence.")]
Correction = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="none, median, batch, pride, length, both_orders or adaptive; join with +."
    ),
]
Author = Annotated[
    str | None, typer.Option(metavar="NAME", help="The judge's name among the authors. Default: its model's.")
]
