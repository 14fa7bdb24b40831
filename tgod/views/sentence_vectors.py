"""The view from a sentence encoder: how typical of the cohort a response's meaning is, and then the meaning itself."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.text.language import settled_language
from tgod.views.base import PortableView, State
from tgod.views.encoder import SentenceEncoder
from tgod.views.landmarks import fit_components, fit_landmarks, with_landmarks
from tgod.views.pretrained import Pretrained

SIGNALS = ("typical",)


@dataclass(frozen=True)
class SentenceVectors(PortableView):
    model: str | None  # None leaves the view empty
    multilingual: str | None  # takes the place of `model` for any language but English
    language: str
    most_words: PositiveInt  # a cohort whose median is longer is not read: one vector says little of a whole essay
    dimensions: PositiveInt
    landmarks: NonNegativeInt

    def for_essays(self, essays: Essays, runtime: Runtime) -> Self:
        language = settled_language(self.language, essays, runtime.cache)
        model = self.multilingual if self.multilingual and language != "en" else self.model
        is_short = np.median(essays.word_counts) <= self.most_words
        return replace(self, model=model if is_short else None, multilingual=None, language=language)

    def source_used(self) -> str:
        if self.multilingual:
            return f"{self.model} for English, and otherwise {self.multilingual}"
        return Pretrained.required(self.model).name if self.model else "none"

    def depends_on(self, runtime: Runtime) -> object:
        return self.model and SentenceEncoder(self.model).depends_on(runtime)

    def save(self, folder: Path) -> None:
        if self.model:
            SentenceEncoder(self.model).save(folder)

    def load(self, folder: Path) -> Self:
        return replace(self, model=self.model and str(folder))

    def fit(self, essays: Essays, runtime: Runtime) -> State:
        if not self.model:
            return {}
        vectors = SentenceEncoder(self.model).transform({}, essays.sample(), runtime).astype(float)
        state = fit_components(vectors, self.dimensions)
        return state | fit_landmarks((vectors - state["centre"]) @ state["directions"].astype(float), self.landmarks)

    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        if not self.model:
            return np.zeros((len(essays), len(SIGNALS)), np.float32)
        vectors = SentenceEncoder(self.model).transform({}, essays, runtime).astype(float)
        content = with_landmarks(state, (vectors - state["centre"]) @ state["directions"].astype(float))
        return np.column_stack([vectors @ state["centre"], content]).astype(np.float32)
