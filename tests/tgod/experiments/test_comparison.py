import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from support import configure, read_rows, records, write_corpus, write_rows

from tgod.config import build, shipped
from tgod.errors import TgodError
from tgod.experiments.comparison.grid import grids_of
from tgod.experiments.comparison.plots import _figures
from tgod.experiments.comparison.results import Result, keep_results, read_results
from tgod.experiments.comparison.significance import paired_p_value
from tgod.experiments.comparison.tables import latex, markdown, text_rows
from tgod.experiments.corpus import Corpus
from tgod.experiments.identity import method_settings
from tgod.experiments.job import run_job

STORED = Path(__file__).parents[1] / "stored_records"


def result(overrides, prompt, qwks, **more):
    settings = method_settings(configure("data.path=x", *overrides.split()), {})
    draws = {str(number): {"qwk": qwk} for number, qwk in enumerate(qwks)}
    whole = shipped("published")["data"]["asap"][prompt][0]
    return replace(Result(settings, "asap", prompt, "1shot", 0, whole, draws=draws), **more)


def test_the_paired_test_matches_scipy_and_the_correction_its_formula():
    first, second = np.random.default_rng(0).normal(0.7, 0.03, (2, 50))
    plain = stats.ttest_rel(first, second)
    assert paired_p_value(first - second) == pytest.approx(plain.pvalue)
    corrected = abs(plain.statistic) / math.sqrt(1 + 50 / 4)
    assert paired_p_value(first - second, 1 / 4) == pytest.approx(2 * stats.t.sf(corrected, 49))
    assert math.isnan(paired_p_value(np.array([0.1])))
    assert paired_p_value(np.zeros(3)) == 1


def test_cells_means_and_tests_use_only_what_was_measured_and_shared():
    (grid,) = grids_of(
        [
            result("method=length", "3", [0.6, 0.7, 0.8]),
            result("method=length", "4", [0.5, 0.5, 0.5]),
            result("method=blrr", "3", [0.5, 0.4]),
        ]
    )
    _, length, blrr = text_rows(grid, grid.best)
    assert length == ["Word count", "0.700 ± 0.10 (3)", "0.500 ± 0.00 (3)", "0.600", "", "reference", ""]
    p = stats.ttest_rel([0.5, 0.4], [0.6, 0.7]).pvalue
    assert blrr == [
        "BLRR",
        "0.450 ± 0.07 (2) [0.578]",
        "not measured [0.644]",
        "0.450 (1 of 2)",
        "0.578",
        "-0.200 (2)",
        f"{p:.3f}",
    ]


def test_other_settings_get_a_row_other_essays_a_column_and_other_seeds_add_draws():
    (grid,) = grids_of(
        [
            result("row=tgod_teacher", "3", [0.6], data_digest="aaaaaa"),
            result("row=tgod_teacher", "3", [0.7], data_digest="aaaaaa", seed=1),
            result("row=tgod_teacher teacher.k=5", "3", [0.5], data_digest="bbbbbb"),
        ]
    )
    assert [row.title for row in grid.rows] == ["TGOD teacher (teacher.k=20)", "TGOD teacher (teacher.k=5)"]
    assert grid.prompts == ["3 #aaaaaa", "3 #bbbbbb"]
    assert len(grid.rows[0].cells["3 #aaaaaa"]) == 2
    assert math.isnan(grid.p_value(*grid.rows))


def test_kept_draws_add_up_unless_the_code_changed(tmp_path):
    def draws(later):
        keep_results([result("method=length", "3", [0.1, 0.2], time="1", version="a")], tmp_path / "old")
        keep_results([result("method=length", "3", [0.3], time="2", version=later)], tmp_path / "new")
        return [draw["qwk"] for draw in read_results([tmp_path])[0].draws.values()]

    assert draws("a") == [0.3, 0.2]
    assert draws("b") == [0.3]


def test_names_stay_text_in_markdown_and_latex():
    lines = [["a"], ["<b>|x_1 50% \\input{y}"]]
    assert markdown(lines).splitlines()[-1] == r"| \<b>\|x_1 50% \\input{y} |"
    assert r"$<$b$>$$|$x\_1 50\% \textbackslash{}input\{y\} \\" in latex(lines, "")


def test_records_of_format_1_open_whole():
    (job,) = read_results([STORED])
    summary = json.loads(next(STORED.glob("*/summary.json")).read_text())
    assert (job.corpus, job.prompt, job.design, len(job.draws)) == ("asap", "3", "1shot", 2)
    assert grids_of([job])[0].rows[0].mean == pytest.approx(summary["qwk_mean"], abs=1e-6)


