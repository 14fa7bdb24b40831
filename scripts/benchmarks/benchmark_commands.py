"""Whole commands, each in a new process, so that starting up counts."""

import os
import random
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from benchmark_parts import MINILM, Bench, Race, anchors, pair, timed

from tgod.experiments.corpus import Prompt
from tgod.tables.table import Table, read_table
from tgod.text.tokens import sentence_texts

# The peak that `wait` reports would include the parent's.
PEAK = "import atexit; atexit.register(lambda: open('peak', 'w').write(open('/proc/self/status').read()))\n"
TGOD = "from tgod.cli import main; main()"
READ = """
import csv, sys
rows = list(csv.DictReader(open(sys.argv[1], encoding="utf-8")))
texts, scores = [row["text"] for row in rows], [int(row["score"]) if row["score"] else None for row in rows]
"""
SCORER = READ + "from tgod import Scorer; Scorer(scale=sys.argv[2]).fit(texts, scores)"
SETFIT = f"""{READ}
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments
model = SetFitModel.from_pretrained("{MINILM}", device="cpu")
known = [(text, score) for text, score in zip(texts, scores) if score is not None]
examples = Dataset.from_dict(dict(zip(["text", "label"], zip(*known))))
Trainer(model=model, args=TrainingArguments(save_strategy="no", report_to="none"), train_dataset=examples).train()
open("out.csv", "w").write("predicted\\n" + "\\n".join(map(str, model.predict(texts, as_numpy=True, use_labels=False))))
"""
SIZES = [("default", 1800), ("default", 3600), ("fast", 1800), ("fast", 18_000), ("fast", 100_000)]
MISSPELT_SHARE = 0.02


