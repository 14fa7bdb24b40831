"""The view from ELMo's official files."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from pydantic import NonNegativeInt
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from students.elmo import Elmo
from tgod.errors import TgodError, first_line
from tgod.files import copy_files, digest, file_digest
from tgod.runtime import Runtime
from tgod.source_code import code_digest
from tgod.text.essays import Essays
from tgod.text.tokens import Tokens
from tgod.views.base import Pooling, PortableView, State, pool

SENTENCES_PER_BATCH = 64
# Bounds the memory of an essay without full stops.
MAX_SENTENCE_TOKENS = 128


@dataclass(frozen=True)
class ElmoView(PortableView):
    folder: str | None  # holds the weights and the options
    layer: NonNegativeInt | None  # 0 is the words out of context, and None the mean of all layers
    pooling: Pooling

    def source_used(self) -> str:
        contents = digest([file_digest(file) for file in self._files()])
        return f"ELMo in {Path(str(self.folder)).name} (SHA-256 {contents[:12]})"

    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        key = digest([code_digest(type(self)), *map(file_digest, self._files()), self.layer])

        def read(texts: list[str], advance: Callable[[int], object]) -> np.ndarray:
            if key not in runtime.networks:
                runtime.networks[key] = self.network().to(runtime.device)
            totals = self._totals(texts, runtime.networks[key])
            advance(len(texts))
            return totals

        totals = runtime.cache.per_text(key, essays.texts, read, "Reading with ELMo")
        return pool(totals[:, :-1], totals[:, -1], self.pooling)

    def save(self, folder: Path) -> None:
        copy_files(self._files(), folder)

    def load(self, folder: Path) -> Self:
        return replace(self, folder=str(folder))

    def network(self) -> Elmo:
        import h5py

        weights_file, options_file = self._files()
        try:
            with h5py.File(weights_file) as file:
                names: list[str] = []
                file.visit(names.append)
                arrays = {name: file[name][...] for name in names if isinstance(file[name], h5py.Dataset)}
            weights = {name: torch.as_tensor(array, dtype=torch.float32) for name, array in arrays.items()}
            network = Elmo(weights, json.loads(options_file.read_bytes()))
            layers = len(network(network.tokens([])[None], torch.tensor([2])))
        except (OSError, ValueError, KeyError, AttributeError, RuntimeError) as error:
            raise TgodError(f"Cannot read {weights_file} with {options_file.name}: {first_line(error)}.") from error
        if (self.layer or 0) >= layers:
            raise TgodError(f"This ELMo has the layers 0 to {layers - 1}, so there is no layer {self.layer}.")
        return network

    @torch.inference_mode()
    def _totals(self, texts: list[str], network: Elmo) -> np.ndarray:
        """Each text's token sum, and in the last column its token count."""
        pieces = [
            (owner, sentence[start : start + MAX_SENTENCE_TOKENS])
            for owner, essay in enumerate(Tokens.of(texts, keep_case=True).sentences())
            for sentence in essay
            for start in range(0, len(sentence), MAX_SENTENCE_TOKENS)
        ]
        owners, sentences = zip(*pieces, strict=True)
        sums = sentence_sums(network, sentences)
        chosen = (sums.mean(dim=1) if self.layer is None else sums[:, self.layer]).numpy()
        totals = np.zeros((len(texts), chosen.shape[1] + 1), np.float32)
        np.add.at(totals, list(owners), np.column_stack([chosen, list(map(len, sentences))]))
        return totals

    def _files(self) -> tuple[Path, Path]:
        folder = Path(self.folder or "").expanduser()
        weights, options = list(folder.glob("*weights*.hdf5")), list(folder.glob("*options*.json"))
        if not self.folder or len(weights) != 1 or len(options) != 1:
            raise TgodError("The ELMo view needs elmo=FOLDER, holding one *weights.hdf5 and one *options.json.")
        return weights[0], options[0]


def sentence_sums(network: Elmo, sentences: Sequence[list[str]]) -> Tensor:
    """(sentences, layers, 2D) on the CPU: each layer's sum over the sentence's words."""
    words = sorted({word for sentence in sentences for word in sentence})
    row_of, vectors = {word: row for row, word in enumerate(words, 2)}, network.tokens(words)
    order = np.argsort(list(map(len, sentences)), kind="stable")
    sums = []
    for start in range(0, len(order), SENTENCES_PER_BATCH):
        batch = [sentences[row] for row in order[start : start + SENTENCES_PER_BATCH].tolist()]
        ids = pad_sequence([torch.tensor([0, *map(row_of.__getitem__, words), 1]) for words in batch], True)
        lengths = torch.tensor([len(words) + 2 for words in batch])
        ids, lengths = ids.to(vectors.device), lengths.to(vectors.device)
        sums.append((network(vectors[ids], lengths) * (ids > 1)[..., None]).sum(dim=2).transpose(0, 1).cpu())
    return torch.cat(sums)[np.argsort(order).tolist()]