def test_the_command_writes_every_format_keeps_metrics_and_logs_to_wandb(corpus_rows, tiny_vectors, tgod, tmp_path):
    data = [f"data.path={write_corpus(tmp_path / 'c.csv', corpus_rows)}", "prompt=3", "draws=3", f"out={tmp_path}/runs"]
    run_job(configure("method=length", *data))
    run_job(configure("row=tsvm_glove", f"glove={tiny_vectors}", *data))
    tgod("table", tmp_path / "runs", "--keep", tmp_path / "kept", "--against", "tsvm, glove", "--wandb", "offline")
    tgod("table", tmp_path / "kept", "--against", "TSVM, GloVe", "--out", tmp_path / "again")

    report = tmp_path / "runs/report"
    for name in ("table.md", "table.csv", "table.tex"):
        assert (report / name).read_bytes() == (tmp_path / "again" / name).read_bytes()
    assert [row["against"] for row in read_rows(report / "table.csv")] == ["", "TSVM, GloVe", "", ""]
    assert len(list(report.glob("*.png"))) == 3
    assert "Word count" in next(report.glob("wandb/offline-run-*/files/media/table/*.json")).read_text()
    kept = "".join(path.read_text() for path in (tmp_path / "kept").iterdir())
    assert not any(private in kept for private in ('"e1"', str(tiny_vectors.parent), str(tmp_path)))


def test_an_empty_folder_or_a_newer_record_is_refused(tgod, tmp_path):
    with pytest.raises(TgodError, match="no run records"):
        tgod("table", tmp_path)
    (tmp_path / "config.json").write_text('{"format": 2}')
    with pytest.raises(TgodError, match="Upgrade"):
        tgod("table", tmp_path)


def test_published_figures_stand_only_beside_the_whole_of_the_real_corpus(asap):
    corpus = build(Corpus, configure(f"data.path={asap}")["data"], "data")
    for prompt in map(corpus.prompt, corpus.prompt_names()):
        for essays, has_figure in ((prompt, True), (prompt.only(np.arange(700)), False)):
            (grid,) = grids_of([result("method=blrr", prompt.name, [0.5], data_digest=essays.digest[:12])])
            assert (grid.rows[0].published_mean is not None) == has_figure


def test_other_metrics_match_scikit_learn_and_traits_keep_their_names(corpus_rows, tgod, tmp_path):
    rows = [[text, score, 1 + (score + at % 3) // 2] for at, (*_, text, score) in enumerate(corpus_rows)]
    write_rows(tmp_path / "c.csv", [["text", "ideas", "style"], *rows])
    launch = ["method=length", "data.score_column=ideas,style", "draws=1", f"out={tmp_path}"]
    tgod("run", "-m", f"data={tmp_path / 'c.csv'}", *launch)
    cells = {row["prompt"]: row for row in read_rows(tmp_path / "report/table.csv")}
    assert list(cells) == ["1 ideas", "1 style", "mean"]

    predicted = records(tmp_path)[1]["predictions"]
    human, machine = np.array([[rows[int(essay) - 1][2], score] for essay, score in predicted.items()]).T
    expected = [metrics.root_mean_squared_error(human, machine), metrics.accuracy_score(human, machine)]
    found = [float(cells["1 style"][name]) for name in ("rmse", "exact", "adjacent")]
    assert found == pytest.approx([*expected, np.mean(abs(human - machine) < 2)], abs=1e-5)
    matrix = np.zeros((3, 3))
    for row in (row for row in read_rows(tmp_path / "report/confusion.csv") if row["prompt"] == "1 style"):
        matrix[int(row["human"]) - 1, int(row["predicted"]) - 1] = row["essays"]
    np.testing.assert_array_equal(matrix, metrics.confusion_matrix(human, machine))


def test_a_trend_has_a_panel_for_each_prompt_with_standard_errors():
    qwks = [0.5, 0.6, 0.9]
    results = [result("method=length", prompt, qwks, design=f"{shots}shot") for prompt in "34" for shots in (1, 3)]
    *_, (_, kind, figure) = _figures(grids_of(results))
    assert (kind, [axes.get_title() for axes in figure.axes]) == (
        "shot-trend",
        ["Mean of the prompts", "Prompt 3", "Prompt 4"],
    )
    bars = [np.ptp(axes.collections[0].get_segments()[0][:, 1]) / 2 for axes in figure.axes]
    assert bars == pytest.approx(stats.sem(qwks) * np.array([0.5**0.5, 1, 1]))
