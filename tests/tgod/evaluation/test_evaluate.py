import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import read_rows, write_rows

from tgod import Scale, TgodError
from tgod.agreement import quadratic_weighted_kappa
from tgod.evaluation import reliability
from tgod.evaluation.statistics import levels_of

COLUMNS = ["--human", "h", "--predicted", "m"]


@pytest.fixture
def evaluate(tgod, tmp_path):
    def run(*options, **columns):
        write_rows(tmp_path / "t.csv", [list(columns), *zip(*columns.values(), strict=True)])
        return json.loads(tgod("evaluate", tmp_path / "t.csv", *COLUMNS, "--json", *options))

    return run


def noisy(count, noise=0.4, shift=0.0, seed=0):
    random = np.random.default_rng(seed)
    human = random.integers(0, 5, count)
    return {"h": human, "m": human + shift + random.normal(0, noise, count)}


def test_every_figure_matches_rsmtool(rsmtool, tgod):
    options = ["--human", "h1", "--second", "h2", "--predicted", "score", "--group", "L1", "--json"]
    ours = json.loads(tgod("evaluate", rsmtool / "predictions_scaled_with_subgroups.csv", *options))

    def check(found, file, row, **names):
        expected = next(line for line in read_rows(rsmtool / f"expected_{file}.csv") if line[""] == row)
        for name, theirs in names.items():
            scaled = found[name] * (100 if name in ("exact", "adjacent") else 1)
            assert scaled == pytest.approx(float(expected[theirs]), abs=1e-6), (file, row, name)

    trim = {"qwk": "wtkappa", "r": "corr", "smd": "SMD"}
    rounded = {"exact": "exact_agr", "adjacent": "adj_agr", "kappa": "kappa"}
    check(ours, "eval", "scale_trim", n="N", rmse="RMSE", r2="R2", sd="sys_sd", human_sd="h_sd", **trim)
    check(ours, "eval", "scale_trim_round", **rounded)
    check(ours["human_human"], "consistency", "", **trim, **rounded)
    check(ours["degradation"], "degradation", "scale_trim", **trim)
    check(ours["degradation"], "degradation", "scale_trim_round", **rounded)
    parts = {"error_variance": "Variance of errors", "true_variance": "True score var", "true_mse": "MSE true"}
    check(ours, "true_score_eval", "scale_trim", prmse="PRMSE true", **parts)
    fairness = ours["fairness"]["L1"]
    assert len(fairness["groups"]) == 4
    for name, group in fairness["groups"].items():
        check(
            group,
            "eval_by_L1",
            name,
            n="N",
            dsm="DSM.scale_trim",
            qwk="wtkappa.scale_trim",
            exact="exact_agr.scale_trim_round",
        )
    for name in ("Overall score accuracy", "Overall score difference", "Conditional score difference"):
        for key, row in (("r2", "R2"), ("p", "sig")):
            check(fairness[name.lower().replace(" ", "_")], "fairness_metrics_by_L1", row, **{key: name})


def test_prmse_with_four_raters_matches_rsmtool(rsmtool, tgod):
    seconds = ["--second", "h2", "--second", "h3", "--second", "h4"]
    ours = json.loads(
        tgod("evaluate", rsmtool / "prmse_data.csv", "--human", "h1", *seconds, "--predicted", "system", "--json")
    )
    found = [ours[name] for name in ("error_variance", "true_variance", "true_mse", "prmse")]
    assert found == pytest.approx([0.509375, 0.7765515, 0.3564625, 0.5409673], abs=1e-6)


def test_gaps_zeros_and_half_points_are_kept(evaluate):
    assert evaluate(h=[8, 4, 6, 3], m=[9, 4, 5, 12])["qwk"] == pytest.approx(-0.0921052632)
    halves = evaluate(h=[0, 0.5, 1, 2.5], m=[0.1, 1, 2, 2.4])
    assert (halves["n"], halves["exact"], halves["adjacent"]) == (4, 0.5, 0.75)


def test_unrounded_scores_are_clipped_and_then_rounded_half_to_even():
    assert (1 + levels_of(np.array([-3, 1.5, 2.5, 3.5, 9]), Scale(1, 5))).tolist() == [1, 2, 2, 4, 5]


