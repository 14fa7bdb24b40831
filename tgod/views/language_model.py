"""The view from a masked language model: three signals of the language's quality, and then the content."""

import functools
from dataclasses import dataclass, replace
from importlib import resources
from typing import TYPE_CHECKING, Self

import numpy as np
import yaml
from pydantic import NonNegativeInt, PositiveInt

from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.text.language import NO_LIST, settled_language
from tgod.views.base import State
from tgod.views.landmarks import fit_components, fit_landmarks, with_landmarks
from tgod.views.pretrained import Pretrained
from tgod.views.signals import OUTLIER_SDS
from tgod.views.transformer import TransformerView

if TYPE_CHECKING:
    from tgod.views.chunks import Chunk, Chunker
    from tgod.views.frozen_network import FrozenNetwork

SIGNALS = ("logit", "margin", "style")
WINDOW, SHARE_READ = 256, 1 / 3
COMMON_WORDS, CAPITALISED_WORDS = 1500, 200
# A mean over few tokens is mostly chance, so each essay also gets this many of the cohort's usual ones.
PRIOR_TOKENS = 10
# How far the direction of style ignores the ways in which the pairs differ from each other.
CONTRAST_RIDGE = 0.03


@dataclass(frozen=True)
class LanguageModel(TransformerView):
    multilingual: str | None  # takes the place of `model` for any language but English
    language: str
    least_tokens: PositiveInt  # a third of each essay is read, within these bounds
    most_tokens: PositiveInt
    dimensions: PositiveInt
    landmarks: NonNegativeInt

    def for_essays(self, essays: Essays, runtime: Runtime) -> Self:
        language = settled_language(self.language, essays, runtime.cache)
        model = self.multilingual if self.multilingual and language != "en" else self.model
        return replace(self, model=model, multilingual=None, language=language)

    def source_used(self) -> str:
        if self.multilingual:
            return f"{self.model} for English, and otherwise {self.multilingual}"
        return Pretrained.required(self.model).name

    def fit(self, essays: Essays, runtime: Runtime) -> State:
        # Weak and strong writing lie apart along one direction, which a few pairs of sentences are enough to find.
        _, weak_and_strong = self._read(Essays(_contrasts()), runtime)
        steps = weak_and_strong[1::2] - weak_and_strong[::2]
        scatter = np.cov(steps.T)
        style = np.linalg.solve(scatter + CONTRAST_RIDGE * np.trace(scatter) * np.eye(len(scatter)), steps.mean(axis=0))

        sums, states = self._read(essays.sample(), runtime)
        state = fit_components(states, self.dimensions)
        state |= {"usual": sums[:, :2].sum(axis=0) / max(1, sums[:, 2].sum()), "style": style}
        state |= fit_landmarks((states - state["centre"]) @ state["directions"].astype(float), self.landmarks)
        signals = _signals(state, sums, states)
        return state | {"mean": signals.mean(axis=0), "sd": signals.std(axis=0)}

    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        sums, states = self._read(essays, runtime)
        reach = OUTLIER_SDS * state["sd"]
        signals = _signals(state, sums, states).clip(state["mean"] - reach, state["mean"] + reach)
        # In float64, so that rounding to float32 hides how a product's rounding varies with the number of rows.
        content = with_landmarks(state, (states - state["centre"]) @ state["directions"].astype(float))
        return np.hstack([signals, content]).astype(np.float32)

    def split(self, texts: list[str], chunker: Chunker) -> list[list[Chunk]]:
        return [[chunker.sample(text, self.least_tokens, self.most_tokens, SHARE_READ)] for text in texts]

    def _read(self, essays: Essays, runtime: Runtime) -> tuple[np.ndarray, np.ndarray]:
        """Each essay's sums of logits, margins and tokens (N, 3), and its mean state (N, D)."""
        settings = [self.language, self.least_tokens, self.most_tokens]
        totals = self.totals(essays, runtime, settings, lambda: self._network(runtime)).astype(float)
        return totals[:, :3], totals[:, 3:-1] / totals[:, -1:]

    def _network(self, runtime: Runtime) -> FrozenNetwork:
        import torch
        import wordfreq

        from tgod.views.frozen_network import FrozenNetwork
        from tgod.views.masked_network import MaskedNetwork

        pretrained = Pretrained.find(self.model)
        chunker, model = pretrained.chunker(WINDOW), pretrained.backbone(torch.float32, head="MaskedLM")
        words = wordfreq.top_n_list(
            "en" if self.language in (NO_LIST, "auto") else self.language, COMMON_WORDS, "small"
        )
        words = [f" {word}" for word in [*words, *map(str.capitalize, words[:CAPITALISED_WORDS])]] + list('.,;:!?"-')
        encodings = chunker.tokenizer.encode_batch_fast(words, add_special_tokens=False)
        common = sorted({token for encoding in encodings for token in encoding.ids})
        return FrozenNetwork(MaskedNetwork(model, common, chunker.special, runtime.frozen_dtype), chunker, runtime)


def _signals(state: State, sums: np.ndarray, states: np.ndarray) -> np.ndarray:
    style = ((states - state["centre"]) * state["style"]).sum(axis=1) * sums[:, 2]
    return np.column_stack([sums[:, :2] + PRIOR_TOKENS * state["usual"], style]) / (sums[:, 2:] + PRIOR_TOKENS)


@functools.cache
def _contrasts() -> list[str]:
    pairs = yaml.safe_load(resources.files(__package__).joinpath("contrasts.yaml").read_bytes())
    return [pair[side] for pair in pairs for side in ("weak", "strong")]
