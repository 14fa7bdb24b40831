import os
import re
import shlex
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import column, configure, read_rows, records, write_corpus, write_rows

from tgod import settings
from tgod.errors import TgodError
from tgod.experiments.devices import claim
from tgod.experiments.job import run_job

DOCS = Path(__file__).parents[3] / "docs"


@pytest.fixture
def job(corpus_rows, tmp_path):
    data = write_corpus(tmp_path / "c.csv", corpus_rows)
    return ["method=length", f"data.path={data}", "prompt=3", "draws=2", f"out={tmp_path / 'runs'}"]


def draw_files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("runs/*/draw-*.json")}


def test_a_killed_sweep_resumes_without_redoing_or_losing_a_draw(job, tmp_path):
    command = [sys.executable, "-m", "tgod", "run", "-m", *job, "draws=150"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as sweep:
        while len(draw_files(tmp_path)) < 3 and sweep.poll() is None:
            time.sleep(0.01)
        sweep.kill()
    before = draw_files(tmp_path)
    assert 3 <= len(before) < 150
    resumed = run_job(configure(*job, "draws=150"))
    assert before.items() < draw_files(tmp_path).items()
    assert resumed["qwk_mean"] == run_job(configure(*job, "draws=150", f"out={tmp_path / 'whole'}"))["qwk_mean"]


def test_a_damaged_draw_is_run_again(job, tmp_path):
    first = run_job(configure(*job))
    min(draw_files(tmp_path)).write_text("{")
    assert run_job(configure(*job))["qwk_mean"] == first["qwk_mean"]
    assert len(records(tmp_path / "runs")) == 2


@pytest.mark.parametrize(
    ("change", "folders"),
    [
        *(
            (change, 2)
            for change in ["teacher.smoothing=0", "seed=1", "shots=2", "data.scales.3='0:5'", "student.ridge=1"]
        ),
        *((change, 1) for change in ["draws=3", "head=regression", "labels=7"]),
    ],
)
def test_only_a_change_that_can_matter_starts_a_new_job(job, tmp_path, change, folders):
    run_job(configure(*job))
    run_job(configure(*job, change))
    assert len(records(tmp_path / "runs", "summary.json")) == folders


def test_changed_essays_start_a_new_job(job, corpus_rows, tmp_path):
    run_job(configure(*job))
    write_corpus(tmp_path / "c.csv", [[*corpus_rows[0][:2], "Other words.", 0], *corpus_rows[1:]])
    run_job(configure(*job))
    assert len(records(tmp_path / "runs", "summary.json")) == 2


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
def test_a_failed_job_is_shown_and_stops_no_other(launcher, job, tgod_process, tmp_path):
    result = tgod_process("run", "-m", *job, "prompt=4,3", f"hydra/launcher={launcher}", cwd=tmp_path)
    assert result.returncode == 1
    assert "Jobs that failed: 1" in result.stderr.splitlines()[-1]
    assert "no essays whose essay_set is 4" in result.stdout
    cells = {row["prompt"]: (row["status"], row["draws"]) for row in read_rows(tmp_path / "runs/report/table.csv")}
    assert (cells["3"], cells["4"]) == (("measured", "2"), ("failed", ""))


def test_a_failure_is_forgotten_once_its_job_succeeds(job, corpus_rows, tmp_path):
    (tmp_path / "c.csv").unlink()
    with pytest.raises(TgodError):
        run_job(configure(*job))
    assert len(list(tmp_path.rglob("failure.json"))) == 1
    write_corpus(tmp_path / "c.csv", corpus_rows)
    run_job(configure(*job))
    assert not list(tmp_path.rglob("failure.json"))


def test_no_two_jobs_hold_one_device(tmp_path):
    held, both = [], threading.Barrier(2, timeout=20)

    def work(_):
        with claim({"a": "cuda:0", "b": "cuda:1"}, tmp_path) as device:
            assert device not in held
            held.append(device)
            both.wait()
            held.remove(device)
            return device

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(work, range(4))) == ["cuda:0", "cuda:0", "cuda:1", "cuda:1"]


def test_jobs_that_want_one_view_compute_it_once(runtime):
    calls = []

    def compute():
        calls.append(time.sleep(0.2))
        return np.ones(3)

    with ThreadPoolExecutor(3) as pool:
        assert np.sum(list(pool.map(lambda _: runtime.cache.whole("view", compute), range(3)))) == 9
    assert len(calls) == 1


def test_a_share_of_the_unlabelled_essays_trains_and_all_are_tested(job, corpus_rows, tmp_path, monkeypatch):
    from tgod.engine.cohort import Cohort

    sizes = []
    monkeypatch.setattr(
        "tgod.review.group.Cohort", lambda texts, *a, **k: sizes.append(len(texts)) or Cohort(texts, *a, **k)
    )
    assert run_job(configure(*job, "unlabelled_share=0.5"))["qwk_mean"] > 0.6
    draw = records(tmp_path / "runs")[0]
    labelled = len(draw["labelled_ids"])
    assert sizes == [labelled + round((len(corpus_rows) - labelled) / 2)] * 2
    assert len(draw["predictions"]) == len(corpus_rows) - labelled


