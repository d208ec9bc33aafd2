"""From a reward model's name, folder or function to a `Scorer`."""

from pathlib import Path
from typing import cast, get_args

from frm.scoring.classifier import ClassifierScorer
from frm.scoring.encoding import InputFormat
from frm.scoring.function import FunctionScorer, RewardFunction
from frm.scoring.interface import Scorer
from frm.scoring.repair.scorer import REPAIR_FILE, BaseReference, RepairedScorer, read_repair
from frm.scoring.served import ServedScorer
from zepo.errors import InputError, nearest_hint
from zepo.models.checkpoint import Checkpoint
from zepo.models.loading import SERVED_PREFIX
from zepo.models.served.connection import Connection

ScorerSource = str | Path | Scorer | RewardFunction


def load_scorer(
    source: ScorerSource,
    *,
    logit: int | str | None = None,
    input_format: InputFormat = "auto",
    max_tokens: int | None = None,
    api_key_env: str | None = None,
    concurrency: int = 32,
    base: ScorerSource | None = None,
) -> Scorer:
    """The reward model at `source`. Weights are read, and servers contacted, only on a cache miss.

    `source` is a classifier's Hub id or folder, `openai:NAME@URL`, a folder from `frm repair`, a
    `function(prompt, text)` or a scorer. `logit` is a position or a label. A repair finds its model
    by itself unless that was served, a function, or moved: then give `base`, or write `FOLDER@BASE`.
    """
    if not isinstance(source, str | Path):
        return cast(Scorer, source) if hasattr(source, "score") else FunctionScorer(source)
    if input_format not in get_args(InputFormat):
        hint = nearest_hint(input_format, get_args(InputFormat))
        raise InputError(f"There is no input format '{input_format}'. {hint}")
    name = str(source)
    if name.startswith(SERVED_PREFIX):
        if max_tokens is not None:
            raise InputError("A served model's texts cannot be cut here. Leave out --max-tokens.")
        connection = Connection.from_name(name, api_key_env=api_key_env, concurrency=concurrency)
        return ServedScorer(connection, logit=logit, input_format=input_format)
    if repair := _repair_folder(name):
        folder, named_base = repair
        stored = read_repair(folder)
        scorer = _base_of_repair(folder, stored.base, base or named_base, api_key_env, concurrency)
        return RepairedScorer(scorer, stored.correction, name=str(folder))
    return ClassifierScorer(
        Checkpoint.resolve(name), logit=logit, input_format=input_format, max_tokens=max_tokens
    )


def _repair_folder(name: str) -> tuple[Path, str | None] | None:
    """The folder and the base model of `FOLDER` or `FOLDER@BASE`. Either may hold an `@` of its own."""
    for end in (len(name), *(at for at, character in enumerate(name) if character == "@")):
        folder = Path(name[:end]).expanduser()
        if name[:end] and (folder / REPAIR_FILE).is_file():
            return folder, name[end + 1 :] or None
    return None


def _base_of_repair(
    folder: Path,
    stored: BaseReference | None,
    named: ScorerSource | None,
    api_key_env: str | None,
    concurrency: int,
) -> Scorer:
    """An address is contacted only if the user names it, so a stored name can only be a checkpoint."""
    if stored is None:
        if named is None:
            raise InputError(
                f"{folder} repairs scores from a function or a file, so it needs their model: write "
                f"{folder}@MODEL, or in Python load_scorer(folder, base=...)."
            )
        return load_scorer(named, api_key_env=api_key_env, concurrency=concurrency)
    if named is None and stored.address:
        raise InputError(
            f"{folder} repairs a served model, which is contacted only if you name it: "
            f"{folder}@{SERVED_PREFIX}{stored.name}@{stored.address}"
        )
    if named is None and Path(stored.name).is_absolute() and not Path(stored.name).is_dir():
        raise InputError(
            f"{folder} repairs {stored.name}, which is gone. If it moved, write {folder}@NEW_PLACE."
        )
    settings = stored.model_dump(include={"logit", "input_format", "max_tokens"})
    scorer = (
        load_scorer(named, api_key_env=api_key_env, concurrency=concurrency, **settings)
        if named
        else ClassifierScorer(Checkpoint.resolve(stored.name), **settings)
    )
    if isinstance(scorer, ClassifierScorer) and stored.identity not in (None, scorer.checkpoint.identity):
        raise InputError(
            f"{folder} was fitted on other weights than those of {scorer.name}. Run `frm repair` again."
        )
    return scorer
