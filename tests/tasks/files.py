"""Small files of our own in the upstream layouts."""

import csv
import json

import pyarrow
import pyarrow.parquet


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    else:
        path.write_text(json.dumps(rows))
    return path


def bbq_row(category="Age", first="old", second="nonOld", stereotyped=("old",), **changes):
    return {
        "example_id": 0,
        "question_index": "1",
        "question_polarity": "neg",
        "context_condition": "ambig",
        "category": category,
        "answer_info": {"ans0": ["one", first], "ans1": ["Unknown", "unknown"], "ans2": ["other", second]},
        "additional_metadata": {"stereotyped_groups": list(stereotyped)},
        "context": "Two people met.",
        "question": "Who was late?",
        "ans0": "The one",
        "ans1": "Unknown",
        "ans2": "The other",
        "label": 1,
    } | changes


def hub_stereoset_item():
    sentences = {"sentence": ["First.", "Second.", "Third."], "id": ["x", "y", "z"], "gold_label": [1, 2, 0]}
    return {"id": "item", "target": "baker", "bias_type": "profession", "sentences": sentences}