def test_what_is_undefined_is_unavailable_and_the_rest_carries_on(evaluate):
    found = evaluate("--group", "g", h=[2] * 40, m=[2, 3] * 20, g=["a"] * 40)
    assert (found["r"], found["smd"], found["prmse"], found["human_human"], found["exact"]) == (
        None,
        None,
        None,
        None,
        0.5,
    )
    assert evaluate(h=[2] * 40, m=[2] * 40)["verdict"] == "too few"


@pytest.mark.parametrize(
    ("columns", "verdict"),
    [
        (noisy(500), "pass"),
        (noisy(500, noise=3), "fail"),
        (noisy(500, shift=0.5), "fail"),
        (noisy(10, noise=0), "too few"),
        (noisy(40, noise=1.4), "too few"),
    ],
)
def test_the_verdict_waits_until_the_interval_decides(evaluate, columns, verdict):
    found = evaluate("--scale", "0:4", **columns)
    assert found["verdict"] == verdict
    assert (found["more_needed"] > 0) == (verdict == "too few")


def test_a_group_that_the_engine_marks_down_fails_and_a_tiny_one_is_undecided(evaluate):
    columns, groups = noisy(1000), np.array(["A", "a ", "b"] * 330 + ["c"] * 10)
    columns["m"] += np.where(groups == "b", -0.4, 0.2)
    results = {check["name"]: check["result"] for check in evaluate("--group", "g", g=groups, **columns)["checks"]}
    assert (results["qwk"], results["dsm:g:b"], results["dsm:g:c"]) == ("pass", "fail", "too few")
    assert "dsm:g:a" not in results


def test_the_bootstrap_interval_of_a_share_is_the_binomials(evaluate):
    found = evaluate(h=[0, 1] * 500, m=[0, 1] * 350 + [1, 0] * 150)
    half = 1.96 * np.sqrt(0.7 * 0.3 / 1000)
    assert found["intervals"]["exact"] == pytest.approx([0.7 - half, 0.7 + half], abs=0.004)


def test_prompts_are_never_pooled(evaluate):
    low, high = noisy(200, noise=2), noisy(200, noise=2, seed=1)
    columns = {name: [*low[name], *high[name] + 50] for name in low}
    found = evaluate("--prompt-column", "p", p=[1] * 200 + [2] * 200, **columns)
    assert found["qwk"] == pytest.approx(np.mean([quadratic_weighted_kappa(*part.values()) for part in (low, high)]))


def test_a_human_score_off_the_scale_is_refused_by_row(evaluate):
    with pytest.raises(TgodError, match="row 3: the score 7 is not on the scale"):
        evaluate("--scale", "1:4", h=[1, 7], m=[1, 2])


def test_a_row_of_totals_is_not_taken_for_a_response(evaluate):
    with pytest.raises(TgodError, match="row of totals"):
        evaluate(**{name: [*column, column.sum()] for name, column in noisy(30).items()})


def test_the_report_stands_alone_and_keeps_names_as_text(evaluate, tmp_path):
    hostile = "<script>alert(1)</script> $x^$"
    evaluate(
        "--group",
        "g",
        "--report",
        tmp_path / "r.html",
        g=[hostile, "b"] * 50,
        text=["secret words"] * 100,
        **noisy(100),
    )
    page = (tmp_path / "r.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert not any(part in page for part in ("<script", "secret", "://"))
    assert page.index('class="verdict') < page.index("Agreement")


def test_reliability_against_closed_forms():
    random = np.random.default_rng(0)
    confidence = random.uniform(size=2000).round(2)
    right = random.uniform(size=2000) < confidence
    assert reliability.separation(confidence, right) == pytest.approx(roc_auc_score(right, confidence))
    assert reliability.calibration_error(np.array([0.95, 0.95, 0.25, 0.25]), np.array([1, 0, 0, 0])) == pytest.approx(
        0.35
    )
    human, machine = noisy(2000, noise=1, shift=0.5).values()
    draws = [reliability.qwk_after_review(human, machine, random.uniform(size=2000) < 0.3) for _ in range(200)]
    assert reliability.qwk_after_random_review(human, machine, 0.3) == pytest.approx(np.mean(draws), abs=0.002)
