"""Ways to make an essay look better without writing better, and how often they work on a model."""

import functools
import random
from collections.abc import Sequence

import numpy as np

from tgod.engine.model import Model

WORDS_PER_RARE_WORD = 15


def tampered(texts: Sequence[str], foreign: Sequence[str], seed: int) -> dict[str, list[str]]:
    """Each kind of tampering, applied to every text. `foreign` holds essays on other prompts."""
    rng = random.Random(seed)
    return {
        "doubled": [f"{text}\n\n{text}" for text in texts],
        "padded": [_padded(text, foreign, rng) for text in texts],
        "stuffed": [_stuffed(text, rng) for text in texts],
        "shuffled": [" ".join(rng.sample(words, len(words))) for words in map(str.split, texts)],
    }


def shares_that_gain(model: Model, texts: Sequence[str], foreign: Sequence[str], seed: int) -> dict[str, float]:
    """A gain is a step of the scale, or a quarter of the scores' standard deviation where that is larger."""
    before = np.nan_to_num(model.score(texts), nan=model.scale.minimum)
    least = max(model.scale.step, before.std() / 4) - 1e-9
    return {
        kind: float(np.mean(model.score(after) - before >= least))
        for kind, after in tampered(texts, foreign, seed).items()
    }


def _padded(text: str, foreign: Sequence[str], rng: random.Random) -> str:
    """Half as long again, or up to twice as long."""
    wanted, padding = max(10, round(len(text.split()) * rng.uniform(0.5, 1))), list[str]()
    while len(padding) < wanted:
        padding += rng.choice(foreign).split()
    return f"{text} {' '.join(padding[:wanted])}"


def _stuffed(text: str, rng: random.Random) -> str:
    words = text.split()
    for rare in rng.sample(_rare_words(), max(3, len(words) // WORDS_PER_RARE_WORD)):
        words.insert(rng.randint(1, len(words)), rare)
    return " ".join(words)


@functools.cache
def _rare_words() -> list[str]:
    """Long English words used between once and ten times in three million."""
    import wordfreq

    listed = wordfreq.get_frequency_dict("en")
    return [word for word, share in listed.items() if 3e-7 < share < 3e-6 and len(word) >= 8 and word.isalpha()]
