"""Runs of tokens as 64-bit hashes, so that they are counted in NumPy and saved without their text."""

from dataclasses import dataclass

import numpy as np

from tgod.text.essays import MIN_ESSAYS_PER_TERM, Essays

MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Ngrams:
    """Every run of n tokens that lies inside one essay, in reading order."""

    distinct: np.ndarray  # their hashes, sorted
    ids: np.ndarray  # position in `distinct`
    starts: np.ndarray  # position in `Essays.tokens`
    owners: np.ndarray
    is_first: np.ndarray  # whether this is its first occurrence in its essay

    @classmethod
    def of(cls, essays: Essays, n: int) -> Ngrams:
        return essays.once(_runs, n)

    @classmethod
    def among(cls, tokens: np.ndarray, owners: np.ndarray, n: int) -> Ngrams:
        """`tokens` are hashes, and `owners` their essays."""
        count = max(0, len(tokens) - n + 1)
        hashes = tokens[:count]
        for offset in range(1, n):
            hashes = hashes * MIXER + tokens[offset : offset + count]
        starts = np.flatnonzero(owners[:count] == owners[n - 1 :])
        distinct, ids = np.unique(hashes[starts], return_inverse=True)
        # Sorting id and position as one number is several times faster than a stable argsort.
        ordered, owners = np.sort(ids << 32 | np.arange(len(ids))), owners[starts]
        places = ordered & 0xFFFFFFFF
        is_first = np.empty(len(ids), bool)
        is_first[places] = np.diff(ordered - places + owners[places], prepend=-1) > 0
        return cls(distinct, ids, starts, owners, is_first)

    def values_in(self, known: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Each run's value among the sorted `known` hashes, or zero."""
        return look_up(known, values, self.distinct)[self.ids]


def _runs(essays: Essays, n: int) -> Ngrams:
    return Ngrams.among(essays.term_hashes[essays.tokens], essays.owners, n)


def common_ngrams(essays: Essays, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted hashes that enough essays share for them to be nobody's own, and how many essays do."""
    each = (Ngrams.of(batch, n) for batch in essays.batches())
    used = np.concatenate([runs.distinct[runs.ids[runs.is_first]] for runs in each])
    used.sort()
    # A hash is common if it is still there that many places on. Listing the rare ones would take most of the memory.
    ahead = used[MIN_ESSAYS_PER_TERM - 1 :]
    hashes, extra = np.unique(ahead[ahead == used[: len(ahead)]], return_counts=True)
    return hashes, extra + MIN_ESSAYS_PER_TERM - 1


def positions_in(known: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Each hash's position among the sorted `known` ones, or -1."""
    if not len(known):
        return np.full(len(hashes), -1)
    positions = np.searchsorted(known, hashes).clip(max=len(known) - 1)
    return np.where(known[positions] == hashes, positions, -1)


def look_up(known: np.ndarray, values: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Each hash's value, or zero."""
    return np.append(values, np.zeros(1))[positions_in(known, hashes)]
