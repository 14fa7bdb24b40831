"""Principal components, and Nystrom features of an RBF kernel, which show when two things count only together."""

import numpy as np

from tgod.views.base import State

ESSAYS_PER_DIMENSION = 4
# For vectors with a total variance of 1; and the features' variance beside theirs.
GAMMA, KERNEL_VARIANCE = 0.5, 2


def fit_components(vectors: np.ndarray, most: int) -> State:
    """The centre and the principal directions, of which a small cohort gets few."""
    from sklearn.utils.extmath import randomized_svd

    centre, size = vectors.mean(axis=0), max(1, min(most, len(vectors) // ESSAYS_PER_DIMENSION, vectors.shape[1]))
    directions = randomized_svd(vectors - centre, size, n_iter=3, random_state=0)[2].T
    return {"centre": centre, "directions": directions.astype(np.float16)}


def fit_landmarks(vectors: np.ndarray, most: int) -> State:
    """Empty if the cohort is too small. The landmarks are centres of clusters."""
    from sklearn.cluster import KMeans

    count = min(most, len(np.unique(vectors, axis=0)) // ESSAYS_PER_DIMENSION)
    if count < 2:
        return {}
    spread = np.sqrt(vectors.var(axis=0, dtype=float).sum())
    landmarks = KMeans(count, n_init=1, max_iter=10, random_state=0).fit(vectors / spread).cluster_centers_
    values, directions = np.linalg.eigh(_kernel(landmarks, landmarks))
    whitening = directions / np.sqrt(values.clip(min=1e-4))
    variance = (_kernel(vectors / spread, landmarks) @ whitening).var(axis=0).sum()
    whitening *= np.sqrt(KERNEL_VARIANCE / (variance or 1))
    return {"spread": np.array([spread]), "landmarks": landmarks, "whitening": whitening}


def with_landmarks(state: State, vectors: np.ndarray, fading: np.ndarray | float = 1) -> np.ndarray:
    """The vectors times `fading`, and then their nearness to any landmarks."""
    if "landmarks" not in state:
        return vectors
    vectors = vectors / state["spread"]
    return np.hstack([vectors * fading, _kernel(vectors, state["landmarks"]) @ state["whitening"]])


def _kernel(points: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    distances = np.square(points).sum(axis=1)[:, None] - 2 * points @ landmarks.T + np.square(landmarks).sum(axis=1)
    return np.exp(-GAMMA * distances)
