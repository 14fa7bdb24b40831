"""The plots of a comparison."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tgod.experiments.comparison.grid import Grid, Row
from tgod.experiments.comparison.titles import title_of
from tgod.files import replacing

MOST_PANELS = 23


def write_plots(grids: Sequence[Grid], folder: Path) -> list[Path]:
    paths = []
    # Otherwise a dollar sign in a name starts a formula.
    with rc_context({"text.parse_math": False}):
        for name, kind, figure in _figures(grids):
            paths.append(folder / file_name(name, kind))
            save_figure(figure, paths[-1])
    return paths


def file_name(name: str, kind: str) -> str:
    return re.sub(r"[^\w-]+", "_", f"{name}-{kind}") + ".png"


def new_figure(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots()


def save_figure(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, format="png", dpi=100)


def _figures(grids: Sequence[Grid]) -> Iterator[tuple[str, str, Figure]]:
    by_size: dict[tuple[str, str], dict[str, dict[float, Row]]] = defaultdict(lambda: defaultdict(dict))
    for grid in grids:
        rows = sorted(grid.measured, key=lambda row: (-len(row.cells), -row.mean))
        if rows:
            yield grid.name, "ranking", _ranking(grid, rows)
            yield grid.name, "qwk", _heat_map(grid, rows)
        if len(rows) > 1:
            yield grid.name, "p-values", _p_values(grid, rows)
        by_share: dict[str, dict[float, Row]] = defaultdict(dict)
        for row in rows:
            by_size[grid.corpus, grid.kind][row.title][grid.size] = row
            rest = {key: value for key, value in row.settings.items() if key != "unlabelled_share"}
            by_share[repr(rest)][row.settings.get("unlabelled_share", 1)] = row
        named = {title_of(line[max(line)].settings): line for line in by_share.values()}
        if figure := _trend(named, grid.heading, "Share of the unlabelled essays"):
            yield grid.name, "unlabelled", figure
    for (corpus, kind), lines in by_size.items():
        if figure := _trend(lines, corpus, "Essays for each score" if kind == "shot" else f"Labels, {kind}"):
            yield corpus, f"{kind}-trend", figure


def _ranking(grid: Grid, rows: list[Row]) -> Figure:
    figure, axes = new_figure(9, 1.4 + 0.27 * len(rows))
    spreads = [np.mean([row.values(prompt).std() for prompt in row.cells]) for row in rows]
    places = np.arange(len(rows))
    axes.errorbar([row.mean for row in rows], places, xerr=spreads, fmt="o", label="Measured, with the draws' spread")
    if published := [(row.published_mean, y) for y, row in enumerate(rows) if row.published_mean is not None]:
        axes.plot(*zip(*published, strict=True), "x", label="Published", zorder=3)
    partial = [f" ({len(row.cells)} of {len(grid.prompts)})" * (len(row.cells) < len(grid.prompts)) for row in rows]
    axes.set_yticks(places, [row.title + note for row, note in zip(rows, partial, strict=True)])
    axes.set(title=grid.heading, xlabel="Mean QWK", ylim=(len(rows) - 0.5, -0.5))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def _heat_map(grid: Grid, rows: list[Row]) -> Figure:
    """By prompt, or with a single prompt by draw."""
    if len(grid.prompts) > 1:
        values = [[row.values(p).mean() if p in row.cells else np.nan for p in grid.prompts] for row in rows]
        return _matrix(np.array(values), rows, grid.prompts, f"{grid.heading}: QWK by prompt", cmap="YlGnBu")
    cells = [row.cells[grid.prompts[0]] for row in rows]
    draws = sorted(set().union(*cells))
    values = [[cell.get(draw, np.nan) for draw in draws] for cell in cells]
    columns = [str(number) if number % 5 == 0 else "" for _, number in draws]
    return _matrix(np.array(values), rows, columns, f"{grid.heading}: QWK by draw", cmap="YlGnBu")


def _p_values(grid: Grid, rows: list[Row]) -> Figure:
    values = [[np.nan if first is second else grid.p_value(first, second) for second in rows] for first in rows]
    colours = ListedColormap(["#6baed6", "#c6dbef", "#f7f7f7"])
    columns = [str(place + 1) for place in range(len(rows))]
    norm = BoundaryNorm([0, 0.01, 0.05, 1], 3, clip=True)
    return _matrix(np.array(values), rows, columns, f"{grid.heading}: p-values", cmap=colours, norm=norm)


def _matrix(values: np.ndarray, rows: list[Row], columns: list[str], title: str, **colours: Any) -> Figure:
    figure, axes = new_figure(6 + 0.45 * min(len(columns), 14), 1.4 + 0.3 * len(rows))
    image = axes.imshow(values, aspect="auto", **colours)
    figure.colorbar(image)
    axes.set_xticks(range(len(columns)), columns)
    axes.set_yticks(range(len(rows)), [f"{row.title}  {place}" for place, row in enumerate(rows, 1)])
    axes.set_title(title)
    for y, x in np.argwhere(np.isfinite(values)).tolist() if len(columns) <= 16 else []:
        dark = sum(image.to_rgba(values)[y, x, :3]) < 1.4
        axes.text(x, y, f"{values[y, x]:.2f}", ha="center", va="center", size=8, color="white" if dark else "black")
    return figure


def _trend(lines: dict[str, dict[float, Row]], title: str, label: str) -> Figure | None:
    lines = {name: line for name, line in lines.items() if len(line) > 1}
    if not lines:
        return None
    prompts = sorted(
        {p for line in lines.values() for row in line.values() for p in row.cells}, key=lambda p: p.zfill(20)
    )
    panels = {f"Prompt {prompt}": [prompt] for prompt in prompts[:MOST_PANELS]}
    panels = ({"Mean of the prompts": prompts} if len(prompts) > 1 else {}) | panels
    width = min(3, len(panels))
    height = math.ceil(len(panels) / width)
    figure = Figure(figsize=(max(7, 4 * width), 1 + 3 * height), layout="constrained")
    for place, (heading, wanted) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(height, width, place, title=heading, xlabel=label, ylabel="QWK")
        axes.grid(alpha=0.3)
        for colour, line in enumerate(lines.values()):
            if shared := [prompt for prompt in wanted if all(prompt in row.cells for row in line.values())]:
                means, errors = np.transpose([_mean_and_error(line[x], shared) for x in sorted(line)])
                axes.errorbar(sorted(line), means, errors, fmt="o-", color=f"C{colour}", capsize=3)
    figure.suptitle(f"{title}: means, with their standard errors over the draws")
    handles = [Line2D([], [], color=f"C{colour}", marker="o", label=name) for colour, name in enumerate(lines)]
    figure.legend(handles=handles, loc="outside lower center", fontsize="small")
    return figure


def _mean_and_error(row: Row, prompts: list[str]) -> tuple[float, float]:
    """The prompts' draws are independent of each other. A single draw has no error to show."""
    values = list(map(row.values, prompts))
    variances = [own.var(ddof=1) / len(own) if len(own) > 1 else math.nan for own in values]
    return float(np.mean([own.mean() for own in values])), math.sqrt(sum(variances)) / len(prompts)
