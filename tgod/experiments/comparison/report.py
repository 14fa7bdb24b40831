"""`tgod table`: from folders of results to printed tables, files and W&B."""

import logging
from collections.abc import Sequence
from pathlib import Path

from tgod.errors import TgodError
from tgod.experiments.comparison import tables
from tgod.experiments.comparison.grid import Grid, Row, grids_of
from tgod.experiments.comparison.plots import write_plots
from tgod.experiments.comparison.results import keep_results, read_results
from tgod.experiments.tracking import Tracking
from tgod.files import write_text
from tgod.tables.table import Table

log = logging.getLogger(__name__)


def report(folders: Sequence[Path], out: Path, against: str | None, keep: Path | None, tracking: Tracking) -> str:
    """Write the files, and return the Markdown."""
    for folder in folders:
        if not folder.is_dir():
            raise TgodError(f"{folder} is not a folder. Give the one that `tgod run` had as out=.")
    if not (results := read_results(folders)):
        raise TgodError(f"There are no run records in {', '.join(map(str, folders))}. Make some with `tgod run`.")
    grids = grids_of(results)
    if against and not any(_named(grid, against) for grid in grids):
        titles = sorted({row.title for grid in grids for row in grid.measured})
        raise TgodError(f"There is no row {against!r}. Choose from: {'; '.join(titles)}.")
    if keep:
        keep_results(read_results([keep, *folders]), keep)

    pages, latex, numbers = [], [], []
    for grid in grids:
        reference = _named(grid, against) if against else grid.best
        lines = tables.text_rows(grid, reference)
        failures = [f"{row.title}, prompt {p}: {error}." for row in grid.rows for p, error in row.errors.items()]
        pages += [
            f"## {tables.markdown_text(grid.heading)}",
            tables.markdown(lines, aligned=True),
            tables.caption(grid),
        ]
        pages += [tables.markdown(more, aligned=True)] if (more := tables.metric_rows(grid)) else []
        pages += ["Failed:", "\n".join(f"- {tables.markdown_text(line)}" for line in failures)] if failures else []
        latex.append(tables.latex(lines, f"{grid.heading}. {tables.caption(grid)}"))
        numbers += tables.number_rows(grid, reference)
    page = "\n\n".join(pages)
    write_text(out / "table.md", page + "\n")
    write_text(out / "table.tex", "\n\n".join(latex) + "\n")
    cells = [["" if value is None else str(value) for value in line] for line in numbers]
    Table(out / "table.csv", tables.NUMBERS, cells, []).write()
    confusion = [list(map(str, line)) for grid in grids for line in tables.confusion_rows(grid)]
    Table(out / "confusion.csv", tables.CONFUSION, confusion, []).write()
    plots = write_plots(grids, out)

    with tracking.run("comparison", "comparison", "comparison", {}, out) as tracker:
        tracker.table("comparison", tables.NUMBERS, numbers)
        for plot in plots:
            tracker.image(plot)
    log.info("Wrote table.md, table.csv, table.tex, confusion.csv and %d plots to %s", len(plots), out)
    return page


def _named(grid: Grid, title: str) -> Row | None:
    return next((row for row in grid.measured if row.title.casefold() == title.casefold()), None)
