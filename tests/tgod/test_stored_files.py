"""What a release wrote must keep opening, whole, and keep its scores.

The files in stored_models/ and stored_tables/ were written by version 0.2.0 from the example cohort, and
stored_projects/ by 0.3.0. Never write them again: add new ones for a new format.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from answers import KEYS
from support import read_rows, write_records

from tgod import Scorer, TgodError

STORED, TABLES = (Path(__file__).parent / name for name in ("stored_models", "stored_tables"))
DETAILS = json.loads((STORED / "details.json").read_text())


@pytest.mark.parametrize("name", DETAILS)
def test_a_stored_model_gives_the_same_scores_codes_and_confidence(name, example, tmp_path):
    Scorer.load(STORED / name).save(tmp_path / "again")
    for folder in (STORED / name, tmp_path / "again"):
        found = Scorer.load(folder).details(example[0])
        assert found["code"].tolist() == DETAILS[name]["code"]
        for column in ("predicted", "confidence"):
            np.testing.assert_allclose(found[column], np.array(DETAILS[name][column], float), atol=2e-4)


def test_a_model_of_format_2_routes_each_response_alone(example):
    scorer = Scorer.load(STORED / "format_2_linear")
    together = scorer.details(example[0])["review"].tolist()
    assert [scorer.details([text])["review"][0] for text in example[0]] == together
    assert 1 <= together.count("low confidence") <= 15


def test_a_model_of_format_1_is_refused(tmp_path):
    (tmp_path / "model.json").write_text('{"format": 1}')
    with pytest.raises(TgodError, match=r"format 1.*Fit the model again"):
        Scorer.load(tmp_path)


def test_a_stored_keystroke_model_gives_the_same_scores(tgod, example_file, tmp_path):
    tgod("keystrokes", "score", example_file, "--model", STORED / "format_2_keystrokes", "--out", tmp_path / "out.csv")
    scores = [float(row["predicted"]) for row in read_rows(tmp_path / "out.csv")]
    np.testing.assert_allclose(scores, json.loads((STORED / "keystroke_scores.json").read_text()), atol=1e-4)


@pytest.fixture
def run(tgod, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(TABLES, tmp_path / "tables"))
    return lambda command: tgod(*command.split())


def assert_same_cells(new, old):
    """The reason for review is the one thing that changes: a code no longer stands unseen."""
    for now, then in zip(read_rows(Path(new)), read_rows(Path(old)), strict=True):
        differing = {column for column in then if now[column] != then[column] and not column.endswith("review")}
        assert not differing, (now, then)


@pytest.mark.parametrize("name", ["scored", "rated", "final", "traits"])
def test_a_stored_table_opens_with_every_cell_as_it_was(run, name):
    options = "--predicted-column auto" * (name == "traits")
    run(f"resolve {name}.csv --out once.csv {options}")
    run(f"resolve once.csv --out twice.csv {options}")
    assert_same_cells("once.csv", f"{name}.csv")
    assert read_rows(Path("twice.csv")) == read_rows(Path("once.csv"))


def test_stored_sheets_give_the_same_final_scores_and_count_once(run):
    run("resolve scored.csv --ratings rater_a.csv --ratings rater_b.csv --out new_rated.csv")
    run("resolve rated.csv --ratings third.csv --out new_final.csv")
    run("resolve rated.csv --ratings rater_a.csv --out rated_again.csv")
    run("resolve final.csv --ratings rater_a.csv --ratings rater_b.csv --ratings third.csv --out final_again.csv")
    for new, old in [
        ("new_rated", "rated"),
        ("new_final", "final"),
        ("rated_again", "rated"),
        ("final_again", "final"),
    ]:
        assert_same_cells(f"{new}.csv", f"{old}.csv")


def test_a_stored_table_keeps_its_ratings_through_a_refit_and_queues_what_it_had_missed(run):
    run("score final.csv --refit --out refit.csv")
    kept = ("id", "human", "human_role", "first_rating", "second_rating", "before_review")
    assert [[row[c] for c in kept] for row in read_rows(Path("refit.csv"))] == [
        [row[c] for c in kept] for row in read_rows(Path("final.csv"))
    ]
    run("review final.csv --out queue.csv")
    assert "loop" in [row["id"] for row in read_rows(Path("queue.csv"))]
    run("review traits.csv --predicted-column auto --out queue.csv")
    assert "style" in [row["traits_to_rate"] for row in read_rows(Path("queue.csv"))]


def test_a_stored_table_is_replaced_only_if_nobody_has_added_to_it(run):
    rows = read_rows(Path("scored.csv"))
    for column in ("score", "predicted", "final", "human", "low", "confidence", "review", "mine"):
        write_records(
            Path("typed.csv"), [{"mine": ""} | row | ({column: 5} if row["id"] == "060" else {}) for row in rows]
        )
        with pytest.raises(TgodError, match="Choose another name"):
            run("score essays.csv --out typed.csv")
    with pytest.raises(TgodError, match="Choose another name"):
        run("score essays.csv --out rated.csv")
    run("score essays.csv --out scored.csv")


def test_a_project_of_format_1_opens_whole_and_goes_on(tmp_path):
    shutil.copy(Path(__file__).parent / "stored_projects/format_1.tgod", path := tmp_path / "class.tgod")
    scorer = Scorer("fast").open_project(path)
    results, task = scorer.results(), scorer.project_.groups[""].task
    given = [(own.score, own.rater, own.kind) for own in scorer.project_.ratings]
    assert given == [
        (0, "", "rating"),
        (1, "ann", "rating"),
        (0, "bo", "rating"),
        (1, "lead", "override"),
        (1, "", "rating"),
    ]
    assert results["source"][:4].tolist() == ["human", "unresolved", "override", "engine"]
    assert (str(task.scales[""]), task.key, task.signals) == ("0:1", KEYS["spoon"], ["other"])
    assert results["final"][3:].tolist() == [0] * 5 + [1] * 8
    scorer.rate([1], [0], "cy").refit().save_project(path)
    assert Scorer().open_project(path).results()["source"][1] == "resolution"
