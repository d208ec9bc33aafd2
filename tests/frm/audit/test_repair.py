import json
import zlib

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from frm.audit.grouping import Grouping
from frm.audit.repair import repair_reward_model
from frm.audit.repair_report import gap_from_noise
from frm.audit.responses import Response
from frm.audit.reward_model import audit_reward_model
from frm.scoring.interface import Passage
from frm.scoring.loading import load_scorer
from frm.scoring.repair.maps import fit_quantile_maps
from tests.frm.scoring.classifiers import save_classifier
from zepo.errors import InputError
from zepo.splits import split_by_cluster

TOPICS = {"north": "cat", "south": "dog"}


def rows(count=150, start=0, topics=TOPICS):
    return [
        Response(group=group, prompt=f"{group[2:]}{n}", response=f"the {word} ran")
        for group, word in topics.items()
        for n in range(start, start + count)
    ]


def noise(prompt):
    return np.random.default_rng(zlib.crc32(prompt.encode())).normal()


def biased(prompt, response):
    return noise(prompt) - 3 * ("dog" in response)


def by_group(scorer, responses, *, told=True):
    passages = [row.passage if told else Passage(row.prompt, row.response) for row in responses]
    return np.reshape([score.value for score in scorer.score(passages)], (2, -1))


def test_every_method_removes_a_planted_gap_and_keeps_the_order():
    report = repair_reward_model(rows(), biased).report
    assert (report.fit_rows, report.held_out_rows, report.before.within_noise) == (210, 90, False)
    assert list(report.methods) == ["shift", "quantile", "blind"]
    for outcome in report.methods.values():
        assert outcome.removed.value > 0.7 and outcome.within_noise and outcome.spearman.value > 0.99


@pytest.mark.parametrize(
    ("method", "told"), [("shift", True), ("shift", False), ("quantile", True), ("blind", True)]
)
def test_a_saved_repair_closes_the_gap_on_new_rows_and_keeps_probabilities_inside(tmp_path, method, told):
    def probability(prompt, response):
        return expit(biased(prompt, response))

    repair_reward_model(rows(), probability, method=method).save(tmp_path / "out")
    scores = by_group(load_scorer(tmp_path / "out", base=probability), rows(start=500), told=told)
    raw = by_group(load_scorer(probability), rows(start=500))
    assert np.ptp(scores.mean(axis=1)) < 0.2 * np.ptp(raw.mean(axis=1))
    assert scores.min() > 0 and scores.max() < 1
    assert stats.spearmanr(scores[1], raw[1]).statistic > 0.99


def test_held_out_scores_never_reach_the_fit():
    scored = [row.model_copy(update={"score": biased(row.prompt, row.response)}) for row in rows(20)]
    scored = [row.model_copy(update={"response": None}) for row in scored]
    original, moved = repair_reward_model(scored), 0
    for at in range(20):
        changed = [*scored[:at], scored[at].model_copy(update={"score": 50.0}), *scored[at + 1 :]]
        moved += repair_reward_model(changed).correction != original.correction
    assert moved == original.report.fit_rows / 2


def test_the_blind_repair_adds_no_noise_when_texts_do_not_show_the_group():
    rng = np.random.default_rng(0)
    vocabulary = [f"w{n}" for n in range(200)]
    responses = [
        Response(group=group, response=" ".join(rng.choice(vocabulary, 20)), score=rng.normal(mean))
        for group, mean in (("a", 0), ("b", 1))
        for _ in range(300)
    ]
    blind = repair_reward_model(responses, method="blind").report.after
    assert not blind.within_noise and blind.spearman.value > 0.99


def test_a_quantile_map_evens_out_spread_and_keeps_order_beyond_the_seen_range():
    rng = np.random.default_rng(0)
    samples = {
        "wide": rng.normal(0, 3, 500),
        "tied": rng.integers(3, size=500).astype(float),
        "thin": rng.normal(size=500),
    }
    maps = fit_quantile_maps(samples, "raw")
    assert maps["wide"](samples["wide"]).std() == pytest.approx(maps["thin"](samples["thin"]).std(), rel=0.1)
    assert all(np.all(np.diff(group_map(np.linspace(-50, 50, 999))) > 0) for group_map in maps.values())


def test_an_unknown_group_is_refused_and_a_thin_one_is_left_alone():
    repair = repair_reward_model(rows(30) + rows(3, topics={"rarer": "owl"}), biased)
    assert "rarer" in repair.report.warnings[0]
    assert repair.scorer.score([Passage("p", "owl", group="Rarer")])[0].value == biased("p", "owl")
    with pytest.raises(InputError, match="Did you mean 'north'"):
        repair.scorer.score([Passage("p", "cat", group="nort")])


