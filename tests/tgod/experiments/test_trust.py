"""A result is never older than its code, and never passes for something else."""

import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from support import configure, read_rows, records, write_corpus, write_rows

from tgod import Scorer, TgodError, settings
from tgod.config import build
from tgod.experiments.corpus import Corpus
from tgod.experiments.designs import draw_labels
from tgod.experiments.job import run_job
from tgod.runtime import Runtime

ROOT = Path(__file__).parents[3]
VIEW = """
from dataclasses import dataclass
import numpy as np
from tgod.views.base import PortableView

@dataclass(frozen=True)
class Mine(PortableView):
    def transform(self, state, essays, runtime):
        from helper import measure
        return np.array([[measure(text)] for text in essays.texts], np.float32)
"""


@pytest.fixture
def job(corpus_rows, tmp_path):
    data = write_corpus(tmp_path / "c.csv", corpus_rows)
    return [f"data.path={data}", "prompt=3", "draws=2", f"out={tmp_path / 'runs'}", f"cache_dir={tmp_path / 'cache'}"]


@pytest.fixture
def sweep(job, tgod_process, tmp_path):
    """Runs in a new process, with the test's folder first on the path. Gives the table's only mean."""

    def run(*overrides):
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
        result = tgod_process("run", "-m", *job, *overrides, cwd=tmp_path, env=environment)
        assert result.returncode == 0, result.stderr
        (mean,) = (row for row in read_rows(tmp_path / "runs/report/table.csv") if row["prompt"] == "mean")
        return mean["method"], float(mean["qwk"])

    return run


def test_editing_a_helper_of_a_view_changes_the_result(sweep, tmp_path):
    (tmp_path / "mine.py").write_text(VIEW)
    (tmp_path / "helper.py").write_text("measure = len")
    method = ["method=blrr", "~views.surface", "~views.ngrams", "+views.own._target_=mine.Mine"]
    title, by_length = sweep(*method)
    (tmp_path / "helper.py").write_text("def measure(text): return 0")
    assert (title, by_length > 0.8, sweep(*method)[1]) == ("BLRR with Mine", True, 0)


def test_editing_tgods_own_calibration_changes_the_result(sweep, tmp_path):
    for package in ("tgod", "teachers", "students"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "conf", tmp_path / "tgod/conf")
    assert sweep("method=length")[1] > 0.8
    with (tmp_path / "teachers/calibration.py").open("a") as source:
        source.write("\nright = calibrate\ndef calibrate(merit, *more): return right(-merit, *more)\n")
    assert sweep("method=length")[1] < 0.8


def test_a_rerun_replaces_draws_and_cached_views(job, tmp_path, monkeypatch):
    first = run_job(configure(*job, "method=blrr"))["qwk_mean"]
    for view in ("surface.SurfaceFeatures", "ngram_topics.NgramTopics"):
        monkeypatch.setattr(f"tgod.views.{view}.transform", lambda self, state, essays, _: np.zeros((len(essays), 1)))
    assert run_job(configure(*job, "method=blrr"))["qwk_mean"] == first > 0.5
    assert run_job(configure(*job, "method=blrr", "rerun=true"))["qwk_mean"] == 0
    assert run_job(configure(*job, "method=blrr", "draws=3"))["qwk_mean"] == 0


def test_a_rerun_replaces_rows_that_were_cached_by_text(runtime):
    def read(cache, value):
        return cache.per_text("key", ["a"], lambda texts, _: np.full((1, 1), value), "Reading")[0, 0]

    assert (read(runtime.cache, 1.0), read(runtime.cache, 2.0)) == (1, 1)
    assert (read(replace(runtime.cache, since=time.time()), 3.0), read(runtime.cache, 4.0)) == (3, 3)


@pytest.mark.parametrize(
    ("override", "advice"),
    [
        ("view=minilm", r"\+view@views"),
        ("head.tau=3", "neural student"),
        ("trained_layers=1", "transformer student"),
        ("confidence.rho=0.5", "teacher.genres"),
        ("judge.timeout=5", "judge.model"),
    ],
)
def test_a_setting_that_changes_nothing_is_refused(override, advice, example, job, tgod):
    with pytest.raises(TgodError, match=f"{override} would change nothing.*{advice}"):
        Scorer(overrides=[override]).fit(*example)
    for launch in ([], ["-m", "method=fast,length"]):
        with pytest.raises(TgodError, match=advice):
            tgod("run", *launch, *job, override)


