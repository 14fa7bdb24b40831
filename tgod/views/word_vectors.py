"""Views that pool word vectors: pretrained ones, or Word2Vec trained on the cohort."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from pydantic import PositiveInt

from tgod.errors import TgodError
from tgod.files import file_digest
from tgod.progress import progress
from tgod.runtime import Runtime
from tgod.source_code import code_digest
from tgod.text.essays import MIN_ESSAYS_PER_TERM, Essays
from tgod.text.ngrams import positions_in
from tgod.views.base import Pooling, PortableView, State, pool, unit_rows
from tgod.views.vector_files import VectorFile, require_gensim


@dataclass(frozen=True)
class WordVectors(PortableView):
    source: str | None
    pooling: Literal[Pooling, "weighted"]

    def source_used(self) -> str:
        file = self._file()
        return f"{file.name} (SHA-256 {file_digest(file.path)[:12]})"

    def vectors(self, essays: Essays, runtime: Runtime) -> np.ndarray:
        """A row for each of `essays.terms`, zero where the term has no vector."""
        key = ["word vectors", code_digest(WordVectors), self.source_used(), essays.digest]
        return runtime.cache.whole(key, lambda: self._file().read(essays.terms))

    def embed(self, essays: Essays, runtime: Runtime) -> np.ndarray:
        """A teacher reads every word that has a vector. A saved model keeps only those that several essays use."""
        return self._pooled(essays, self.vectors(essays, runtime))

    def fit(self, essays: Essays, runtime: Runtime) -> State:
        common = np.flatnonzero(list(map(essays.is_common, essays.terms)))
        common = common[np.argsort(essays.term_hashes[common])]
        return {"hashes": essays.term_hashes[common], "vectors": self.vectors(essays, runtime)[common]}

    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        with_unknown = np.pad(state["vectors"], ((0, 1), (0, 0)))
        return self._pooled(essays, with_unknown[positions_in(state["hashes"], essays.term_hashes)])

    def _pooled(self, essays: Essays, vectors: np.ndarray) -> np.ndarray:
        if self.pooling == "weighted":
            return essays.term_weights @ unit_rows(vectors)
        return pool(essays.term_counts @ vectors, essays.term_counts @ vectors.any(axis=1), self.pooling)

    def _file(self) -> VectorFile:
        if not self.source:
            raise TgodError("A view of pretrained word vectors needs a source: a file, or a GloVe name.")
        return VectorFile.find(self.source)


@dataclass(frozen=True)
class Word2VecTraining:
    dimensions: PositiveInt
    window: PositiveInt
    epochs: PositiveInt
    skip_gram: bool


@dataclass(frozen=True)
class Word2Vec(WordVectors):
    """Trained on the cohort, unless `source` names a file."""

    training: Word2VecTraining

    def source_used(self) -> str:
        if self.source:
            return super().source_used()
        require_gensim("Training Word2Vec")
        return f"{self.training.dimensions}-d Word2Vec trained on the cohort"

    def vectors(self, essays: Essays, runtime: Runtime) -> np.ndarray:
        if self.source:
            return super().vectors(essays, runtime)
        key = ["word2vec", code_digest(Word2Vec), asdict(self.training), essays.digest]
        return runtime.cache.whole(key, lambda: _train(essays, self.training))


def _train(essays: Essays, training: Word2VecTraining) -> np.ndarray:
    from gensim import models
    from gensim.models.callbacks import CallbackAny2Vec
    from gensim.models.word2vec import MAX_WORDS_IN_BATCH

    common = {term for term in essays.terms if essays.is_common(term)}
    if len(common) < 2:
        raise TgodError(
            f"Word2Vec needs words that occur in at least {MIN_ESSAYS_PER_TERM} essays, and these "
            f"{len(essays)} essays share almost none. Score a larger cohort."
        )
    streams = ([t for sentence in essay for t in sentence if t in common] for essay in essays.sentences)
    # gensim drops whatever follows its limit on a text's length.
    pieces = [s[i : i + MAX_WORDS_IN_BATCH] for s in streams for i in range(0, len(s), MAX_WORDS_IN_BATCH)]

    class Tick(CallbackAny2Vec):
        def on_epoch_end(self, model: Any) -> None:
            bar.update()

    with progress("Training Word2Vec", "epochs", total=training.epochs) as bar:
        trained = models.Word2Vec(
            pieces,
            vector_size=training.dimensions,
            window=training.window,
            epochs=training.epochs,
            sg=int(training.skip_gram),
            min_count=1,
            workers=1,  # more workers race, and then the vectors differ from run to run
            seed=0,
            callbacks=[Tick()],
        ).wv
    absent = np.zeros(training.dimensions, np.float32)
    return np.stack([trained[term] if term in common else absent for term in essays.terms])
