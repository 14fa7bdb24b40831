"""Measures the default method on real corpora and rewrites its tables in docs/results.md.

    python scripts/benchmarks/measure_accuracy.py DATA_FOLDER

Each corpus's draws are kept in runs/accuracy, so a stopped run resumes. Delete that folder after changing the method.
"""

import argparse
import itertools
import json
import math
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from accuracy_report import ABLATIONS, COHORT_SIZES, DESIGNS, SAMPLE_SIZES, TWO_DESIGNS, Results, write_report
from gaming import shares_that_gain
from joblib import Parallel, delayed

from tgod import settings
from tgod.config import build, shipped
from tgod.engine.cohort import Cohort
from tgod.engine.model_folder import load_model, save_model
from tgod.experiments.corpus import Corpus, Prompt
from tgod.experiments.designs import draw_labels
from tgod.experiments.identity import FOLDS
from tgod.files import write_json
from tgod.tables.table import read_table

FILES = {
    "asap": "asap-aes/training_set_rel3.tsv",
    "sas": "asap-sas/train.tsv",
    "ellipse": "ellipse/essays.csv.gz",
    "merlin": "merlin/german.csv",
}
DRAWS, SEED = 20, 0
UNSEEN = 200
METHODS = ("default", "length")


def read_corpora(folder: Path) -> dict[str, Prompt]:
    prompts = {}
    for name, file in FILES.items():
        corpus = build(Corpus, shipped("data", name) | {"path": folder / file}, "data")
        for number in corpus.scales:
            prompts[name + number if corpus.prompt_column else name] = corpus.prompt(number)
    topics = np.unique(read_table(folder / FILES["ellipse"], "text").column("prompt"), return_inverse=True)[1]
    for half, name in enumerate(["ellipse-development", "ellipse-check"]):
        prompts[name] = prompts["ellipse"].only(np.flatnonzero(topics % 2 == half))
    return prompts


def fitted_prior(prompts: Iterable[Prompt]) -> list[str]:
    """Overrides that set where cohorts of paragraphs and of essays lie on their scale, from these prompts' scores."""
    starts = {genre: values["from_words"] for genre, values in shipped("teacher", "ranking")["genres"].items()}
    means, spreads = [], defaultdict(list)
    for prompt in prompts:
        words = np.median([len(text.split()) for text in prompt.texts])
        genre = max((genre for genre in starts if starts[genre] <= words), key=starts.__getitem__)
        if genre != "short_answers":  # these vary too much for four questions to say anything
            levels = prompt.gold.levels - prompt.gold.levels.min()
            means.append(levels.mean() / levels.max())
            spreads[genre].append(levels.std() / (levels.max() + 1))
    shared = {"mean": np.mean(means), "mean_sd": np.std(means, ddof=1)}
    return [
        f"teacher.genres.{genre}.scores.{name}={value:.3f}"
        for genre, values in spreads.items()
        for name, value in (shared | {"spread": np.mean(values)}).items()
    ]


