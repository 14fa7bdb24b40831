import json
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import nnls
from simulated_typing import HEADER, Typist
from support import configure, read_rows, write_records, write_rows

from tgod import TgodError
from tgod.experiments.job import run_job
from tgod.keystrokes.features import masked
from tgod.keystrokes.weights import Blending

SMALL = [f"keystrokes.members.{name}.rounds=30" for name in ("lightgbm", "shallow_trees", "random_trees")]
SMALL += ["keystrokes.folds=2", "keystrokes.members.tabm.width=16", "keystrokes.members.tabm.batch_size=8"]
NO_TABLES = [
    f"~keystrokes.members.{name}" for name in ("lightgbm", "shallow_trees", "random_trees", "kernel_ridge", "tabm")
]


def options(*overrides):
    return [part for override in overrides for part in ("--set", override)]


@pytest.fixture(scope="module")
def files(corpus_rows, tmp_path_factory):
    """Simulated typing of the example's essays, whose scores follow length."""
    folder = tmp_path_factory.mktemp("keystrokes")
    rows = [
        row
        for seed, (name, _, text, _) in enumerate(corpus_rows)
        for row in Typist(name, seed).write(masked(text)).rows
    ]
    write_rows(folder / "logs.csv", [HEADER.split(), *rows])
    write_rows(folder / "scores.csv", [["id", "score"], *([name, 0.5 + score / 2] for name, *_, score in corpus_rows)])
    write_rows(folder / "outside.csv", [["text", "score"], *([text[:400], score] for *_, text, score in corpus_rows)])
    return folder


@pytest.fixture
def train(files, tgod, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*more, data=files / "logs.csv", scores=files / "scores.csv"):
        tgod(
            "keystrokes",
            "train",
            data,
            "--scores",
            scores,
            "--scale",
            "0.5:2:0.5",
            "--save",
            "model",
            "--out",
            "oof.csv",
            *more,
        )
        return json.loads(Path("model/model.json").read_text())

    return run


def column(path, name):
    return np.array([float(row[name] or "nan") for row in read_rows(Path(path))])


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_weights_are_non_negative_least_squares_within_a_family_and_then_across(penalty):
    random = np.random.default_rng(0)
    targets = random.normal(size=500)
    predictions = targets[:, None] * [1, 1, -1, 1] + random.normal(size=(500, 4)) * [0.5, 1, 1, 0.7]
    weights = Blending(penalty, 1e-7).weights(predictions, ["a", "a", "a", "b"], targets)
    centred, goal = predictions - predictions.mean(axis=0), targets - targets.mean()
    within = nnls(centred[:, :3], goal)[0]
    across = nnls(np.column_stack([centred[:, :3] @ within, centred[:, 3]]), goal)[0]
    np.testing.assert_allclose(weights[:4], [*within * across[0], across[1]], atol=2e-3)
    assert weights[2] == 0


def test_train_save_and_score_with_outside_essays(train, files, tgod):
    manifest = train("--outside", files / "outside.csv", *options(*SMALL))
    human = column("oof.csv", "score")
    assert manifest["errors"]["blend"]["rmse"] == pytest.approx(
        np.sqrt(np.mean((column("oof.csv", "predicted") - human) ** 2)), abs=1e-5
    )
    assert manifest["errors"]["blend"]["rmse"] < 0.5 * human.std()
    assert {"svd_0", "outside_0_ridge", "pauses_3_sec"} <= set(manifest["features"])
    assert {path.suffix for path in Path("model").rglob("*.*")} == {".json", ".txt", ".safetensors", ".md"}

    tgod("keystrokes", "score", files / "logs.csv", "--model", "model", "--out", "submission.csv", "--submission")
    assert list(read_rows(Path("submission.csv"))[0]) == ["id", "score"]
    scores = column("submission.csv", "score")
    assert 0.5 <= scores.min() < scores.max() <= 2
    assert np.corrcoef(scores, human)[0, 1] > 0.9
    tgod("keystrokes", "features", files / "logs.csv", "--out", "features.parquet")
    tgod("keystrokes", "score", "features.parquet", "--model", "model", "--out", "again.csv")
    np.testing.assert_allclose(column("again.csv", "predicted"), scores, atol=0.01)

    with pytest.raises(TgodError, match="tgod keystrokes score"):
        tgod("score", files / "outside.csv", "--model", "model", "--out", "x.csv")
    Path("model/lightgbm-0/trees.txt").write_text("damaged")
    with pytest.raises(TgodError, match=r"trees\.txt"):
        tgod("keystrokes", "score", files / "logs.csv", "--model", "model", "--out", "x.csv")


