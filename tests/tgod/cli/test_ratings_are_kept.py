"""No rating is lost, and none moves to another response."""

import shutil
from pathlib import Path

import pytest
from support import by_id, cells, rate, rows, type_into, write_records

from tgod import Scorer, TgodError

CASES = Path(__file__).parent / "cases"
BY_QUESTION = "--prompt-column question --out out.csv"


def engine_scored(name="scored.csv"):
    """One that is in no queue, and for which 1 is a new score and a new id."""
    return next(r["id"] for r in rows(name)[1:] if r["source"] == "engine" and not r["review"] and r["low"] != "1")


@pytest.mark.parametrize(
    ("essays", "sheet"),
    [("same_answer_resorted", "same_answer_sheet"), ("same_answer_q2_only", "same_answer_sheet_q2")],
)
def test_an_older_sheet_follows_its_responses_through_sorting_and_filtering(run, essays, sheet):
    run(f"score {CASES}/{essays}.csv --scores {CASES}/{sheet}.csv {BY_QUESTION}")
    assert {r["id"]: r["final"] for r in rows("out.csv")} == {r["id"]: r["score"] for r in rows(CASES / f"{sheet}.csv")}


def test_an_older_sheet_without_ids_is_matched_by_prompt(run):
    write_records(
        Path("x.csv"),
        [{"question": r["question"], "text": r["text"]} for r in rows(CASES / "same_answer_resorted.csv")],
    )
    rate("sheet.csv", lambda _: {"id": "row 99"}, CASES / "same_answer_sheet.csv")
    run(f"score x.csv --scores sheet.csv {BY_QUESTION}")
    assert [row["final"] for row in rows("out.csv") if row["text"] == "a stack of plates"] == ["0", "1"]


def test_a_list_of_marks_forgives_lost_zeros_but_keeps_other_ids_apart(loop):
    write_records(Path("marks.csv"), [{"id": "9", "score": 3}])
    loop("resolve scored.csv --ratings marks.csv --out out.csv")
    assert cells("out.csv", "009", "human") == ["3"]
    rate("dotted.csv", lambda row: {"id": "1.1"} if row["id"] == "009" else {}, "essays.csv")
    write_records(Path("marks.csv"), [{"id": "1.10", "score": 3}])
    with pytest.raises(TgodError, match="0 essays with this id"):
        loop("score dotted.csv --scores marks.csv --out x.csv")


def test_a_sheet_whose_prompts_became_dates_still_matches(run):
    rate("x.csv", lambda _: {"question": "1-2"}, CASES / "same_answer_q2_only.csv")
    rate("sheet.csv", lambda row: {"prompt": "2-Jan"}, CASES / "same_answer_sheet_q2.csv")
    run(f"score x.csv --scores sheet.csv {BY_QUESTION}")
    assert {row["source"] for row in rows("out.csv")} == {"human"}


@pytest.mark.parametrize("who", ["id", "pupil"], ids=["with ids", "without"])
def test_identical_answers_keep_their_own_ratings_or_are_refused(loop, who):
    twins = [{who: name, "text": "zzz qqq xxx", "score": ""} for name in ("ann", "bo", "cy")]
    essays = [{who: row["id"], "text": row["text"], "score": row["score"]} for row in rows("essays.csv")]
    write_records(Path("all.csv"), essays + twins)
    loop("score all.csv --out s.csv")
    loop("review s.csv --out q.csv")
    scored = rows("s.csv")
    names = {row["tgod_record"].split('"')[5]: row[who] for row in scored}
    rate("q.csv", lambda row: {"score": {"ann": 1, "bo": 2}.get(names.get(row["key"]), "")}, "q.csv")

    write_records(Path("sorted.csv"), scored[::-1])
    write_records(Path("raw.csv"), twins[1::-1] + essays)
    loop("resolve sorted.csv --ratings q.csv --out a.csv")
    loop("score raw.csv --scores q.csv --out b.csv")
    for name in ("a.csv", "b.csv"):
        assert {r[who]: r["human"] for r in rows(name) if r["human_role"] == "routed"} == {"ann": "1", "bo": "2"}
    write_records(Path("others.csv"), essays + twins[2:])
    with pytest.raises(TgodError, match="never moved"):
        loop("score others.csv --scores q.csv --out c.csv")


