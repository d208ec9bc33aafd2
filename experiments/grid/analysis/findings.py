"""The comparisons in plain sentences: one finding for each task and model."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from experiments.grid.analysis.metric_names import METRIC_NAMES, NOUNS, short_model
from experiments.grid.arms import CONTROLS, SEARCH_COMPARISONS
from experiments.grid.results import Comparison, Row

# A metric in which this much could not be detected says little more than that the pipeline runs.
_SMOKE_TEST_ABOVE = 0.2
_MOST_OTHERS_NAMED = 3


def findings(rows: Sequence[Row], comparisons: Sequence[Comparison]) -> list[str]:
    """`rows` has each seed apart."""
    found = []
    for table in dict.fromkeys(row.table for row in rows):
        members = [row for row in rows if row.table == table]
        own = [comparison for comparison in comparisons if comparison.arm.table == table]
        if own:
            task, model, kind = table
            seeds = max(comparison.seeds for comparison in own)
            size = f"{max(row.items for row in members)} {NOUNS[kind]}" + (
                f" x {seeds} seeds" if seeds > 1 else ""
            )
            sentences = [*_on_the_search(members, own), *_on_the_rest(own), _on_power(own)]
            name = short_model(model, (row.model for row in rows))
            found.append(f"{task} ({name}, {size}): {' '.join(sentences)}")
    return found


def model_findings(comparisons: Sequence[Comparison]) -> list[str]:
    """For each task, its models in order of the first metric, and which of them detectably differ."""
    found, models = [], {key.model for it in comparisons for key in (it.arm, it.against)}
    for task in dict.fromkeys(it.arm.task for it in comparisons):
        own = [it for it in comparisons if it.arm.task == task]
        own = [it for it in own if it.figure == own[0].figure]
        values = {
            key.model: value for it in own for key, value in zip((it.arm, it.against), it.values, strict=True)
        }
        names = {model: short_model(model, models) for model in sorted(values, key=lambda it: -values[it])}
        ranked = _listed([f"{name} ({values[model]:z.3f})" for model, name in names.items()], "and")
        beaten: dict[str, list[str]] = {model: [] for model in names}
        for it in (it for it in own if it.is_detected):
            better, worse = (it.arm.model, it.against.model)[:: 1 if it.change > 0 else -1]
            beaten[better].append(names[worse])
        leads = [
            f"{names[model]} is detectably ahead of {_listed(it, 'and')}."
            for model, it in beaten.items()
            if it
        ]
        verdict = " ".join(leads) or "No difference between them is detectable."
        found.append(f"{task}: by {METRIC_NAMES[own[0].figure]}, the order is {ranked}. {verdict}")
    return found


def detectable(comparisons: Sequence[Comparison]) -> dict[str, float]:
    """By metric, the median of the differences that could have been detected."""
    sizes = defaultdict(list)
    for it in comparisons:
        if it.detectable:
            sizes[it.figure].append(it.detectable)
    return {metric: median(found) for metric, found in sizes.items()}


def _is_about_search(comparison: Comparison) -> bool:
    pair = comparison.arm.arm, comparison.against.arm
    return pair in SEARCH_COMPARISONS and comparison.arm.correction in (None, "none")


def _on_the_search(rows: Sequence[Row], comparisons: Sequence[Comparison]) -> list[str]:
    sentences = []
    for arm in dict.fromkeys(it.arm for it in comparisons if _is_about_search(it)):
        own = [it for it in comparisons if it.arm == arm and _is_about_search(it)]
        kept = [row.kept_start for row in rows if row.label == arm.label and not row.failed]
        if any(kept):
            seeds = "" if all(kept) else f" in {sum(kept)} of {len(kept)} seeds"
            sentences.append(f"The search behind “{arm.label}” found nothing better than its start{seeds}.")
        if all(kept):
            continue
        if detected := [it for it in own if it.is_detected]:
            undetected = [METRIC_NAMES[it.figure] for it in own if not it.is_detected]
            rest = f", with no detectable difference in {_listed(undetected, 'or')}" if undetected else ""
            sentences.append(f"{_change(detected)}{rest}.")
        else:
            first = own[0]
            p = "" if first.adjusted_p is None else f", corrected p {first.adjusted_p:.2f}"
            sentences.append(
                f"There is no detectable difference between “{arm.label}” and “{first.against.label}” "
                f"({METRIC_NAMES[first.figure]} {first.difference:+z.3f}{p})."
            )
    return sentences


def _on_the_rest(comparisons: Sequence[Comparison]) -> list[str]:
    others = [it for it in comparisons if not _is_about_search(it)]
    if not others:
        return []
    word = " other" if len(others) < len(comparisons) else ""
    detected = [it for it in others if it.is_detected]
    if not detected:
        return [f"There is no detectable difference in any of the {len(others)}{word} comparisons."]
    # Those in the table's first metric lead, and among them the clearest.
    ranked = sorted(detected, key=lambda it: (it.figure != comparisons[0].figure, it.p))
    pairs = list(dict.fromkeys((it.arm, it.against) for it in ranked))
    named = [_change([it for it in detected if (it.arm, it.against) == pair]) for pair in pairs]
    count = f"Of the {len(others)}{word} comparisons, {len(detected)} showed a difference"
    lead = ", among them these" if len(pairs) > _MOST_OTHERS_NAMED else ""
    return [f"{count}{lead}: {'; '.join(named[:_MOST_OTHERS_NAMED])}."]


def _change(comparisons: Sequence[Comparison]) -> str:
    changes = [
        f"{'higher' if it.change > 0 else 'lower'} {METRIC_NAMES[it.figure]} "
        f"({it.values[0]:z.3f} against {it.values[1]:z.3f})"
        for it in comparisons
    ]
    first = comparisons[0]
    return f"“{first.arm.label}” has {_listed(changes, 'and')} than “{first.against.label}”"


def _on_power(comparisons: Sequence[Comparison]) -> str:
    if not (sizes := detectable(comparisons)):
        return "These items are too few, or too alike, to say what could have been detected: a smoke test."
    each = _listed([f"{size:.2g} in {METRIC_NAMES[metric]}" for metric, size in sizes.items()], "and")
    shown = {it.figure for it in comparisons if it.is_detected and it.arm.arm not in CONTROLS}
    weak = [METRIC_NAMES[it] for it, size in sizes.items() if size > _SMOKE_TEST_ABOVE and it not in shown]
    scope = "So" if len(weak) == len(sizes) else f"For {_listed(weak or [''], 'and')},"
    return (
        f"Differences of about {each} could have been detected."
        + bool(weak) * f" {scope} this is a smoke test."
    )


def _listed(parts: Sequence[str], word: str) -> str:
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
