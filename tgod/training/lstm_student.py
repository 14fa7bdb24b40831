"""The LSTM students' settings, vocabulary and batches."""

import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from students import hierarchical
from students.hierarchical import PADDING, SentenceBatch
from students.network import Network
from tgod.errors import TgodError
from tgod.files import write_json
from tgod.runtime import Runtime
from tgod.text.essays import MIN_ESSAYS_PER_TERM, Essays
from tgod.training.neural_student import NeuralStudent
from tgod.views.word_vectors import WordVectors

UNKNOWN = 1
FIRST_WORD = 2
VOCABULARY_FILE = "vocabulary.json"
# A CPU pays for padding and a GPU for each launch, so only the CPU splits a batch by sentence length.
GROUP_LIMITS = {"cpu": [14, 26], "cuda": []}
SENTENCE_SLOTS_PER_PASS = {"cpu": 1024, "cuda": 16384}


@dataclass(frozen=True)
class LstmStudent(NeuralStudent):
    architecture: Literal["cnn_lstm_att", "ha_lstm"]
    vectors: WordVectors
    hidden_size: PositiveInt
    sentence_length: PositiveInt
    attend_padding: bool = False  # up to `sentence_length` and the cohort's longest essay, which shows length
    trains_together: ClassVar[bool] = True

    def source_used(self) -> str:
        return self.vectors.source_used()

    def fit_reader(self, essays: Essays, runtime: Runtime) -> WordReader:
        vectors = self.vectors.vectors(essays, runtime)
        kept = [row for row, term in enumerate(essays.terms) if essays.is_common(term) and vectors[row].any()]
        if len(kept) < 2:
            raise TgodError(
                f"The student needs words that have a vector and occur in at least {MIN_ESSAYS_PER_TERM} "
                f"essays, and these {len(essays)} essays have almost none. Score a larger cohort."
            )
        # Standardised, so that one learning rate suits vectors from any source.
        words = vectors[kept] - vectors[kept].mean(axis=0)
        table = np.concatenate([np.zeros((FIRST_WORD, words.shape[1]), np.float32), words / words.std()])
        slots = int(essays.split.sentence_counts.max()) * self.attend_padding
        return WordReader(self, [essays.terms[row] for row in kept], torch.from_numpy(table), slots)

    def load_reader(self, folder: Path) -> WordReader:
        saved = json.loads((folder / VOCABULARY_FILE).read_text(encoding="utf-8"))
        # The vectors themselves arrive with the network's weights.
        vectors = torch.zeros(FIRST_WORD + len(saved["words"]), saved["dimensions"])
        return WordReader(self, saved["words"], vectors, saved.get("slots", 0))


@dataclass(frozen=True)
class WordReader:
    student: LstmStudent
    words: list[str]
    vectors: Tensor  # (FIRST_WORD + words, dimensions)
    slots: int  # the sentences that each essay is padded to

    @property
    def features(self) -> int:
        return self.student.hidden_size

    def new_encoder(self) -> nn.Module:
        build = getattr(hierarchical, self.student.architecture)
        padded = (self.slots, self.student.sentence_length * self.student.attend_padding)
        return build(self.vectors.clone(), self.student.hidden_size, self.student.dropout, padded)

    def read(self, essays: Essays, runtime: Runtime, repeatedly: bool) -> Sentences:
        id_of = {word: index for index, word in enumerate(self.words, FIRST_WORD)}
        limit = self.student.sentence_length
        pieces = [
            [sentence[start : start + limit] for sentence in essay for start in range(0, len(sentence), limit)]
            for essay in essays.sentences
        ]
        sizes = np.array([len(piece) for essay in pieces for piece in essay])
        ids = np.full((len(sizes), sizes.max()), PADDING, np.int32)
        ids[np.arange(ids.shape[1]) < sizes[:, None]] = [
            id_of.get(token, UNKNOWN) for essay in pieces for piece in essay for token in piece
        ]
        counts = np.array([len(essay) for essay in pieces])
        return Sentences(ids, sizes, counts, counts.cumsum() - counts, essays.weighted_lengths, runtime.device)

    def save(self, folder: Path) -> None:
        write_json(
            folder / VOCABULARY_FILE, {"dimensions": self.vectors.shape[1], "words": self.words, "slots": self.slots}
        )


@dataclass(frozen=True)
class Sentences:
    ids: np.ndarray  # (sentences, longest) words
    sizes: np.ndarray  # (sentences,)
    counts: np.ndarray  # (essays,) sentences in each
    starts: np.ndarray  # (essays,) first sentence of each
    lengths: np.ndarray  # (essays,)
    device: torch.device

    def outputs(self, network: Network, rows: Sequence[int]) -> Tensor:
        essays = np.asarray(rows)
        if network.training:
            return network(self._batch(essays))
        order = np.argsort(-self.counts[essays], kind="stable")
        longest_first, parts, start = essays[order], [], 0
        counts: list[int] = self.counts[longest_first].tolist()
        # These networks are small enough to score in float32, where padding does not move a score.
        with torch.autocast(self.device.type, enabled=False):
            while start < len(order):
                size = max(1, SENTENCE_SLOTS_PER_PASS[self.device.type] // counts[start])
                parts.append(network(self._batch(longest_first[start : start + size])))
                start += size
        return torch.cat(parts)[np.argsort(order)]

    def stacked_batch(self, essays: np.ndarray) -> SentenceBatch:
        """For `Stacked`, from (draws, essays) rows. The words stay on the device, and only their places are sent."""
        slots = np.arange(self.counts[essays].max())
        filled = (slots < self.counts[essays][..., None]).reshape(len(essays), -1)
        layout = np.where(filled, filled.cumsum(axis=1) - 1, -1)
        # A draw with fewer sentences is filled up with the cohort's first, which its layout never names.
        sentences = np.zeros((len(essays), layout.max() + 1), int)
        sentences[filled.nonzero()[0], layout[filled]] = (self.starts[essays][..., None] + slots).reshape(filled.shape)[
            filled
        ]
        arrays = (sentences, layout.reshape(*essays.shape, -1), self.lengths[essays])
        places, *rest = (torch.from_numpy(array).to(self.device, non_blocking=True) for array in arrays)
        return SentenceBatch([self._resident_ids[places, : self.sizes[sentences].max()]], *rest)

    @functools.cached_property
    def _resident_ids(self) -> Tensor:
        return torch.as_tensor(self.ids, device=self.device)

    def _batch(self, essays: np.ndarray) -> SentenceBatch:
        slots = np.arange(self.counts[essays].max())
        filled = slots < self.counts[essays, None]
        sentences = (self.starts[essays, None] + slots)[filled]
        order = np.argsort(self.sizes[sentences], kind="stable")
        layout = np.full(filled.shape, -1)
        layout[filled] = np.argsort(order)
        ranked = sentences[order]
        cuts = np.searchsorted(self.sizes[ranked], GROUP_LIMITS[self.device.type], side="right")
        groups = [self.ids[part, : self.sizes[part[-1]]] for part in np.split(ranked, cuts) if len(part)]
        on_device = functools.partial(torch.as_tensor, device=self.device)
        return SentenceBatch(list(map(on_device, groups)), on_device(layout), on_device(self.lengths[essays]))