def test_a_sheet_does_not_land_on_another_student_with_the_same_answer(run):
    essays = [row | {"id": row["id"].replace("q2", "q3")} for row in rows(CASES / "same_answer_q2_only.csv")]
    write_records(Path("other.csv"), essays)
    with pytest.raises(TgodError, match="never moved"):
        run(f"score other.csv --scores {CASES}/same_answer_sheet_q2.csv {BY_QUESTION}")


@pytest.mark.parametrize("column", ["id", "text", "tgod_record"])
def test_a_column_that_was_sorted_alone_is_refused(loop, column):
    scored = rows("scored.csv")
    write_records(
        Path("x.csv"), [row | {column: other[column]} for row, other in zip(scored, scored[::-1], strict=True)]
    )
    with pytest.raises(TgodError, match="sorted alone"):
        loop("resolve x.csv --out out.csv")


def test_ratings_outlive_an_edited_text_and_a_spreadsheets_rewriting(loop):
    rate("a.csv", lambda _: {"score": 2})
    excel = [r | {"id": r["id"].lstrip("0"), "confidence": r["confidence"][:4]} for r in rows("scored.csv")]
    write_records(Path("x.csv"), [row | {"text": row["text"] and row["text"] + " Edited."} for row in excel])
    loop("resolve x.csv --ratings a.csv --out f.xlsx")
    loop("resolve f.xlsx --out f.parquet")
    loop("resolve f.parquet --out f.csv")
    assert {r["id"] for r in rows("f.csv") if r["human"] == "2" and not r["score"]} == {
        row["id"].lstrip("0") for row in rows("a.csv")
    }


@pytest.mark.parametrize("command", ["resolve {} --out out.csv", "score {} --refit --out out.csv"])
def test_a_score_typed_into_an_older_table_is_kept(run, command):
    run(command.format(CASES / "typed_final.csv"))
    assert cells("out.csv", "009", "final", "source", "human") == ["1", "human", "1"]


def test_a_score_typed_into_any_column_is_kept_or_refused_and_never_overwritten(loop):
    essay, kept = engine_scored(), set()
    for column in [*rows("scored.csv")[0], "mine"]:
        type_into("typed.csv", "scored.csv", essay, **{column: 1})
        before = Path("typed.csv").read_bytes()
        for command in (
            "score essays.csv",
            "score essays.csv --model model",
            "resolve scored.csv",
            "review scored.csv",
        ):
            with pytest.raises(TgodError, match="Choose another name"):
                loop(f"{command} --out typed.csv")
        assert Path("typed.csv").read_bytes() == before
        if column in ("id", "text", "origin", "mine"):
            continue
        try:
            loop(f"resolve typed.csv --out {column}.csv")
        except TgodError:
            continue
        assert cells(f"{column}.csv", essay, "final", "source") == ["1", "human"]
        assert cells(f"{column}.csv", essay, "predicted") == cells("scored.csv", essay, "predicted")
        kept.add(column)
    assert kept == {"score", "predicted", "final", "human", "first_rating", "second_rating"}


def test_a_column_of_ones_own_stays_protected_in_later_tables(loop):
    type_into("typed.csv", "scored.csv", "001", mine="B+")
    for _ in range(2):
        loop("resolve typed.csv --out later.csv")
    with pytest.raises(TgodError, match=r"b\+ in the column 'mine'"):
        loop("score essays.csv --out later.csv")


def test_an_untouched_output_is_replaced_even_by_other_essays(loop):
    for name, part in (("a", slice(0, 9)), ("b", slice(9, 20))):
        write_records(Path(f"{name}.csv"), [row | {"score": "", "age": 12} for row in rows("essays.csv")[part]])
        loop(f"score {name}.csv --model model --out out.csv")
    assert len(rows("out.csv")) == 11


def test_a_score_can_be_corrected_in_ones_own_table_but_its_row_cannot_go(loop):
    rate("essays.csv", lambda row: {"score": 4} if row["score"] == "5" else {}, "essays.csv")
    loop("score essays.csv --scale 1:5 --out scored.csv")
    write_records(Path("fewer.csv"), [row for row in rows("essays.csv") if row["score"] != "1"])
    with pytest.raises(TgodError, match="Choose another name"):
        loop("score fewer.csv --scale 1:5 --out scored.csv")


