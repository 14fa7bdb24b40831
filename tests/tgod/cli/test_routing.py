"""Every response reaches a score or a human, the same way through every interface."""

from pathlib import Path

import numpy as np
import pytest
from support import by_id, cells, configure, rate, records, rows, undated, write_records

from tgod import Scorer, TgodError
from tgod.experiments.job import run_job

CASES = Path(__file__).parent / "cases"
PASSAGE = (
    "Write to the principal about whether the old parking lot behind the school should become a garden for students."
)


@pytest.fixture
def coded(run, example_file):
    """essays.csv has every kind of coded response, and identical ones."""
    essays = [{name: row[name] for name in ("id", "text", "score")} for row in rows(example_file)]
    texts = {"blank": "", "short": "no", "loop": "blah blah blah " * 20, "copy": PASSAGE, "twin": essays[0]["text"]}
    write_records(
        Path("essays.csv"), essays + [{"id": name, "text": text, "score": ""} for name, text in texts.items()]
    )
    Path("passage.txt").write_text(PASSAGE)
    return run


def columns_of(name):
    table = rows(name)
    numbers = {
        c: [float(row[c] or "nan") for row in table] for c in ("predicted", "confidence", "low", "high", "final")
    }
    return numbers | {c: [row[c] for row in table] for c in ("code", "review", "source", "human_role")}


def assert_same(results, name):
    for column, expected in columns_of(name).items():
        np.testing.assert_array_equal(results[column].tolist(), expected, column)


