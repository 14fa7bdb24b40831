"""Arrays on disk, found by the content, settings and code that made them. No entry holds text."""

import atexit
import functools
import hashlib
import logging
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from tgod.files import LOCKS, digest, locked, replacing
from tgod.progress import progress

ESSAYS_PER_SHARD = 256  # at most this many are lost when a run is killed
SHARDS_INDEXED = 8192

# Given texts, and a function to tell how many more are done.
Compute = Callable[[list[str], Callable[[int], object]], np.ndarray]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cache:
    folder: Path
    since: float = 0  # entries written before this time are computed again

    def whole(self, key: Any, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """One array that depends on everything in `key`."""
        return self.arrays(key, lambda: {"values": compute()})["values"]

    def arrays(self, key: Any, compute: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
        path = self._path(key).with_suffix(".safetensors")
        if arrays := self._read(path) or self._read(self.folder / path.name):
            return arrays
        # Jobs that want the same entry wait for the first, instead of each computing it.
        with locked(path):
            if not (arrays := self._read(path)):
                arrays = compute()
                _write(path, **arrays)
        return arrays

    def per_text(
        self, key: Any, texts: Sequence[str], compute: Compute, activity: str, shard_size: int = ESSAYS_PER_SHARD
    ) -> np.ndarray:
        """A row for each text, computing only those never seen under `key`. A killed run keeps its shards.

        A row of NaN is a failure, and is not kept.
        """
        folder = self._path(key)
        hashes = [hashlib.sha256(text.encode()).digest() for text in texts]
        text_of = dict(zip(hashes, texts, strict=True))
        found = _stored_rows(self.folder / folder.name, text_of.keys(), self.since)
        found |= _stored_rows(folder, text_of.keys() - found.keys(), self.since)
        if len(found) < len(text_of):
            with locked(self._path([key, list(texts)])), progress(activity, "essays") as bar:
                found |= _stored_rows(folder, text_of.keys() - found.keys(), self.since)
                pending = [text_hash for text_hash in text_of if text_hash not in found]
                bar.total = len(pending)
                for start in range(0, len(pending), shard_size):
                    part = pending[start : start + shard_size]
                    values = compute([text_of[text_hash] for text_hash in part], bar.update)
                    stored = np.frombuffer(b"".join(part), np.uint8).reshape(len(part), -1)
                    if (kept := ~np.isnan(values).reshape(len(part), -1).all(axis=1)).any():
                        name = f"{time.time():.6f}-{uuid.uuid4().hex}.safetensors"
                        _write(folder / name, hashes=stored[kept], values=values[kept])
                    found.update(zip(part, values, strict=True))
        return np.stack([found[text_hash] for text_hash in hashes])

    def _read(self, path: Path) -> dict[str, np.ndarray]:
        return {} if self.since and path.exists() and path.stat().st_mtime < self.since else _read(path)

    def _path(self, key: Any) -> Path:
        return _writable(self.folder) / digest(key)[:32]


def _writable(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / LOCKS).mkdir(exist_ok=True)
    except OSError:
        return _stand_in(folder)
    return folder if os.access(folder, os.W_OK) and os.access(folder / LOCKS, os.W_OK) else _stand_in(folder)


@functools.cache
def _stand_in(folder: Path) -> Path:
    """A private folder that lasts as long as this process."""
    log.warning("Cannot write to the cache at %s, so new work is not kept. Set TGOD_CACHE to another folder.", folder)
    atexit.register(shutil.rmtree, stand_in := tempfile.mkdtemp(prefix="tgod-"), ignore_errors=True)
    return Path(stand_in)


def _stored_rows(folder: Path, wanted: Set[bytes], since: float) -> dict[bytes, np.ndarray]:
    """A shard's name starts with its time, and the newest row counts."""
    found: dict[bytes, np.ndarray] = {}
    starts = np.sort(np.frombuffer(b"".join(text_hash[:8] for text_hash in wanted), "<u8"))
    names = os.listdir(folder) if wanted and folder.is_dir() else []  # noqa: PTH208
    for name in sorted((name for name in names if name >= f"{since:.6f}"), reverse=True):
        stored = _starts_in(folder, name)
        rows = np.flatnonzero(starts[starts.searchsorted(stored) % len(starts)] == stored)
        if len(rows) and (shard := _read(folder / name)):
            hits = ((bytes(shard["hashes"][row]), row) for row in rows)
            found |= {own: shard["values"][row].copy() for own, row in hits if own in wanted and own not in found}
    return found


@functools.lru_cache(SHARDS_INDEXED)
def _starts_in(folder: Path, name: str) -> np.ndarray:
    """Of each hash. A shard never changes, and a file of many questions searches them all for each."""
    hashes = _read(folder / name, "hashes").get("hashes") if name.endswith(".safetensors") else None
    return np.empty(0, "<u8") if hashes is None else hashes[:, :8].copy().view("<u8")[:, 0]


def _read(path: Path, *names: str) -> dict[str, np.ndarray]:
    """The named arrays, or all of them. None at all if the entry is absent or damaged, so that it is computed again."""
    try:
        with safe_open(path, "numpy") as entry:
            checksums = entry.metadata() or {}
            arrays = {name: entry.get_tensor(name) for name in names or checksums}
    except OSError, SafetensorError:
        return {}
    return arrays if all(_checksum(array) == checksums.get(name) for name, array in arrays.items()) else {}


def _write(path: Path, **arrays: np.ndarray) -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with replacing(path) as draft:
        draft.write_bytes(save(arrays, {name: _checksum(array) for name, array in arrays.items()}))


def _checksum(array: np.ndarray) -> str:
    return hashlib.sha256(array.tobytes()).hexdigest()
