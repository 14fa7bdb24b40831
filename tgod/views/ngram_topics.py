"""The content view: latent semantic analysis of words, word pairs and character n-grams."""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeInt, PositiveInt
from scipy import sparse

from tgod.runtime import Runtime
from tgod.text.essays import MIN_ESSAYS_PER_TERM, Essays, hash_strings
from tgod.text.ngrams import Ngrams, positions_in
from tgod.views.base import PortableView, State
from tgod.views.landmarks import ESSAYS_PER_DIMENSION, fit_landmarks, with_landmarks

CHARACTER_SIZES = (3, 4, 5)
STRETCH = 1.5


@dataclass(frozen=True)
class NgramTopics(PortableView):
    dimensions: PositiveInt
    max_features: PositiveInt  # of each of the three kinds
    landmarks: NonNegativeInt = 0  # also say how near each essay is to this many clusters

    def source_used(self) -> str:
        return "n-grams of the cohort"

    def fit(self, essays: Essays, runtime: Runtime) -> State:
        from sklearn.utils.extmath import randomized_svd

        essays = essays.sample()
        state, blocks = {}, []
        for kind, (hashes, present) in essays.once(_occurrences).items():
            counts = np.bincount(present.indices, minlength=len(hashes))
            commonest = np.argsort(-counts, kind="stable")[: self.max_features]
            kept = np.sort(commonest[counts[commonest] >= MIN_ESSAYS_PER_TERM])
            state[f"{kind}.hashes"] = hashes[kept]
            state[f"{kind}.weights"] = np.sqrt(np.log((len(essays) + 1) / counts[kept])).astype(np.float32)
            blocks.append(_weighted(state, kind, hashes, present))
        matrix = sparse.hstack(blocks, format="csr")
        size = min(self.dimensions, len(essays) // ESSAYS_PER_DIMENSION, matrix.shape[1])
        if not size:
            return state | {"directions": np.zeros((matrix.shape[1], 1), np.float16)}
        directions = randomized_svd(matrix, size, n_iter=2, random_state=0)[2].T
        # Stretching the main directions tells the teacher to trust them most, which matters with few labels.
        spreads = (matrix @ directions).std(axis=0) ** STRETCH
        state["directions"] = (directions * spreads / (spreads.mean() or 1)).astype(np.float16)
        state["words"] = np.quantile(essays.word_counts, [0.75]).clip(min=1)
        return state | fit_landmarks(matrix @ state["directions"].astype(np.float32), self.landmarks)

    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        blocks = [_weighted(state, kind, *found) for kind, found in essays.once(_occurrences).items()]
        topics = sparse.hstack(blocks, format="csr") @ state["directions"].astype(np.float32)
        if "landmarks" not in state:
            return topics
        # A row has unit length however little it says, so a short answer's topics are faded.
        fading = np.minimum(1, np.sqrt(essays.word_counts / state["words"]))[:, None]
        return with_landmarks(state, topics, fading).astype(np.float32)


def _occurrences(essays: Essays) -> dict[str, tuple[np.ndarray, sparse.csr_array]]:
    """For each kind of feature, its sorted hashes and an (essays, hashes) matrix that is positive where one occurs."""
    column_of: dict[str, int] = {}
    terms, pieces = [], []
    for row, term in enumerate(essays.terms):
        padded = f" {term} "
        for size in CHARACTER_SIZES:
            for start in range(len(padded) - size + 1):
                terms.append(row)
                pieces.append(column_of.setdefault(padded[start : start + size], len(column_of)))
    piece_hashes, columns = np.unique(hash_strings(column_of), return_inverse=True)
    ones = np.ones(len(terms), np.float32)
    pieces_of_terms = sparse.csr_array((ones, (terms, columns[pieces])), (len(essays.terms), len(piece_hashes)))
    return {
        "words": _present(Ngrams.of(essays, 1), len(essays)),
        "pairs": _present(Ngrams.of(essays, 2), len(essays)),
        "characters": (piece_hashes, essays.term_counts @ pieces_of_terms),
    }


def _present(runs: Ngrams, count: int) -> tuple[np.ndarray, sparse.csr_array]:
    columns, starts = runs.ids[runs.is_first], np.searchsorted(runs.owners[runs.is_first], np.arange(count + 1))
    return runs.distinct, sparse.csr_array(
        (np.ones(len(columns), np.float32), columns, starts), (count, len(runs.distinct))
    )


def _weighted(state: State, kind: str, hashes: np.ndarray, present: sparse.csr_array) -> sparse.csr_array:
    """Unit rows over the kept features. A feature counts once however often it occurs, so repeating earns nothing."""
    weights = state[f"{kind}.weights"]
    columns = positions_in(state[f"{kind}.hashes"], hashes)[present.indices]
    known = columns >= 0
    starts = np.append(0, known.cumsum())[present.indptr]
    matrix = sparse.csr_array((weights[columns[known]], columns[known], starts), (present.shape[0], len(weights)))
    matrix.sort_indices()
    matrix.data /= np.repeat(np.sqrt((matrix * matrix).sum(axis=1)), np.diff(starts))
    return matrix
