import sqlite3

import numpy as np
import pytest

from tgod import Scorer, TgodError


@pytest.fixture
def scorer(example):
    scorer = Scorer(prompt="Write about the garden.", overrides=["review.adjudication=mean"]).fit(*example)
    rows = [row for row in scorer.queue() if row != 7][:3]
    return scorer.rate(rows, [1, 2, 3], "ann").rate(rows, [1, 3, 1], "bo").override(7, 4, "lead", "it's an appeal")


def test_a_project_comes_back_whole_and_goes_on_alike(scorer, tmp_path):
    scorer.save_project(path := tmp_path / "a class?.tgod")
    opened = Scorer().open_project(path)
    assert opened.project_.records == scorer.project_.records
    assert opened.project_.assumptions == scorer.project_.assumptions
    assert opened.project_.groups[""].task == scorer.project_.groups[""].task
    assert {"mean", "unresolved", "override"} <= set(opened.results()["source"])
    np.testing.assert_equal(opened.refit().results(), scorer.refit().results())


def test_saving_again_adds_ratings_and_never_drops_another_persons(scorer, tmp_path):
    scorer.save_project(path := tmp_path / "class.tgod")
    mine, theirs = Scorer().open_project(path), Scorer().open_project(path)
    theirs.rate([20], [2], "cy").save_project(path)
    with pytest.raises(TgodError, match="ratings that this project lacks"):
        mine.rate([21], [3], "di").save_project(path)
    assert Scorer().open_project(path).project_.ratings == theirs.project_.ratings
    with pytest.raises(sqlite3.IntegrityError, match="never changes"):
        sqlite3.connect(path).execute("DELETE FROM ratings")


def test_other_files_are_refused_and_left_alone(scorer, tmp_path):
    (tmp_path / "marks.csv").write_text("id,score\n1,4\n")
    sqlite3.connect(tmp_path / "other.db").execute("CREATE TABLE marks (score)")
    scorer.save_project(tmp_path / "newer.tgod")
    sqlite3.connect(tmp_path / "newer.tgod").execute("PRAGMA user_version = 99")
    for name, message in {"marks.csv": "not a database", "other.db": "not a tgod", "newer.tgod": "format 99"}.items():
        before = (tmp_path / name).read_bytes()
        for use in (scorer.save_project, Scorer().open_project):
            with pytest.raises(TgodError, match=message):
                use(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(TgodError, match="Cannot open"):
        Scorer().open_project(tmp_path / "absent.tgod")
    assert not (tmp_path / "absent.tgod").exists()
