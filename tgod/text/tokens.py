"""Splitting text into sentences, words and punctuation marks."""

import itertools
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex

# Scripts written without spaces go by character; clitics are split as GloVe splits them.
_TOKEN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Thai}]|\w+?(?=n't\b)|n't\b|'(?:s|m|d|re|ve|ll)\b|\w+|\S")
_SENTENCE_BREAK = regex.compile(r"(?<=\p{Sentence_Terminal}[\"')\]]?)\s+|(?<=[。！？])|[\r\n]+")  # noqa: RUF001
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def sentence_texts(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_BREAK.split(text) if (sentence := part.strip())]


class _Known(dict[str, bytes]):
    """No token spans a space, so each run between spaces goes through the pattern only once."""

    def __init__(self) -> None:
        self.number_of = defaultdict[str, int](itertools.count().__next__)

    def __missing__(self, run: str) -> bytes:
        self[run] = array("i", map(self.number_of.__getitem__, _TOKEN.findall(run))).tobytes()
        return self[run]


@dataclass(frozen=True)
class Tokens:
    """Texts end to end, as numbers, which take a tenth of the memory that lists of words do."""

    terms: list[str]  # every distinct token, sorted
    ids: np.ndarray  # (tokens,) positions in `terms`
    sentence_sizes: np.ndarray  # (sentences,)
    sentence_counts: np.ndarray  # (texts,)
    sizes: np.ndarray  # (texts,) in tokens

    @classmethod
    def of(cls, texts: Sequence[str], keep_case: bool = False) -> Tokens:
        known = _Known()
        number_of = known.number_of
        packed, tokens_of, sentence_bytes, counts = bytearray(), known.__getitem__, array("q"), []
        for text in texts:
            if not text.isascii():
                text = unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES)
            sentences = [
                b"".join(map(tokens_of, s.split())) for s in sentence_texts(text if keep_case else text.lower())
            ]
            packed += b"".join(sentences)
            sentence_bytes.extend(map(len, sentences))
            counts.append(len(sentences))
        terms = sorted(number_of)
        ranks = np.argsort(np.array([number_of[term] for term in terms], int)).astype(np.int32)
        sentence_sizes, sentence_counts = np.array(sentence_bytes, int) // 4, np.array(counts, int)
        sizes = np.diff(np.append(0, sentence_sizes.cumsum())[np.append(0, sentence_counts.cumsum())])
        return cls(terms, ranks[np.frombuffer(packed, np.int32)], sentence_sizes, sentence_counts, sizes)

    def only(self, rows: Sequence[int]) -> Tokens:
        ids = _gather(self.ids, self.sizes, rows)
        used = np.bincount(ids, minlength=len(self.terms)) > 0
        return Tokens(
            list(itertools.compress(self.terms, used.tolist())),
            (used.cumsum(dtype=np.int32) - 1)[ids],
            _gather(self.sentence_sizes, self.sentence_counts, rows),
            self.sentence_counts[list(rows)],
            self.sizes[list(rows)],
        )

    def sentences(self) -> list[list[list[str]]]:
        words = iter(np.array(self.terms, object)[self.ids].tolist())
        sentences = (list(itertools.islice(words, size)) for size in self.sentence_sizes.tolist())
        return [list(itertools.islice(sentences, count)) for count in self.sentence_counts.tolist()]


def _gather(values: np.ndarray, sizes: np.ndarray, rows: Sequence[int]) -> np.ndarray:
    ends = sizes.cumsum()
    return np.concatenate([values[:0], *(values[ends[row] - sizes[row] : ends[row]] for row in rows)])
