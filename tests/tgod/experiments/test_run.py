import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from support import configure, records, write_corpus

from tgod.config import build
from tgod.experiments.corpus import Corpus
from tgod.experiments.designs import draw_labels
from tgod.experiments.job import run_job
from tgod.tables.table import read_table


def test_a_draw_depends_only_on_seed_prompt_shots_and_number(asap):
    prompt = build(Corpus, configure(f"data.path={asap}")["data"], "data").prompt("8")

    def ids(prompt, seed, shots, number):
        return {prompt.ids[row] for row in draw_labels(prompt, None, "anchors", shots, seed, number).rows}

    backwards = prompt.only(np.arange(len(prompt.ids))[::-1])
    assert len(ids(prompt, 0, 1, 0)) == 34
    assert ids(prompt, 0, 1, 0) == ids(backwards, 0, 1, 0)
    assert ids(prompt, 1, 1, 0) != ids(prompt, 0, 1, 0) != ids(prompt, 0, 1, 1)
    available = np.bincount(prompt.gold.levels)
    np.testing.assert_array_equal(
        np.bincount(draw_labels(prompt, None, "anchors", 3, 0, 0).levels), np.minimum(3, available)
    )


@pytest.mark.parametrize(
    "method",
    ["default", "paper", "blrr", "label_propagation", "tsvm", "frozen", "supervised", "history", "protonet", "tpn"],
)
def test_scrambling_the_unlabelled_essays_scores_changes_no_prediction(
    method, corpus_rows, small_paper, tiny_vectors, tmp_path, monkeypatch
):
    changes = {"default": [], "blrr": [], "paper": small_paper()}.get(method, ["view=glove"])
    if method in ("supervised", "history"):
        changes = ["student.max_epochs=2", "student.min_steps_per_epoch=10"]
    past = [[f"h{essay}", "4", text.replace("the ", ""), score] for essay, _, text, score in corpus_rows]

    def run(name, rows):
        overrides = [f"method={method}", f"glove={tiny_vectors}", *changes, "prompt=3", "draws=1"]
        data = write_corpus(tmp_path / "c.csv", rows + past)
        run_job(configure(*overrides, f"data.path={data}", f"out={tmp_path / name}"))
        return records(tmp_path / name)[0]

    honest = run("honest", corpus_rows)
    labelled = np.array([row for row, essay in enumerate(corpus_rows) if essay[0] in honest["labelled_ids"]])
    # Draws are made by score, so the second run is handed the first one's rows.
    monkeypatch.setattr("tgod.experiments.draws.draw_labels", lambda prompt, *_: prompt.reveal(labelled))
    noise = np.random.default_rng(0).integers(0, 4, len(corpus_rows))
    scrambled = run("scrambled", [r if i in labelled else [*r[:3], noise[i]] for i, r in enumerate(corpus_rows)])
    assert scrambled["predictions"] == honest["predictions"]
    assert scrambled["curve"] == honest["curve"]
    assert scrambled["qwk"] < honest["qwk"] - 0.1


def test_the_papers_method_on_real_essays_with_a_real_encoder(asap, glove, minilm, tmp_path):
    encoder = [f"views.bert.model={minilm}", "views.bert.layer=1"]
    data = [f"data.path={asap}", "prompt=7", "draws=2", f"out={tmp_path}"]
    summary = run_job(configure("method=paper", f"glove={glove}", "student.max_epochs=2", *encoder, *data))
    # With a true mean in place of the sum, the teacher falls to about 0.2.
    assert summary["teacher_qwk_mean"] > 0.5
    assert summary["qwk_mean"] > 0.6

    table = read_table(asap, "essay")
    gold = dict(zip(table.column("essay_id"), table.numbers("domain1_score"), strict=True))
    for record in records(tmp_path):
        assert (len(record["labelled_ids"]), len(record["predictions"])) == (23, 1569 - 23)
        human, machine = [gold[essay] for essay in record["predictions"]], list(record["predictions"].values())
        assert record["qwk"] == pytest.approx(cohen_kappa_score(human, machine, labels=range(31), weights="quadratic"))


