"""A set of essays, split into sentences and words once for everything that reads them."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import regex
from scipy import sparse

from tgod.files import digest
from tgod.text.tokens import Tokens

# A term in fewer essays than this can be somebody's name, so no vocabulary keeps it.
MIN_ESSAYS_PER_TERM = 3

# Work that needs several arrays for each token goes through a large cohort in batches of about this size.
CHARACTERS_PER_BATCH = 6_000_000
SAMPLED_ESSAYS, SAMPLED_CHARACTERS = 5000, 25_000_000

_WORD = regex.compile(r"[\p{L}\p{M}']*\p{L}\p{M}*")
_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}]")

_UNREADABLE = "[tgod could not read: "

_NOT_WORDING = regex.compile(r"^\W*?(?:the|an)\s+(?=\w)|(?<=\s)the\s+(?=\w)|(?<=[\p{L})\"'’”])[.,;:!?]+(?=\s|$)")
_GENOTYPE = regex.compile(r"\W*(?:([a-z])\1)+\W*", regex.IGNORECASE)


def is_scorable(text: str) -> bool:
    return _VISIBLE.search(text) is not None and not is_unreadable(text)


def unreadable(what: str) -> str:
    """Takes the place of a submission's text, and tells its rater what to look for."""
    return f"{_UNREADABLE}{what}]"


def is_unreadable(text: str) -> bool:
    return text.startswith(_UNREADABLE)


def text_key(text: str) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number or a date."""
    wording = " ".join(unicodedata.normalize("NFC", text).split())
    return "k" + hashlib.sha256(wording.encode()).hexdigest()[:13]


def text_hashes(texts: Iterable[str]) -> np.ndarray:
    return hash_strings(map(text_key, texts))


def wording_hashes(texts: Iterable[str]) -> np.ndarray:
    """The same for "The nucleus." and "nucleus". Other marks can be the answer, as in "-1", "x < y" or "Bb"."""
    folded = (text if _GENOTYPE.fullmatch(text) else text.casefold() for text in texts)
    return text_hashes(_NOT_WORDING.sub("", text.strip().strip("\"'‘’“”")).rstrip(".!?。 ") for text in folded)


def hash_strings(strings: Iterable[str]) -> np.ndarray:
    digests = (hashlib.blake2b(string.encode(errors="replace"), digest_size=8).digest() for string in strings)
    return np.frombuffer(b"".join(digests), "<u8")


class Essays:
    def __init__(self, texts: Sequence[str], passage: str = "", outside: np.ndarray | None = None) -> None:
        """`passage` is the task and any reading that the writers were given.

        `outside` (essays, S) are scores from elsewhere, such as another engine's, with NaN for blanks.
        """
        self.texts, self.passage = list(texts), passage
        self.outside = np.empty((len(self.texts), 0)) if outside is None else outside
        self._core: Essays | None = None
        self._whole: tuple[Essays, Sequence[int]] | None = None  # the set that these are rows of
        self._kept: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def core(self) -> Essays:
        """The essays whose statistics a portable view uses. They come first."""
        return self._core or self

    def once[T](self, work: Callable[..., T], *arguments: Hashable) -> T:
        """`work(self, *arguments)`, kept for the next caller."""
        if (work, arguments) not in self._kept:
            self._kept[work, arguments] = work(self, *arguments)
        return self._kept[work, arguments]

    @cached_property
    def digest(self) -> str:
        return digest(self.texts)

    @cached_property
    def split(self) -> Tokens:
        if self._whole and "split" in vars(self._whole[0]):
            return self._whole[0].split.only(self._whole[1])
        return Tokens.of(self.texts)

    @cached_property
    def sentences(self) -> list[list[list[str]]]:
        return self.split.sentences()

    @cached_property
    def essays_per_term(self) -> Counter[str]:
        counts = np.bincount(self.term_counts.indices, minlength=len(self.terms))
        return Counter(dict(zip(self.terms, counts.tolist(), strict=True)))

    @property
    def terms(self) -> list[str]:
        """Every distinct token, sorted. Not for saving: see `is_common`."""
        return self.split.terms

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

    @property
    def tokens(self) -> np.ndarray:
        """All the essays end to end, as positions in `terms`."""
        return self.split.ids

    @cached_property
    def owners(self) -> np.ndarray:
        """The essay of each of `tokens`."""
        return np.repeat(np.arange(len(self)), self.split.sizes)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each essay begins in `tokens`."""
        return self.split.sizes.cumsum() - self.split.sizes

    @cached_property
    def term_counts(self) -> sparse.csr_array:
        """(essays, terms)"""
        entries = (np.ones(len(self.tokens), np.float32), self.tokens.copy(), np.append(self.starts, len(self.tokens)))
        counts = sparse.csr_array(entries, (len(self), len(self.terms)))
        counts.sum_duplicates()
        return counts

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

    def sample(self) -> Essays:
        """Evenly spaced. More essays than these hardly change a statistic, and would only cost time and memory."""
        characters = sum(map(len, self.texts))
        size = min(len(self), SAMPLED_ESSAYS, max(1, len(self) * SAMPLED_CHARACTERS // max(1, characters)))
        _ = self.split  # once for the sample and the rest
        return self.only(row * len(self) // size for row in range(size))

    def only(self, rows: Iterable[int]) -> Essays:
        if (chosen := list(rows)) == list(range(len(self))):
            return self
        part = Essays([self.texts[row] for row in chosen], self.passage, self.outside[chosen])
        part._whole = self, chosen
        return part

    def batches(self) -> Iterator[Essays]:
        """In order. Their work is dropped with them, so memory does not grow with the cohort."""
        batch_of = np.cumsum([len(text) for text in self.texts]) // CHARACTERS_PER_BATCH
        _ = self.split  # once for all the passes
        for batch in np.unique(batch_of):
            yield self.only(np.flatnonzero(batch_of == batch).tolist())

    def joined_by(self, others: Essays) -> Essays:
        """These essays and then others, which add nothing to the statistics of portable views."""
        if not len(others):
            return self
        joined = Essays([*self.texts, *others.texts], self.passage, np.vstack([self.outside, others.outside]))
        joined._core = self if len(self) >= len(others) else None
        return joined

    def is_common(self, term: str) -> bool:
        return self.essays_per_term[term] >= MIN_ESSAYS_PER_TERM