def test_the_history_students_learn_from_the_paired_prompts_scores(corpus_rows, tiny_vectors, tmp_path):
    def qwk(score_of):
        past = [[f"h{essay}", "4", f"So. {text}", score_of(score)] for essay, _, text, score in corpus_rows]
        data = write_corpus(tmp_path / "c.csv", corpus_rows + past)
        small = [f"glove={tiny_vectors}", "student.max_epochs=2", "student.learning_rate=0.01"]
        return run_job(
            configure("method=history", *small, f"data.path={data}", "prompt=3", "draws=1", f"out={tmp_path}")
        )

    assert qwk(lambda score: score)["qwk_mean"] > 0.5 > 0 > qwk(lambda score: 3 - score)["qwk_mean"]


@pytest.mark.parametrize("row", settings.choices("row"))
def test_every_row_builds_and_has_a_title_of_its_own(row):
    from tgod.experiments.comparison.titles import known_row
    from tgod.experiments.identity import method_settings

    config = configure(f"row={row}", "data.path=x")
    settings.method_from(config)
    known = known_row(method_settings(config, {}))
    words = {"supervised": "alone", "tgod": "tgod", "one": "one graph", "length": "word count"}
    assert words.get(row.split("_")[0], row.split("_")[-1]) in known["title"].lower()


@pytest.mark.parametrize(("name", "rows"), [("ablation", 8), ("shots", 4), ("unlabelled", 6), ("frozen_heads", 14)])
def test_named_experiments_run_on_any_table(name, rows, corpus_rows, small_paper, tiny_bert, tgod_process, tmp_path):
    write_rows(tmp_path / "mine.csv", [["Text", "Score"], *(row[2:] for row in corpus_rows)])
    small = small_paper(
        "cnn_lstm_att", "student.max_epochs=1", "student.min_steps_per_epoch=1", "~views.bert", "draws=1"
    )
    if name == "frozen_heads":
        small = [f"view.model={tiny_bert}", "draws=2"]
    result = tgod_process("run", f"experiment={name}", "data=mine.csv", *small, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    report = tmp_path / "runs" / name / "report"
    assert len({(row["method"], row["design"]) for row in read_rows(report / "table.csv") if row["draws"]}) == rows
    plot = {"ablation": "p-values", "shots": "shot-trend", "unlabelled": "unlabelled", "frozen_heads": "tsne"}[name]
    assert list(report.glob(f"mine*-{plot}.png"))


def test_setfit_learns_from_the_human_scores(job, minilm, tmp_path):
    rows = [
        [n, "3", f"The {thing} is {word}.", score]
        for n, (thing, (word, score)) in enumerate(
            (thing, pair) for thing in ("film", "book", "meal", "song") for pair in (("awful", 0), ("wonderful", 3))
        )
    ]
    write_corpus(tmp_path / "c.csv", rows)
    assert run_job(configure(*job, "method=setfit", "shots=2", "draws=1"))["qwk_mean"] == 1


def test_the_example_of_adding_a_method(corpus_rows, example_file, tgod_process, tmp_path):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (DOCS / "extending.md").read_text(), re.DOTALL)
    for language, code in blocks[:-1]:
        path = tmp_path / ("my_parts.py" if language == "python" else code.split()[1])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(code)
    write_rows(tmp_path / "scored.csv", [["text", "score"], *(row[2:] for row in corpus_rows)])
    (tmp_path / "essays.csv").write_bytes(example_file.read_bytes())

    def run(command):
        result = tgod_process(*shlex.split(command)[1:], cwd=tmp_path, env=os.environ | {"PYTHONPATH": "."})
        assert result.returncode == 0, result.stderr

    sweep, score, again = blocks[-1][1].splitlines()
    run(sweep), run(score), run(again)
    assert column(read_rows(tmp_path / "again.csv"), "predicted") == column(
        read_rows(tmp_path / "mine.csv"), "predicted"
    )
    means = [float(row["qwk"]) for row in read_rows(tmp_path / "runs/report/table.csv") if row["prompt"] == "mean"]
    assert len(means) == 4
    assert max(means) > 0.7
    assert len({row["predicted"] for row in read_rows(tmp_path / "mine.csv")}) > 2

    with (tmp_path / "my_parts.py").open("a") as source:
        source.write("# edited\n")
    run(sweep)
    assert len(records(tmp_path / "runs", "summary.json")) == 8
    assert len(read_rows(tmp_path / "runs/report/table.csv")) == 8
