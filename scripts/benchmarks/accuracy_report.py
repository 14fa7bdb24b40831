"""What measure_accuracy.py measures, and the tables and the plot that it writes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from results_page import DOCS, fill_tables

from tgod.config import shipped
from tgod.experiments.designs import Design
from tgod.experiments.identity import FOLDS

SAMPLE_SIZES = (10, 30, 100)
DESIGNS: dict[str, tuple[Design, int]] = {
    **{f"{shots} per score": ("anchors", shots) for shots in (1, 3, 10)},
    **{f"{size} {design}": (design, size) for size in SAMPLE_SIZES for design in ("random", "picked")},
    "all, 5-fold": ("folds", FOLDS),
}
COHORT_SIZES = (30, 100, 300)

_TEACHER = shipped("teacher", "ranking")
_SIGNALS = shipped("view", "signals")["signals"]
_EQUAL = [f"++teacher.rubrics.{rubric}.{signal}=1" for rubric in _TEACHER["rubrics"] for signal in _SIGNALS]
_VAGUE = [
    f"teacher.genres.{genre}.scores.{setting}"
    for genre in _TEACHER["genres"]
    for setting in ("mean=0.5", "mean_sd=0.25", "spread=0.25", "spread_log_sd=0.6", "rho=0.7", "rho_logit_sd=1")
]
ABLATIONS = {
    "No n-gram view": ["~views.ngrams"],
    "No smoothing": ["teacher.smoothing=0"],
    "No correction": ["teacher.correct=false"],
    "No screening": ["views.signals.screening=false"],
    "Equal weights for all signals": _EQUAL,
    "A vague prior on the scores": _VAGUE,
    "Neither tuned prior": _EQUAL + _VAGUE,
}

ASAP = [f"asap{number}" for number in range(1, 9)]
SAS = ["sas1", "sas2", "sas5", "sas10"]
CORPORA = {"ASAP": ASAP, "ELLIPSE": ["ellipse"], "SAS": SAS, "MERLIN": ["merlin"]}
HALVES = {
    "ASAP": (ASAP[::2], ASAP[1::2]),
    "SAS": (["sas1", "sas5"], ["sas2", "sas10"]),
    "SAS 10": ([], ["sas10"]),
    "ELLIPSE": (["ellipse-development"], ["ellipse-check"]),
    "MERLIN": ([], ["merlin"]),
}
TARGETS = [
    ("ASAP", "1 per score", 0.735),
    ("ASAP", "3 per score", 0.755),
    ("ASAP", "10 per score", 0.775),
    ("ASAP", "30 picked", 0.754),
    ("ASAP", "100 picked", 0.78),
    ("ASAP", "all, 5-fold", 0.80),
    ("ELLIPSE", "1 per score", 0.55),
    ("ELLIPSE", "100 picked", 0.68),
    ("SAS", "1 per score", 0.48),
    ("SAS", "100 picked", 0.70),
    ("SAS 10", "all, 5-fold", 0.76),
    ("MERLIN", "1 per score", 0.70),
]
TWO_DESIGNS = ("1 per score", "100 picked")


@dataclass(frozen=True)
class Results:
    draws: dict[str, dict[str, list[float]]]  # by prompt, then by measurement

    def mean(self, prompts: Sequence[str], key: str) -> float:
        return float(np.mean([np.mean(self.draws[prompt][key]) for prompt in prompts]))

    def cell(self, prompts: Sequence[str], key: str) -> str:
        return f"{self.mean(prompts, key):.3f}" if prompts else ""


def write_report(results: Results) -> None:
    tables = (targets, prompts, designs, picking, ablation, cohorts, unseen, gaming)
    fill_tables({table.__name__: table(results) for table in tables})
    _plot(results, DOCS / "labels.png")


def targets(results: Results) -> Iterable[list[str]]:
    yield ["Corpus", "Labels", "QWK", "Target", "Length", "Development", "Check", "Spread", "Worst", "At 0.70"]
    for corpus, design, target in TARGETS:
        names, key = CORPORA.get(corpus, ["sas10"]), f"default/{design}"
        draws, mean = [results.draws[name][key] for name in names], results.mean(names, key)
        yield [
            corpus,
            design,
            f"**{mean:.3f}**",
            f"{target:.3f}, " + ("met" if mean >= target else "missed" if target - mean > 5e-4 else "just missed"),
            results.cell(names, f"length/{design}"),
            *(results.cell(half, key) for half in HALVES[corpus]),
            f"{np.mean([np.std(values, ddof=1) for values in draws]):.3f}",
            f"{min(map(min, draws)):.3f}",
            f"{sum(np.mean(values) >= 0.7 for values in draws)} of {len(draws)}",
        ]


def prompts(results: Results) -> Iterable[list[str]]:
    names = ASAP + SAS
    yield ["Labels", "Method", *(name.replace("asap", "P").replace("sas", "SAS ") for name in names)]
    for design in TWO_DESIGNS:
        for method in ("default", "length"):
            yield [design, method, *(results.cell([name], f"{method}/{design}") for name in names)]
        yield [design, "default's worst draw", *(f"{min(results.draws[n][f'default/{design}']):.3f}" for n in names)]


def designs(results: Results) -> Iterable[list[str]]:
    yield ["Labels", *CORPORA]
    for design in DESIGNS:
        yield [design, *(_with_length(results, names, design) for names in CORPORA.values())]


def picking(results: Results) -> Iterable[list[str]]:
    yield ["Labels", *CORPORA]
    for size in SAMPLE_SIZES:
        cells = []
        for names in CORPORA.values():
            gains = np.mean([results.draws[name][f"picking/{size}"] for name in names], axis=0)
            cells.append(f"{gains.mean():+.3f} ± {gains.std(ddof=1) / np.sqrt(len(gains)):.3f}")
        yield [str(size), *cells]


def ablation(results: Results) -> Iterable[list[str]]:
    yield ["Method", *CORPORA]
    for method in ("default", *ABLATIONS, "length"):
        cells = (
            " / ".join(results.cell(names, f"{method}/{key}") for key in TWO_DESIGNS) for names in CORPORA.values()
        )
        yield [method[0].upper() + method[1:], *cells]


def cohorts(results: Results) -> Iterable[list[str]]:
    return _own_and_unseen(results, "Cohort", map(str, COHORT_SIZES))


def unseen(results: Results) -> Iterable[list[str]]:
    return _own_and_unseen(results, "Labels", TWO_DESIGNS)


def gaming(results: Results) -> Iterable[list[str]]:
    english = {corpus: names for corpus, names in CORPORA.items() if corpus != "MERLIN"}
    yield ["Essay", *english]
    for kind in ("doubled", "padded", "stuffed", "shuffled"):
        keys = [*(f"default/{kind}/{design}" for design in TWO_DESIGNS), f"length/{kind}/1 per score"]
        shares = ([results.mean(names, key) for key in keys] for names in english.values())
        yield [kind.capitalize(), *("{:.1%} / {:.1%} ({:.0%})".format(*three) for three in shares)]


def _own_and_unseen(results: Results, heading: str, keys: Iterable[str]) -> Iterable[list[str]]:
    yield [heading, "Essays scored", *CORPORA]
    for key in keys:
        for essays in ("own", "unseen"):
            yield [key, essays, *(_with_length(results, names, f"{essays}/{key}") for names in CORPORA.values())]


def _with_length(results: Results, names: Sequence[str], key: str) -> str:
    return f"{results.cell(names, f'default/{key}')} ({results.cell(names, f'length/{key}')})"


def _plot(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3), layout="constrained")
    lines = [("default", "picked", "o-"), ("default", "random", "s--"), ("length", "picked", "^:")]
    for axes, (corpus, names) in zip(figure.subplots(1, len(CORPORA), sharey=True), CORPORA.items(), strict=True):
        for method, design, style in lines:
            keys = [*(f"{size} {design}" for size in SAMPLE_SIZES), "all, 5-fold"]
            means = [results.mean(names, f"{method}/{key}") for key in keys]
            axes.plot([*map(str, SAMPLE_SIZES), "80%"], means, style, label=f"{method}, {design}")
        axes.axhline(results.mean(names, "default/1 per score"), color="grey", label="default, 1 per score")
        axes.set(title=corpus, xlabel="Human scores")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("QWK")
    figure.axes[0].legend(loc="lower right", fontsize="small")
    figure.savefig(path, dpi=100)
