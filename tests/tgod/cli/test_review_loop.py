import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support import by_id, rate, rows, undated, write_records

from tgod import Scorer, TgodError

TUTORIAL = Path(__file__).parents[3] / "docs" / "tutorial.md"


def by_length(row):
    return {"score": min(5, 1 + len(row["text"]) // 250)}


def test_the_queue_shows_raters_nothing_of_the_engine(loop):
    queue, scored = rows("queue.csv"), by_id("scored.csv")
    assert list(queue[0]) == ["id", "text", "score", "scale", "human_code", "role", "key"]
    assert {row["id"] for row in queue} == {name for name, row in scored.items() if row["review"]} > {"junk"}
    assert [scored["blank"][name] for name in ("predicted", "code", "final", "source")] == [
        "",
        "No Response",
        "",
        "code",
    ]


def test_two_raters_a_third_and_a_refit(loop):
    first, second = [row["id"] for row in rows("queue.csv") if row["id"] != "junk"][:2]
    rate("a.csv", lambda row: {"human_code": "gibberish"} if row["id"] == "junk" else {"score": 3})
    rate(
        "b.csv",
        lambda row: {first: {"score": 4}, second: {"score": "", "human_code": "off topic"}}.get(row["id"], {}),
        "a.csv",
    )
    loop("resolve scored.csv --ratings a.csv --ratings b.csv --disagreements third.csv --out rated.csv")
    assert set(by_id("third.csv")) == {first, second}
    assert [by_id("rated.csv")[first][name] for name in ("final", "source", "review")] == [
        "",
        "unresolved",
        "raters disagree",
    ]

    rate("third.csv", lambda _: {"score": 2}, "third.csv")
    loop("resolve rated.csv --ratings third.csv --out final.csv")
    loop("resolve scored.csv --ratings third.csv --ratings a.csv --ratings b.csv --out at_once.csv")
    loop("resolve final.csv --ratings a.csv --ratings b.csv --ratings third.csv --out again.csv")
    assert rows("final.csv") == rows("at_once.csv") == rows("again.csv")
    final, scored = by_id("final.csv"), by_id("scored.csv")
    assert [final[first][name] for name in ("final", "source", "first_rating", "second_rating")] == [
        "2",
        "resolution",
        "3",
        "4",
    ]
    assert [final["junk"][name] for name in ("final", "source", "code")] == ["", "human code", "Non Specific"]

    loop("score final.csv --refit --out refit.csv --audit-share 0.1")
    refit, kept = by_id("refit.csv"), ("human", "human_role", "before_review", "first_rating", "source")
    assert all(refit[name][column] == row[column] for name, row in final.items() for column in kept)
    assert all(refit[name]["before_review"] == scored[name]["predicted"] for name in by_id("queue.csv"))
    assert all(row["final"] == (row["human"] or row["predicted"]) for row in refit.values())
    assert {row["review"] for row in refit.values()} == {""}


def test_routed_ratings_train_and_the_audits_never_do(loop):
    def engine(audit, routed):
        rate("a.csv", lambda row: {"score": audit if row["role"] == "audit" else routed})
        Path("out.csv").unlink(missing_ok=True)
        loop("score essays.csv --scores a.csv --out out.csv")
        return [(row["predicted"], row["confidence"]) for row in rows("out.csv")]

    assert engine(audit=1, routed=2) == engine(audit=5, routed=2) != engine(audit=5, routed=4)
    scored = by_id("scored.csv")
    assert all(by_id("out.csv")[name]["before_review"] == scored[name]["predicted"] for name in by_id("queue.csv"))


def test_a_humans_score_is_never_overwritten(loop):
    rate("a.csv", lambda _: {"score": 3})
    rate("b.csv", lambda _: {"score": 4})
    Path("later").mkdir()
    rate("later/a.csv", lambda _: {"score": 4})
    loop("resolve scored.csv --ratings a.csv --out final.csv")
    for command, message in [
        ("resolve final.csv --ratings later/a.csv --out x.csv", "never overwritten"),
        ("score final.csv --refit --scores later/a.csv --out x.csv", "never overwritten"),
        ("review scored.csv --out a.csv", "someone's ratings"),
        ("resolve scored.csv --ratings a.csv --out b.csv", "someone's ratings"),
        ("resolve scored.csv --ratings a.csv --ratings ./a.csv --out x.csv", "given twice"),
        ("score essays.csv --out final.csv", "human scores that"),
        ("resolve scored.csv --ratings b.csv --out final.csv", "human scores that"),
        ("score final.csv --out x.csv", "--refit"),
    ]:
        with pytest.raises(TgodError, match=message):
            loop(command)
    assert not Path("x.csv").exists()
    loop("resolve scored.csv --ratings a.csv --out final.csv")


def test_the_verdict_rests_on_the_audit_or_on_a_fully_scored_file(loop):
    rate("a.csv", by_length)
    loop("resolve scored.csv --ratings a.csv --out final.csv")
    roles = Counter(row["human_role"] for row in rows("final.csv"))
    found = json.loads(loop("evaluate final.csv --human human --predicted predicted --json"))
    assert (found["basis"], found["n"], found["verdict"]) == ("audit", roles["audit"], "too few")
    assert found["left_out"]["trained the engine"] == roles["anchor"]
    assert found["left_out"]["routed to a rater"] == roles["routed"]
    assert found["n"] + sum(found["left_out"].values()) == 62

    rate("gold.csv", lambda row: {"gold": by_length(row)["score"]}, "scored.csv")
    found = json.loads(loop("evaluate gold.csv --human gold --predicted predicted --json"))
    assert (found["basis"], found["n"]) == ("all", sum(row["source"] == "engine" for row in rows("scored.csv")))
    assert json.loads(loop("evaluate scored.csv --human score --predicted predicted --json"))["n"] == 0
    with pytest.raises(TgodError, match="not the engine's own"):
        loop("evaluate final.csv --human human --predicted final")


def test_a_report_without_gold_says_how_many_scores_to_get(loop):
    loop("score essays.csv --out s.csv --report r.html")
    page = Path("r.html").read_text()
    assert all(part in page for part in ("accuracy is not known", "about 200 more", "Non Specific"))
    assert "<h3>Agreement" not in page


def test_a_users_own_columns_keep_their_names_and_cells(loop):
    rate("mine.csv", lambda row: {"code": "S-" + row["id"], "final": "=1+1"}, "essays.csv")
    loop("score mine.csv --out s.csv")
    loop("review s.csv --out q.csv")
    junk = by_id("s.csv")["junk"]
    assert (junk["code"], junk["final"], junk["predicted_code"]) == ("S-junk", "'=1+1", "Non Specific")
    rate("letters.csv", lambda _: {"score": "B+"}, "essays.csv")
    loop("score letters.csv --model model --out s.csv")
    assert [row["predicted"] for row in rows("s.csv")] == [row["predicted"] for row in rows("scored.csv")]


def test_blank_rows_change_no_other_row(loop):
    essays = rows("essays.csv")
    write_records(Path("gaps.csv"), [row for essay in essays for row in (essay, dict.fromkeys(essay, ""))])
    for name in ("essays", "gaps"):
        loop(f"score {name}.csv --out {name}_scored.csv --audit-share 0.1 --review-first 9")
    assert undated("gaps_scored.csv") == undated("essays_scored.csv")


def test_identical_responses_are_rated_one_by_one(loop):
    write_records(Path("twice.csv"), [*rows("essays.csv"), by_id("essays.csv")["junk"] | {"id": "copy"}])
    loop("score twice.csv --out s.csv")
    loop("review s.csv --out q.csv")
    rate("q.csv", lambda row: {"score": {"junk": 1, "copy": 2}.get(row["id"], "")}, "q.csv")
    loop("resolve s.csv --ratings q.csv --out f.csv")
    assert [by_id("f.csv")[name]["final"] for name in ("junk", "copy")] == ["1", "2"]


def test_traits_and_prompts_each_get_a_model_and_go_round_the_loop(loop, example):
    def row(prompt, essay):
        score = essay["score"] and int(essay["score"])
        text = essay["text"] if prompt == "a" else essay["text"].replace(" the ", " a ")
        style = score and prompt == "a" and str(score // 2)
        return {"id": prompt + essay["id"], "task": prompt, "text": text, "ideas": score, "style": style or ""}

    write_records(Path("many.csv"), [row(prompt, essay) for essay in rows("essays.csv") for prompt in "ab"])
    scales = "--trait ideas=1:5 --trait style=0:2 --scale b/ideas=1:6"
    loop(f"score many.csv --prompt-column task {scales} --out s.csv --save many --report r.html")
    scored = rows("s.csv")
    write_records(Path("a.csv"), [row("a", essay) for essay in rows("essays.csv")])
    # Small prompts learn from each other's scores, so only the trait that the other lacks must be as if alone.
    loop("score a.csv --trait style=0:2 --out alone.csv")
    for name in ("style_predicted", "style_confidence"):
        assert [r[name] for r in scored if r["task"] == "a"] == [r[name] for r in rows("alone.csv")]
    assert {(r["task"], r["ideas_scale"], r["style_scale"]) for r in scored} == {
        ("a", "1 to 5", "0 to 2"),
        ("b", "1 to 6", ""),
    }
    assert {r["style_predicted"] for r in scored if r["task"] == "b"} == {""}
    loop("score many.csv --model many --out again.csv")
    assert rows("again.csv") == scored
    assert Scorer.load("many/2-a-style").scale_.maximum == 2

    loop("review s.csv --out q.csv")
    rate("q.csv", lambda r: {"ideas": 3, "style": 1 if r["style_scale"] else ""}, "q.csv")
    loop("resolve s.csv --ratings q.csv --out f.csv")
    loop("score f.csv --refit --out refit.csv --save many")
    assert {r["ideas_final"] for r in rows("refit.csv") if r["ideas_human_role"] == "routed"} == {"3"}
    found = json.loads(loop("evaluate refit.csv --human ideas_human --predicted ideas_predicted --json"))
    assert list(found["prompts"]) == ["Prompt a", "Prompt b"]
    assert [
        record["trait"] for record in json.loads(loop(f"explain many.csv {scored[0]['id']} --model many --json"))
    ] == ["ideas", "style"]


def test_fit_traits_computes_the_views_once(example, monkeypatch, tmp_path):
    from tgod.views.ngram_topics import NgramTopics

    calls, embed = [], NgramTopics.embed
    monkeypatch.setattr(NgramTopics, "embed", lambda *arguments: calls.append(1) or embed(*arguments))
    texts, scores = example
    scorers = Scorer().fit_traits(texts, {"a": scores, "b": [score and score // 2 for score in scores]}, {"b": "0:2"})
    assert len(calls) == 1
    assert (np.nanmax(scorers["a"].transduction_), np.nanmax(scorers["b"].transduction_)) == (5, 2)


def test_an_explanation_adds_up_to_the_score_that_was_given(loop):
    scored = by_id("scored.csv")
    names = [name for name, row in scored.items() if row["source"] == "engine"]
    for record in json.loads(loop(f"explain essays.csv {names[0]} {names[-1]} --model model --json")):
        assert record["score"] == float(scored[record["id"]]["predicted"])
        assert record["confidence"] == float(scored[record["id"]]["confidence"])
        assert record["average"] + sum(record["qualities"].values()) == pytest.approx(record["unrounded"])
        assert min(margin for margin in (record["to_higher"], record["to_lower"]) if margin is not None) >= 0
        for near in record["neighbours"]:
            assert near["score"] == float(scored[near["id"]]["score"])
            assert near["score"] - record["score"] == {"lower": -1, "the same": 0, "higher": 1}[near["relation"]]
    assert "condition code Non Specific" in loop("explain essays.csv junk --model model")
    assert " less " in loop(f"explain essays.csv {names[0]} 'row 5' --model model")


def test_an_explanation_blames_the_quality_that_changed(example):
    scorer, text = Scorer().fit(*example), max(example[0], key=len)
    whole, cut = scorer.explain(text).qualities, scorer.explain(text[: len(text) // 3]).qualities
    lower = scorer.explain(text.lower()).qualities
    assert whole["How much is said"] > cut["How much is said"] + 0.3
    assert min(lower, key=lambda quality: lower[quality] - whole[quality]).startswith("Spelling, capitals")


@pytest.mark.parametrize("head", ["ordinal", "regression"])
def test_a_neural_student_is_explained_by_its_sentences(head, example, small_paper):
    scorer = Scorer("paper", overrides=small_paper("cnn_lstm_att", f"head={head}")).fit(*example)
    found = scorer.explain(example[0][0], example[0])
    assert abs(found.unrounded - scorer.transduction_[0]) <= 0.5
    assert " ".join(sentence for sentence, _ in found.sentences).split() == example[0][0].split()
    assert sum(points for _, points in found.sentences) > 0


def test_the_tutorial_runs_on_real_essays(asap, tgod, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(asap.name).symlink_to(asap.resolve())
    (_, script), *blocks = re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.read_text(), re.DOTALL)
    Path("raters.py").write_text(script)
    verdicts = []
    for program, *arguments in (line.split() for _, block in blocks for line in block.splitlines()):
        if program == "python":
            subprocess.run([sys.executable, *arguments], check=True)
        elif (printed := tgod(*arguments)) and arguments[0] == "evaluate":
            verdicts.append(printed)
    assert verdicts[0].startswith("Too few human scores to decide.")
    assert re.findall(r"(?m)^(pass|fail) +(QWK|Corr)", verdicts[1]) == [("pass", "QWK"), ("pass", "Corr")]
    assert {row["human_role"] for row in rows("refitted.csv")} == {"", "sample", "routed", "audit"}
    assert all(row["final"] for row in rows("final.csv"))
