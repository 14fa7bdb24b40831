"""Runs of tokens as 64-bit hashes, so that they are counted in NumPy and saved without their text."""

from dataclasses import dataclass

import numpy as np

from tgod.data.essays import MIN_ESSAYS_PER_TERM, Essays

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Ngrams:
    """Every run of n tokens that lies inside one essay, in reading order."""

    hashes: np.ndarray
    starts: np.ndarray  # position in `Essays.tokens`
    owners: np.ndarray
    is_first: np.ndarray  # whether this is its first occurrence in its essay

    @classmethod
    def of(cls, essays: Essays, n: int) -> "Ngrams":
        return cls.among(essays.term_hashes[essays.tokens], essays.owners, n)

    @classmethod
    def among(cls, tokens: np.ndarray, owners: np.ndarray, n: int) -> "Ngrams":
        """`tokens` are hashes, and `owners` their essays."""
        count = max(0, len(tokens) - n + 1)
        starts = np.flatnonzero(owners[:count] == owners[n - 1 :])
        hashes = tokens[starts]
        for offset in range(1, n):
            hashes = hashes * _MULTIPLIER + tokens[starts + offset]
        owners = owners[starts]
        is_first = np.zeros(len(starts), bool)
        is_first[np.unique(hashes * _MULTIPLIER + owners.astype(np.uint64), return_index=True)[1]] = True
        return cls(hashes, starts, owners, is_first)

    def common(self) -> tuple[np.ndarray, np.ndarray]:
        """The sorted hashes that enough essays share for them to be nobody's own, and how many essays do."""
        hashes, essays = np.unique(self.hashes[self.is_first], return_counts=True)
        return hashes[essays >= MIN_ESSAYS_PER_TERM], essays[essays >= MIN_ESSAYS_PER_TERM]


def positions_in(known: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Each hash's position among the sorted `known` ones, or -1."""
    if not len(known):
        return np.full(len(hashes), -1)
    positions = np.searchsorted(known, hashes).clip(max=len(known) - 1)
    return np.where(known[positions] == hashes, positions, -1)


def look_up(known: np.ndarray, values: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Each hash's value, or zero."""
    return np.append(values, 0)[positions_in(known, hashes)]
