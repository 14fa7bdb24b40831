"""Measures the keystroke models and rewrites the tables of docs/keystrokes.md.

    python scripts/benchmarks/measure_keystrokes.py DATA_FOLDER [--only NAME ...]

Each table is kept in runs/keystrokes, so a stopped run resumes. Delete that folder after changing a model.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from benchmark_commands import TGOD, run
from benchmark_parts import MINILM, Bench, anchors
from corpora import read_corpora
from results_page import fill_tables
from simulated_typing import HEADER, Typist

from tgod import Scale, settings
from tgod.config import build, shipped
from tgod.engine.cohort import Cohort
from tgod.experiments.corpus import Corpus
from tgod.files import write_json
from tgod.keystrokes.blend import BLEND, Blend, BlendSettings, stratified_folds, train_blend
from tgod.keystrokes.features import masked
from tgod.keystrokes.writers import Writers, from_essays, scored_writers
from tgod.tables.table import Table, write_parts

Rows = Iterator[list[str]]
FEATURES = "keystrokes/features_165.csv"
DEBERTA = "cross-encoder/nli-deberta-v3-xsmall"  # small enough for a CPU
SEEDS, OUTSIDE_ESSAYS, WRITERS, TYPED_CHARACTERS = 3, 800, 2471, 2700
TABLES = ("lightgbm", "shallow_trees", "random_trees", "ridge", "kernel_ridge", "tabm")
ALONE = ["+member@keystrokes.members.transformer=transformer", *(f"~keystrokes.members.{name}" for name in TABLES)]
TOKENIZERS = {"i": "the pretrained tokenizer, on i", "own": "our tokenizer"}


def trained(writers: Writers, scores: np.ndarray, scale: Scale, outside: Sequence[Path], *overrides: str) -> Blend:
    config = settings.resolve(settings.composed("keystroke_model", overrides))
    chosen = build(BlendSettings, config["keystrokes"], "keystrokes")
    return train_blend(writers, scores, scale, outside, chosen, settings.runtime_from(config))[0]


def blend(bench: Bench) -> Rows:
    data = scored_writers(bench.data / FEATURES, None, None)
    errors = [trained(*data, [], f"seed={seed}").errors for seed in range(SEEDS)]
    yield ["Model", *(f"RMSE, seed {seed}" for seed in range(SEEDS)), "Mean", "QWK"]
    for name in errors[0]:
        rmse, qwk = ([own[name][key] for own in errors] for key in ("rmse", "qwk"))
        yield [name, *(f"{value:.4f}" for value in (*rmse, np.mean(rmse))), f"{np.mean(qwk):.3f}"]


def few(bench: Bench) -> Rows:
    path = bench.data / FEATURES
    prompt = build(Corpus, shipped("data", "keystrokes") | {"path": path}, "data").prompt("1")
    length = [
        "~views.process",
        "views.signals.features=[word_len_count]",
        "teacher.signals=[words]",
        "teacher.correct=false",
    ]
    length += [f"++teacher.rubrics.{rubric}.words=1" for rubric in ("development", "craft", "language")]
    yield ["Method", "QWK", "Spread over draws"]
    for title, overrides in (("Keystroke features", []), ("Word count", length)):
        cohort = Cohort(prompt.texts, *bench.method("keystrokes", f"logs={path}", *overrides))
        qwks = [prompt.agreement(cohort.fit(labels, 0).scores, labels) for labels in anchors(prompt, 20)]
        yield [title, f"{np.mean(qwks):.3f}", f"{np.std(qwks, ddof=1):.3f}"]


def transformer(bench: Bench) -> Rows:
    prompt, other, outside = bench.prompts["asap4"], bench.prompts["asap3"], bench.scratch / "outside.csv"
    essays = [[text, str(level)] for text, level in zip(other.texts, other.gold.levels, strict=True)]
    Table(outside, ["text", "score"], essays[:OUTSIDE_ESSAYS], []).write()
    writers, scores = from_essays(prompt.ids, prompt.texts), prompt.gold.levels.astype(float)

    def row(title: str, member: str, files: list[Path], *overrides: str) -> list[str]:
        errors = trained(writers, scores, prompt.gold.scale, files, "keystrokes.folds=2", *overrides).errors[member]
        return [title, f"{errors['rmse']:.3f}", f"{errors['qwk']:.3f}"]

    yield ["Model", "RMSE", "QWK"]
    roots, lengths = np.sqrt(writers.features["word_len_sum"]), np.empty(len(scores))
    for fold in stratified_folds(prompt.ids, prompt.gold.levels, 2, 0):
        lengths[fold] = np.polyval(np.polyfit(roots[~fold], scores[~fold], 1), roots[fold]).clip(0, scores.max())
    yield [
        "A line in the root of the letter count",
        f"{np.sqrt(np.mean((lengths - scores) ** 2)):.3f}",
        f"{prompt.agreement(lengths):.3f}",
    ]
    yield row("The blend, without a transformer", BLEND, [])
    yield row("The same, with outside essays", BLEND, [outside])
    for mask, tokenizer in TOKENIZERS.items():
        for epochs in (0, 1):
            changes = (f"student.model={MINILM}", f"mask={mask}", f"language_epochs={epochs}", f"score_epochs={epochs}")
            overrides = (f"keystrokes.members.transformer.{change}" for change in changes)
            yield row(
                f"MiniLM with {tokenizer}" + ", and pretraining" * epochs, "transformer", [outside], *ALONE, *overrides
            )


def deberta(bench: Bench) -> Rows:
    prompt = bench.prompts["asap4"]
    data = (from_essays(prompt.ids, prompt.texts), prompt.gold.levels.astype(float), prompt.gold.scale)
    yield ["Model", "RMSE", "QWK"]
    for mask, tokenizer in TOKENIZERS.items():
        overrides = (f"keystrokes.members.transformer.{own}" for own in (f"student.model={DEBERTA}", f"mask={mask}"))
        errors = trained(*data, [], "keystrokes.folds=2", *ALONE, *overrides).errors["transformer"]
        yield [f"DeBERTa with {tokenizer}", f"{errors['rmse']:.3f}", f"{errors['qwk']:.3f}"]


def speed(bench: Bench) -> Rows:
    """Each writer retypes one of a hundred logs, since making them takes longer than reading them."""
    essays = bench.prompts["asap8"].texts
    logs = [Typist("", seed).write(masked(" ".join(essays[seed:]))[:TYPED_CHARACTERS]).rows for seed in range(100)]
    cells = [[list(map(str, row[1:])) for row in log] for log in logs]
    own = ([[f"{writer:08x}", *row] for row in cells[writer % len(cells)]] for writer in range(WRITERS))
    write_parts(Table(bench.scratch / "logs.csv", HEADER.split(), rows, []) for rows in own)
    events = sum(len(logs[writer % len(logs)]) for writer in range(WRITERS))
    yield ["Command", "Events", "Seconds", "Peak GB"]
    for command in ("reconstruct", "features"):
        seconds, peak = run(bench, TGOD, f"keystrokes {command} logs.csv --out out.csv")
        yield [f"tgod keystrokes {command}", f"{events:,}", f"{seconds:.0f}", f"{peak:.1f}"]


def main() -> None:
    measures = {measure.__name__: measure for measure in (blend, few, transformer, deberta, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "data", type=Path, help=f"the folder of corpora that docs/results.md describes, with {FEATURES}"
    )
    parser.add_argument("--only", nargs="+", choices=measures, default=measures)
    arguments, records = parser.parse_args(), Path(__file__).parents[2] / "runs/keystrokes"
    prompts = read_corpora(arguments.data)
    for name in arguments.only:
        if not (path := records / f"{name}.json").exists():
            with tempfile.TemporaryDirectory() as scratch:
                write_json(path, list(measures[name](Bench(prompts, arguments.data.resolve(), Path(scratch), "auto"))))
        fill_tables({name: json.loads(path.read_text())}, "keystrokes.md")


if __name__ == "__main__":
    main()
