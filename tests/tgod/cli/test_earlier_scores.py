"""Outside scores, anchors from outside the cohort, and a history."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import configure, records, rows, write_records

from tgod import Scorer, TgodError
from tgod.experiments.job import run_job


def column(name, of="predicted"):
    return np.array([float(row[of] or "nan") for row in rows(name)])


@pytest.fixture
def hidden(example):
    """A score for each essay that its text says nothing of, and a table with half of them and a signal."""
    truth = np.random.default_rng(0).integers(1, 6, len(example[0]))
    table = [
        {"id": f"e{row}", "text": text, "score": score if row % 2 else "", "engine": 10 * score + row % 3}
        for row, (text, score) in enumerate(zip(example[0], truth, strict=True))
    ]
    return truth, table


def test_the_labels_give_a_good_signal_its_weight_and_a_model_reads_it_again(run, hidden, caplog):
    truth, table = hidden
    write_records(Path("essays.csv"), table)
    options = "--method fast --scale 1:5 --set teacher.check_direction=false --set codes.enabled=false"
    run(f"score essays.csv {options} --out plain.csv")
    run(f"score essays.csv {options} --signal-column engine --out s.csv --save model")
    assert np.corrcoef(column("plain.csv")[::2], truth[::2])[0, 1] < 0.4
    assert np.corrcoef(column("s.csv")[::2], truth[::2])[0, 1] > 0.9

    run("score s.csv --refit --out refit.csv")
    write_records(Path("bare.csv"), [{"text": row["text"]} for row in table])
    run("score bare.csv --model model --out bare_scored.csv")
    assert "has no column 'engine'" in caplog.text
    scores = [row["score"] or None for row in table]
    scorer = Scorer("fast", scale="1:5", overrides=["teacher.check_direction=false", "codes.enabled=false"])
    scorer.fit([row["text"] for row in table], scores, signals={"engine": [row["engine"] for row in table]})
    for name in ("s.csv", "refit.csv", "bare_scored.csv"):
        np.testing.assert_array_equal(column(name), scorer.transduction_)

    new = table[0]["text"] + " Thank you."
    write_records(Path("new.csv"), [{"id": at, "text": new, "engine": own} for at, own in enumerate([10, "", 50])])
    run("score new.csv --model model --out new_scored.csv")
    low, blank, high = column("new_scored.csv")
    assert low < blank < high
    assert scorer.predict([new] * 3, signals=[10, None, 50]).tolist() == [low, blank, high]
    explained = json.loads(run("explain new.csv 2 --model model --json"))[0]
    assert max(explained["qualities"], key=explained["qualities"].get) == "The judge and other outside scores"


def test_a_bad_signal_is_named(run, hidden):
    write_records(Path("essays.csv"), [row | {"words": "good"} for row in hidden[1]])
    for name, message in {
        "score": "cannot be a signal",
        "words": "'good'.* is not a number",
        "absent": "absent",
    }.items():
        with pytest.raises(TgodError, match=message):
            run(f"score essays.csv --method fast --signal-column {name} --out s.csv")
    with pytest.raises(TgodError, match="60 texts but 2"):
        Scorer("fast").fit([row["text"] for row in hidden[1]], None, signals=[1, 2])


def test_anchors_teach_and_appear_nowhere(run, example_file):
    essays = rows(example_file)
    cohort, anchors = ([row for row in essays if bool(row["score"]) == rated] for rated in (False, True))
    write_records(Path("cohort.csv"), [{"id": row["id"], "text": row["text"]} for row in cohort])
    # Last year's ids start from the same numbers.
    write_records(Path("anchors.csv"), [row | {"id": other["id"]} for row, other in zip(anchors, cohort, strict=False)])
    run(f"score {example_file} --method fast --out whole.csv")
    run("score cohort.csv --anchors anchors.csv --method fast --out s.csv --save model")
    inside = [row["predicted"] or "nan" for row in rows("whole.csv") if not row["score"]]
    assert [row["id"] for row in rows("s.csv")] == [row["id"] for row in cohort]
    assert np.mean(column("s.csv") == np.array(inside, float)) > 0.85
    assert {row["source"] for row in rows("s.csv") if not row["code"]} == {"engine"}
    assert anchors[0]["text"][:40] not in Path("s.csv").read_text() + Path("model/model.json").read_text()
    assert "Nearest essay that a human scored" in run(
        f"explain s.csv {cohort[0]['id']} --model model --cohort anchors.csv"
    )

    given = [row["text"] for row in anchors], [float(row["score"]) for row in anchors]
    scorer = Scorer("fast", anchors=given).fit([row["text"] for row in cohort], None)
    np.testing.assert_array_equal(scorer.transduction_, column("s.csv"))
    np.testing.assert_array_equal(scorer.refit().transduction_, column("s.csv"))
    with pytest.raises(TgodError, match=r"'anchors_file'.* Give it again"):
        run("score s.csv --refit --out again.csv")
    run("pick cohort.csv -n 50 --anchors anchors.csv --method fast --scale 1:5 --out sheet.csv")
    assert {row["text"] for row in rows("sheet.csv")} < {row["text"] for row in cohort}
    with pytest.raises(TgodError, match=r"anchors.csv, row .* is not on the scale 1:4"):
        run("score cohort.csv --anchors anchors.csv --method fast --scale 1:4 --out x.csv")


@pytest.mark.parametrize(("scale", "moves"), [(5, True), (20, False)])
def test_a_history_moves_the_distribution_only_on_the_same_scale(run, example, example_file, scale, moves):
    ranks = np.argsort(np.argsort(list(map(len, example[0])))) / 59
    means = []
    for power in (3, 1 / 3):
        scores = 1 + np.rint((scale - 1) * ranks**power)
        past = [
            {"prompt": p, "text": f"{p}. {t}", "score": s}
            for p in "AB"
            for t, s in zip(example[0], scores, strict=True)
        ]
        write_records(Path("past.csv"), past)
        run(f"score {example_file} --history past.csv --method fast --out s{len(means)}.csv")
        means.append(np.nanmean(column(f"s{len(means)}.csv")))
    assert (means[1] - means[0] > 0.4) == moves


def test_the_cohorts_own_scores_never_come_in_through_a_history(run, example_file):
    write_records(Path("all.csv"), [row | {"score": 1 + at % 5} for at, row in enumerate(rows(example_file))])
    with pytest.raises(TgodError, match="other than the cohort's own"):
        run(f"score {example_file} --history all.csv --method fast --out s.csv")


def test_an_experiment_takes_each_input_and_starts_afresh_when_one_is_edited(hidden, tmp_path):
    truth, table = hidden
    table = [
        row | {"score": truth[at], "prompt": "ab"[at % 2], "key": "A garden helps."} for at, row in enumerate(table)
    ]
    data, anchors = write_records(tmp_path / "data.csv", table), tmp_path / "anchors.csv"
    write_records(
        anchors, [row | {"id": f"old{at}", "text": row["text"] + " Old."} for at, row in enumerate(table[:8])]
    )

    def qwk(*more):
        common = ["data=table", f"data.path={data}", "data.prompt_column=prompt", "prompt=a", "data.scale='1:5'"]
        return run_job(configure(*common, f"out={tmp_path}/runs", "draws=2", "design=random", "labels=15", *more))[
            "qwk_mean"
        ]

    inputs = [
        "signal_columns=[engine]",
        "key_column=key",
        f"anchors={anchors}",
        f"history={data}",
        "other_questions=true",
    ]
    plain, (signal, *others) = qwk("method=fast"), [qwk("method=fast", f"inputs.{own}") for own in inputs]
    assert signal > plain + 0.4
    assert plain not in others
    assert qwk("row=judge", "inputs.signal_columns=[engine]") > 0.9
    assert qwk("method=length", "inputs.signal_columns=[engine]") == qwk("method=length")

    jobs = len(records(tmp_path / "runs", "summary.json"))
    write_records(data, [row | {"engine": at} for at, row in enumerate(table)])
    assert qwk("method=fast", "inputs.signal_columns=[engine]") < signal - 0.3
    assert len(records(tmp_path / "runs", "summary.json")) == jobs + 1
    with pytest.raises(TgodError, match="holds essays of the corpus itself"):
        qwk("method=fast", f"inputs.anchors={data}")
