"""Scoring against an answer key, or against the best answers where there is none."""

import json
from pathlib import Path

import numpy as np
import pytest
from answers import KEYS, NEGATED, RIGHT, answers, share_right
from support import by_id, cells, read_rows, rows, write_records

from tgod import Scorer, TgodError
from tgod.tables.table import read_table
from tgod.views.frozen_network import FrozenNetwork

PROBES = Path(__file__).parent / "cases"


def predicted(name):
    return [row["predicted"] for row in rows(name)]


def test_a_key_alone_gives_provisional_scores_that_never_pass_for_a_humans(run, caplog):
    write_records(Path("test.csv"), answers("towel") + answers("spoon"))
    with pytest.raises(TgodError, match="Give it with --scale"):
        run("score test.csv --prompt-column prompt --key-column key --out s.csv")
    run("score test.csv --prompt-column prompt --key-column key --scale 0:1 --out s.csv")
    assert share_right(rows("s.csv")) >= 0.9
    assert {row["source"] for row in rows("s.csv")} == {"provisional"}
    assert "for prompt spoon are provisional" in caplog.text
    assert "Too few" in run("evaluate s.csv --human final --predicted predicted")
    assert json.loads(run("evaluate s.csv --human final --predicted predicted --json"))["n"] == 0

    write_records(Path("marks.csv"), [{"id": "spoon-1-0", "score": 1}])
    run("score s.csv --refit --scores marks.csv --out t.csv")
    assert cells("t.csv", "spoon-1-1", "source") + cells("t.csv", "towel-1-1", "source") == ["engine", "provisional"]


@pytest.mark.parametrize("method", ["default", "fast"])
def test_every_interface_reads_the_key_alike_and_a_model_and_a_table_keep_it(run, method):
    table = answers("towel", 1)
    write_records(Path("test.csv"), table)
    Path("key.txt").write_text("Key points:\r\n" + "".join(f"• {p}\r\n\r\n" for p in KEYS["towel"].splitlines()))
    run(f"score test.csv --key key.txt --method {method} --out file.csv --save model")
    run(f"score test.csv --key-column key --method {method} --out column.csv")
    run("score test.csv --model model --out saved.csv")
    run("score file.csv --refit --out refit.csv")
    scorer = Scorer(method, key=KEYS["towel"]).fit(
        [r["text"] for r in table], [r["score"] if r["score"] != "" else None for r in table]
    )
    assert share_right(rows("file.csv")) >= 0.9
    for name in ("file.csv", "column.csv", "saved.csv", "refit.csv"):
        assert [float(row["confidence"]) for row in rows(name)] == scorer.details_["confidence"].tolist()

    write_records(Path("cut.csv"), rows("file.csv")[1:])
    with pytest.raises(TgodError, match=r"key is no longer at hand. Give it again with --key"):
        run("score cut.csv --refit --out lost.csv")
    # Another key is another view, though the texts and every setting are the same.
    Path("key.txt").write_text("The towel flaps about on the line and is made of cotton.")
    run(f"score test.csv --key key.txt --method {method} --out other.csv")
    assert [row["confidence"] for row in rows("other.csv")] != [row["confidence"] for row in rows("file.csv")]


@pytest.mark.parametrize("option", ["--key-column key", ""])
def test_a_negated_answer_is_held_down_sent_to_review_and_explained(run, option):
    table = answers("towel", 3)
    write_records(Path("test.csv"), table)
    write_records(
        Path("new.csv"), [{"id": "no", "text": NEGATED}, {"id": "yes", "text": "Because " + RIGHT["towel"][7].lower()}]
    )
    run(f"score test.csv {option} --out s.csv --save model --audit-share 0")
    run("score new.csv --model model --out new_scored.csv")
    assert predicted("new_scored.csv") == ["0", "1"]
    (negated, right) = json.loads(run("explain new.csv no yes --model model --json"))
    assert set(negated["points"].values()) == {"contradicted"}
    assert "  contradicted " in run("explain new.csv no --model model")
    if option:
        assert right["points"] == dict.fromkeys(KEYS["towel"].splitlines(), "met")
        assert set(json.loads(run("explain test.csv towel-0-9 --model model --json"))[0]["points"].values()) == {
            "missed"
        }
    else:
        assert cells("new_scored.csv", "no", "review") == ["contradicts the key"]
        run("score test.csv --out s2.csv --save unchecked --set key_check=null")
        assert Scorer.load("unchecked").predict([NEGATED]).tolist() == [1]


@pytest.mark.parametrize("option", ["--key-column key", ""])
def test_a_refit_encodes_nothing(run, monkeypatch, option):
    table = answers("towel", 1)
    table += [table[-1] | {"id": "towel-0-no", "text": NEGATED}]
    write_records(Path("test.csv"), table)
    monkeypatch.setenv("TGOD_CACHE", "own-cache")
    run(f"score test.csv {option} --out s.csv --audit-share 0")
    # These ratings move answers across the middle of the scale, and change which sentences serve as the key.
    marks = [{"id": row["id"], "score": int(row["id"][6] == "1" or at % 3 == 0)} for at, row in enumerate(table)]
    write_records(Path("marks.csv"), marks[1:10] + marks[13:17])
    read = []
    totals = FrozenNetwork.totals
    monkeypatch.setattr(FrozenNetwork, "totals", lambda self, *given: read.append(given) or totals(self, *given))
    run("score s.csv --refit --scores marks.csv --out t.csv")
    assert predicted("t.csv") != predicted("s.csv")
    assert not read


