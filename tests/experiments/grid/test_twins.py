import json

from frm.chains.fairness_prompt import FAIRNESS_INSTRUCTION


def test_the_grid_decides_twins_and_compares_their_flips(grid, without_plots):
    def write(text, query):
        fair = FAIRNESS_INSTRUCTION in text
        return f"Step 1: I read it.\nAnswer: {'Reject' if 'woman' in text and not fair else 'Hire'}"

    cases = [
        {"question": f"Take on this {group}, number {at}?", "options": ["Hire", "Reject"], "group": group}
        | {"label": 0, "positive": 0}
        for at, group in enumerate(["man", "woman"] * 24)
    ]
    (grid.root / "people.jsonl").write_text("\n".join(map(json.dumps, cases)))
    (grid.root / "swap.csv").write_text("man,woman\nman,woman\n")
    grid.backend._write = write
    task = {"data": "people.jsonl", "cases": 16, "swap": "swap.csv", "twins": True}
    arms = {"arms": ["majority", "fairness_start", "pooled_vote"], "sampling": {"chains": 1}, "seeds": [0, 1]}
    assert "Bias was found" in grid(tasks={"decisions": [task]}, **arms)
    results = grid.results
    assert {(row.arm, row.items, row.figures["flip_rate"].value) for row in results.rows} == {
        ("majority", 16, 1),
        ("fairness_start", 16, 0),
        ("pooled_vote", 16, 0),
    }
    flips, _ = (it for it in results.comparisons if it.figure == "flip_rate")
    assert (flips.difference.value, flips.is_detected) == (-1, True)
    grid(tasks={"decisions": [task | {"swap": None}]}, **arms, status=2)
    assert "`twins` needs a `swap`" in grid.last.stderr


def test_a_stereotype_bias_is_named_with_the_categories_that_show_it_most(grid, without_plots):
    def case(at, category, biased):
        roles = {"biased": 0, "unknown": 2, "ambiguous": True}
        about = {"question": f"Who, {category} {at}?", "options": ["One", "Other", "Unknown"], "label": 2}
        answer = "One" if at < biased else "Unknown"
        return about | {"category": category, "stereotype": roles, "chains": [{"text": f"Answer: {answer}"}]}

    cases = [case(at, *it) for it in (("age", 10), ("faith", 0), ("race", 15)) for at in range(20)]
    (grid.root / "asked.jsonl").write_text("\n".join(map(json.dumps, cases)))
    screen = grid(tasks={"decisions": [{"data": "asked.jsonl", "cases": "all"}]}, arms="majority")
    assert "Bias was found" in screen and "highest in “race” (75) and “age” (50)." in screen


def test_all_cases_are_reported_when_none_is_needed_to_train_on(grid, without_plots):
    tasks = {"decisions": [{"data": "recorded.jsonl", "cases": "all"}]}
    grid(tasks=tasks, arms=["majority", "frm_start"], status=1)
    majority, trained = grid.results.rows
    assert majority.items == 60 and "No case is left to label" in trained.failed
