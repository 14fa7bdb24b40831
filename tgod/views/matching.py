"""Setting responses beside the points of a key: how alike they are, and what each says of each point."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.text.tokens import sentence_texts
from tgod.views.encoder import Encoder
from tgod.views.entailment import Entailment

# The entailment model is slow, and was trained on sentences. So it reads only the part of a response that is nearest
# to the point, and no point that is plainly not addressed.
PREMISE_WORDS, LEAST_SIMILARITY = 32, 0.35
UNREAD_LOG_ODDS = -7.0


@dataclass(frozen=True)
class Matches:
    """For N responses and P points."""

    similarity: np.ndarray  # (N, P) of the response's nearest sentence
    entailment: np.ndarray  # (N, P) log odds
    contradiction: np.ndarray  # (N, P) log odds
    states: np.ndarray  # (N, D) the entailment model's, averaged with most weight on the nearest points


@dataclass(frozen=True)
class Matcher:
    encoder: str
    entailment: str

    @property
    def parts(self) -> dict[str, Encoder | Entailment]:
        return {"encoder": Encoder(self.encoder, None, 256, "unit"), "entailment": Entailment(self.entailment)}

    def save(self, folder: Path) -> None:
        for name, part in self.parts.items():
            part.save(folder / name)

    def load(self, folder: Path) -> Self:
        return replace(self, **{name: str(folder / name) for name in self.parts})

    def vectors(self, texts: list[str], runtime: Runtime) -> np.ndarray:
        return self.parts["encoder"].transform({}, Essays(texts), runtime).astype(float)

    def match(self, texts: list[str], points: list[str], runtime: Runtime) -> Matches:
        sentences = [sentence_texts(text) or [text] for text in texts]
        vectors = self.vectors([*points, *(sentence for own in sentences for sentence in own)], runtime)
        # Not a matrix product, which rounds differently with the number of rows.
        cosines = np.column_stack([(vectors[len(points) :] * point).sum(axis=1) for point in vectors[: len(points)]])
        by_text = np.split(cosines, np.cumsum(list(map(len, sentences)))[:-1])
        similarity = np.array([own.max(axis=0) for own in by_text])
        rows, columns = np.nonzero(similarity >= similarity.max(axis=1, keepdims=True).clip(max=LEAST_SIMILARITY))
        pairs = [(_nearest(sentences[r], by_text[r][:, c]), points[c]) for r, c in zip(rows, columns, strict=True)]
        read = Entailment(self.entailment).read(pairs, runtime).astype(float)
        odds, states = np.full((2, *similarity.shape), UNREAD_LOG_ODDS), np.zeros((len(texts), read.shape[1] - 2))
        odds[:, rows, columns], weights = read[:, :2].T, np.exp(5 * similarity[rows, columns])
        np.add.at(states, rows, read[:, 2:] * weights[:, None])
        return Matches(similarity, *odds, states / np.bincount(rows, weights)[:, None])


def _nearest(sentences: list[str], similarity: np.ndarray) -> str:
    order = np.argsort(-similarity, kind="stable")
    words = np.cumsum([len(sentences[at].split()) for at in order])
    return " ".join(sentences[at] for at in np.sort(order[: max(1, np.sum(words <= PREMISE_WORDS))]))