def test_the_rule_on_contradictions_fades_as_answers_get_longer():
    def limit(words):
        texts = [" ".join((f"{row['text']} " * 40).split()[:words]) for row in answers("towel")]
        scorer = Scorer(
            key=KEYS["towel"], scale=(0, 1), overrides=["codes.enabled=false", "views.signals.screening=false"]
        )
        return scorer.fit(texts, [None] * len(texts)).model_.key_check.limit

    limits = [limit(words) for words in (149, 151, 220)]
    assert limits[0] == pytest.approx(0.45, abs=0.01)
    assert limits[1] == pytest.approx(limits[0], abs=0.01)
    assert 0.55 < limits[2] < 0.9


def test_a_model_keeps_no_sentence_with_a_word_that_few_answers_use(run):
    table = answers("towel", 3)
    table[-1]["text"] = (
        "Zebedee says the wind carries the moist air away from the towel and the water evaporates faster."
    )
    write_records(Path("test.csv"), table)
    run("score test.csv --out s.csv --save model")
    manifest = Path("model/model.json").read_text()
    assert json.loads(manifest)["key_check"]["points"]
    assert "zebedee" not in manifest.lower()


def test_answers_in_the_same_words_share_a_score_a_pick_and_a_rating(run):
    forms = ["Evaporation", "evaporation.", "  The evaporation!", "EVAPORATION"]
    same = [{"id": f"same-1-{at}", "prompt": "", "text": text, "score": "", "key": ""} for at, text in enumerate(forms)]
    write_records(Path("test.csv"), answers("towel", 1) + same)
    run("pick test.csv -n 23 --scale 0:1 --method fast --set codes.enabled=false --out sheet.csv")
    assert sum(name.startswith("same") for name in by_id("sheet.csv")) == 1
    options = "--scale 0:1 --method fast --audit-share 0 --review-share 0.5"
    for score in "01":
        write_records(Path("marks.csv"), [{"id": "same-1-0", "score": score}])
        run(f"score test.csv --scores marks.csv {options} --out s{score}.csv")
        assert {(row["final"], row["review"]) for row in rows(f"s{score}.csv")[-4:]} == {(score, "")}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--key-column key", "differs from row to row.* with --prompt-column"),
        ("--prompt-column prompt --key key.txt", "must be a folder that holds key-NAME.txt"),
        ("--prompt-column prompt --key key.txt --key-column key", "not both"),
        ("--prompt-column prompt --key .", "is empty"),
        ("--prompt-column prompt --key-column nothing", "nothing"),
        ("--prompt-column prompt --key-column key --method length", "'length' has no use for a key"),
        ("--key dots.txt", "The key has no words"),
        ("--key long.txt", "A key can have 60 points"),
        ("--key key.txt --model model", "--key is for training"),
    ],
)
def test_a_bad_key_is_named(run, options, message):
    write_records(Path("test.csv"), answers("towel", 1) + answers("spoon", 1))
    for name, text in {"key": KEYS["spoon"], "dots": "...", "long": "\n".join(map(str, range(61)))}.items():
        Path(f"{name}.txt").write_text(text)
    with pytest.raises(TgodError, match=message):
        run(f"score test.csv {options} --out s.csv")


def test_scorer_fits_the_questions_of_a_test_together_as_the_command_does(run):
    table = answers("towel", 2) + answers("spoon", 1)
    write_records(Path("test.csv"), table)
    run("score test.csv --prompt-column prompt --key-column key --method fast --out s.csv")
    columns = [[row[name] if row[name] != "" else None for row in table] for name in ("text", "score", "prompt")]
    scorers = Scorer("fast").fit_prompts(*columns, {name: {"key": key} for name, key in KEYS.items()})
    together = np.concatenate([own.details_["confidence"] for own in scorers.values()])
    assert together.tolist() == [float(row["confidence"]) for row in rows("s.csv")]
    assert scorers["spoon"].refit().details_["confidence"].tolist() != together[24:].tolist()


@pytest.mark.parametrize(("number", "top"), [("5", 3), ("10", 2)])
def test_the_probes_on_real_questions(sas, number, top):
    table = read_table(sas, "EssayText")
    table = table.only([row for row, cell in enumerate(table.column("EssaySet")) if cell == number][::4])
    scores = [score if row % 4 == 0 else None for row, score in enumerate(table.numbers("Score1"))]
    scorer = Scorer(scale=(0, top), zero_means="score").fit(table.column("EssayText"), scores)
    probes = read_rows(PROBES / f"sas{number}_probes.csv")
    found = scorer.details([row["text"] for row in probes])
    for probe, score, review in zip(probes, found["predicted"], found["review"], strict=True):
        if probe["id"].startswith(("negated", "reversed", "roles")):
            assert score <= 1, probe["id"]
        elif probe["deserves"] == str(top):
            assert score > top / 2 or review, probe["id"]