def test_a_setting_that_one_job_of_a_sweep_uses_is_taken(job, tgod, tmp_path):
    with pytest.raises(TgodError, match="design=random"):
        tgod("run", "-m", *job, "method=length", "labels=9")
    tgod("run", "-m", *job, "method=length", "labels=9", "design=anchors,random")
    assert sorted(len(draw["labelled_ids"]) for draw in records(tmp_path / "runs")) == [4, 4, 9, 9]


def test_random_labels_are_never_taken_for_anchors(job):
    prompt = build(Corpus, configure(*job)["data"], "data").prompt("3")
    draws = [draw_labels(prompt, None, "random", 8, 0, number) for number in range(20)]
    assert any(replace(labels, roles=()).for_teacher().anchors.any() for labels in draws)
    assert not any(labels.for_teacher().anchors.any() for labels in draws)


def test_a_killed_worker_ends_the_sweep_with_its_report(job, tgod_process, tmp_path):
    (tmp_path / "mine.py").write_text(VIEW)
    (tmp_path / "helper.py").write_text("import os; os.kill(os.getpid(), 9)")
    run_job(configure(*job, "method=length"))
    doomed = ["method=blrr", "+views.own._target_=mine.Mine", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
    result = tgod_process("run", "-m", *job, *doomed, cwd=tmp_path)
    assert (result.returncode, "Word count" in result.stdout) == (1, True)
    assert result.stderr.splitlines()[-1].startswith("Error: A job was killed")


def test_training_that_is_terminated_does_not_exit_as_a_success(job, tiny_vectors, tmp_path):
    script = (
        "import os; from tgod.training.run import TrainingRun; from tgod.cli import main\n"
        f"TrainingRun.end_epoch = lambda *_: os.kill(os.getpid(), {int(signal.SIGTERM)}); main()"
    )
    command = [sys.executable, "-c", script, "run", *job, "method=supervised", f"glove={tiny_vectors}"]
    assert subprocess.run(command, cwd=tmp_path, check=False).returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize("variable", ["SLURM_JOB_GPUS", "CUDA_VISIBLE_DEVICES"])
def test_a_job_that_was_given_a_gpu_never_runs_on_the_cpu(variable, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv(variable, "0")
    with pytest.raises(TgodError, match="given a GPU"):
        _ = Runtime("auto", "auto", None).device
    assert Runtime("cpu", "auto", None).device.type == "cpu"


@pytest.mark.parametrize("path", [r"\\server\share\new essays.csv", "it's, = here.csv", "C:\\ends\\"])
def test_a_path_reaches_hydra_as_it_was_typed(path):
    assert OverridesParser.create().parse_override(f"path={settings.literal(path)}").value() == path


def test_a_module_that_hides_one_of_ours_is_named(tgod_process, tmp_path):
    (tmp_path / "students.py").write_text("names = []")
    result = tgod_process("score", write_rows(tmp_path / "a.csv", [["text"]]), "--out", "b.csv", cwd=tmp_path)
    assert result.stderr.strip() == (
        f"Error: {tmp_path / 'students.py'} hides tgod's own package 'students'. "
        "Rename it, or run tgod from another folder."
    )


def test_a_resumed_job_is_one_wandb_run(job, tmp_path):
    for draws in (1, 2):
        run_job(configure(*job, "method=length", "wandb.mode=offline", f"draws={draws}", f"data.name={'n' * 200}"))
    files = list(tmp_path.glob("runs/wandb/offline-run-*/run-*.wandb"))
    assert {file.name for file in files} == {f"run-{records(tmp_path / 'runs', 'wandb.json')[0]['id']}.wandb"}
    assert list(tmp_path.glob("runs/wandb/offline-run-*/files/media/table/confusion*"))