def test_scores_that_are_noise_cannot_be_predicted_out_of_fold(train, files):
    ratios = []
    for noise in np.random.default_rng(0).integers(1, 5, (3, 60)) / 2:
        rows = zip(read_rows(files / "scores.csv"), noise, strict=True)
        write_records(Path("noise.csv"), [row | {"score": score} for row, score in rows])
        # A ridge this weak would repeat any score that it had seen.
        Path("oof.csv").unlink(missing_ok=True)  # it holds the last round's scores
        errors = train(*options(*SMALL, "keystrokes.members.ridge.penalty=0.01"), scores="noise.csv")["errors"]
        ratios.append([own["rmse"] / noise.std() for own in errors.values()])
    assert np.mean(ratios, axis=0).min() > 0.9


@pytest.mark.parametrize(
    "changes",
    [["mask=X"], ["mask=own", "language_epochs=1", "score_epochs=1", "keystroke_width=8"]],
    ids=["plain", "everything"],
)
def test_the_transformer_trains_and_its_saved_model_scores_alike(changes, train, files, tgod, tiny_bert, monkeypatch):
    from tgod.keystrokes.blend import Blend
    from tgod.keystrokes.writers import read_writers

    kept, save = [], Blend.save
    monkeypatch.setattr(Blend, "save", lambda model, folder: kept.append(model) or save(model, folder))
    small = [
        f"student.model={tiny_bert}",
        "student.max_epochs=1",
        "student.min_steps_per_epoch=8",
        "student.learning_rate=0.03",
    ]
    own = [f"keystrokes.members.transformer.{change}" for change in (*small, *changes)]
    added = "+member@keystrokes.members.transformer=transformer"
    errors = train("--outside", files / "outside.csv", *options(added, "keystrokes.folds=2", *NO_TABLES, *own))[
        "errors"
    ]
    assert errors["transformer"]["qwk"] > 0.5

    tgod("keystrokes", "score", files / "logs.csv", "--model", "model", "--out", "new.csv")
    writers = read_writers(files / "logs.csv")
    np.testing.assert_allclose(column("new.csv", "predicted"), kept[0].predict(writers), atol=1e-5)
    fold = kept[0].models["transformer"][0]
    slower = type(writers)(writers.ids, writers.features, writers.texts, writers.channels + 1)
    assert np.array_equal(fold.predict(writers), fold.predict(slower)) == (len(changes) == 1)


def test_our_tokenizer_gives_each_masked_word_one_token(tiny_bert):
    import torch

    from tgod.keystrokes.pretraining import with_own_tokenizer
    from tgod.views.pretrained import Pretrained

    pretrained = Pretrained.find(str(tiny_bert))
    chunker = with_own_tokenizer(pretrained.backbone(torch.float32), pretrained.chunker(64), ["qqq qqqqq,\nq"] * 3)
    assert chunker.tokenizer.encode("qqqqq, qq\nqqq").tokens == ["[CLS]", "qqqqq", ",", "[UNK]", "\n", "qqq", "[SEP]"]


def test_a_model_whose_padding_was_a_late_token_can_be_built_again(tiny_bert):
    from transformers import AutoModel, ModernBertConfig

    from tgod.keystrokes.pretraining import with_own_tokenizer
    from tgod.views.pretrained import Pretrained

    config = ModernBertConfig(hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=1)
    backbone, chunker = AutoModel.from_config(config), Pretrained.find(str(tiny_bert)).chunker(64)
    chunker.padding = config.pad_token_id
    with_own_tokenizer(backbone, chunker, ["qqq"] * 3)
    assert AutoModel.from_config(backbone.config).get_input_embeddings().padding_idx == 0


def test_logs_are_scored_from_one_per_score(files, tgod, tmp_path):
    rows = read_rows(files / "scores.csv")
    few = write_records(tmp_path / "few.csv", list({row["score"]: row for row in rows}.values()))
    tgod("keystrokes", "score", files / "logs.csv", "--scores", few, "--out", tmp_path / "out.csv")
    assert np.corrcoef(column(tmp_path / "out.csv", "predicted"), column(files / "scores.csv", "score"))[0, 1] > 0.85


def test_on_the_real_table_the_view_never_reads_the_scores(keystrokes, tmp_path):
    from tgod.keystrokes.writers import read_writers

    table = keystrokes / "features_165.csv"
    assert len(features := read_writers(table).features) == 165
    assert "score" not in features
    summary = run_job(
        configure("method=keystrokes", "data=keystrokes", f"data.path={table}", "draws=2", f"out={tmp_path}")
    )
    assert 0.6 < summary["qwk_mean"] < 0.85


def test_the_hydra_experiment_runs_on_essays_and_is_not_run_twice(corpus_rows, tgod_process, tmp_path):
    write_rows(tmp_path / "essays.csv", [["id", "prompt", "text", "score"], *corpus_rows])
    command = ["run", "experiment=keystrokes", "data.path=essays.csv", *NO_TABLES]
    first, second = (tgod_process(*command, cwd=tmp_path) for _ in range(2))
    assert "| blend " in first.stdout, first.stderr
    assert (first.stdout, "Training" in first.stderr, "Training" in second.stderr) == (second.stdout, True, False)
