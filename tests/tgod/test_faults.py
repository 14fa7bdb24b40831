import re
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import torch
from support import read_rows, write_records, write_rows

from teachers import neighbours
from tgod import Scorer, TgodError, limits
from tgod.settings import Options
from tgod.tables import table
from tgod.text import essays

SCORE = ["score", "essays.csv", "--out", "out.csv", "--save", "model"]
KILLED_AT_RENAME = """
import os, sys
from tgod.cli import main
left = int(sys.argv.pop(1))
def dying(real):
    def call(source, target, **options):
        global left
        # Files inside a draft folder are not yet anyone's.
        left -= ".tgod-" not in os.path.dirname(target)
        return real(source, target, **options) if left >= 0 else os.kill(os.getpid(), 9)
    return call
os.rename, os.replace = dying(os.rename), dying(os.replace)
main()
"""


@pytest.fixture
def earlier(tgod, tmp_path, monkeypatch, example_file):
    """The bytes of a first run's output, which also left a model and a cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TGOD_CACHE", str(tmp_path / "cache"))
    shutil.copy(example_file, "essays.csv")
    tgod(*SCORE)
    return Path("out.csv").read_bytes()


def check_all_is_usable(earlier, tgod):
    assert Path("out.csv").read_bytes() == earlier
    tgod("score", "essays.csv", "--model", "model", "--out", "again.csv")
    assert Path("again.csv").read_bytes() == earlier
    tgod(*SCORE)
    assert Path("out.csv").read_bytes() == earlier


@pytest.mark.parametrize("renames", [0, 1, 2])
def test_a_kill_at_any_step_of_writing_leaves_everything_usable(earlier, tgod, renames):
    result = subprocess.run([sys.executable, "-c", KILLED_AT_RENAME, str(renames), *SCORE], check=False)
    assert result.returncode == -signal.SIGKILL
    check_all_is_usable(earlier, tgod)


@pytest.mark.parametrize(
    "arguments",
    [
        SCORE,
        SCORE[:4],
        [*SCORE[:4], "--model", "model"],
        [*SCORE, "--language", "en"],
        [*SCORE[:3], "out.xlsx"],
        [*SCORE[:3], "out.parquet"],
    ],
    ids=["model", "output", "streamed", "cache", "xlsx", "parquet"],
)
def test_a_full_disk_gets_a_message_and_leaves_everything_usable(earlier, tgod, tgod_process, arguments):
    result = tgod_process(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)))
    assert result.stderr.splitlines()[-1].startswith("Error: Cannot write"), result.stderr
    assert "Traceback" not in result.stderr
    assert not list(Path().rglob(".tgod-*"))
    check_all_is_usable(earlier, tgod)


def test_two_processes_share_an_empty_cache_and_a_damaged_one_is_rebuilt(earlier, tgod):
    shutil.rmtree("cache")
    runs = [subprocess.Popen([sys.executable, "-m", "tgod", *SCORE[:3], f"{name}.csv"]) for name in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes() == earlier
    for entry in Path("cache").glob("*.safetensors"):
        entry.write_bytes(entry.read_bytes()[:-1] + b"\xff")
    check_all_is_usable(earlier, tgod)


def test_nothing_needs_the_network_once_the_models_are_cached(example, minilm, monkeypatch, tmp_path):
    overrides = ["+view@views.extra=minilm", "views.extra.layer=1", f"cache_dir={tmp_path}"]
    Options(overrides=overrides).compose()[0].method.sources_used()
    attempts = []
    for name in ("connect", "connect_ex"):
        monkeypatch.setattr(socket.socket, name, lambda *arguments: attempts.append(arguments))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments, **_: attempts.append(arguments))
    Scorer(overrides=overrides).fit(*example).predict(example[0])
    assert not attempts


def test_the_fast_method_never_imports_torch(earlier):
    code = (
        "import sys, atexit; atexit.register(lambda: print('torch' in sys.modules)); from tgod.cli import main; main()"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, *SCORE, "--method", "fast"], text=True).strip() == "False"
    )


def test_a_cohort_of_five_is_ranked_soundly(example):
    texts = sorted(example[0], key=len)[5::12]
    scores = Scorer(scale="1:5").fit(texts, [1, None, None, None, 5]).transduction_
    assert scores[0] <= scores[2] <= scores[4]
    assert scores[0] < scores[4]


def test_one_enormous_essay_moves_no_other_score(example):
    texts, scores = example
    words = " ".join(texts).split()
    enormous = " ".join(np.random.default_rng(0).choice(words, 25_000))
    plain, joined = (
        Scorer(overrides=["codes.enabled=false"]).fit(texts + more, scores + [None] * len(more))
        for more in ([], [enormous])
    )
    np.testing.assert_array_equal(plain.transduction_, joined.transduction_[:-1])
    assert joined.details_["confidence"][-1] == joined.details([enormous])["confidence"][0]


def respelt(first):
    return lambda text, _: text.translate({ord("a") + n: first + n for n in range(26)})


def in_characters(text, words):
    """A Chinese character for each word, and no spaces."""
    return re.sub(r"([a-z']+) ?", lambda word: chr(0x4E00 + words.setdefault(word[1], len(words))), text)


@pytest.mark.parametrize("script", [respelt(0x430), respelt(0x621), in_characters], ids=["Cyrillic", "Arabic", "Han"])
def test_another_script_is_scored_in_the_same_order(example, script):
    words = {}
    texts = [script(text.lower(), words) + " 🙂\ud83d" for text in example[0]]
    theirs, ours = Scorer(language="none").fit(texts, example[1]).transduction_, Scorer().fit(*example).transduction_
    both = ~np.isnan(theirs + ours)
    assert both.mean() > 0.9
    assert np.corrcoef(theirs[both], ours[both])[0, 1] > 0.85


def test_input_past_a_limit_is_refused_by_name(earlier, tgod, monkeypatch):
    write_rows(Path("long.csv"), [["id", "text", "score"], ["a", "fine", 1], ["b", "word " * 50_000, 2]])
    for options in ([], ["--model", "model"]):
        with pytest.raises(TgodError, match=r"row 3 \(id b\).*limit is 200,000"):
            tgod("score", "long.csv", "--out", "x.csv", *options)
    with pytest.raises(TgodError, match=r"Essay 0.*limit"):
        Scorer.load("model").predict(["word " * 50_000])
    monkeypatch.setattr(limits, "MAX_ESSAYS", 50)
    with pytest.raises(TgodError, match="over 50 rows"):
        tgod(*SCORE)
    tgod("score", "essays.csv", "--out", "x.csv", "--model", "model")


def test_working_in_batches_changes_no_score(example, monkeypatch, tmp_path):
    whole = Scorer(overrides=[f"cache_dir={tmp_path}/a"]).fit(*example).details_
    monkeypatch.setattr(essays, "CHARACTERS_PER_BATCH", 5000)
    np.testing.assert_equal(Scorer(overrides=[f"cache_dir={tmp_path}/b"]).fit(*example).details_, whole)


def test_a_saved_models_memory_hardly_grows_with_the_file(earlier, tgod, monkeypatch):
    monkeypatch.setattr(table, "ROWS_PER_PART", 60)
    monkeypatch.setattr("tgod.tables.formats.text.BLOCK_BYTES", 10_000)
    tgod(*SCORE, "--method", "fast")  # loading a language model would hide the growth
    peaks, sizes = [], []
    for copies in (12, 48):  # below these, the interpreter's own pools are still filling
        sizes.append(write_records(Path("big.csv"), read_rows(Path("essays.csv")) * copies).stat().st_size)
        tracemalloc.start()
        tgod("score", "big.csv", "--model", "model", "--out", f"{copies}.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < (sizes[1] - sizes[0]) / 2


def test_a_full_gpu_shrinks_the_search_or_says_what_to_change(example, small_paper, monkeypatch):
    points, smallest = torch.randn(3000, 4, generator=torch.Generator().manual_seed(0)), neighbours._smallest

    def cramped(values, k):
        if len(values) > 100:
            raise torch.OutOfMemoryError
        return smallest(values, k)

    monkeypatch.setattr(neighbours, "_smallest", cramped)
    expected = torch.cdist(points.double(), points.double()).topk(5, largest=False).indices
    assert (neighbours.exact_search(points, points, 5)[1] == expected).float().mean() > 0.999

    def full(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("students.network.Network.forward", full)
    with pytest.raises(TgodError, match=r"student\.batch_size"):
        Scorer("paper", overrides=small_paper()).fit(*example)
