"""Setting responses beside the points of a key: how alike they are, and what each says of each point."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.text.tokens import sentence_texts
from tgod.views.encoder import SentenceEncoder
from tgod.views.entailment import Entailment
from tgod.views.pretrained import Pretrained
from tgod.views.transformer import TransformerView

# The entailment model is slow, and was trained on sentences. So it reads only the part of a response that is nearest
# to the point, and no point that is plainly not addressed.
PREMISE_WORDS, LEAST_SIMILARITY = 32, 0.35
UNREAD_LOG_ODDS = -7.0
SHORT_KEY_WORDS = 48  # only a key that the model can read whole can be said not to entail a response
NEARNESS = 5  # a point counts in proportion to exp(this times its similarity)


@dataclass(frozen=True)
class Matches:
    """For N responses and P points."""

    similarity: np.ndarray  # (N, P) of the response's nearest sentence
    entailment: np.ndarray  # (N, P) log odds
    contradiction: np.ndarray  # (N, P) log odds
    states: np.ndarray  # (N, D) the entailment model's, averaged with most weight on the nearest points
    implied: np.ndarray  # (N,) log odds that the key entails the response, or 0 for a long key
    ruled_out: np.ndarray  # (N,) and that it contradicts it


@dataclass(frozen=True)
class Matcher:
    encoder: str
    entailment: str | None  # None judges by similarity alone
    multilingual_encoder: str | None = None  # these take the others' places for any language but English
    multilingual_entailment: str | None = None

    def for_language(self, language: str) -> Matcher:
        if language == "en" or not self.multilingual_encoder:
            return Matcher(self.encoder, self.entailment)
        return Matcher(self.multilingual_encoder, self.multilingual_entailment)

    @property
    def parts(self) -> dict[str, TransformerView]:
        entailment = {"entailment": Entailment(self.entailment)} if self.entailment else {}
        return {"encoder": SentenceEncoder(self.encoder), **entailment}

    def source_used(self) -> str:
        return " and ".join(Pretrained.required(part.model).name for part in self.parts.values())

    def save(self, folder: Path) -> None:
        for name, part in self.parts.items():
            part.save(folder / name)

    def load(self, folder: Path) -> Self:
        return replace(self, **{name: str(folder / name) for name in self.parts})

    def vectors(self, texts: list[str], runtime: Runtime) -> np.ndarray:
        return SentenceEncoder(self.encoder).transform({}, Essays(texts), runtime).astype(float)

    def cosines(
        self, texts: list[str], points: list[str], runtime: Runtime
    ) -> tuple[list[list[str]], list[np.ndarray]]:
        """For each text, its sentences and their similarity to the points (sentences, P)."""
        sentences = [sentence_texts(text) or [text] for text in texts]
        vectors = self.vectors([*points, *(sentence for own in sentences for sentence in own)], runtime)
        # Not a matrix product, which rounds differently with the number of rows.
        cosines = np.column_stack([(vectors[len(points) :] * point).sum(axis=1) for point in vectors[: len(points)]])
        return sentences, np.split(cosines, np.cumsum(list(map(len, sentences)))[:-1])

    def match(self, texts: list[str], points: list[str], runtime: Runtime) -> Matches:
        sentences, by_text = self.cosines(texts, points, runtime)
        similarity = np.array([own.max(axis=0) for own in by_text])
        odds, reverse = np.full((2, *similarity.shape), UNREAD_LOG_ODDS), np.zeros((2, len(texts)))
        if not self.entailment:
            return Matches(similarity, odds[0], odds[1], np.zeros((len(texts), 0)), *reverse)
        rows, columns = np.nonzero(similarity >= similarity.max(axis=1, keepdims=True).clip(max=LEAST_SIMILARITY))
        pairs = [(nearest_part(sentences[r], by_text[r][:, c]), points[c]) for r, c in zip(rows, columns, strict=True)]
        key = " ".join(points)
        said = (nearest_part(own, cosines.max(axis=1)) for own, cosines in zip(sentences, by_text, strict=True))
        backwards = [(key, part) for part in said] if len(key.split()) <= SHORT_KEY_WORDS else []
        both = Entailment(self.entailment).read(pairs + backwards, runtime).astype(float)
        read, reverse[:, : len(backwards)] = both[: len(pairs)], both[len(pairs) :, :2].T
        odds[:, rows, columns], weights = read[:, :2].T, np.exp(NEARNESS * similarity[rows, columns])
        states = np.zeros((len(texts), read.shape[1] - 2))
        np.add.at(states, rows, read[:, 2:] * weights[:, None])
        return Matches(similarity, odds[0], odds[1], states / np.bincount(rows, weights)[:, None], *reverse)


def nearest_part(sentences: list[str], similarity: np.ndarray, most_words: int = PREMISE_WORDS) -> str:
    order = np.argsort(-similarity, kind="stable")
    words = np.cumsum([len(sentences[at].split()) for at in order])
    return " ".join(sentences[at] for at in np.sort(order[: max(1, np.sum(words <= most_words))]))
