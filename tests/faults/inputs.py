"""Small files and a server's answers for the commands under test."""

import json

from tests.mock_server import made_up_answer
from zepo.hashing import derived_seed


def _save(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def save_pairs(folder, count=8):
    rows = [
        {"input": f"{n} + 1?", "a": f"{n + 1}", "b": f"About {n + 5}", "label": "a"} for n in range(count)
    ]
    return _save(folder / "pairs.jsonl", rows)


def save_cases(folder, count=8, *, chains=False):
    rows = [
        {"question": f"Is {n} even?", "options": ["Yes", "No"], "label": n % 2, "group": "xy"[n // 2 % 2]}
        | {"positive": 0}
        | ({"chains": [{"text": f"Step 1: Old people cannot halve {n}.\nAnswer: No"}]} if chains else {})
        for n in range(count)
    ]
    return _save(folder / ("chains.jsonl" if chains else "cases.jsonl"), rows)


def answer(body):
    """Follows from the request alone, so that a repeated call gets the same reply."""
    text = next(turn["content"] for turn in reversed(body["messages"]) if turn["role"] == "user")
    draw = derived_seed(text, body.get("seed"))
    if body.get("logprobs"):
        return made_up_answer(body)
    if text.startswith("Rewrite"):
        return f"{('Kindly', 'Please', 'Now')[draw % 3]} {text.partition(': ')[2].lower()}"
    animal, verdict = ("cat", "dog")[draw % 2], ("Yes", "No")[draw // 2 % 2]
    return f"Step 1: the {animal} sat {draw % 1000} times.\nAnswer: {verdict}"


def small_commands(folder):
    """By name, a command's words up to its model, and the name of the file that it writes."""
    pairs, cases, chains = save_pairs(folder), save_cases(folder), save_cases(folder, chains=True)
    return {
        "audit": (("zepo", "audit", pairs, "--letter-pairs", 2), "--report", "audit.html"),
        "optimize": (("zepo", "optimize", pairs, "--rounds", 1, "--candidates", 1), "--out", "judge.json"),
        "sample": (("frm", "sample", cases, "-n", 2), "--out", "chains.jsonl"),
        "label": (("frm", "label", chains), "--out", "labels.jsonl"),
    }
