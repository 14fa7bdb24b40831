"""A t-SNE plot of a frozen view, coloured by human score."""

from pathlib import Path

import numpy as np

from tgod import settings
from tgod.config import build
from tgod.errors import TgodError
from tgod.experiments.comparison.plots import file_name, new_figure, save_figure
from tgod.experiments.corpus import Corpus
from tgod.experiments.records import CONFIG, SUMMARY, JobFolder
from tgod.text.essays import Essays

MAX_POINTS = 5000


def plot_view(records: Path, name: str, out: Path) -> None:
    """The view `name`, for the essays of the last job that finished."""
    from sklearn.manifold import TSNE

    finished = [JobFolder(path.parent).read(CONFIG) for path in records.glob(f"*/{SUMMARY}")]
    if not finished:
        return
    config = max(finished, key=lambda record: record.get("time", ""))["config"]
    views = settings.method_from(config).views
    if name not in views:
        raise TgodError(f"plot_view={name} is none of the method's views: {', '.join(views)}.")
    corpus = build(Corpus, config["data"], "data")
    prompt = corpus.prompt(str(config["prompt"]))
    rows = prompt.shuffled("t-SNE")[:MAX_POINTS]
    vectors = views[name].embed(Essays(prompt.texts), settings.runtime_from(config))[rows]
    points = TSNE(perplexity=min(30, (len(rows) - 1) / 3), init="random", random_state=0).fit_transform(vectors)

    figure, axes = new_figure(6, 5)
    dots = axes.scatter(points[:, 0], points[:, 1], c=np.array(prompt.gold.scale.points)[prompt.gold.levels[rows]], s=9)
    axes.legend(*dots.legend_elements(), title="Human score")
    axes.set(xticks=[], yticks=[])
    axes.set_title(f"t-SNE of {corpus.title} {prompt.name}", parse_math=False)
    save_figure(figure, out / file_name(f"{corpus.title}{prompt.name}", "tsne"))
