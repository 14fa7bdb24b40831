"""Finding and reading files of pretrained word vectors."""

import gzip
import importlib.util
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from tgod.errors import TgodError, first_line
from tgod.progress import progress

GLOVE_REPOSITORY = "stanfordnlp/glove"
GLOVE_ARCHIVES = {
    **{f"glove.6B.{size}d": "glove.6B.zip" for size in (50, 100, 200, 300)},
    **{f"glove.twitter.27B.{size}d": "glove.twitter.27B.zip" for size in (25, 50, 100, 200)},
    "glove.42B.300d": "glove.42B.300d.zip",
    "glove.840B.300d": "glove.840B.300d.zip",
}


def require_gensim(purpose: str) -> None:
    if importlib.util.find_spec("gensim") is None:
        raise TgodError(f"{purpose} needs gensim. Install it with scripts/install_gensim, in a clone of tgod.")


@dataclass(frozen=True)
class VectorFile:
    path: Path
    member: str | None = None  # inside a zip archive

    @classmethod
    def find(cls, source: str) -> VectorFile:
        """A path, or the name of one of Stanford's GloVe sets."""
        if (path := Path(source).expanduser()).is_file():
            return cls(path)
        if source not in GLOVE_ARCHIVES:
            raise TgodError(f"There is no vector file {source}. Give a path, or one of: {', '.join(GLOVE_ARCHIVES)}.")
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        archive = try_to_load_from_cache(GLOVE_REPOSITORY, GLOVE_ARCHIVES[source])
        if not isinstance(archive, str):
            try:
                archive = hf_hub_download(GLOVE_REPOSITORY, GLOVE_ARCHIVES[source])
            except Exception as error:  # the hub passes on its HTTP client's errors, which share no base
                raise TgodError(
                    f"Cannot download {source} from {GLOVE_REPOSITORY} on Hugging Face ({first_line(error)}). "
                    "Give a file of vectors.",
                    "glove",
                ) from error
        return cls(Path(archive), f"{source}.txt")

    @property
    def name(self) -> str:
        return self.member or self.path.name

    def read(self, terms: Sequence[str]) -> np.ndarray:
        """A row for each lower-case term, zero where the file has none."""
        wanted = {term: row for row, term in enumerate(terms)}
        entries = self._binary_entries if ".bin" in self.path.suffixes[-2:] else self._text_entries
        found: dict[int, np.ndarray] = {}
        try:
            for word, vector in entries(wanted):
                found.setdefault(wanted[word], vector)  # files list the commonest spelling first
            vectors = np.stack(list(found.values())) if found else None
        except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile, zlib.error) as error:
            raise TgodError(f"Cannot read {self.path} as GloVe or word2vec vectors: {first_line(error)}.") from error
        if vectors is None or not np.isfinite(vectors).all():
            raise TgodError(f"{self.path} has no usable vectors for the words of these essays.")
        table = np.zeros((len(terms), vectors.shape[1]), np.float32)
        table[list(found)] = vectors
        return table

    def _text_entries(self, wanted: dict[str, int]) -> Iterator[tuple[str, np.ndarray]]:
        """Only the wanted lines are parsed, which is many times faster than loading the file."""
        size = 0
        with self._open() as file:
            for number, line in enumerate(progress(f"Reading {self.name}", "words", file), 1):
                head, _, rest = line.decode("utf-8-sig" if number == 1 else "utf-8", "replace").partition(" ")
                if not size and len(values := rest.split()) > 1:  # word2vec's header has just two numbers
                    size = len(np.array(values, np.float32))
                if size and (word := head.lower()) in wanted:
                    values = rest.split()
                    if len(values) < size:
                        raise ValueError(f"line {number} has {len(values)} numbers instead of {size}")
                    if len(values) == size:  # more means a phrase with spaces, as glove.840B has
                        yield word, np.array(values, np.float32)

    def _binary_entries(self, wanted: dict[str, int]) -> Iterator[tuple[str, np.ndarray]]:
        require_gensim("A binary file of vectors")
        from gensim.models import KeyedVectors

        vectors = KeyedVectors.load_word2vec_format(str(self.path.absolute()), binary=True)
        return ((word.lower(), vectors[word]) for word in vectors.index_to_key if word.lower() in wanted)

    @contextmanager
    def _open(self) -> Iterator[IO[bytes] | gzip.GzipFile]:
        if self.member or self.path.suffix == ".zip":
            with zipfile.ZipFile(self.path) as archive:
                if not self.member and len(archive.namelist()) != 1:
                    raise ValueError("it holds several files, so unpack the one that you want")
                with archive.open(self.member or archive.namelist()[0]) as file:
                    yield file
        else:
            with gzip.open(self.path) if self.path.suffix == ".gz" else self.path.open("rb") as file:
                yield file
