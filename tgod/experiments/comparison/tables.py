"""A grid as rows of text or numbers, and those as Markdown or LaTeX."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from tgod.experiments.comparison.grid import MEAN, Grid, Row
from tgod.experiments.records import confusion_of

NOT_MEASURED = "not measured"
OTHER_METRICS = {"rmse": "RMSE", "exact": "Exact agreement", "adjacent": "Exact or adjacent"}
NUMBERS = ["corpus", "design", "method", "prompt", "status", "qwk", "sd", "draws", "published"]
NUMBERS += ["against", "difference", "p", "shared_draws", "hardware", *OTHER_METRICS]
CONFUSION = ["corpus", "design", "method", "prompt", "human", "predicted", "essays"]
_LATEX = {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "±": r"$\pm$", "<": "$<$", ">": "$>$", "|": "$|$"}
_LATEX |= {"[": "{[}", "*": "{*}", **{mark: f"\\{mark}" for mark in "&%$#_{}"}}


def text_rows(grid: Grid, reference: Row | None) -> list[list[str]]:
    """The header, and then a row for each method."""
    lines = [
        ["Method", *(f"P{p}" if p.isdecimal() else p for p in grid.prompts), "Mean", "Published", "Difference", "p"]
    ]
    for row in grid.rows:
        mean = f"{row.mean:.3f}" + (
            f" ({len(row.cells)} of {len(grid.prompts)})" * (len(row.cells) < len(grid.prompts))
        )
        test = ["reference" if row is reference else "", ""]
        if reference and row is not reference and len(differences := row.differences(reference)):
            test = [f"{differences.mean():+.3f} ({len(differences)})", p_text(grid.p_value(row, reference))]
        published = "" if row.published_mean is None else f"{row.published_mean:.3f}"
        lines.append([row.title, *(_cell(row, p) for p in grid.prompts), mean if row.cells else "", published, *test])
    if grid.raters.keys() == set(grid.prompts):
        figures = [grid.raters[prompt] for prompt in grid.prompts]
        lines.append(["Rater against rater", *(f"{x:.3f}" for x in [*figures, np.mean(figures)]), "", "", ""])
    return lines


def metric_rows(grid: Grid) -> list[list[str]]:
    """Means over the prompts. Empty if no row has them."""
    figures = {row.title: [row.metric(name) for name in OTHER_METRICS] for row in grid.measured}
    lines = [[title, *(f"{x:.3f}" for x in own)] for title, own in figures.items() if not np.isnan(own).any()]
    return lines and [["Method", *OTHER_METRICS.values()], *lines]


def confusion_rows(grid: Grid) -> list[list[Any]]:
    """Under `CONFUSION`."""
    cells = ((row.title, prompt, draws) for row in grid.rows for prompt, draws in row.draws.items())
    return [[grid.corpus, grid.design, *names, *own] for *names, draws in cells for own in confusion_of(draws)]


def caption(grid: Grid) -> str:
    test = "the Nadeau-Bengio corrected t-test" if grid.kind == "folds" else "a paired t-test"
    return (
        "A cell is mean QWK ± its standard deviation (draws), and then any published figure in square brackets. "
        f"The difference from the reference is over the prompts and (draws) that both have. p is from {test}, "
        "with no correction for the number of rows."
    )


def number_rows(grid: Grid, reference: Row | None) -> list[list[Any]]:
    """Under `NUMBERS`: a line for each method and prompt, and one for each method's mean."""
    lines = []
    for row in grid.rows:
        cells: list[dict[str, Any]] = []
        for prompt in grid.prompts:
            status = "failed" if prompt in row.errors else "measured" if prompt in row.cells else NOT_MEASURED
            cells.append({"prompt": prompt, "status": status, "published": row.published.get(prompt)})
            if prompt in row.cells:
                values = row.values(prompt)
                sd = values.std(ddof=1) if len(values) > 1 else None
                cells[-1] |= {"qwk": values.mean(), "sd": sd, "draws": len(values)}
                cells[-1] |= {name: row.metric(name, prompt) for name in OTHER_METRICS}
        cells.append({"prompt": MEAN, "status": f"{len(row.cells)} of {len(grid.prompts)} prompts", "qwk": row.mean})
        cells[-1] |= {"published": row.published_mean, "hardware": "; ".join(sorted(row.hardware))}
        cells[-1] |= {name: row.metric(name) for name in OTHER_METRICS}
        if reference and row is not reference and len(differences := row.differences(reference)):
            cells[-1] |= {
                "against": reference.title,
                "difference": differences.mean(),
                "shared_draws": len(differences),
            }
            cells[-1]["p"] = grid.p_value(row, reference)
        shared = {"corpus": grid.corpus, "design": grid.design, "method": row.title}
        lines += [[_plain((shared | cell).get(name)) for name in NUMBERS] for cell in cells]
    return lines


def p_text(p: float) -> str:
    return "" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def markdown(lines: Sequence[Sequence[str]], aligned: bool = False) -> str:
    header, *rows = [[markdown_text(cell) for cell in line] for line in lines]
    widths = [max(map(len, column)) if aligned else 3 for column in zip(header, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    padded = ([c.ljust(w * aligned) for c, w in zip(line, widths, strict=True)] for line in (header, rule, *rows))
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)


def markdown_text(text: str) -> str:
    return re.sub(r"[\\|*`]|<(?!\d)|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))


def latex(lines: Sequence[Sequence[str]], heading: str) -> str:
    header, *rows = (" & ".join(map(_latex_text, line)) + r" \\" for line in lines)
    columns = "l" + "r" * (len(lines[0]) - 1)
    body = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    return "\n".join([r"\begin{table}", r"\centering", rf"\caption{{{_latex_text(heading)}}}", *body, r"\end{table}"])


def _latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))


def _cell(row: Row, prompt: str) -> str:
    parts = []
    if prompt in row.cells:
        values = row.values(prompt)
        parts.append(f"{values.mean():.3f}" + (f" ± {values.std(ddof=1):.2f}" if len(values) > 1 else ""))
        parts.append(f"({len(values)})")
    if prompt in row.errors:
        parts.append("then failed" if parts else "failed")
    published = [f"[{row.published[prompt]:.3f}]"] if prompt in row.published else []
    return " ".join((parts or [NOT_MEASURED]) + published)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return None if math.isnan(value) else float(f"{value:.6g}")
    return value
