"""Measures tests of many small questions with their keys, and rewrites that table in docs/inputs-results.md.

    python scripts/benchmarks/measure_questions.py DATA_FOLDER

Every other question, by name, is for development. The draws are kept in runs/accuracy, so a stopped run resumes.
"""

import argparse
import itertools
import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from corpora import RUNS
from joblib import Parallel, delayed
from results_page import fill_tables
from trials import SEED

from tgod.agreement import quadratic_weighted_kappa
from tgod.engine.cohort import Cohort
from tgod.engine.labels import Labels
from tgod.experiments.corpus import Prompt
from tgod.experiments.designs import Design, draw_labels
from tgod.files import write_json
from tgod.scale import Scale
from tgod.settings import Options
from tgod.tables.table import Table, read_table

# Each corpus's file, scale and draws. The class has a scale for each question.
CORPORA = {
    "SciEntsBank": ("scientsbank", Scale(0, 1), 3),
    "SAF": ("saf", Scale(0, 1, 0.125), 10),
    "One class": ("os-class", None, 20),
}
DESIGNS: dict[str, tuple[Design, int]] = {
    "None": ("random", 0),
    "1 per score": ("anchors", 1),
    "10 random": ("random", 10),
    "10 picked": ("picked", 10),
}
# The columns that are given, and whether the questions share their labels.
METHODS = {
    "No key": ((), True),
    "Key": (("reference",), True),
    "Key, each question alone": (("reference",), False),
    "Key and question": (("reference", "question"), True),
}
HALVES = ("development", "check")


def questions(folder: Path, corpus: str, half: str) -> Iterable[tuple[Prompt, Table]]:
    file, scale, _ = CORPORA[corpus]
    whole = read_table(folder / f"more/{file}.csv.gz", "text")
    prompts = np.array(whole.column("prompt"))
    for name in np.unique(prompts)[HALVES.index(half) :: 2].tolist():
        table = whole.only(np.flatnonzero(prompts == name).tolist())
        own = scale or Scale(0, table.numbers("full_points")[0])
        levels = np.rint(np.array(table.numbers("score")) / own.step).astype(int)
        gold = Labels(np.arange(len(levels)), levels, own)
        yield Prompt(name, table.column("id"), table.column("text"), gold), table


def measured(folder: Path, corpus: str, half: str, method: str) -> dict[str, float]:
    if (path := RUNS / f"accuracy/questions-{corpus}-{half}-{method}.json").exists():
        return json.loads(path.read_text())
    (columns, sharing), setup = METHODS[method], Options(overrides=[f"cache_dir={RUNS / 'cache'}"]).compose()[0]
    pairs, found = [], {}
    for prompt, table in questions(folder, corpus, half):
        key, passage = (table.column(own)[0] if own in columns else "" for own in ("reference", "question"))
        pairs.append((prompt, Cohort(prompt.texts, setup.method, setup.runtime, passage, key=key)))
    for design in list(DESIGNS)[not columns :]:
        draws = CORPORA[corpus][2] if DESIGNS[design][1] else 1
        found[design] = float(np.mean([_draw(pairs, design, number, sharing) for number in range(draws)]))
    write_json(path, found)
    print(f"Measured {method} on {corpus}, {half}: {found}", flush=True)
    return found


def _draw(pairs: list[tuple[Prompt, Cohort]], design: str, number: int, sharing: bool) -> float:
    """Pooled over the questions where they have one scale, and else the mean of theirs."""
    drawn = [draw_labels(prompt, cohort, *DESIGNS[design], SEED, number) for prompt, cohort in pairs]
    sharing &= bool(DESIGNS[design][1])
    shared = [cohort.precedent(labels) for (_, cohort), labels in zip(pairs, drawn, strict=True) if sharing]
    scores = []
    for at, ((prompt, cohort), labels) in enumerate(zip(pairs, drawn, strict=True)):
        fit = cohort.fit(replace(labels, precedents=shared[:at] + shared[at + 1 :]), SEED)
        both = [np.array(prompt.gold.scale.points)[prompt.gold.levels], np.nan_to_num(fit.scores)]
        scores.append(np.delete(both, labels.rows, axis=1))
    if len({prompt.gold.scale for prompt, _ in pairs}) == 1:
        scores = [np.hstack(scores)]
    return float(np.mean([quadratic_weighted_kappa(*own) for own in scores]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of corpora that docs/results.md describes")
    folder, jobs = parser.parse_args().data, list(itertools.product(CORPORA, HALVES, METHODS))
    found = dict(zip(jobs, Parallel(n_jobs=-1)(delayed(measured)(folder, *job) for job in jobs), strict=True))
    lines = [["Corpus", "Method", *DESIGNS]]
    for corpus, method in itertools.product(CORPORA, METHODS):
        development, check = (found[corpus, half, method] for half in HALVES)
        lines.append(
            [corpus, method, *(f"{check[d]:.3f} ({development[d]:.3f})" if d in check else "" for d in DESIGNS)]
        )
    fill_tables({"questions": lines}, "inputs-results.md")
    for half in HALVES:
        ratings = (
            np.array([own.numbers("score"), own.numbers("score2")]) for _, own in questions(folder, "One class", half)
        )
        kappas = [quadratic_weighted_kappa(*own[:, ~np.isnan(own).any(axis=0)]) for own in ratings]
        print(f"The class's first two raters, {half}: {np.round(kappas, 3)}")


if __name__ == "__main__":
    main()
