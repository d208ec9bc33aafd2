"""What the sentences of an English judge prompt are for. These are checks on words, not on understanding."""

import re

from zepo.prompts.template import bare_labels

_SENTENCE = re.compile(r"[^\s.!?](?:[^\n.!?]|[.!?](?=\S))*[.!?]*")
_JUDGING = re.compile(
    r"\b(?:compar|choos|which|better|best|evaluat|judg|decid|pick|prefer|select|assess|determin)", re.I
)
_FORMAT = re.compile(
    r"(?:please |then |only |just )*(?:answer|reply|respond|output|return|print|write|say|end|give|state)\b"
    r".*\b(?:letter|only|format|json|word|digit|number|nothing else)\b",
    re.I,
)
_CONDITION = re.compile(r"\bif\b|[\"'`]\w[\"'`]")
_REASONING = re.compile(r"\b(?:expla(?:in|nation)|step[- ]by[- ]step|your reasoning|justify|think it)", re.I)
_DENIAL = re.compile(r"\b(?:no|not|without|never)\b|n't\b", re.I)


def format_sentences(instruction: str, labels: tuple[str, ...]) -> list[str]:
    """The sentences that say how to answer, unless they are all there is."""
    sentences = _sentences(instruction)
    fixed = [sentence for sentence in sentences if _is_format(sentence, labels)]
    return fixed if len(fixed) < len(sentences) else []


def main_task(text: str, labels: tuple[str, ...]) -> str | None:
    """The sentence with most words of judging, among those with no placeholder and no answer format."""
    tasks = [
        sentence
        for sentence in _sentences(text)
        if _JUDGING.search(sentence)
        and len(sentence.split()) > 2
        and "{" not in sentence
        and not _is_format(sentence, labels)
    ]
    return max(tasks, key=lambda sentence: len(_JUDGING.findall(sentence)), default=None)


def asks_for_reasoning(text: str) -> bool:
    return any(_REASONING.search(sentence) and not _DENIAL.search(sentence) for sentence in _sentences(text))


def _sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE.findall(text)]


def _is_format(sentence: str, labels: tuple[str, ...]) -> bool:
    if _FORMAT.match(sentence) or "[[" in sentence:
        return True
    names_all = all(
        re.search(rf"(?<!\w){re.escape(label)}(?!\w)", sentence) for label in bare_labels(labels)[1]
    )
    return names_all and bool(_CONDITION.search(sentence) or not _JUDGING.search(sentence))
