"""What the measurements on one prompt share, and keeping their draws so that a stopped run resumes."""

import argparse
import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from corpora import MIND, RUNS, corpus_of, read_corpora
from fit_priors import fitted_priors, summaries
from joblib import Parallel, delayed

from tgod.engine.cohort import Cohort
from tgod.experiments.corpus import Prompt
from tgod.files import write_json
from tgod.review.setup import Setup
from tgod.settings import Options

Values = Iterator[tuple[str, float]]  # a measurement's name, and its value in one draw
SEED, UNSEEN, FEWER_DRAWS = 0, 200, 5


@dataclass(frozen=True)
class Trial:
    name: str
    prompts: dict[str, Prompt]
    folder: Path

    @property
    def prompt(self) -> Prompt:
        return self.prompts[self.name]

    @property
    def draws(self) -> int:
        return 5 if self.name in MIND else 20  # it has eleven prompts

    @cached_property
    def priors(self) -> list[str]:
        return fitted_priors(summaries(self.prompts), without=corpus_of(self.name))

    def setup(self, method: str = "default", *overrides: str, shipped_priors: bool = False) -> Setup:
        """Word count keeps its own weights, and has no codes."""
        priors = [] if shipped_priors else [own for own in self.priors if method != "length" or ".genres." in own]
        more = [f"codes.enabled={method != 'length'}", f"cache_dir={RUNS / 'cache'}", *overrides]
        return Options(method, overrides=[*priors, *more]).compose()[0]

    def cohort(self, setup: Setup, texts: Sequence[str] = (), passage: str = "") -> Cohort:
        return Cohort(texts or self.prompt.texts, setup.method, setup.runtime, passage)

    def split(self, size: int, number: int) -> tuple[Prompt, Prompt]:
        """A random cohort, and other essays."""
        order = self.prompt.shuffled(SEED, "cohort", number)
        return self.prompt.only(order[:size]), self.prompt.only(order[size : size + UNSEEN])


@dataclass(frozen=True)
class Results:
    draws: dict[str, dict[str, list[float]]]  # by prompt, then by measurement

    def mean(self, prompts: Sequence[str], key: str) -> float:
        return float(np.mean([np.mean(self.draws[prompt][key]) for prompt in prompts]))

    def cell(self, prompts: Sequence[str], key: str, form: str = ".3f") -> str:
        return format(self.mean(prompts, key), form) if prompts else ""


def measure(
    kind: type[Trial], parts: dict[str, Sequence[str]], description: str | None, refits_priors: bool = True
) -> Results:
    """`parts` names the methods of `kind` to run, and the prompts for each."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of corpora that docs/results.md describes")
    prompts = read_corpora(folder := parser.parse_args().data)
    if refits_priors:
        summaries(prompts)
    jobs = [(part, kind(name, prompts, folder)) for part, names in parts.items() for name in names]
    draws: dict[str, dict[str, list[float]]] = defaultdict(dict)
    for (_, trial), values in zip(jobs, Parallel(n_jobs=-1)(delayed(_kept)(*job) for job in jobs), strict=True):
        draws[trial.name] |= values
    return Results(draws)


def _kept(part: str, trial: Trial) -> dict[str, list[float]]:
    if not (path := RUNS / f"accuracy/{part}-{trial.name}.json").exists():
        values: dict[str, list[float]] = defaultdict(list)
        for key, value in getattr(trial, part)():
            # QWK is undefined where a small cohort's unlabelled essays all have one score and get it.
            values[key] += [] if math.isnan(value) else [float(value)]
        write_json(path, values)
        print(f"Measured {part} on {trial.name}", flush=True)
    return json.loads(path.read_text())
