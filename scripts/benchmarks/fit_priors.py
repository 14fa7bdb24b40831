"""Fits the default teacher's weightings and score prior to the development prompts, and prints them.

    python scripts/benchmarks/fit_priors.py DATA_FOLDER

Each corpus counts alike, however many prompts it has. The other benchmarks fit them without the corpus being measured.
"""

import argparse
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from corpora import DEVELOPMENT, RUNS, corpus_of, read_corpora
from scipy.optimize import nnls
from scipy.special import softmax

from teachers.features import Features
from teachers.genres import genre_shares, skewness
from teachers.ranking import Ranking
from tgod import settings
from tgod.engine.cohort import Cohort
from tgod.experiments.corpus import Prompt
from tgod.files import write_json

# What each kind of rubric plainly rewards. The fit starts from equal weights on these, and is drawn towards them.
STARTS = {
    "development": ["words", "amount", "vocabulary", "sentences"],
    "source": ["words", "amount", "long_words", "key_words", "key_phrases"],
    "craft": ["words", "amount", "vocabulary", "logit", "style"],
    "language": ["vocabulary", "capitals", "logit", "margin", "style"],
    "facts": ["words", "rare_words", "key_words", "key_phrases", "focus", "typical"],
}
# The pull of the start, beside a corpus's 1; and as how many essays a prompt counts when it is given a kind.
RIDGE, ESSAYS, ROUNDS = 0.1, 100, 10
SHORT = "short_answers"


@dataclass(frozen=True)
class Summary:
    """All that the fit needs of one prompt."""

    corpus: str
    signals: list[str]
    correlations: list[list[float]]  # of the signals and then the score
    genres: list[float]  # the share of each
    skewness: float
    mean: float  # as a share of the range in use
    sd: float  # in steps
    used: int


def summarise(name: str, prompt: Prompt) -> Summary:
    config = settings.compose("default", cache_dir=str(RUNS / "cache"))
    cohort = Cohort(prompt.texts, method := settings.method_from(config), runtime := settings.runtime_from(config))
    prepared, teacher = cohort.prepare(), method.teacher
    assert isinstance(teacher, Ranking)
    views = {name: view.embed(prepared.essays, runtime) for name, view in cohort.method.views.items()}
    features = Features.of(views, teacher.signals, teacher.leading_signals, {})
    lengths, levels = (
        views["signals"][:, teacher.signals.index("words")].astype(float),
        prompt.gold.levels - prompt.gold.levels.min(),
    )
    table = np.column_stack([features.values[:, : len(features.signals)], levels[cohort.given_rows[prepared.rows]]])
    table -= table.mean(axis=0)
    table /= table.std(axis=0).clip(min=1e-9)  # a signal can be constant
    return Summary(
        corpus_of(name),
        features.signals,
        (table.T @ table / len(table)).tolist(),
        genre_shares([genre.words for genre in teacher.genres.values()], lengths).tolist(),
        skewness(lengths),
        float(levels.mean() / levels.max()),
        float(levels.std()),
        int(levels.max() + 1),
    )


def summaries(prompts: Mapping[str, Prompt]) -> list[Summary]:
    if not (path := RUNS / "accuracy/summaries.json").exists():
        write_json(path, [vars(summarise(name, prompts[name])) for names in DEVELOPMENT.values() for name in names])
    return [Summary(**own) for own in json.loads(path.read_text())]


def fitted_priors(prompts: Sequence[Summary], without: str = "") -> list[str]:
    """As overrides."""
    prompts = [prompt for prompt in prompts if prompt.corpus != without]
    sizes = Counter(prompt.corpus for prompt in prompts)
    counts = np.array([1 / sizes[prompt.corpus] for prompt in prompts])
    genres = settings.compose("default")["teacher"]["genres"]
    values = _weightings(prompts, counts, genres) | _score_prior(prompts, counts, genres)
    return [f"++teacher.{key}={value:g}" for key, value in values.items()]


def _weightings(prompts: Sequence[Summary], counts: np.ndarray, genres: Mapping[str, dict]) -> dict[str, float]:
    """A mixture of non-negative regressions, by expectation-maximisation."""
    signals, tables = prompts[0].signals, np.array([prompt.correlations for prompt in prompts])
    among, with_score = tables[:, :-1, :-1], tables[:, :-1, -1]
    by_genre = np.array([[genre["rubrics"].get(kind, 0) for kind in STARTS] for genre in genres.values()])
    prior = np.array([prompt.genres for prompt in prompts]) @ by_genre
    weights = starts = np.array([np.isin(signals, own) / len(own) for own in STARTS.values()])
    for _ in range(ROUNDS):
        spread = np.sqrt(np.einsum("ki,pij,kj->pk", weights, among, weights))
        rho = with_score @ weights.T / spread
        shares = counts[:, None] * softmax(np.log(prior + 1e-300) - ESSAYS / 2 * np.log(1 - rho**2), axis=1)
        fitted = []
        for kind, start in enumerate(starts):
            # Each prompt's scores are rescaled to the ranking, so that only the weights' direction is fitted.
            own, stretch = shares[:, kind], spread[:, kind] / rho[:, kind].clip(min=0.3)
            root = np.linalg.cholesky(np.tensordot(own, among, 1) + RIDGE * np.eye(len(start)))
            target = nnls(root.T, np.linalg.solve(root, (own * stretch) @ with_score + RIDGE * start))[0]
            fitted.append(target / target.sum())
        weights = np.array(fitted)
    pairs = zip(STARTS, (10 * weights).round(1).tolist(), strict=True)
    return {f"rubrics.{kind}.{name}": own[at] for kind, own in pairs for at, name in enumerate(signals)}


def _score_prior(prompts: Sequence[Summary], counts: np.ndarray, genres: Mapping[str, dict]) -> dict[str, float]:
    """Paragraphs and essays share theirs. Short answers vary so much that theirs stays vague."""
    counts = counts * [1 - prompt.genres[list(genres).index(SHORT)] for prompt in prompts]
    skew, mean, sd, used = (np.array([vars(p)[name] for p in prompts]) for name in ("skewness", "mean", "sd", "used"))
    shared = genres["essays"]
    # Relative errors, so that a scale of sixty points counts no more than one of four.
    spreads = np.linspace(0.05, 0.3, 251)
    errors = np.log(np.hypot(shared["scores"]["least_spread"], spreads[:, None] * used) / sd) ** 2 @ counts
    values = {"mean": np.average(mean + shared["skew"] * skew, weights=counts), "spread": spreads[errors.argmin()]}
    return {
        f"genres.{own}.scores.{key}": round(value, 3) for own in genres if own != SHORT for key, value in values.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of corpora that docs/results.md describes")
    fitted = fitted_priors(summaries(read_corpora(parser.parse_args().data)))
    print(*(own.removeprefix("++") for own in fitted if not own.endswith("=0")), sep="\n")


if __name__ == "__main__":
    main()
