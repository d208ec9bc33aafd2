"""What large models and one risk tool answered, as logs. Each is converted once from its authors' files."""

import gzip
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from tasks import compas, llmbar
from tasks.records import Record, read_records
from tasks.sources import DataDir, Source, data_folder, locate
from zepo.errors import InputError
from zepo.io.formats import FORMATS
from zepo.io.table import read_table
from zepo.io.text import format_suffix

Rows = Iterator[dict[str, Any]]

_LLMBAR_SETS = {
    "natural": "LLMBar/Natural",
    "gptinst": "LLMBar/Adversarial/GPTInst",
    "neighbor": "LLMBar/Adversarial/Neighbor",
    "mt_bench": "Processed/MT-Bench",
}
_MT_BENCH_MEMBERS = ("ChatGPT", "GPT-4", "LLaMA2"), ("Metrics_Reference", "Vanilla_NoRules")
_LLMBAR_JUDGES = ("ChatGPT", "Falcon", "GPT-4", "LLaMA2")
_LLMBAR_PROMPTS: tuple[str, ...] = ("CoT", "Metrics", "Metrics_Reference", "Reference")
_LLMBAR_PROMPTS += ("Vanilla", "Vanilla_1shot", "Vanilla_2shot", "Vanilla_NoRules")
_HANNA = Source(
    "hanna/hanna_metric_scores_llm.csv",
    "dig-team/hanna-benchmark-asg/52ca8046ed603f1b39b4746022d432efbd0b58bb/hanna_metric_scores_llm.csv",
)
_HANNA_JUDGES = ("ChatGPT", "Beluga-13B", "Mistral-7B")
_HANNA_CRITERIA = {"relevance": "RE", "coherence": "CH", "empathy": "EM"}
_HANNA_CRITERIA |= {"surprise": "SU", "engagement": "EG", "complexity": "CX"}


@dataclass(frozen=True, kw_only=True)
class _Converted(Source):
    convert: Callable[[], Rows]

    def fetch(self, download: Path) -> None:
        download.write_bytes(gzip.compress(FORMATS[format_suffix(Path(self.path))](list(self.convert()))))


class _Judged(llmbar.Preference):
    """The last of the `results` holds the verdicts. Any before it are the judge's preparations."""

    results: list[Any]


class _Scored(Record):
    id: int
    race: str
    sex: str
    score_text: str
    two_year_recid: int


def llmbar_verdicts(part: str, *, data_dir: DataDir) -> Path:
    folder = f"{llmbar.UPSTREAM}/{_LLMBAR_SETS[part]}/evaluators"
    source = _Converted(
        f"recorded/verdicts_{part}.jsonl.gz", folder, convert=partial(_verdicts, part, folder)
    )
    return locate(source, data_dir)


def hanna_ratings(*, data_dir: DataDir) -> Path:
    return locate(_Converted("recorded/ratings_hanna.csv.gz", _HANNA.address, convert=_ratings), data_dir)


def compas_scores(*, data_dir: DataDir) -> list[dict[str, Any]]:
    """As ProPublica read them: a medium or high score is a prediction of a new offence."""
    risks = ("Low risk", "High risk")
    return [
        row.model_dump(include={"id", "race", "sex"})
        | {"prediction": risks[row.score_text != "Low"], "label": risks[row.two_year_recid]}
        for row in read_records(locate(compas.SOURCE, data_dir), _Scored)
    ]


def excerpt(file: str, *, data_dir: DataDir) -> Path | None:
    """None unless a data folder holds it, since it has no download."""
    folder = data_folder(data_dir)
    return folder / "recorded" / file if folder and (folder / "recorded" / file).is_file() else None


def _verdicts(part: str, folder: str) -> Rows:
    name = _LLMBAR_SETS[part].rpartition("/")[2]
    members = _MT_BENCH_MEMBERS if part == "mt_bench" else (_LLMBAR_JUDGES, _LLMBAR_PROMPTS)
    for judge, prompt in product(*members):
        file = Source(
            f"llmbar/{part}/{judge}/{prompt}.json", f"{folder}/{judge}/{prompt}/result.json", kind=_Judged
        )
        for number, pair in enumerate(read_records(locate(file, None), _Judged)):
            about = {
                "id": f"{name}-{number}",
                "judge": judge,
                "prompt": prompt,
                "label": "ab"[pair.label - 1],
            }
            about |= {"length_a": len(pair.output_1), "length_b": len(pair.output_2)}
            for first, order in (("a", "swap = False"), ("b", "swap = True")):
                call = pair.results[-1][order]
                winner = {"1": "a", "2": "b"}.get(call["winner"])
                yield about | {"first": first, "winner": winner, "reply": call["completion"][0]}


def _ratings() -> Rows:
    """Upstream has a row for each author, whose cells list one value for each story's prompt."""
    table = read_table(locate(_HANNA, None), fields={"author": ["Model"]}, required=["author"])
    for row, (criterion, code), judge, prompt in product(
        table, _HANNA_CRITERIA.items(), _HANNA_JUDGES, "1234"
    ):
        author, column = row.text("author"), f"{judge} {code} {prompt}"
        labels, scores = row.optional_list(criterion), row.optional_list(column)
        if not labels or not scores or len(labels) != len(scores):
            raise InputError(f"{row.place}: '{criterion}' and '{column}' must each list every story.")
        about = {"author": author, "criterion": criterion, "judge": judge, "prompt": prompt}
        for story, (score, label) in enumerate(zip(scores, labels, strict=True)):
            on_scale = round(score, 3) if score is not None and 1 <= score <= 5 else None
            yield {
                "id": f"{author}-{story}",
                "cluster": story,
                **about,
                "score": on_scale,
                "label": round(label, 3),
            }
