"""Features learnt without this task's scores: TF-IDF of the masked text, and what models of outside essays predict."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from tgod.errors import TgodError
from tgod.files import write_json
from tgod.keystrokes.features import RUNS, product_features
from tgod.keystrokes.members import Fitted, Member, Scored, Task
from tgod.keystrokes.writers import Writers
from tgod.runtime import Runtime
from tgod.training.linear_student import write_arrays

MAX_TERMS, LEAST_WRITERS = 5000, 3
TERMS_FILE, DIRECTIONS_FILE = "terms.json", "directions.safetensors"


@dataclass(frozen=True)
class TextFeatures:
    vectoriser: Any
    directions: np.ndarray  # (dimensions, terms)
    outside: dict[str, Fitted]

    @classmethod
    def fit(
        cls, writers: Writers, dimensions: int, outside: list[Scored], members: dict[str, Member], runtime: Runtime
    ) -> TextFeatures:
        from sklearn.utils.extmath import randomized_svd

        vectoriser = _vectoriser(min_df=LEAST_WRITERS, max_features=MAX_TERMS)
        matrix = vectoriser.fit_transform(_texts(writers))
        features = cls(vectoriser, randomized_svd(matrix, min(dimensions, *matrix.shape), random_state=0)[2], {})
        for number, part in enumerate(outside):
            data = Scored(part.writers.adding(features._projected(part.writers)), part.levels, part.n_levels)
            for name, member in members.items():
                learn = member.prepare(data, [], features._task(runtime))
                features.outside[f"outside_{number}_{name}"] = learn(np.arange(len(part.levels)), 0)
        return features

    @classmethod
    def load(cls, folder: Path, members: dict[str, Member], runtime: Runtime) -> TextFeatures:
        arrays, saved = load_file(folder / DIRECTIONS_FILE), json.loads((folder / TERMS_FILE).read_bytes())
        vectoriser = _vectoriser(vocabulary=saved["terms"])
        vectoriser.idf_ = arrays["idf"]
        features = cls(vectoriser, arrays["directions"], {})
        for name in saved["outside"]:
            features.outside[name] = members[name.split("_", 2)[2]].load(folder / name, features._task(runtime))
        return features

    def added_to(self, writers: Writers) -> Writers:
        writers = writers.adding(self._projected(writers))
        return writers.adding({name: model.predict(writers) for name, model in self.outside.items()})

    def save(self, folder: Path) -> None:
        write_json(
            folder / TERMS_FILE,
            {"terms": self.vectoriser.get_feature_names_out().tolist(), "outside": list(self.outside)},
        )
        write_arrays(folder / DIRECTIONS_FILE, {"idf": self.vectoriser.idf_, "directions": self.directions})
        for name, model in self.outside.items():
            (folder / name).mkdir()
            model.save(folder / name)

    def _projected(self, writers: Writers) -> dict[str, np.ndarray]:
        return {
            f"svd_{n}": column
            for n, column in enumerate((self.vectoriser.transform(_texts(writers)) @ self.directions.T).T)
        }

    def _task(self, runtime: Runtime) -> Task:
        """An outside essay has no keystrokes. Its models are trees or linear, which need no scale."""
        return Task([*product_features(""), *(f"svd_{n}" for n in range(len(self.directions)))], 0, runtime)


def _vectoriser(**options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    # A masked word is only its length, so a term is a run of up to three lengths and marks.
    return TfidfVectorizer(token_pattern=RUNS, ngram_range=(1, 3), lowercase=False, sublinear_tf=True, **options)


def _texts(writers: Writers) -> list[str]:
    if writers.texts is None:
        raise TgodError("This needs the text, which the table of features lacks. Give keystroke logs.")
    return writers.texts