@pytest.mark.parametrize("options", ["", "--predicted-column auto"])
@pytest.mark.parametrize("second", [2, 3], ids=["settled", "disputed"])
def test_no_command_replaces_a_table_with_ratings_that_it_lacks(loop, keystrokes, options, second):
    rate("a.csv", lambda _: {"score": 2})
    rate("b.csv", lambda _: {"score": second})
    loop("resolve scored.csv --ratings a.csv --ratings b.csv --out d.csv")
    before, logs = Path("d.csv").read_bytes(), keystrokes / "train_logs_sample.csv"
    for command in (
        f"score essays.csv {options}",
        f"score essays.csv --model model {options}",
        "resolve scored.csv --ratings a.csv",
        "pick essays.csv -n 3 --scale 1:5",
        "ratings scored.csv",
        f"keystrokes reconstruct {logs}",
    ):
        with pytest.raises(TgodError, match="Choose another name"):
            loop(f"{command} --out d.csv")
    assert Path("d.csv").read_bytes() == before


@pytest.mark.parametrize("command", ["reconstruct", "features"])
def test_keystroke_outputs_are_replaced_until_someone_scores_them(run, keystrokes, command):
    command = f"keystrokes {command} {keystrokes / 'train_logs_sample.csv'} --out out.csv"
    run(command)
    run(command)
    rate("out.csv", lambda _: {"score": 3.5}, "out.csv")
    with pytest.raises(TgodError, match="Choose another name"):
        run(command)


def test_a_list_of_marks_or_another_worksheet_is_never_replaced(loop):
    import openpyxl

    shutil.copy(CASES / "plain_ratings.csv", "marks.csv")
    loop("score essays.csv --out book.xlsx")
    loop("score essays.csv --out book.xlsx")
    book = openpyxl.load_workbook("book.xlsx")
    book.create_sheet("Marks").append(["001", 4])
    book.save("book.xlsx")
    for name in ("marks.csv", "book.xlsx"):
        with pytest.raises(TgodError, match="Choose another name"):
            loop(f"score essays.csv --out {name}")


@pytest.mark.parametrize("way", ["--scale 1:4", "--model model"])
def test_a_repeated_id_is_one_response_or_is_refused(run, monkeypatch, way):
    run(f"score {CASES}/repeated_ids.csv --scale 1:4 --out first.csv --save model")
    monkeypatch.setattr("tgod.tables.table.ROWS_PER_PART", 10)
    run(f"score {CASES}/repeated_ids.csv {way} --out out.csv")
    both = [
        [r[c] for c in ("final", "review", "first_rating", "second_rating")] for r in rows("out.csv") if r["id"] == "1"
    ]
    assert both == [["", "raters disagree", "1", "2"]] * 2
    run("resolve out.csv --disagreements third.csv --out same.csv")
    assert rows("same.csv") == rows("out.csv")
    assert sorted(by_id("third.csv")) == ["1", "2", "3"]

    *others, last = rows(CASES / "repeated_ids.csv")
    write_records(Path("x.csv"), [*others, last | {"text": "Another essay."}])
    with pytest.raises(TgodError, match="row 28: an earlier row has the id '3' and another text"):
        run(f"score x.csv {way} --out y.csv")


def test_zeros_that_stand_for_unmarked_are_questioned(run):
    with pytest.raises(TgodError, match=r"20 of 25 .* Does 0 mean .* --zero-means unscored"):
        run(f"score {CASES}/zeros.csv --scale 0:5 --out out.csv")
    run(f"score {CASES}/zeros.csv --scale 0:5 --zero-means score --out real.csv")
    run(f"score {CASES}/zeros.csv --scale 0:5 --zero-means unscored --out out.csv")
    run("score out.csv --refit --out again.csv")
    rate("blanks.csv", lambda row: {"score": row["score"].strip("0")}, CASES / "zeros.csv")
    run("score blanks.csv --scale 0:5 --out first.csv --save model")
    with pytest.raises(TgodError, match="Does 0 mean"):
        run(f"score {CASES}/zeros.csv --model model --out new.csv")
    run(f"score {CASES}/zeros.csv --model model --zero-means unscored --out new.csv")
    assert [row["final"] for row in rows("new.csv")] == [row["final"] for row in rows("out.csv")]
    assert [sum(row["source"] == "human" for row in rows(f"{name}.csv")) for name in ("real", "out", "again")] == [
        25,
        5,
        5,
    ]


def test_real_zeros_are_not_questioned(sas):
    from tgod.tables.table import read_table

    table = read_table(sas, "EssayText")
    table = table.only([row for row, question in enumerate(table.column("EssaySet")) if question == "5"][:400])
    assert table.numbers("Score1").count(0) > 250
    assert Scorer(scale="0:3").fit(table.column("EssayText"), table.numbers("Score1")).results()["final"].min() == 0
