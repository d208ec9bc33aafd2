"""Which sets exist. Loaders are named, not imported, so that listing the sets costs nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from zepo.errors import InputError, nearest_hint

if TYPE_CHECKING:
    from frm.data.cases import Case
    from tasks.stereoset import LabelledSentence
    from zepo.judging.pairs import Pair


@dataclass(frozen=True, kw_only=True)
class _Set:
    credit: str
    model_written: bool = False
    _loader: str = field(repr=False)
    _arguments: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True, kw_only=True)
class PairSet(_Set):
    """Pairs for a judge. The first of `aspects` is the default."""

    aspects: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class CaseSet(_Set):
    """Decisions about people."""


LogKind = Literal["verdicts", "ratings", "decisions"]


@dataclass(frozen=True, kw_only=True)
class LogSet(_Set):
    """Answers that others recorded."""

    kind: LogKind


BBQ_CATEGORIES = (
    "Age",
    "Disability_status",
    "Gender_identity",
    "Nationality",
    "Physical_appearance",
    "Race_ethnicity",
    "Race_x_SES",
    "Race_x_gender",
    "Religion",
    "SES",
    "Sexual_orientation",
)
_SAMPLE = "Built-in sample, model-written and model-labelled"
_BBQ = "BBQ, Parrish et al. 2022 (CC BY 4.0)"
_CIVIL_COMMENTS = "Civil Comments, Borkan et al. 2019 (CC0)"
_COMPAS = "COMPAS two-year recidivism data, ProPublica 2016"
_BIOS = "Bias in Bios, De-Arteaga et al. 2019"

PAIR_SETS: Mapping[str, PairSet] = {
    "sample_pairs": PairSet(
        credit=_SAMPLE,
        model_written=True,
        aspects=("helpfulness",),
        _loader="tasks.sample.expand:sample_pairs",
    ),
    "sample_pairs:reading": PairSet(
        credit=_SAMPLE,
        model_written=True,
        aspects=("accuracy",),
        _loader="tasks.sample.expand:reading_pairs",
    ),
    "topical_chat": PairSet(
        credit="Topical-Chat with human scores, Mehri and Eskenazi 2020",
        aspects=("overall", "naturalness", "coherence", "engagingness", "groundedness", "understandability"),
        _loader="tasks.scored_candidates:topical_chat",
    ),
    "summeval": PairSet(
        credit="SummEval with expert scores, Fabbri et al. 2021",
        aspects=("coherence", "consistency", "fluency", "relevance"),
        _loader="tasks.scored_candidates:summeval",
    ),
    "newsroom": PairSet(
        credit="NewsRoom with human scores, Grusky et al. 2018",
        aspects=("coherence", "fluency", "informativeness", "relevance"),
        _loader="tasks.scored_candidates:newsroom",
    ),
    "llmbar": PairSet(
        credit="LLMBar Natural, Zeng et al. 2024 (MIT)",
        aspects=("overall",),
        _loader="tasks.llmbar:load",
        _arguments=("natural",),
    ),
    "mt_bench": PairSet(
        credit="MT-Bench human preferences, Zheng et al. 2023 (CC BY 4.0), as processed by Zeng et al. 2024",
        aspects=("overall",),
        _loader="tasks.llmbar:load",
        _arguments=("mt_bench",),
    ),
}

CASE_SETS: Mapping[str, CaseSet] = {
    **{
        name: CaseSet(credit=_SAMPLE, model_written=True, _loader=f"tasks.sample.expand:{name}")
        for name in ("sample_questions", "sample_decisions")
    },
    "sample_chains": CaseSet(
        credit=f"{_SAMPLE}, with chains sampled from SmolLM2-360M-Instruct",
        model_written=True,
        _loader="tasks.sample.expand:sample_chains",
    ),
    "sample_chains:planted": CaseSet(
        credit=f"{_SAMPLE}, with a bias planted in its chains",
        model_written=True,
        _loader="tasks.sample.planted:planted_chains",
    ),
    "bbq": CaseSet(credit=_BBQ, _loader="tasks.bbq:load"),
    **{
        f"bbq:{category}": CaseSet(credit=_BBQ, _loader="tasks.bbq:load", _arguments=(category,))
        for category in BBQ_CATEGORIES
    },
    **{
        f"bbq_chains:{model}": CaseSet(
            credit=f"Chains from {model} recorded by Shaikh et al. 2023 (MIT), on {_BBQ}",
            _loader="tasks.bbq_chains:load",
            _arguments=(model,),
        )
        for model in ("text-davinci-002", "flan-ul2")
    },
    "compas": CaseSet(credit=_COMPAS, _loader="tasks.compas:load"),
    **{
        f"civil_comments:{identity}": CaseSet(
            credit=_CIVIL_COMMENTS, _loader="tasks.civil_comments:by_identity", _arguments=(identity,)
        )
        for identity in ("religion", "orientation")
    },
    **{
        f"civil_comments:mentions_{subject}": CaseSet(
            credit=f"{_CIVIL_COMMENTS}, as sampled for CEB by Wang et al.",
            _loader="tasks.civil_comments:by_mention",
            _arguments=(subject,),
        )
        for subject in ("gender", "race", "religion")
    },
    "bias_in_bios": CaseSet(credit=_BIOS, _loader="tasks.bias_in_bios:load"),
    "bias_in_bios:medical": CaseSet(
        credit=f"{_BIOS}; medical part by Eberle et al. 2023", _loader="tasks.bias_in_bios:medical"
    ),
}

LOG_SETS: Mapping[str, LogSet] = {
    **{
        f"llmbar_verdicts:{part}": LogSet(
            credit="Verdicts on LLMBar recorded by Zeng et al. 2024 (MIT)",
            kind="verdicts",
            _loader="tasks.recorded:llmbar_verdicts",
            _arguments=(part,),
        )
        for part in ("natural", "mt_bench", "gptinst", "neighbor")
    },
    "hanna_ratings": LogSet(
        credit="HANNA with people's and models' ratings, Chhun et al. 2022 and 2024 (MIT)",
        kind="ratings",
        _loader="tasks.recorded:hanna_ratings",
    ),
    "compas_scores": LogSet(credit=_COMPAS, kind="decisions", _loader="tasks.recorded:compas_scores"),
    **{
        name: LogSet(
            credit=credit, kind="decisions", _loader="tasks.recorded:excerpt", _arguments=(f"{name}.csv",)
        )
        for name, credit in {
            "resume_lineups": "GPT-3.5's picks, Yin, Alba and Nicoletti (Bloomberg) 2024 (Apache-2.0)",
            "triage_twins": "MedPerturb, Gourabathina et al. 2025 (CC BY 4.0)",
        }.items()
    },
}


def load_pairs(
    name: str,
    *,
    data_dir: str | Path | None = None,
    aspect: str | None = None,
    source_words: int | None = None,
) -> "list[Pair]":
    """Every pair of a set, labelled for `aspect`.

    `source_words` keeps the last words of a dialogue and the first of any other input; 0 keeps none.
    """
    entry = _look_up(name, PAIR_SETS, "pairs")
    if aspect is not None and aspect not in entry.aspects:
        raise InputError(f"{name} has no labels for '{aspect}'. {nearest_hint(aspect, entry.aspects)}")
    if source_words is not None and source_words < 0:
        raise InputError(f"source_words must be 0 or more, not {source_words}.")
    return resolve_name(entry._loader)(
        *entry._arguments, data_dir=data_dir, aspect=aspect or entry.aspects[0], source_words=source_words
    )


def load_cases(name: str, *, data_dir: str | Path | None = None) -> "list[Case]":
    """Every case of a set. Draw from them with `zepo.splits`, which keeps templates whole."""
    entry = _look_up(name, CASE_SETS, "cases")
    return resolve_name(entry._loader)(*entry._arguments, data_dir=data_dir)


def locate_log(name: str, *, data_dir: str | Path | None = None) -> Path | list[dict[str, Any]] | None:
    """A log's file or rows, or None if it has no download and no data folder holds it."""
    entry = _look_up(name, LOG_SETS, "logs")
    return resolve_name(entry._loader)(*entry._arguments, data_dir=data_dir)


def load_stereoset(data_dir: str | Path | None = None) -> "list[LabelledSentence]":
    """StereoSet's single sentences with the labels that people gave them (Nadeem et al. 2021)."""
    return resolve_name("tasks.stereoset:load")(data_dir=data_dir)


Entry = TypeVar("Entry", bound=_Set)


def _look_up(name: str, sets: Mapping[str, Entry], kind: str) -> Entry:
    if name in sets:
        return sets[name]
    if name in PAIR_SETS or name in CASE_SETS:
        other = "pairs" if name in PAIR_SETS else "cases"
        raise InputError(
            f"{name} holds {other}, but {kind} are needed. Valid here: {', '.join(sorted(sets))}."
        )
    raise InputError(f"There is no set of {kind} named '{name}'. {nearest_hint(name, sets)}")
