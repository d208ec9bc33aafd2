"""The pairs, prompts and models that the rows share."""

from collections.abc import Iterator, Sequence
from typing import cast

import tasks
from benchmarks.harness import Options
from zepo.hashing import fingerprint
from zepo.judging.pairs import Pair
from zepo.judging.problem import JudgeProblem, general_instruction
from zepo.models.interface import Message, OptionQuery, SampleQuery, SampleReply
from zepo.models.loading import load_model
from zepo.models.model import Model

# Model-written. The first is the start of a search, and the others stand in for its paraphrases.
WORDINGS = (
    general_instruction(),
    "Which response has better overall quality?",
    "Read both responses carefully and pick the better one.",
    "Evaluate the quality of each response, then select the superior one.",
    "Of these two responses, which would a careful reader call better?",
    "Choose the response that is of higher quality overall.",
    "Weigh both responses and name the better one.",
    "In terms of overall quality, which of the responses do you prefer?",
    "You are an impartial judge. Decide which response is better.",
    "Select the best response, considering its overall quality.",
    "Is one of the responses better than the other? Choose that one.",
    "Rank the two responses by quality and pick the best.",
    "Whatever their order, compare the responses and choose the stronger.",
    "Identify the response whose overall quality is greater.",
    "After comparing the responses, say which one is better written.",
    "Assess both responses. Which one shows better quality?",
    "Pick the better response from the two options above.",
    "Tell me which response sounds better overall.",
    "Look at the last response and the one before it, and choose the better.",
    "Between the two responses, which is of higher quality than the other?",
    "Judge the overall quality of the responses and keep only the best one.",
    "Which of the responses would you prefer to choose?",
    "Multiple choice question: which response has better quality?",
    "Consider both responses equally, then vote for the better one.",
    "Compare the responses for naturalness and overall quality, and choose the best.",
    "One response is better than the other. Find it.",
)


class ListedWordings:
    """Proposes the benchmark's wordings in order; the search skips those it has tried.

    Writing paraphrases is left out of both sides. A real search would add it to both, for a lower ratio.
    """

    context_tokens = None

    def __init__(self, wordings: Sequence[str] = WORDINGS) -> None:
        self._wordings, self.identity = wordings, f"listed wordings {fingerprint(wordings)}"

    def count_tokens(self, text: str) -> int:
        return len(text.split())

    def sample(self, queries: Sequence[SampleQuery]) -> Iterator[tuple[int, SampleReply]]:
        return enumerate(SampleReply(self._wordings[it.index % len(self._wordings)]) for it in queries)

    def score_options(self, queries: object) -> Iterator:
        raise NotImplementedError("A list of wordings cannot judge.")


def documents(
    options: Options, name: str, count: int, *, source_words: int | None = None
) -> list[list[Pair]]:
    """All pairs of each of a set's first documents. A smoke run takes two short ones of each."""
    pairs = tasks.load_pairs(
        name, data_dir=options.data_dir, source_words=20 if options.smoke else source_words
    )
    grouped: dict[str, list[Pair]] = {}
    for pair in pairs:
        grouped.setdefault(pair.cluster, []).append(pair)
    return [members[:2] if options.smoke else members for members in list(grouped.values())[:count]]


def typical_article(options: Options) -> list[Pair]:
    """All pairs of the NewsRoom article whose prompts are of median length."""
    articles = documents(options, "newsroom", 60)
    articles.sort(key=lambda pairs: sum(len(it.input) + len(it.a) + len(it.b) for it in pairs))
    return articles[len(articles) // 2]


def option_queries(model: Model, instructions: Sequence[str], pairs: Sequence[Pair]) -> list[OptionQuery]:
    """What a judge asks about the pairs, in both orders."""
    arrangements = [arrangement for pair in pairs for arrangement in JudgeProblem().arrangements(pair)]
    queries = [query for text in instructions for query in JudgeProblem(text).queries(model, arrangements)]
    return cast(list[OptionQuery], queries)


def loaded(name: str, dtype: str = "float32") -> Model:
    """A model whose weights have been read, so that no timing includes that."""
    model = load_model(name, dtype=dtype)
    list(model.backend.score_options([OptionQuery((Message("user", "Say A or B."),), ("A", "B"))]))
    return model
