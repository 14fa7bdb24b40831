"""The races between a part of tgod and its peer, inside one process."""

import functools
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from students.hierarchical import PADDING, SentenceBatch
from tgod import settings
from tgod.agreement import quadratic_weighted_kappa
from tgod.engine.cohort import Cohort
from tgod.engine.labels import Labels
from tgod.engine.method import Method
from tgod.experiments.corpus import Prompt
from tgod.experiments.designs import draw_labels
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.training.lstm_student import UNKNOWN, Sentences
from tgod.views.encoder import Encoder

MINILM, BERT = "sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased"


@dataclass(frozen=True)
class Race:
    work: str
    peer: str
    ours: float
    theirs: float | None
    target: str
    quality: str


@dataclass(frozen=True)
class Bench:
    prompts: dict[str, Prompt]
    data: Path
    scratch: Path
    device: str

    def empty_cache(self) -> str:
        return str(self.scratch / uuid.uuid4().hex)

    def method(self, name: str, *overrides: str) -> tuple[Method, Runtime]:
        glove = f"glove={self.data / 'glove/glove.6B.50d.subset.txt.gz'}"
        config = settings.compose(name, [glove, f"device={self.device}", "codes.enabled=false", *overrides])
        return settings.method_from(config), settings.runtime_from(config)


def timed[T](work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        started, result = time.perf_counter(), work()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - started)
    return float(np.median(seconds)), result


def anchors(prompt: Prompt, count: int) -> list[Labels]:
    return [draw_labels(prompt, None, "anchors", 1, 0, number) for number in range(count)]


def pair(ours: float, theirs: float) -> str:
    return f"{ours:.3f} / {theirs:.3f}"


def encoding(bench: Bench) -> Iterator[Race]:
    """Both sides load the model and read the first 256 tokens. QWK is of a 5-fold ridge regression on the vectors."""
    from sentence_transformers import SentenceTransformer
    from sklearn.linear_model import RidgeCV
    from sklearn.model_selection import cross_val_predict

    def ours(model: str, texts: list[str]) -> np.ndarray:
        runtime = Runtime("cpu", "auto", bench.empty_cache())
        return Encoder(model, None, 256, "unit", truncate=True).embed(Essays(texts), runtime)

    def theirs(model: str, texts: list[str]) -> np.ndarray:
        peer = SentenceTransformer(model, device="cpu")
        peer.max_seq_length = 256
        return np.asarray(peer.encode(texts, normalize_embeddings=True))

    for label, model, name, count in (
        ("MiniLM", MINILM, "4", 1772),
        ("MiniLM", MINILM, "2", 600),
        ("BERT", BERT, "4", 300),
    ):
        texts, levels = bench.prompts[f"asap{name}"].texts[:count], bench.prompts[f"asap{name}"].gold.levels[:count]
        ours(model, texts[:2]), theirs(model, texts[:2])  # imports and downloads
        runs = [timed(functools.partial(side, model, texts)) for side in (ours, theirs)]
        scores = (cross_val_predict(RidgeCV(), vectors, levels).round() for _, vectors in runs)
        quality = pair(*(quadratic_weighted_kappa(levels, own) for own in scores))
        yield Race(
            f"{label} on {count:,} essays of P{name}", "sentence-transformers", runs[0][0], runs[1][0], "2x", quality
        )


def propagation(bench: Bench) -> Iterator[Race]:
    """The same vectors, k and alpha. The peer has no way to keep its graph between draws."""
    from sklearn.semi_supervised import LabelSpreading

    def ours(vectors: np.ndarray) -> list[np.ndarray]:
        graphs = teacher.prepare({"view": vectors}, "cpu")
        return [graphs.teach(labels).levels for labels in humans]

    def theirs(vectors: np.ndarray) -> list[np.ndarray]:
        found = []
        for labels in humans:
            known = np.full(len(vectors), -1)
            known[labels.rows] = labels.levels
            with warnings.catch_warnings(action="ignore"):
                found.append(LabelSpreading("knn", n_neighbors=20, alpha=0.9).fit(vectors, known).transduction_)
        return found

    for view, name in (("word2vec", "asap2"), ("bert", "asap2"), ("bert", "asap8")):
        (method, runtime), prompt = bench.method("label_propagation", f"view={view}"), bench.prompts[name]
        teacher: Any = method.teacher
        vectors, draws = method.views["embedding"].embed(Essays(prompt.texts), runtime), anchors(prompt, 20)
        humans, points = [labels.for_teacher() for labels in draws], np.array(prompt.gold.scale.points)
        runs = [timed(functools.partial(side, vectors), repeats=5) for side in (ours, theirs)]
        qwks = (float(np.mean(list(map(prompt.agreement, points[levels], draws, strict=True)))) for _, levels in runs)
        work = f"Graph and 20 draws, P{name[-1]}, {vectors.shape[1]}-d"
        yield Race(work, "LabelSpreading", runs[0][0], runs[1][0], "20x", pair(*qwks))


@dataclass(frozen=True)
class FullyPadded(Sentences):
    """Every essay as the cohort's most sentences, each of its longest length."""

    def _batch(self, essays: np.ndarray) -> SentenceBatch:
        slots = np.arange(self.counts.max())
        filled = slots < self.counts[essays, None]
        ids = np.full((*filled.shape, self.ids.shape[1]), PADDING)
        ids[..., 0] = UNKNOWN  # attention needs one word
        ids[filled] = self.ids[(self.starts[essays, None] + slots)[filled]]
        layout = np.where(filled, np.arange(filled.size).reshape(filled.shape), -1)
        words, *rest = map(torch.as_tensor, (ids.reshape(filled.size, -1), layout, self.lengths[essays]))
        return SentenceBatch([words], *rest)


def padding(bench: Bench) -> Iterator[Race]:
    """One draw for five epochs, with its validation and its scoring of the cohort."""
    prompt = bench.prompts["asap4"]
    (labels,), points = anchors(prompt, 1), np.array(prompt.gold.scale.points)
    for name, title in (("cnn_lstm_att", "CNN-LSTM-Att"), ("ha_lstm", "HA-LSTM")):
        method, runtime = bench.method("paper", f"student={name}", "student.max_epochs=5", "student.patience=5")
        prepared = (cohort := Cohort(prompt.texts, method, runtime)).prepare()
        ours: Any = prepared.student
        theirs = replace(ours, inputs=FullyPadded(*(getattr(ours.inputs, field.name) for field in fields(Sentences))))
        human = cohort.for_teacher(labels, prepared)
        lesson = (prepared.teacher.teach(human), human, 0)
        ours.learn(*lesson)  # imports
        runs = [timed(functools.partial(side.learn, *lesson)) for side in (ours, theirs)]
        order = np.argsort(cohort.given_rows[prepared.rows])
        quality = pair(*(prompt.agreement(points[learnt.levels[order]], labels) for _, learnt in runs))
        yield Race(f"Training {title}, P4", "fully padded batches", runs[0][0], runs[1][0], "2x", quality)