def test_the_command_line_and_scorer_agree_through_the_whole_loop(coded):
    texts, scores = zip(*((r["text"], float(r["score"] or "nan")) for r in rows("essays.csv")), strict=True)
    coded("score essays.csv --prompt passage.txt --audit-share 0.1 --seed 3 --out s.csv --save model")
    scorer = Scorer(prompt=PASSAGE, seed=3, overrides=["review.audit_share=0.1"]).fit(texts, scores)
    assert_same(scorer.results(), "s.csv")
    assert {(a.setting, a.value) for a in scorer.project_.assumptions} == {
        ("scale", "1:5"),
        ("role", "anchor"),
        ("language", "en"),
    }
    coded("score essays.csv --model model --out again.csv")
    assert rows("again.csv") == rows("s.csv")
    assert_same(Scorer.load("model").apply(texts, scores).results(), "s.csv")

    coded("review s.csv --out queue.csv")
    queue = scorer.queue()
    assert {rows("essays.csv")[row]["id"] for row in queue} == set(by_id("queue.csv"))
    for name, step in (("a", 300), ("b", 400)):
        rate(f"{name}.csv", lambda row, step=step: {"score": 1 + len(row["text"]) // step})
        scorer.rate(queue, [1 + len(texts[row]) // step for row in queue], rater=name)
    coded("resolve s.csv --ratings a.csv --ratings b.csv --out r.csv")
    coded("override r.csv 001 5 --rater lead --reason appeal --out f.csv")
    assert_same(scorer.override(0, 5, "lead", "appeal").results(), "f.csv")
    assert "unresolved" in scorer.results()["source"]
    coded("score f.csv --refit --out refit.csv")
    assert_same(scorer.refit().results(), "refit.csv")


def test_an_experiment_scores_and_routes_as_the_command_line_does(run, corpus_rows):
    gold = {essay: score for essay, _, _, score in corpus_rows}
    write_records(Path("all.csv"), [{"id": e, "text": text, "score": score} for e, _, text, score in corpus_rows])
    run_job(configure("data=table", "data.path=all.csv", "draws=1", "review.audit_share=0", "out=runs"))
    (draw,) = records(Path("runs"))
    rate("few.csv", lambda row: {} if row["id"] in draw["labelled_ids"] else {"score": ""}, "all.csv")
    run("score few.csv --scale 0:3 --audit-share 0 --out s.csv")
    tested = [row for row in rows("s.csv") if not row["score"]]
    assert {row["id"]: float(row["predicted"] or 0) for row in tested} == draw["predictions"]
    assert np.mean([bool(row["review"]) for row in tested]) == pytest.approx(draw["review_share"])
    covered = [float(row["low"]) <= gold[row["id"]] <= float(row["high"]) for row in tested if row["low"]]
    assert np.mean(covered) == pytest.approx(draw["coverage"])
    assert draw["qwk_after_review"] >= draw["qwk"]


def test_only_no_response_stands_unreviewed_unless_the_programme_says_so(coded):
    coded("score essays.csv --prompt passage.txt --out s.csv")
    assert [row["id"] for row in rows("s.csv") if not (row["final"] or row["review"])] == ["blank"]
    assert [cells("s.csv", name, "review")[0] for name in ("short", "loop", "copy")] == [
        "Not Enough Data",
        "Duplicate Text",
        "Prompt Copy Match",
    ]
    coded("score essays.csv --prompt passage.txt --final-code 'duplicate text' --out s.csv --save model")
    coded("score s.csv --refit --out refit.csv")
    coded("score essays.csv --model model --out again.csv")
    for name in ("s.csv", "refit.csv", "again.csv"):
        assert [row["id"] for row in rows(name) if not (row["final"] or row["review"])] == ["blank", "loop"]
    with pytest.raises(TgodError, match="must come from: No Response"):
        coded("score essays.csv --final-code dup --out x.csv")


def test_a_row_added_to_a_scored_table_waits_for_a_human_or_a_refit(loop):
    scored = rows("scored.csv")
    write_records(
        Path("more.csv"), [*scored, dict.fromkeys(scored[0], "") | {"id": "new", "text": scored[0]["text"] + " Yes."}]
    )
    loop("resolve more.csv --out a.csv")
    loop("score more.csv --refit --out b.csv")
    loop("review more.csv --out q.csv")
    assert "new" in by_id("q.csv")
    assert cells("a.csv", "new", "review") + cells("b.csv", "new", "source") == ["not scored", "engine"]


def test_a_short_answer_gets_the_score_that_a_human_gave_the_same_words(run):
    run(f"score {CASES}/short_right_answers.csv --scale 0:1 --out s.csv --save model")
    assert cells("s.csv", "22", "final", "code") == ["1", ""]
    details = Scorer.load("model").details([" NUCLEUS!", "ribosome"])
    assert (details["predicted"][0], details["code"][0]) == (1, "")
    assert details["review"][1]  # a word that no human has judged

    run(f"score {CASES}/short_right_answers.csv --scale 0:1 --set codes.brief_words=0 --out coded.csv --save model")
    np.testing.assert_array_equal(Scorer.load("model").predict([" NUCLEUS!", "ribosome"]), [1, np.nan])
    assert "a human gave to the same words" in run("explain coded.csv 22 --model model")


@pytest.mark.parametrize("method", ["default", "paper"])
def test_row_order_changes_nothing(coded, small_paper, monkeypatch, method):
    options = " ".join(f"--set '{own}'" for own in small_paper()) * (method == "paper")
    write_records(Path("shuffled.csv"), list(np.random.default_rng(0).permutation(rows("essays.csv"))))
    for name in ("essays", "shuffled"):
        monkeypatch.setenv("TGOD_CACHE", f"cache_{name}")
        coded(f"score {name}.csv --method {method} {options} --out {name}_out.csv")
    first, second = (sorted(undated(f"{name}_out.csv"), key=lambda row: row["id"]) for name in ("essays", "shuffled"))
    assert first == second


def test_routing_does_not_depend_on_batches(loop, example, monkeypatch):
    texts, scorer = [text + " Thank you." for text in example[0]], Scorer.load("model")
    together = scorer.details(texts)["review"].tolist()
    assert [scorer.details([text])["review"][0] for text in texts] == together
    assert {"", "low confidence", "audit"} <= set(together)
    assert together.count("audit") < 15
    write_records(Path("new.csv"), [{"text": text} for text in texts])
    monkeypatch.setattr("tgod.tables.table.ROWS_PER_PART", 7)
    loop("score new.csv --model model --out out.csv")
    assert [row["review"] for row in rows("out.csv")] == together
    loop("score new.csv --model model --review-share 0.6 --audit-share 0 --review-first 9 --out out.csv")
    reasons = [row["review"] for row in rows("out.csv")]
    assert (reasons[:9], reasons.count("audit")) == (["first responses"] * 9, 0)
    assert reasons.count("low confidence") > 2 * together.count("low confidence")


def test_a_model_from_a_refit_still_routes(loop, example):
    rate("a.csv", lambda row: {"score": 1 + len(row["text"]) // 300})
    loop("score scored.csv --refit --scores a.csv --out refit.csv --save better")
    assert not any(row["review"] for row in rows("refit.csv"))
    assert "low confidence" in Scorer.load("better").details([text + " Thanks." for text in example[0]])["review"]


def test_a_refit_remembers_the_task_and_the_options(coded, monkeypatch):
    monkeypatch.setattr("tgod.tables.scored_table.PASSAGE_PER_ROW", 40)
    options = "--review-share 0.4 --audit-share 0.1 --review-first 3 --seed 2 --distribution 1,3,3,2,1"
    coded(f"score essays.csv --prompt passage.txt {options} --set teacher.smoothing=0 --out s.csv --save model")
    coded("score essays.csv --model model --review-first 3 --out from_model.csv")
    Path("passage.txt").unlink()
    for name in ("s", "from_model"):
        write_records(Path("sorted.csv"), rows(f"{name}.csv")[::-1])
        coded(f"score sorted.csv --refit --out refit_{name}.csv --save again")
        assert undated(f"refit_{name}.csv")[::-1] == undated("s.csv")
    assert Scorer.load("again").details([PASSAGE + " Yes."])["code"] == ["Prompt Copy Match"]

    write_records(Path("cut.csv"), rows("s.csv")[2:])
    coded("score cut.csv --refit --out cut_refit.csv")
    assert cells("cut_refit.csv", "copy", "code") == ["Prompt Copy Match"]
    with pytest.raises(TgodError, match="Give it again with --prompt"):
        coded("score cut.csv --refit --out cut_refit.csv --save x")


def test_a_table_keeps_no_path_and_cannot_name_code_to_run(coded, tmp_path, tiny_vectors):
    options = f"--method label_propagation --set view=glove --glove {tiny_vectors}"
    coded(f"score essays.csv {options} --set cache_dir={tmp_path} --out s.csv")
    assert str(tmp_path.parent) not in Path("s.csv").read_text()
    with pytest.raises(TgodError, match=r"'glove'.* Give it again"):
        coded("score s.csv --refit --out x.csv")
    coded(f"score s.csv --refit --glove {tiny_vectors} --out x.csv")
    assert undated("x.csv") == undated("s.csv")
    Path("edited.csv").write_text(Path("s.csv").read_text().replace("glove=?", "teacher._target_=this.s"))
    with pytest.raises(TgodError, match="which a table or a model does not keep"):
        coded("score edited.csv --refit --out y.csv")


def test_each_row_names_its_model_and_no_other_explains_it(loop):
    rate("a.csv", lambda _: {"score": 2})
    loop("score scored.csv --refit --scores a.csv --out refit.csv --save better")
    (first,), (second,) = ({row["tgod_model"] for row in rows(name)} for name in ("scored.csv", "refit.csv"))
    assert (first, second) == (Scorer.load("model").model_.id, Scorer.load("better").model_.id)
    assert "the engine's score is" in loop("explain refit.csv 001 --model better")
    with pytest.raises(TgodError, match=f"The model {second} scored 001, and this one is {first}"):
        loop("explain refit.csv 001 --model model")
    write_records(Path("older.csv"), [row | {"tgod_model": ""} for row in undated("refit.csv")])
    with pytest.raises(TgodError, match="another model scored it"):
        loop("explain older.csv 001 --model model")
