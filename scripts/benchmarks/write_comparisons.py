"""Rewrites the comparisons in docs/ and the README from the per-draw metrics in results/.

tgod table runs/table2 --keep results/table2 && python scripts/benchmarks/write_comparisons.py
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from results_page import DOCS, Tables, fill_tables

from tgod.experiments.comparison.grid import MEAN, Grid, Row, grids_of, published_figures
from tgod.experiments.comparison.results import read_results
from tgod.experiments.comparison.tables import text_rows
from tgod.experiments.comparison.titles import known_rows
from tgod.experiments.identity import flattened

RESULTS = DOCS.parent / "results"
TGOD, LOGISTIC = "TGOD CNN-LSTM-Att, ordinal", "Frozen all-MiniLM-L6-v2, nominal logistic"
CONTROLS = {"teacher.decode=mean", "student.length_embedding=0", "teacher.guess_cost=1"}


def with_unmeasured(grid: Grid) -> Grid:
    """Every row of the published table, in its order."""
    rows = []
    for known in known_rows():
        figures = published_figures(known, grid.corpus, grid.design)
        own = [row for row in grid.rows if row.title.startswith(known["title"])]
        rows += own or [Row(known["title"], {}, figures)] * (grid.prompts[0] in figures)
    return replace(grid, rows=rows)


def grid_of(*folders: str) -> Grid:
    (grid,) = grids_of(read_results([RESULTS / folder for folder in folders]))
    return grid


def against(grid: Grid, title: str) -> list[list[str]]:
    return text_rows(grid, next(row for row in grid.rows if row.title == title))


def table2() -> list[list[str]]:
    """tgod 0.2 read the same essays of P8 a little differently, which would give them a column of their own."""
    present, earlier = (read_results([RESULTS / folder]) for folder in ("table2", "table2_0.2"))
    digests, old = {own.prompt: own.data_digest for own in present}, [own.settings for own in earlier]
    (grid,) = grids_of([replace(own, data_digest=digests[own.prompt]) for own in (*present, *earlier)])
    rows = [replace(row, title=row.title + " (earlier)" * (row.settings in old)) for row in grid.rows]
    return against(with_unmeasured(replace(grid, rows=rows)), TGOD)


def study(folder: str, heading: str, name: Callable[[Grid, Row], str]) -> list[list[str]]:
    """One of the paper's plots, as means over the prompts."""
    lines = []
    for grid in grids_of(read_results([RESULTS / folder])):
        for row in grid.rows:
            by_draw = np.mean([row.values(prompt) for prompt in grid.prompts], axis=0)
            ours = f"{row.mean:.3f} ± {by_draw.std(ddof=1):.3f} ({len(by_draw)})"
            published = "" if row.published_mean is None else f"{row.published_mean:.3f}"
            lines.append([name(grid, row), f"{row.metric('teacher_qwk'):.3f}", ours, published])
    return [[heading, "Teacher", "Student", "Paper's student"], *sorted(lines, key=lambda line: line[0].zfill(9))]


def history() -> list[list[str]]:
    return [line[:-3] for line in text_rows(replace(grid_of("history"), raters={}), None)]


def ablation() -> list[list[str]]:
    """The paper gives only a mean over all eight prompts."""
    grid = grid_of("ablation")
    lines, column = against(grid, TGOD)[:-1], len(grid.prompts) + 2
    for line, figure in zip(
        lines, ["Paper, on all prompts", *(f"{row.published[MEAN]:.3f}" for row in grid.rows)], strict=True
    ):
        line[column] = figure
    return lines


def controls() -> list[list[str]]:
    grid, rows = grid_of("controls"), []
    for row in grid.rows:
        (change,) = CONTROLS & {f"{key}={value}" for key, value in flattened(row.settings).items()}
        rows.append(replace(row, title=f"{row.title} ({change})", published={}))
    return [line[:-3] for line in text_rows(replace(grid, rows=rows, raters={}), None)]


def padding() -> list[list[str]]:
    """The paper's figures are for a teacher with two more graphs, so they are left out."""
    grid = grid_of("padding")
    lines = against(replace(grid, rows=[replace(row, published={}) for row in grid.rows], raters={}), TGOD)
    return [[*line[:-3], *line[-2:]] for line in lines]


def strong() -> list[list[str]]:
    """The default's student repeats its teacher, so each draw's teacher stands for the default."""
    lines = [["Labels", "Prompt", "Draws", "Default", "Strong", "Difference"]]
    for grid in grids_of(read_results([RESULTS / "strong"])):
        (row,) = grid.rows
        for prompt in grid.prompts:
            default, own = row.metric("teacher_qwk", prompt), row.metric("qwk", prompt)
            figures = f"{len(row.cells[prompt])} {default:.3f} {own:.3f} {own - default:+.3f}".split()
            lines.append([grid.heading.partition(", ")[2], f"ASAP {prompt}", *figures])
    return lines


def headline() -> list[list[str]]:
    means = {row.title: row for row in grid_of("padding").rows}
    rows = {
        "As published": means[TGOD].published[MEAN],
        "Ours, with a length embedding that the paper lacks": means[TGOD].mean,
        "Ours, with nothing added": means[f"{TGOD}, faithful (student.attend_padding=true)"].mean,
    }
    return [["TGOD with CNN-LSTM-Att", "ASAP, one per score"], *([name, f"{own:.3f}"] for name, own in rows.items())]


def pages() -> dict[str, Tables]:
    heads = grid_of("frozen_heads")
    studies = {
        "table2 comparison": table2(),
        "shots comparison": study("shots", "Essays for each score", lambda grid, _: str(grid.size)),
        "unlabelled comparison": study(
            "unlabelled", "Share of the essays", lambda _, row: f"{row.settings.get('unlabelled_share', 1):.0%}"
        ),
        "graphs comparison": study(
            "graphs", "Graphs", lambda _, row: "All three" if row.title == TGOD else f"Only {row.title.split()[-1]}"
        ),
        "history comparison": history(),
        "controls comparison": controls(),
        "padding comparison": padding(),
        "ablation comparison": ablation(),
        "frozen_heads comparison": against(
            replace(heads, rows=sorted(heads.rows, key=lambda row: -row.mean)), LOGISTIC
        ),
    }
    return {"results-paper.md": studies, "results.md": {"strong": strong()}, "../README.md": {"paper": headline()}}


if __name__ == "__main__":
    for page, tables in pages().items():
        fill_tables(tables, page)
