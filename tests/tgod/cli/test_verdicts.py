"""A verdict rests only on ratings that are independent of the engine."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import rate, rows, write_records

from tgod import TgodError

CASES = Path(__file__).parent / "cases"
COLUMNS = "--human human --predicted engine"


def verdict(run, name, human, *more):
    return json.loads(run(f"evaluate {name} --human {human} --predicted predicted --json {' '.join(more)}"))


def test_the_engines_own_scores_never_count_under_any_name(loop):
    assert verdict(loop, "scored.csv", "final")["n"] == 0
    for column in ("grade", "human"):
        rate("copied.csv", lambda row, column=column: {column: row["final"]}, "scored.csv")
        found = verdict(loop, "copied.csv", column)
        assert (found["n"], found["verdict"]) == (0, "too few")
        assert "a copy of the engine's" in found["reason"]
    for column in ("low", "before_review"):
        with pytest.raises(TgodError, match="the engine's own column"):
            verdict(loop, "scored.csv", column)
    with pytest.raises(TgodError, match="tgod's own columns"):
        loop("score scored.csv --score-column final --predicted-column auto --out x.csv")
    write_records(Path("cut.csv"), [{c: row[c] for c in ("id", "predicted", "final")} for row in rows("scored.csv")])
    with pytest.raises(TgodError, match="'final' repeats 'predicted'"):
        verdict(loop, "cut.csv", "final")
    write_records(Path("same.csv"), [{"mine": score % 5, "predicted": score % 5} for score in range(99)])
    assert verdict(loop, "same.csv", "mine")["verdict"] == "unavailable"


def test_a_score_given_in_place_of_the_engines_never_counts(loop):
    audit = [row["id"] for row in rows("queue.csv") if row["role"] == "audit"]
    rate("a.csv", lambda row: {"score": "" if row["id"] == audit[0] else 2, "role": "audit"})
    rate("typed.csv", lambda row: {"final": 1 + int(row["final"]) % 5} if row["id"] == audit[0] else {}, "scored.csv")
    loop("resolve typed.csv --ratings a.csv --out f.csv")
    loop(f"override f.csv {audit[1]} 3 --rater lead --reason appeal --out g.csv")
    for column in ("human", "final"):
        found = verdict(loop, "g.csv", column)
        assert (found["n"], found["left_out"]["given in place of the engine's score"]) == (len(audit) - 2, 2)


@pytest.mark.parametrize("how", ["list", "sheet", "human", "score"])
def test_the_audits_ratings_never_train_however_they_come(loop, how):
    audit = {row["id"] for row in rows("queue.csv") if row["role"] == "audit"}

    def engine(score):
        if how in ("human", "score"):
            rate("x.csv", lambda row: {how: score} if row["id"] in audit else {}, "scored.csv")
            loop(f"score x.csv --refit --audit-share 0 --out {score}.csv")
        else:
            sheet = [row | {"score": score, "role": "sample"} for row in rows("queue.csv") if row["id"] in audit]
            write_records(Path("x.csv"), [{c: r[c] for c in (["id", "score"] if how == "list" else r)} for r in sheet])
            loop(f"score scored.csv --refit --scores x.csv --out {score}.csv")
        assert {row["id"] for row in rows(f"{score}.csv") if row["human_role"] == "audit"} == audit
        return [(row["predicted"], row["confidence"]) for row in rows(f"{score}.csv")]

    assert engine(1) == engine(5) == [(row["predicted"], row["confidence"]) for row in rows("scored.csv")]


def test_a_saved_model_knows_the_essays_that_trained_it_without_their_scores(loop):
    write_records(Path("new.csv"), [{"text": r["text"], "gold": 1 + len(r["text"]) % 5} for r in rows("essays.csv")])
    loop("score new.csv --model model --out out.csv")
    assert verdict(loop, "out.csv", "gold")["left_out"]["trained the engine"] == 5


@pytest.mark.parametrize("name", ["essay_set", "booklet"])
def test_pooled_prompts_get_no_pass(run, name):
    write_records(Path("p.csv"), [{name: row.pop("essay_set")} | row for row in rows(CASES / "pooled.csv")])
    assert f"There is no verdict.\nThe column '{name}' splits" in run(f"evaluate p.csv {COLUMNS}")
    assert "passes" not in run(f"evaluate p.csv {COLUMNS} --prompt-column {name}")
    assert "passes" in run(f"evaluate p.csv {COLUMNS} --one-prompt")


def test_other_scores_and_groups_are_not_taken_for_prompts(run):
    random = np.random.default_rng(0)
    human = random.integers(1, 7, 900)
    near = {name: (human + random.normal(0, 0.5, 900)).round().clip(1, 6) for name in ("engine", "other", "trait")}
    columns = near | {"human": human, "prompt": random.integers(0, 40, 900)}
    write_records(Path("t.csv"), [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)])
    assert "The engine passes" in run(f"evaluate t.csv {COLUMNS}")


def test_the_scale_is_stated_and_a_miss_is_put_plainly(run):
    printed = run(f"evaluate {CASES}/half_step.csv {COLUMNS}")
    assert "The scale is 1 to 4 by 0.5, so one step is 0.5. It was inferred" in printed
    assert "QWK is 0.50, below the required 0.70." in printed
    assert "the scores do not vary" in run(f"evaluate {CASES}/constant.csv {COLUMNS}")