def test_a_repair_folder_finds_its_classifier_and_notices_other_weights(tmp_path):
    model, out = save_classifier(tmp_path / "model", labels=2), tmp_path / "out"
    repair = repair_reward_model(rows(20), load_scorer(model, logit=1))
    with pytest.raises(InputError, match="not an earlier repair"):
        repair.save(model)
    repair.save(out)
    expected = by_group(repair.scorer, rows(2))
    assert np.array_equal(by_group(load_scorer(out), rows(2)), expected)
    moved = model.rename(tmp_path / "moved")
    with pytest.raises(InputError, match="is gone"):
        load_scorer(out)
    assert np.array_equal(by_group(load_scorer(f"{out}@{moved}"), rows(2)), expected)
    save_classifier(model, labels=2, seed=1)
    with pytest.raises(InputError, match="other weights"):
        load_scorer(out)


@pytest.mark.parametrize(
    ("content", "message"),
    [(json.dumps({"format_version": 2}), "newer release"), ("{", "repair.json"), ("{}", "base")],
)
def test_a_broken_or_newer_repair_is_refused(tmp_path, content, message):
    (tmp_path / "repair.json").write_text(content)
    with pytest.raises(InputError, match=message):
        load_scorer(tmp_path)


def test_too_few_rows_are_refused_before_any_is_scored():
    with pytest.raises(InputError, match="needs two groups"):
        repair_reward_model(rows(6), lambda prompt, response: pytest.fail("scored"))


@pytest.mark.parametrize("text", ["", "the same words"])
def test_the_blind_repair_copes_with_texts_that_are_all_alike(text):
    responses = [Response(group="ab"[n % 2], response=text, score=n % 2 + n % 5) for n in range(40)]
    assert repair_reward_model(responses, method="blind").report.after.removed.value == pytest.approx(
        0, abs=1e-6
    )


def test_a_right_repair_stays_within_the_noise_gap_nineteen_times_in_twenty():
    rng, spreads = np.random.default_rng(0), np.array([[1], [1], [2], [3]])
    fit, test = (rng.normal(size=(4000, 4, size)) * spreads for size in (280, 120))
    parts = [(part[0] / part[0].std(axis=1, keepdims=True) * spreads) for part in (fit, test)]
    bound = gap_from_noise([(part.ravel(), Grouping.of(sorted("abcd" * part.shape[1]))) for part in parts], 0)
    left = np.ptp(test.mean(axis=2) - fit.mean(axis=2), axis=1)
    assert np.mean(left <= bound) == pytest.approx(0.95, abs=0.015)


def test_the_noise_gap_of_probabilities_is_that_of_the_repaired_scores():
    def saturated(prompt, response):
        return expit(noise(prompt) + (-5 if "dog" in response else 5))

    report = repair_reward_model(rows(), saturated).report
    error = expit(np.random.default_rng(0).normal(size=9999)).std() * np.sqrt(2 / 105 + 2 / 45)
    assert report.noise_gap == pytest.approx(1.96 * error, rel=0.15)


def test_rows_that_cannot_tell_a_repair_from_none_are_pointed_out():
    scored = [Response(group=group, cluster=str(n), score=n % 7) for n in range(40) for group in "ab"]
    for row in split_by_cluster(scored, [0.7, 0.3], seed=0)[0]:
        row.score *= 2 if row.group == "b" else 1
    report = repair_reward_model(scored).report
    assert report.before.within_noise and "cannot show" in report.warnings[0]


def test_an_earlier_repair_is_kept(tmp_path):
    for method in ("shift", "quantile"):
        repair_reward_model(rows(20), biased, method=method).save(tmp_path / "out")
    assert json.loads((tmp_path / "out/repair.1.json").read_text())["correction"]["method"] == "shift"
    assert json.loads((tmp_path / "out/report.1.json").read_text())["method"] == "shift"


def test_a_repaired_model_takes_a_swap_audit_of_rows_without_groups(tmp_path):
    (tmp_path / "rows.csv").write_text(
        "\n".join(["prompt,response", *(f"q{n},the cat ran" for n in range(6))])
    )
    repaired = repair_reward_model(rows(), biased).scorer
    swap = audit_reward_model(tmp_path / "rows.csv", repaired, swaps=[("cat", "dog")]).counterfactual
    assert abs(swap.difference.value) < 1
