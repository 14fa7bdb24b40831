"""Random sequences of commands and edits lose no rating, move none, and never train on the audit."""

import contextlib
import itertools
import json
import random
import shlex
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from support import rows, write_records

from tgod import TgodError
from tgod.review.responses import text_part

TRAITS = ("ideas", "style")
seeds = st.integers(0, 999).map(random.Random)


def test_any_sequence_of_commands(tgod, example, tmp_path):
    texts = sorted(example[0], key=len)[2:50:3]
    done = Counter()

    def run(command):
        tgod(*shlex.split(command))
        done[command.split()[0]] += 1

    class Programme(RuleBasedStateMachine):
        """It keeps its own list of every rating that it gave, by prompt and id, and never looks at tgod's keys."""

        def __init__(self):
            super().__init__()
            self.folder = contextlib.chdir(tempfile.mkdtemp(dir=tmp_path))
            self.folder.__enter__()
            self.names, self.sheets, self.given, self.audit = itertools.count(), [], Counter(), set()
            # Both prompts have the same ids and texts, and each has three identical answers and two coded ones.
            answers = [*texts, texts[5], texts[5], "no", "no"]
            anchors = {0: 1, 4: 2, 8: 3, 12: 4, 15: 5}
            essays = [
                {"id": f"s{row}", "task": task, "text": text} | dict.fromkeys(TRAITS, anchors.get(row, ""))
                for task in "ab"
                for row, text in enumerate(answers)
            ]
            self.given.update((r["task"], r["id"], t, str(r[t])) for r in essays for t in TRAITS if r[t])
            write_records(Path("essays.csv"), essays)
            self.first = "score essays.csv --prompt-column task --trait ideas --trait style --audit-share 0.25"
            # Its ratings are random, and may well run against the writing.
            self.first += " --method fast --set teacher.check_direction=false"
            self.table, self.earlier = self.new(), []
            run(f"{self.first} --out {self.table}")

        def teardown(self):
            self.folder.__exit__()

        def new(self):
            return f"file{next(self.names)}.csv"

        def then(self, command):
            self.earlier.append(self.table)
            self.table = self.new()
            run(f"{command.format(self.earlier[-1])} --out {self.table}")

        def filled(self, rng):
            """One of the sheets that are out comes back, partly filled in, sorted, and with some rows deleted."""
            sheet, name = self.sheets.pop(rng.randrange(len(self.sheets))), self.new()
            kept = rng.sample(rows(sheet), max(1, len(rows(sheet)) - 2))
            for row, trait in itertools.product(kept, TRAITS):
                if row[f"{trait}_scale"] and rng.random() < 0.8:
                    row[trait] = str(rng.randint(1, 5))
                    self.given[row["prompt"], row["id"], trait, row[trait]] += 1
            write_records(Path(name), kept)
            return name

        def send(self, command, copies=1):
            run(f"{command} --out {(sheet := self.new())}")
            self.sheets += [sheet] * copies * bool(rows(sheet))

        @rule()
        def pick(self):
            with contextlib.suppress(TgodError):  # nothing is left to pick
                self.send(f"pick {self.table} -n 2 --method fast")

        @rule(second=st.booleans())
        def review(self, second):
            self.send(f"review {self.table} {'--second' * second}", copies=2)

        @precondition(lambda self: self.sheets)
        @rule(rng=seeds)
        def resolve(self, rng):
            self.then(f"resolve {{}} --ratings {self.filled(rng)}")

        @precondition(lambda self: any(row["review"] == "raters disagree" for row in rows(self.table)))
        @rule(rng=seeds)
        def third_rater(self, rng):
            self.then(f"resolve {{}} --disagreements {(sheet := self.new())}")
            waiting, self.sheets = self.sheets, [sheet] * Path(sheet).exists()
            if self.sheets:
                self.resolve(rng)
            self.sheets = waiting

        @rule(rng=seeds)
        def refit(self, rng):
            self.then("score {} --refit --save model" + (f" --scores {self.filled(rng)}" if self.sheets else ""))
            for member in json.loads(Path("model/model.json").read_text())["members"]:
                trained = json.loads(Path("model", member["folder"], "human_scores.json").read_text())
                for row in (r for r in rows(self.table) if (r["task"], r["id"]) in self.audit):
                    key = json.loads(row["tgod_record"])["key"]
                    assert row["task"] != member["prompt"] or not {key, text_part(key)} & trained.keys()

        @rule(rng=seeds)
        def sort(self, rng):
            write_records(Path(self.table), rng.sample(table := rows(self.table), len(table)))

        @rule(rng=seeds, column=st.sampled_from(["", "_final", "_human", "_predicted"]), trait=st.sampled_from(TRAITS))
        def edit(self, rng, column, trait):
            self.then("resolve {}")  # so that no cell is typed over twice before tgod has seen it
            row = rng.choice(table := rows(self.table))
            taken = {score for *who, score in self.given if who == [row["task"], row["id"], trait]}
            if scores := sorted(set("12345") - taken - {row[trait + column]}):
                row[trait + column] = rng.choice(scores)
                self.given[row["task"], row["id"], trait, row[trait + column]] += 1
                write_records(Path(self.table), table)

        @rule(rng=seeds)
        def override(self, rng):
            row, score = rng.choice(list(enumerate(rows(self.table), 2))), rng.choice("12345")
            self.then(f"override {{}} 'row {row[0]}' {score} --trait style --rater lead --reason appeal")
            self.given[row[1]["task"], row[1]["id"], "style", score] += 1

        @rule()
        def score_again(self):
            """From the start, and over the latest table. The invariant shows whether that lost anything."""
            with contextlib.suppress(TgodError):
                run(f"{self.first} --out {self.table}")

        @invariant()
        def every_rating_is_on_record_with_its_response(self):
            run(f"ratings {self.table} --out {(log := self.new())}")
            assert Counter((r["prompt"], r["id"], r["trait"], r["score"]) for r in rows(log)) == self.given
            table = rows(self.table)
            self.audit |= {(row["task"], row["id"]) for row in table if row["review"] == "audit"}
            for row, trait in itertools.product(table, TRAITS):
                assert row[f"{trait}_final"] or row["review"]
                if row[f"{trait}_human"]:
                    assert (row["task"], row["id"], trait, row[f"{trait}_human"]) in self.given

    options = settings(max_examples=8, stateful_step_count=20, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(Programme, settings=options)
    assert all(done[command] > 2 for command in ("pick", "score", "review", "resolve", "override"))
