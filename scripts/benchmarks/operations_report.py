"""The tables that measure_operations.py writes."""

from collections.abc import Iterable

import numpy as np
from accuracy_report import TWO_DESIGNS
from corpora import ASAP, SAS
from results_page import fill_tables
from trials import Results
from unscorable import KINDS

GROUPS = ("gender", "ses", "race_ethnicity", "grade")
SMALL_COHORT = 30
CORPORA = {"ASAP": ASAP, "ELLIPSE": ["ellipse"], "SAS": SAS, "MERLIN": ["merlin"]}
DEVELOPMENT = [*ASAP[::2], "sas1", "sas5"]
CHECK = [name for name in ASAP + SAS if name not in DEVELOPMENT]
SETS = {"ASAP": ASAP, "SAS": SAS, "Development": DEVELOPMENT, "Check": CHECK, "All": ASAP + SAS}


def write_report(results: Results) -> None:
    fill_tables(
        {table.__name__: table(results) for table in (codes, confidence, warnings, traits, fairness)},
        "results-review.md",
    )


def codes(results: Results) -> Iterable[list[str]]:
    def caught(names: list[str], kinds: Iterable[str], what: str = "caught") -> str:
        return f"{np.mean([results.mean(names, f'{what}/{kind}') for kind in kinds]):.1%}"

    yield ["Constructed case", *SETS, "With the expected code"]
    for label, kinds in [*((kind.capitalize(), [kind]) for kind in KINDS), ("**All cases**", list(KINDS))]:
        yield [label, *(caught(names, kinds) for names in SETS.values()), caught(SETS["All"], kinds, "named")]
    wrongly = (results.mean(names, "real coded") / results.mean(names, "real") for names in SETS.values())
    yield ["**Real, above the lowest score**", *(f"{share:.2%}" for share in wrongly), ""]


def confidence(results: Results) -> Iterable[list[str]]:
    yield [
        "Corpus",
        "Labels",
        "Calibration error",
        "AUC",
        "Coverage",
        "Width",
        "Review's gain",
        "Times random",
        "Refit's gain",
    ]
    for corpus, names in (CORPORA | {"ASAP's check prompts": ASAP[1::2]}).items():
        for design in TWO_DESIGNS:
            keys = ("error", "auc", "coverage", "width", "gain", "random gain", "refit")
            error, auc, coverage, width, gain, random, refit = (results.mean(names, f"{design}/{key}") for key in keys)
            figures = f"{error:.3f} {auc:.2f} {coverage:.0%} {width:.0%} {gain:+.3f} {gain / random:.2f} {refit:+.3f}"
            yield [corpus, design, *figures.split()]


def warnings(results: Results) -> Iterable[list[str]]:
    rows = {"warning": "Warns of another prompt", "false warning": "Warns of its own", "coded": "Codes its own"}
    yield ["Model", "Event", *CORPORA]
    for size, label in (("large", "Whole cohort"), ("small", f"Cohort of {SMALL_COHORT}")):
        for key, event in rows.items():
            yield [label, event, *(f"{results.mean(names, f'{size}/{key}'):.1%}" for names in CORPORA.values())]


def traits(results: Results) -> Iterable[list[str]]:
    yield ["Corpus", "Trait", "Prompts", *TWO_DESIGNS]
    for corpus, names in (("ELLIPSE", ["ellipse"]), ("ASAP++", ASAP)):
        keys = (key for name in names for key in results.draws[name] if key.startswith("trait/"))
        for trait in dict.fromkeys(key.split("/")[1] for key in keys):
            own = [name for name in names if f"trait/{trait}/default/{TWO_DESIGNS[0]}" in results.draws[name]]
            cells = (
                "{} ({})".format(
                    *(results.cell(own, f"trait/{trait}/{method}/{design}") for method in ("default", "length"))
                )
                for design in TWO_DESIGNS
            )
            yield [
                corpus,
                trait.replace("_", " "),
                "all" if corpus == "ELLIPSE" else ", ".join(n[-1] for n in own),
                *cells,
            ]


def fairness(results: Results) -> Iterable[list[str]]:
    draws = results.draws["ellipse"]
    yield ["Group", "Essays", "DSM", "Range over draws", "Pass", "Fail", "Too few", "Coded"]
    for check in (key.removesuffix("/value") for key in draws if key.startswith("dsm:") and key.endswith("/value")):
        (_, column, group), values = check.split(":"), draws[f"{check}/value"]
        passed, failed = (int(sum(draws[f"{check}/{result}"])) for result in ("pass", "fail"))
        yield [
            f"Grade {group}" if column == "grade" else group,
            f"{np.mean(draws[f'{check}/n']):.0f}",
            f"{np.mean(values):+.3f}",
            f"{min(values):+.2f} to {max(values):+.2f}",
            *map(str, (passed, failed, len(values) - passed - failed)),
            f"{np.mean(draws[f'{check}/coded']):.1%}",
        ]
