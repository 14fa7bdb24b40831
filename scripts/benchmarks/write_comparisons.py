"""Rewrites the comparisons in docs/results-paper.md from the per-draw metrics in results/.

tgod table runs/table2 --keep results/table2 && python scripts/benchmarks/write_comparisons.py
"""

from dataclasses import replace

from results_page import DOCS, Tables, fill_tables

from tgod.experiments.comparison.grid import MEAN, Grid, Row, grids_of, published_figures
from tgod.experiments.comparison.results import read_results
from tgod.experiments.comparison.tables import text_rows
from tgod.experiments.comparison.titles import known_rows

RESULTS = DOCS.parent / "results"
TGOD, LOGISTIC = "TGOD CNN-LSTM-Att, ordinal", "Frozen all-MiniLM-L6-v2, nominal logistic"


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
    """Beside the rows that they vary, their titles name the setting."""
    grid, varied = grid_of("table2", "controls"), [row.settings for row in grid_of("controls").rows]
    rows = [replace(row, published={}) for row in grid.rows if row.settings in varied]
    return [line[:-3] for line in text_rows(replace(grid, rows=rows, raters={}), None)]


def tables() -> Tables:
    heads = grid_of("frozen_heads")
    return {
        "table2 comparison": against(with_unmeasured(grid_of("table2")), TGOD),
        "controls comparison": controls(),
        "ablation comparison": ablation(),
        "frozen_heads comparison": against(
            replace(heads, rows=sorted(heads.rows, key=lambda row: -row.mean)), LOGISTIC
        ),
    }


if __name__ == "__main__":
    fill_tables(tables(), "results-paper.md")
