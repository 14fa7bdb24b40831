"""What measure_accuracy.py measures, and the tables and the plot that it writes."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from corpora import ASAP, CHECK, CORPORA, DEVELOPMENT, PROMPTS
from results_page import DOCS, fill_tables
from trials import Results

from tgod.config import shipped
from tgod.experiments.designs import Design
from tgod.experiments.identity import FOLDS

METHODS = ("default", "fast", "length")
SAMPLE_SIZES, COHORT_SIZES = (10, 30, 100), (30, 100)
DESIGNS: dict[str, tuple[Design, int]] = {
    **{f"{shots} per score": ("anchors", shots) for shots in (1, 3)},
    **{f"{size} picked": ("picked", size) for size in SAMPLE_SIZES},
    "all, 5-fold": ("folds", FOLDS),
}
ONE, HUNDRED = TWO_DESIGNS = ("1 per score", "100 picked")
MAIN_DESIGNS = (ONE, "30 picked", HUNDRED, "all, 5-fold")
# For those four designs.
GOALS = {
    "ASAP": (0.754, 0.77, 0.79, 0.82),
    "ELLIPSE": (0.66, None, 0.72, 0.76),
    "AES 2.0": (0.62, None, 0.76, None),
    "MERLIN": (0.80, None, 0.86, None),
    "SAS": (0.58, None, 0.73, 0.80),
}
_VAGUE = ("mean=0.5", "mean_sd=0.25", "spread=0.2", "spread_log_sd=0.6", "rho=0.7", "rho_logit_sd=1")
_GENRES = [f"teacher.genres.{genre}" for genre in shipped("teacher", "ranking")["genres"]]
ABLATIONS = {
    "Default": [],
    "No language model": ["~views.language_model"],
    "No sentence encoder": ["~views.meaning"],
    "No n-gram view": ["~views.ngrams"],
    "No kNN smoothing": ["teacher.smoothing=0"],
    "No correction": ["teacher.correct=false"],
    "No screening": ["views.signals.screening=false"],
    "A vague prior on the scores": [
        f"{genre}.{own}" for genre in _GENRES for own in ("skew=0", *(f"scores.{v}" for v in _VAGUE))
    ],
}
TAMPERED = {corpus: CORPORA[corpus] for corpus in ("ASAP", "ELLIPSE", "AES 2.0", "SAS")}


def write_report(results: Results) -> None:
    fill_tables({table.__name__: table(results) for table in (targets, prompts, designs, ablation)})
    others = (cohorts, unseen, gaming, expected, slips)
    fill_tables({table.__name__: table(results) for table in others}, "results-robustness.md")
    fill_tables({"corpora": corpora(results)}, "../README.md")
    _plot(results, DOCS / "labels.png")


def corpora(results: Results) -> Iterable[list[str]]:
    yield ["Corpus", "Default", "Fast", "Word count"]
    for corpus, names in CORPORA.items():
        yield [corpus, *(_both(results, names, method) for method in METHODS)]


def targets(results: Results) -> Iterable[list[str]]:
    yield ["Corpus", "Labels", "QWK", "Goal", "Shipped", "Fast", "Length", "Development", "Check", "Spread", "Worst"]
    for corpus, names in CORPORA.items():
        for design, goal in zip(MAIN_DESIGNS, GOALS.get(corpus, [None] * 4), strict=True):
            draws, mean = (
                [results.draws[name][f"default/{design}"] for name in names],
                results.mean(names, f"default/{design}"),
            )
            yield [
                corpus,
                design,
                f"**{mean:.3f}**",
                f"{goal:.3f}, {'met' if mean >= goal else 'missed'}" if goal else "",
                *(results.cell(names, f"{method}/{design}") for method in ("shipped", "fast", "length")),
                *(results.cell(half.get(corpus, []), f"default/{design}") for half in (DEVELOPMENT, CHECK)),
                f"{np.mean([np.std(values, ddof=1) for values in draws]):.3f}",
                f"{min(map(min, draws)):.3f}",
            ]


def prompts(results: Results) -> Iterable[list[str]]:
    names = [*ASAP, *CORPORA["AES 2.0"], *CORPORA["SAS"]]
    yield ["Labels", "Method", *(n.replace("asap", "P").replace("sas", "SAS ").replace("aes", "AES ") for n in names)]
    for design in TWO_DESIGNS:
        for method in ("default", "length"):
            yield [design, method, *(results.cell([name], f"{method}/{design}") for name in names)]


def designs(results: Results) -> Iterable[list[str]]:
    yield ["Labels", *CORPORA]
    for design in DESIGNS:
        yield [design, *(_with_length(results, names, design) for names in CORPORA.values())]


def ablation(results: Results) -> Iterable[list[str]]:
    yield ["Method", *DEVELOPMENT]
    for method in ABLATIONS:
        yield [method, *(_both(results, names, method) for names in DEVELOPMENT.values())]


def cohorts(results: Results) -> Iterable[list[str]]:
    return _own_and_unseen(results, "Cohort", map(str, COHORT_SIZES), CORPORA)


def unseen(results: Results) -> Iterable[list[str]]:
    return _own_and_unseen(results, "Labels", TWO_DESIGNS, TAMPERED)


def gaming(results: Results) -> Iterable[list[str]]:
    yield ["Essay", *TAMPERED]
    for kind in ("doubled", "padded", "stuffed", "shuffled"):
        keys = [*(f"default/{kind}/{design}" for design in TWO_DESIGNS), f"length/{kind}/{ONE}"]
        shares = ([results.mean(names, key) for key in keys] for names in TAMPERED.values())
        yield [kind.capitalize(), *("{:.1%} / {:.1%} ({:.0%})".format(*three) for three in shares)]


def expected(results: Results) -> Iterable[list[str]]:
    yield ["Corpus", "Expected", "Measured", "Expected with 100 more", "Measured with 100", "Coverage", "Width"]
    keys = [f"default/{ONE}", f"default/{HUNDRED}", "default/own/30"]
    figures = (f"{keys[0]}/expected", keys[0], f"{keys[0]}/with 100 more", keys[1])
    for corpus, names in CORPORA.items():
        yield [
            corpus,
            *(results.cell(names, key, ".2f") for key in figures),
            " / ".join(results.cell(names, f"{key}/covered", ".0%") for key in keys),
            " / ".join(results.cell(names, f"{key}/width", ".2f") for key in keys),
        ]
    runs = [
        np.array([v for key in keys for n in PROMPTS for v in results.draws[n][key + own]])
        for own in ("", "/caution", "/covered")
    ]
    print(f"Coverage {runs[2].mean():.0%}. A caution comes with {runs[1][runs[0] < 0.4].mean():.0%} of runs below 0.4,")
    print(f"and with {runs[1][runs[0] > 0.7].mean():.0%} of those above 0.7.")


def slips(results: Results) -> Iterable[list[str]]:
    rows = {
        "Sound labels: QWK": (f"default/{ONE}", ".2f"),
        "Sound labels: one is doubted": (f"default/{ONE}/doubted", ".0%"),
        "Sound labels: a warning of reversal": ("sound/warned", ".0%"),
        "Sound labels: the run stops": (f"default/{ONE}/stopped", ".1%"),
        "One mistyped: QWK": ("mistyped/qwk", ".2f"),
        "One mistyped: the run warns or stops": ("mistyped/noticed", ".0%"),
        "Two swapped: QWK": ("swapped/qwk", ".2f"),
        "Two swapped: the run warns or stops": ("swapped/noticed", ".0%"),
        "Reversed scale: the run warns or stops": ("reversed/warned", ".0%"),
        "Reversed scale: the run stops": ("reversed/stopped", ".0%"),
    }
    yield ["", *CORPORA]
    for title, (key, form) in rows.items():
        yield [title, *(results.cell(names, key, form) for names in CORPORA.values())]


def _own_and_unseen(
    results: Results, heading: str, keys: Iterable[str], corpora: dict[str, list[str]]
) -> Iterable[list[str]]:
    yield [heading, "Essays scored", *corpora]
    for key in keys:
        for essays in ("own", "unseen"):
            yield [key, essays, *(_with_length(results, names, f"{essays}/{key}") for names in corpora.values())]


def _both(results: Results, names: Sequence[str], method: str) -> str:
    return " / ".join(results.cell(names, f"{method}/{design}") for design in TWO_DESIGNS)


def _with_length(results: Results, names: Sequence[str], key: str) -> str:
    return f"{results.cell(names, f'default/{key}')} ({results.cell(names, f'length/{key}')})"


def _plot(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 5.5), layout="constrained")
    lines = [("default", "picked", "o-"), ("length", "picked", "^:")]
    for axes, (corpus, names) in zip(figure.subplots(2, 4, sharey=True).flat, CORPORA.items(), strict=True):
        for method, design, style in lines:
            keys = [*(f"{size} {design}" for size in SAMPLE_SIZES), "all, 5-fold"]
            means = [results.mean(names, f"{method}/{key}") for key in keys]
            axes.plot([*map(str, SAMPLE_SIZES), "80%"], means, style, label=f"{method}, {design}")
        axes.axhline(results.mean(names, f"default/{ONE}"), color="grey", label=f"default, {ONE}")
        axes.set(title=corpus)
        axes.grid(alpha=0.3)
    figure.supxlabel("Human scores")
    figure.supylabel("QWK")
    figure.axes[0].legend(loc="lower right", fontsize="small")
    figure.savefig(path, dpi=100)
