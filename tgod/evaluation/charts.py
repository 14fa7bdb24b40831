"""The report's charts, as images that the page holds in itself."""

import base64
import io
from collections.abc import Callable, Mapping

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from tgod.scale import Scale

ENGINE, HUMAN, FAINT = "#2a6f97", "#d9822b", "#8a8f98"
MAX_TICKS = 15
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "tgod",
    "font.family": "sans-serif",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def distribution(scale: Scale, shares: Mapping[str, np.ndarray]) -> str:
    points = scale.ranks

    def draw(axes: Axes) -> None:
        width = 0.8 * (points[1] - points[0]) / len(shares)
        for place, (name, heights) in enumerate(shares.items()):
            offset = (place - (len(shares) - 1) / 2) * width
            axes.bar(np.add(points, offset), 100 * heights, width, label=name, color=[ENGINE, HUMAN][place])
        axes.set(xlabel="Score", ylabel="% of responses")
        _name_levels(axes.xaxis, scale)

    return _image(draw)


def _name_levels(axis: Axis, scale: Scale) -> None:
    shown = slice(None, None, -(-scale.n_levels // MAX_TICKS))
    axis.set_ticks(scale.ranks[shown], list(map(scale.name, scale.points[shown])))


def calibration(counts: np.ndarray, stated: np.ndarray, observed: np.ndarray) -> str:
    def draw(axes: Axes) -> None:
        axes.plot([0, 100], [0, 100], "--", color=FAINT, label="Perfect")
        axes.scatter(100 * stated, 100 * observed, 15 + 200 * counts / counts.max(), color=ENGINE, label="Observed")
        axes.set(xlabel="Confidence, %", ylabel="Same score as the human, %")

    return _image(draw)


def confidences(confidence: np.ndarray) -> str:
    def draw(axes: Axes) -> None:
        axes.hist(100 * confidence, range(0, 101, 5), color=ENGINE, rwidth=0.9, label="Engine")
        axes.set(xlabel="Confidence, %", ylabel="Responses")

    return _image(draw)


def by_length(words: np.ndarray, scores: Mapping[str, np.ndarray], scale: Scale) -> str:
    def draw(axes: Axes) -> None:
        bands = np.array_split(np.argsort(words, kind="stable"), min(10, max(1, len(words) // 5)))
        for colour, (name, values) in zip([ENGINE, HUMAN], scores.items(), strict=False):
            axes.plot(
                [words[b].mean() for b in bands], [values[b].mean() for b in bands], "o-", color=colour, label=name
            )
        axes.set(xlabel="Words", ylabel="Mean score")
        if scale.names:
            _name_levels(axes.yaxis, scale)

    return _image(draw)


def _image(draw: Callable[[Axes], None]) -> str:
    with rc_context(_STYLE):  # type: ignore[arg-type]
        figure, content = Figure(figsize=(6.4, 2.9), layout="constrained"), io.BytesIO()
        draw(figure.subplots())
        figure.legend(loc="outside upper right", ncols=2)
        figure.savefig(content, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(content.getvalue()).decode()
