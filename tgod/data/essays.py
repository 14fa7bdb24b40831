"""A set of essays, split into sentences and words once for everything that reads them."""

import hashlib
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import regex
from scipy import sparse

from tgod.files import digest

# A term in fewer essays than this can be somebody's name, so no vocabulary keeps it.
MIN_ESSAYS_PER_TERM = 3

# Scripts written without spaces go by character; clitics are split as GloVe splits them.
_TOKEN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Thai}]|\w+?(?=n't\b)|n't\b|'(?:s|m|d|re|ve|ll)\b|\w+|\S")
_SENTENCE_BREAK = regex.compile(r"(?<=\p{Sentence_Terminal}[\"')\]]?)\s+|(?<=[。！？])|[\r\n]+")  # noqa: RUF001
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_WORD = regex.compile(r"[\p{L}\p{M}']*\p{L}\p{M}*")
_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}]")


def is_scorable(text: str) -> bool:
    return _VISIBLE.search(text) is not None


def split_sentences(text: str, keep_case: bool = False) -> list[list[str]]:
    """Words and punctuation marks, sentence by sentence."""
    text = unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES)
    text = text if keep_case else text.lower()
    sentences = (_TOKEN.findall(sentence) for sentence in _SENTENCE_BREAK.split(text))
    return [list(map(sys.intern, tokens)) for tokens in sentences if tokens]


def sentence_texts(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_BREAK.split(text) if is_scorable(sentence)]


def essay_key(text: str) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number or a date."""
    wording = " ".join(unicodedata.normalize("NFC", text).split())
    return "k" + hashlib.sha256(wording.encode()).hexdigest()[:13]


def row_keys(texts: Iterable[str]) -> list[str]:
    """`essay_key`, with -2, -3 and so on after those of repeated texts."""
    seen, keys = Counter[str](), []
    for key in map(essay_key, texts):
        seen[key] += 1
        keys.append(key if seen[key] == 1 else f"{key}-{seen[key]}")
    return keys


def key_hashes(texts: Iterable[str]) -> np.ndarray:
    return hash_strings(map(essay_key, texts))


def hash_strings(strings: Iterable[str]) -> np.ndarray:
    digests = (hashlib.blake2b(string.encode(errors="replace"), digest_size=8).digest() for string in strings)
    return np.frombuffer(b"".join(digests), "<u8")


class Essays:
    def __init__(self, texts: Sequence[str], passage: str = "") -> None:
        """`passage` is the task and any reading that the writers were given."""
        self.texts, self.passage = list(texts), passage
        self.core = self  # the essays whose statistics a portable view uses; they come first
        self._split: dict[str, list[list[str]]] = {}  # shared with the sets made from this one

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def digest(self) -> str:
        return digest(self.texts)

    @cached_property
    def sentences(self) -> list[list[list[str]]]:
        self._split |= {text: split_sentences(text) for text in self.texts if text not in self._split}
        return [self._split[text] for text in self.texts]

    @cached_property
    def essays_per_term(self) -> Counter[str]:
        return Counter(term for essay in self.sentences for term in set().union(*essay))

    @cached_property
    def terms(self) -> list[str]:
        """Every distinct token, sorted. Not for saving: see `is_common`."""
        return sorted(self.essays_per_term)

    @cached_property
    def term_hashes(self) -> np.ndarray:
        return hash_strings(self.terms)

    @cached_property
    def term_letters(self) -> np.ndarray:
        return np.array(list(map(len, self.terms)))

    @cached_property
    def is_word(self) -> np.ndarray:
        """(terms,) false for punctuation, numbers and masks such as PERSON1."""
        return np.array([_WORD.fullmatch(term) is not None for term in self.terms])

    @cached_property
    def tokens(self) -> np.ndarray:
        """All the essays end to end, as positions in `terms`."""
        position_of = {term: position for position, term in enumerate(self.terms)}
        return np.fromiter((position_of[t] for essay in self.sentences for s in essay for t in s), np.int32)

    @cached_property
    def owners(self) -> np.ndarray:
        """The essay of each of `tokens`."""
        return np.repeat(np.arange(len(self)), [sum(map(len, essay)) for essay in self.sentences])

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each essay begins in `tokens`."""
        return np.searchsorted(self.owners, np.arange(len(self)))

    @cached_property
    def term_counts(self) -> sparse.csr_array:
        """(essays, terms)"""
        ones = np.ones(len(self.tokens), np.float32)
        return sparse.csr_array((ones, (self.owners, self.tokens)), (len(self), len(self.terms)))

    @cached_property
    def word_counts(self) -> np.ndarray:
        """(essays,) of words and numbers."""
        return self.term_counts @ np.array([any(map(str.isalnum, term)) for term in self.terms])

    @cached_property
    def term_weights(self) -> sparse.csr_array:
        """(essays, terms): a term's letters, times the square root of its count.

        Long words count for more and repeats for less, which follows quality better than plain counts do.
        """
        return sparse.csr_array(self.term_counts.sqrt() * self.term_letters.astype(np.float32))

    @cached_property
    def weighted_lengths(self) -> np.ndarray:
        return self.term_weights.sum(axis=1)

    def sample(self, size: int) -> "Essays":
        """At most `size` essays, evenly spaced."""
        return self if len(self) <= size else self.only([row * len(self) // size for row in range(size)])

    def only(self, rows: Iterable[int]) -> "Essays":
        return self._with([self.texts[row] for row in rows])

    def joined_by(self, texts: Sequence[str]) -> "Essays":
        """These essays and then others, which add nothing to the statistics of portable views."""
        joined = self._with([*self.texts, *texts])
        joined.core = self if len(self) >= len(texts) else joined
        return joined

    def _with(self, texts: list[str]) -> "Essays":
        if texts == self.texts:
            return self
        other = Essays(texts, self.passage)
        other._split = self._split
        return other

    def is_common(self, term: str) -> bool:
        return self.essays_per_term[term] >= MIN_ESSAYS_PER_TERM
