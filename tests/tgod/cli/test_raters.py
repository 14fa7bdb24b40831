"""Who rated what, second raters, adjudication and overrides."""

import os
from pathlib import Path

import pytest
from support import by_id, cells, rate, rows, type_into, write_records

from tgod import TgodError


def log_of(run, name, essay):
    run(f"ratings {name} --out log_{name}")
    return [row for row in rows(f"log_{name}") if row["id"] == essay]


def test_a_rating_carries_its_rater_and_time_and_a_second_rater_can_come_later(loop):
    rate("ann.csv", lambda _: {"score": 2})
    os.utime("ann.csv", (0, 1_800_000_000))
    loop("resolve scored.csv --ratings ann.csv --out one.csv")
    loop("review one.csv --second --out again.csv")
    assert sorted(by_id("again.csv")) == sorted(by_id("queue.csv"))
    other = rows("queue.csv")[0]["id"]
    rate("b.csv", lambda r: {"score": 2 + (r["id"] == other), "rater": "Bo", "rated_at": "2027-02-01"}, "again.csv")
    loop("resolve one.csv --ratings b.csv --out two.csv")
    assert [(r["score"], r["rater"], r["time"]) for r in log_of(loop, "two.csv", other)] == [
        ("2", "ann", "2027-01-15T08:00:00Z"),
        ("3", "Bo", "2027-02-01"),
    ]
    assert [r["id"] for r in rows("two.csv") if r["review"]] == [other]
    assert sum(row["second_rating"] == "2" for row in rows("two.csv")) == len(rows("queue.csv")) - 1

    write_records(Path("ann (1).csv"), rows("ann.csv"))
    loop("resolve two.csv --ratings 'ann (1).csv' --out three.csv")
    shown = [[row | {"tgod_record": ""} for row in rows(name)] for name in ("two.csv", "three.csv")]
    assert shown[0] == shown[1]
    # It may yet be a third person who agreed with Ann throughout, so it stays on record, and only once.
    loop("resolve three.csv --ratings 'ann (1).csv' --ratings ann.csv --out four.csv")
    assert [(r["rater"], r["kind"]) for r in log_of(loop, "four.csv", other)][2:] == [("ann (1)", "repeat")]


def test_a_second_rater_who_agrees_throughout_counts_though_the_response_has_other_names_on_it(loop):
    rate("ann.csv", lambda _: {"score": 2})
    rate("bo.csv", lambda _: {"score": 2})
    loop("resolve scored.csv --ratings ann.csv --out one.csv")
    loop("override one.csv junk 4 --rater Lead --reason appeal --out two.csv")
    loop("resolve two.csv --ratings bo.csv --out three.csv")
    assert sum(row["second_rating"] == "2" for row in rows("three.csv")) == len(rows("queue.csv"))


def test_a_queue_is_split_evenly_and_nobody_rates_a_response_twice(loop):
    loop("review scored.csv --rater ann --rater 'Bo/B' --overlap 0.25 --out q.csv")
    ann, bo, whole = (set(by_id(name)) for name in ("q-ann.csv", "q-Bo-B.csv", "queue.csv"))
    assert (ann | bo, len(ann & bo)) == (whole, round(len(whole) / 4))
    assert abs(len(ann) - len(bo)) <= 1
    for name in ("q-ann.csv", "q-Bo-B.csv"):
        rate(name, lambda _: {"score": 2}, name)
    loop("resolve scored.csv --ratings q-ann.csv --ratings q-Bo-B.csv --out f.csv")
    loop("review f.csv --second --rater ann --rater Bo/B --out second.csv")
    assert (set(by_id("second-ann.csv")), set(by_id("second-Bo-B.csv"))) == (bo - ann, ann - bo)


@pytest.mark.parametrize(("rule", "final"), [("exact", ""), ("mean", "2.5"), ("higher", "3")])
def test_the_adjudication_rule_settles_adjacent_ratings_and_is_remembered(loop, rule, final):
    near, far = (row["id"] for row in rows("queue.csv")[:2])
    rate("a.csv", lambda _: {"score": 2})
    rate("b.csv", lambda row: {"score": 4 if row["id"] == far else 3})
    loop(f"resolve scored.csv --ratings a.csv --ratings b.csv --adjudication {rule} --out f.csv")
    loop("score f.csv --refit --out g.csv")
    for name in ("f.csv", "g.csv"):
        assert cells(name, near, "final", "source") == [final, rule if final else "unresolved"]
        assert cells(name, far, "final", "review") == ["", "raters disagree"]
    assert "Too few" in loop("evaluate g.csv --human human --predicted predicted")


def test_an_override_is_explicit_logged_and_lasting(loop):
    rate("a.csv", lambda _: {"score": 2})
    loop("resolve scored.csv --ratings a.csv --out f.csv")
    loop("override f.csv junk 4 --rater Lead --reason 'appeal upheld' --out g.csv")
    loop("score g.csv --refit --scores a.csv --out h.csv")
    assert cells("h.csv", "junk", "final", "source", "first_rating") == ["4", "override", "2"]
    type_into("typed.csv", "h.csv", "junk", final=3)
    assert [(r["score"], r["kind"], r["rater"], r["note"]) for r in log_of(loop, "typed.csv", "junk")] == [
        ("2", "rating", "a", ""),
        ("4", "override", "Lead", "appeal upheld"),
        ("3", "override", "", "typed into final"),
    ]
    loop("override h.csv 001 'non specific' --rater Lead --reason 'off topic' --out i.csv")
    assert cells("i.csv", "001", "final", "source", "code") == ["", "human code", "Non Specific"]
    for score, message in (("9", "not on the scale"), ("-1", "not on the scale"), ("4o", "neither a score")):
        with pytest.raises(TgodError, match=message):
            loop(f"override f.csv junk {score} --rater Lead --reason typo --out x.csv")


def test_each_trait_waits_for_its_own_rating_and_the_third_rater_is_told_which(loop):
    essays = [{"id": r["id"], "text": r["text"], "ideas": r["score"], "style": r["score"]} for r in rows("essays.csv")]
    write_records(Path("two.csv"), essays)
    loop("score two.csv --trait ideas --trait style --out s.csv")
    loop("review s.csv --out q.csv")
    rate("a.csv", lambda _: {"ideas": 2}, "q.csv")
    loop("resolve s.csv --ratings a.csv --out half.csv")
    loop("score half.csv --refit --out refit.csv")
    loop("score two.csv --trait ideas --trait style --scores a.csv --out straight.csv")
    for name in ("half.csv", "refit.csv", "straight.csv"):
        loop(f"review {name} --out rest.csv")
        assert {r["id"]: r["traits_to_rate"] for r in rows("rest.csv")} == dict.fromkeys(by_id("q.csv"), "style")

    rate("a.csv", lambda _: {"ideas": 2, "style": 2}, "q.csv")
    rate("b.csv", lambda _: {"ideas": 2, "style": 3}, "q.csv")
    loop("resolve half.csv --ratings a.csv --ratings b.csv --disagreements third.csv --out d.csv")
    assert {row["disputed_traits"] for row in rows("third.csv")} == {"style"}
    rate("third.csv", lambda _: {"ideas": 5, "style": 4}, "third.csv")
    loop("resolve d.csv --ratings third.csv --out f.csv")
    assert cells("f.csv", "junk", "ideas_final", "style_final", "review") == ["2", "4", ""]