def run(bench: Bench, code: str, arguments: str, cache: str | None = None, repeats: int = 1) -> tuple[float, float]:
    """Seconds and peak gigabytes. Without a `cache`, each repeat has an empty one."""

    def once() -> None:
        environment = os.environ | {"TGOD_CACHE": cache or bench.empty_cache(), "CUDA_VISIBLE_DEVICES": ""}
        command = [sys.executable, "-c", PEAK + code, *shlex.split(arguments)]
        result = subprocess.run(
            command, cwd=bench.scratch, env=environment, capture_output=True, text=True, check=False
        )
        if result.returncode:
            raise RuntimeError(result.stderr)

    seconds, _ = timed(once, repeats)
    return seconds, int((bench.scratch / "peak").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def write_cohort(path: Path, prompt: Prompt) -> None:
    (labels,) = anchors(prompt, 1)
    score_of = dict(zip(labels.rows, np.array(labels.scale.points)[labels.levels], strict=True))
    rows = [
        [essay, text, f"{score_of[row]:g}" if row in score_of else ""]
        for row, (essay, text) in enumerate(zip(prompt.ids, prompt.texts, strict=True))
    ]
    Table(path, ["id", "text", "score"], rows, []).write()


def setfit(bench: Bench) -> Iterator[Race]:
    """From the same file to the same scores, with both sides' models already downloaded."""
    for name, title in (("asap4", "P4"), ("asap2", "P2"), ("merlin", "MERLIN"), ("sas10", "SAS 10"), ("sas5", "SAS 5")):
        prompt = bench.prompts[name]
        write_cohort(bench.scratch / "essays.csv", prompt)

        def race(code: str, arguments: str, prompt: Prompt = prompt) -> tuple[float, float]:
            seconds = run(bench, code, arguments)[0]
            scores = read_table(bench.scratch / "out.csv", "predicted").numbers("predicted")
            (bench.scratch / "out.csv").unlink()
            return seconds, prompt.agreement(np.array(scores), anchors(prompt, 1)[0])

        theirs = race(SETFIT, "essays.csv")
        rows = {"default": ("", "2x"), "fast": ("--method fast", "20x")}
        if name == "sas5":
            rows["with a key"] = (f"--key {shlex.quote(str(bench.data / 'asap-sas/key-5.txt'))}", "")
        for method, (options, target) in rows.items():
            ours = race(TGOD, f"score essays.csv --out out.csv {options}")
            yield Race(
                f"tgod score, {method}, cold, {title}", "SetFit", ours[0], theirs[0], target, pair(ours[1], theirs[1])
            )


def interfaces(bench: Bench) -> Iterator[list[str]]:
    whole = bench.prompts["asap2"]
    class_rows = np.union1d(np.arange(25), anchors(whole, 1)[0].rows)
    columns = []
    for prompt in (whole.only(class_rows), whole):
        cache = bench.empty_cache()
        for suffix in ("csv", "xlsx"):
            write_cohort(bench.scratch / f"essays.{suffix}", prompt)
        rows = [[text, str(level)] for text, level in zip(prompt.texts, prompt.gold.levels + 1, strict=True)]
        Table(bench.scratch / "gold.csv", ["text", "score"], rows, []).write()
        score = "score essays.csv --scale 1:6 --out out.csv"
        commands = {
            "tgod score, cold": (TGOD, f"{score} --save model", cache),
            "tgod score --method fast, cold": (TGOD, f"{score} --method fast", None),
            "tgod score, cached views": (TGOD, score, cache),
            "tgod score, xlsx in and out, cached": (TGOD, "score essays.xlsx --scale 1:6 --out out.xlsx", cache),
            "tgod score --report, cached": (TGOD, f"{score} --report report.html", cache),
            "tgod score --model, cached": (TGOD, "score essays.csv --model model --out new.csv", cache),
            "Scorer.fit, cold": (SCORER, "essays.csv 1:6", None),
            "tgod run, 20 draws, cold": (
                TGOD,
                f"run data=gold.csv data.scale=1:6 out={bench.empty_cache()}",
                None,
            ),
            "tgod pick, cached": (TGOD, "pick essays.csv -n 10 --scale 1:6 --out sheet.csv", cache),
            "tgod review": (TGOD, "review out.csv --out queue.csv", cache),
            "tgod evaluate": (TGOD, "evaluate all.csv --human score --predicted engine", cache),
            "tgod explain": (TGOD, "explain essays.csv 'row 3' --model model", cache),
        }
        engine = [[score, rows[row - 1][1]] for row, (_, score) in enumerate(rows)]
        Table(bench.scratch / "all.csv", ["score", "engine"], engine, []).write()
        columns.append(
            [f"{len(prompt.ids):,} essays", *(f"{run(bench, *command)[0]:.1f}" for command in commands.values())]
        )
    yield from map(list, zip(["Seconds, on P2", *commands], *columns, strict=True))


def scale(bench: Bench) -> Iterator[list[str]]:
    """Essays as long as P2's, spliced from real sentences, with misspellings so that the vocabulary grows."""
    rng, texts = random.Random(0), bench.prompts["asap2"].texts
    real = [sentence_texts(text) for text in texts]
    pool = [sentence for essay in real for sentence in essay]

    def essay(model: list[str]) -> str:
        words = " ".join(rng.choices(pool, k=len(model))).split()
        for place in rng.sample(range(len(words)), int(MISSPELT_SHARE * len(words))):
            cut = rng.randrange(len(words[place]))
            words[place] = words[place][:cut] + rng.choice("aeioustrn") + words[place][cut + 1 :]
        return " ".join(words)

    yield ["Method", "Essays", "Fit, seconds", "Fit, peak GB", "Saved model, seconds", "Saved model, peak GB"]
    for method, size in SIZES:
        rows = [[essay(real[row % len(real)]), str(1 + row) if row < 6 else ""] for row in range(size)]
        Table(bench.scratch / "essays.csv", ["text", "score"], rows, []).write()
        name, checked = f"{method}{size}", "--set teacher.check_direction=false"  # these scores are arbitrary
        fit = run(bench, TGOD, f"score essays.csv --method {method} {checked} --out fit-{name}.csv --save {name}")
        saved = run(bench, TGOD, f"score essays.csv --out saved-{name}.csv --model {method}{SIZES[0][1]}")
        figures = (figure for seconds, peak in (fit, saved) for figure in (f"{seconds:.0f}", f"{peak:.2f}"))
        yield [method, f"{size:,}", *figures]