def test_a_sweep_keeps_local_records_and_one_offline_wandb_run_for_each_job(
    corpus_rows, small_paper, tgod_process, tmp_path
):
    data = [f"data.path={write_corpus(tmp_path / 'c.csv', corpus_rows)}", "prompt=3", "draws=2", "out=runs"]
    sweep = ["-m", "method=paper", *small_paper(), "head=ordinal,regression", "wandb.mode=offline"]
    result = tgod_process("run", *sweep, *data, cwd=tmp_path)
    assert result.returncode == 0, result.stderr

    draws = [record["labelled_ids"] for record in records(tmp_path / "runs")]
    assert draws[0] == draws[2] != draws[1] == draws[3]
    configs = records(tmp_path / "runs", "config.json")
    assert [config["config"]["head"]["_target_"].split(".")[-1] for config in configs] == ["Ordinal", "Regression"]
    assert configs[0]["sources"]["student"].startswith("tiny.txt")

    assert tgod_process("run", *sweep, *data, cwd=tmp_path).returncode == 0
    runs = list((tmp_path / "runs" / "wandb").glob("offline-run-*"))
    assert len(runs) == 2
    for run in runs:
        sent = b"".join(file.read_bytes() for file in run.rglob("*") if file.is_file())
        assert all(key in sent for key in (b"draw_1/validation_qwk", b"qwk_mean", b"learning_rate", b"asap3-1shot"))
        assert not any(row[2][:20].encode() in sent for row in corpus_rows)


def test_five_folds_test_every_essay_once(corpus_rows, tmp_path):
    data = [f"data.path={write_corpus(tmp_path / 'c.csv', corpus_rows)}", "prompt=3", f"out={tmp_path}"]
    run_job(configure("design=folds", "draws=5", *data))
    assert sorted(essay for record in records(tmp_path) for essay in record["predictions"]) == sorted(
        row[0] for row in corpus_rows
    )


def test_wandb_is_off_unless_asked_for(corpus_rows, small_paper, tmp_path):
    data = [f"data.path={write_corpus(tmp_path / 'c.csv', corpus_rows)}", "prompt=3", f"out={tmp_path / 'runs'}"]
    run_job(configure("method=paper", *small_paper("none"), *data))
    assert len(records(tmp_path / "runs")) == 20
    assert not (tmp_path / "runs" / "wandb").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "data.path"),
        (["data.path=x.tsv", "-m"], "Cannot read x.tsv"),
        (["colour=red"], "colour"),
        (["experiment=table2"], "Error: Give a value for data.path"),
    ],
)
def test_a_bad_launch_gets_a_message_and_no_traceback(tgod_process, tmp_path, arguments, message):
    result = tgod_process("run", *arguments, cwd=tmp_path)
    assert result.returncode == 1
    assert message in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_means_of_raters_train_and_are_measured_as_they_are(corpus_rows, tmp_path):
    rows = [[*row[:3], row[3] + 0.5 * (row[3] < 3) * (at % 2)] for at, row in enumerate(corpus_rows)]
    data = write_corpus(tmp_path / "c.csv", rows)
    run_job(configure("method=fast", "prompt=3", "draws=1", f"data.path={data}", f"out={tmp_path / 'runs'}"))
    (draw,), human = records(tmp_path / "runs"), {row[0]: row[3] for row in rows}
    doubled = [[round(2 * scores[essay]) for essay in draw["predictions"]] for scores in (human, draw["predictions"])]
    assert ({own % 2 for own in doubled[0]}, {own % 2 for own in doubled[1]}) == ({0, 1}, {0})
    assert draw["qwk"] == pytest.approx(cohen_kappa_score(*doubled, labels=range(7), weights="quadratic"))
