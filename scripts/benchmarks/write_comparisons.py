"""Rewrites the comparisons in docs/ and the README from the per-draw metrics in results/.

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
        "table2 comparison": against(with_unmeasured(grid_of("table2")), TGOD),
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