@dataclass(frozen=True)
class Trial:
    """All the measurements on one prompt. Each yields its name and one value for each draw."""

    name: str
    prompt: Prompt
    foreign: list[str]
    prior: list[str]
    cache: str

    def cohort(self, prompt: Prompt, method: str = "default", *overrides: str) -> Cohort:
        language = "de" if self.name == "merlin" and method == "default" else None
        codes = f"codes.enabled={method == 'default'}"
        config = settings.compose(method, [*self.prior, codes, *overrides], language=language, cache_dir=self.cache)
        return Cohort(prompt.texts, settings.method_from(config), settings.runtime_from(config))

    def main(self) -> Iterator[tuple[str, list[float]]]:
        prompt, default = self.prompt, self.cohort(self.prompt)
        cohorts = {"default": default, "length": self.cohort(prompt, "length")}
        cohorts |= {name: self.cohort(prompt, "default", *changes) for name, changes in ABLATIONS.items()}
        for key, (design, size) in DESIGNS.items():
            count = DRAWS if design != "folds" else FOLDS * (10 if self.name == "sas10" else 1)
            # Every method gets the default's picks, so that only the methods differ.
            draws = [draw_labels(prompt, default, design, size, SEED, number) for number in range(count)]
            for method, cohort in cohorts.items():
                if method in METHODS or key in TWO_DESIGNS:
                    yield f"{method}/{key}", [prompt.agreement(cohort.fit(x, SEED).scores, x) for x in draws]

    def picking(self) -> Iterator[tuple[str, list[float]]]:
        """Picked less random, on the essays that neither labelled."""
        prompt, cohort = self.prompt, self.cohort(self.prompt)
        for size in SAMPLE_SIZES:
            gains = []
            for number in range(DRAWS):
                picked, random = (draw_labels(prompt, cohort, way, size, SEED, number) for way in ("picked", "random"))
                either = prompt.reveal(np.union1d(picked.rows, random.rows))
                first, second = (prompt.agreement(cohort.fit(x, SEED).scores, either) for x in (picked, random))
                gains.append(first - second)
            yield f"picking/{size}", gains

    def small_cohorts(self) -> Iterator[tuple[str, list[float]]]:
        values = defaultdict(list)
        for size, number, method in itertools.product(COHORT_SIZES, range(DRAWS), METHODS):
            inside, outside = self.split(size, number)
            cohort = self.cohort(inside, method)
            labels = draw_labels(inside, cohort, "anchors", 1, SEED, number)
            fit = cohort.fit(labels, SEED)
            assert fit.model
            values[f"{method}/own/{size}"].append(inside.agreement(fit.scores, labels))
            values[f"{method}/unseen/{size}"].append(outside.agreement(fit.model.score(outside.texts)))
        yield from values.items()

    def saved_model(self) -> Iterator[tuple[str, list[float]]]:
        inside, outside = self.split(len(self.prompt.ids) - UNSEEN, 0)
        cohorts, folder = {method: self.cohort(inside, method) for method in METHODS}, Path(self.cache, "model")
        runtime = settings.runtime_from(settings.compose("default"))
        values = defaultdict(list)
        for key, number in itertools.product(TWO_DESIGNS, range(DRAWS)):
            labels = draw_labels(inside, cohorts["default"], *DESIGNS[key], SEED, number)
            for method, cohort in cohorts.items():
                fit = cohort.fit(labels, SEED)
                assert fit.model
                save_model(fit.model, folder)
                model = load_model(folder, runtime)
                values[f"{method}/own/{key}"].append(inside.agreement(fit.scores, labels))
                values[f"{method}/unseen/{key}"].append(outside.agreement(model.score(outside.texts)))
                if number < 3 and self.name != "merlin":  # the padding and the rare words are English
                    for kind, share in shares_that_gain(model, outside.texts, self.foreign, number).items():
                        values[f"{method}/{kind}/{key}"].append(share)
        yield from values.items()

    def split(self, size: int, number: int) -> tuple[Prompt, Prompt]:
        order = self.prompt.shuffled(SEED, "cohort", number)
        return self.prompt.only(order[:size]), self.prompt.only(order[size : size + UNSEEN])


def measure(name: str, prompts: dict[str, Prompt], records: Path) -> dict[str, list[float]]:
    path = records / f"{name}.json"
    if not path.exists():
        others = {key: prompt for key, prompt in prompts.items() if "-" not in key and key != name.split("-")[0]}
        foreign = [text for key in others if key.startswith("asap") for text in others[key].texts[:100]]
        with tempfile.TemporaryDirectory() as cache:
            trial = Trial(name, prompts[name], foreign, fitted_prior(others.values()), cache)
            values = dict(trial.main())
            if "-" not in name:  # ELLIPSE's halves only separate development from check
                values |= dict([*trial.picking(), *trial.small_cohorts(), *trial.saved_model()])
        # QWK is undefined where a small cohort's unlabelled essays all have one score and get it.
        write_json(path, {key: [value for value in draws if not math.isnan(value)] for key, draws in values.items()})
        print(f"Measured {name}", flush=True)
    return json.loads(path.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help=f"the folder that holds {', '.join(FILES.values())}")
    root = Path(__file__).parents[2]
    prompts = read_corpora(parser.parse_args().data)
    print("The prior to ship:", *fitted_prior(prompt for name, prompt in prompts.items() if "-" not in name), sep="\n")
    measured = Parallel(n_jobs=-1)(delayed(measure)(name, prompts, root / "runs/accuracy") for name in prompts)
    write_report(Results(dict(zip(prompts, measured, strict=True))))


if __name__ == "__main__":
    main()
