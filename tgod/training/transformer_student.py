"""The transformer student's settings, tokens and reuse of its frozen layers."""

import copy
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat
from torch import Tensor
from torch.nn import functional

from students.network import Network
from students.transformer import Block, ChunkBatch, TransformerEncoder
from tgod.errors import TgodError
from tgod.files import digest, write_json
from tgod.progress import progress
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.training.neural_student import NeuralStudent
from tgod.views.chunks import Chunk, Chunker
from tgod.views.encoder import Window
from tgod.views.pretrained import Pretrained

ENCODER_FILE = "encoder.json"
TOKENIZER_FILE = "tokenizer.json"


@dataclass(frozen=True)
class TransformerStudent(NeuralStudent):
    model: str
    window: Window
    trained_layers: NonNegativeInt | Literal["all"]
    body_learning_rate: PositiveFloat
    reuse_gigabytes: NonNegativeFloat

    def source_used(self) -> str:
        return Pretrained.find(self.model).name

    def fit_reader(self, essays: Essays, runtime: Runtime) -> TokenReader:
        pretrained = Pretrained.find(self.model)
        return TokenReader(self, pretrained.chunker(self.window), pretrained.backbone(torch.float32))

    def load_reader(self, folder: Path) -> TokenReader:
        from tokenizers import Tokenizer
        from transformers import AutoConfig, AutoModel

        saved = json.loads((folder / ENCODER_FILE).read_text(encoding="utf-8"))
        chunker = Chunker(Tokenizer.from_file(str(folder / TOKENIZER_FILE)), saved["window"], saved["padding"])
        backbone = AutoModel.from_config(AutoConfig.for_model(**saved["config"]), trust_remote_code=False)
        return TokenReader(self, chunker, backbone)

    def parameter_groups(self, network: Network) -> list[dict[str, Any]]:
        body = list(network.get_submodule("encoder.backbone").parameters())
        pretrained = set(body)
        new = [parameter for parameter in network.parameters() if parameter not in pretrained]
        return [{"params": body, "lr": self.body_learning_rate}, {"params": new, "lr": self.learning_rate}]


@dataclass(frozen=True)
class TokenReader:
    student: TransformerStudent
    chunker: Chunker
    backbone: Any  # never trained: each encoder gets a copy

    @property
    def features(self) -> int:
        return self.backbone.config.hidden_size

    @property
    def frozen_layers(self) -> int:
        trained = self.student.trained_layers
        return 0 if trained == "all" else max(0, self.backbone.config.num_hidden_layers - trained)

    def new_encoder(self) -> TransformerEncoder:
        try:
            return TransformerEncoder(copy.deepcopy(self.backbone), self.frozen_layers)
        except ValueError as error:
            raise TgodError(f"Cannot freeze {self.student.model}: {error}. Set student.trained_layers=all.") from error

    def read(self, essays: Essays, runtime: Runtime, repeatedly: bool) -> Tokens:
        chunks = self.chunker.split(essays.texts)
        lower = self._lower_outputs(chunks, runtime) if repeatedly and self.frozen_layers else {}
        return Tokens(self.chunker, chunks, essays.weighted_lengths, lower, runtime)

    def save(self, folder: Path) -> None:
        self.chunker.tokenizer.save(str(folder / TOKENIZER_FILE))
        saved = {
            "window": self.chunker.window,
            "padding": self.chunker.padding,
            "config": json.loads(self.backbone.config.to_json_string()),
        }
        write_json(folder / ENCODER_FILE, saved)

    def _lower_outputs(self, essays: list[list[Chunk]], runtime: Runtime) -> dict[Chunk, Tensor]:
        """The frozen layers' output for as many chunks as the memory allowance holds."""
        key = digest([self.student.source_used(), self.frozen_layers, str(runtime.device), str(runtime.dtype)])
        earlier, encoder = runtime.frozen_outputs.pop(key, {}), self.new_encoder().to(runtime.device).eval()
        outputs = {chunk: earlier[_content(chunk)] for essay in essays for chunk in essay if _content(chunk) in earlier}
        earlier.clear()  # the memory is needed
        runtime.frozen_outputs.clear()
        room = self.student.reuse_gigabytes * 1e9 - sum(own.nbytes for own in outputs.values())
        new = [[chunk for chunk in essay if chunk not in outputs] for essay in essays]
        with progress("Running the frozen layers", "chunks", total=sum(map(len, new))) as bar, runtime.autocast():
            for block, chunks in self.chunker.blocks(new, runtime.device, fixed_shapes=True):
                if room <= 0:
                    break
                lower = encoder.lower(block)[: len(chunks)].clone()
                outputs.update(zip(chunks, lower, strict=True))
                room -= lower.nbytes
                bar.update(len(chunks))
        runtime.frozen_outputs[key] = {_content(chunk): lower for chunk, lower in outputs.items()}
        return outputs


def _content(chunk: Chunk) -> tuple[bytes, int]:
    return chunk.ids.tobytes(), chunk.length


@dataclass(frozen=True)
class Tokens:
    chunker: Chunker
    essays: list[list[Chunk]]
    lengths: np.ndarray
    lower: dict[Chunk, Tensor]
    runtime: Runtime
    channels: np.ndarray | None = None

    def outputs(self, network: Network, rows: Sequence[int]) -> Tensor:
        blocks = self._blocks([self.essays[row] for row in rows], fixed_shapes=not network.training)
        beside = (array for array in (self.lengths, self.channels) if array is not None)
        with self.runtime.autocast():
            return network(
                ChunkBatch(blocks, *(torch.as_tensor(array[rows], device=self.runtime.device) for array in beside))
            )

    def _blocks(self, essays: list[list[Chunk]], fixed_shapes: bool) -> Iterator[Block]:
        for block, chunks in self.chunker.blocks(essays, self.runtime.device, fixed_shapes):
            if all(chunk in self.lower for chunk in chunks):
                filler = len(block.ids) - len(chunks)
                lower = torch.nn.utils.rnn.pad_sequence([self.lower[chunk] for chunk in chunks], batch_first=True)
                block = block._replace(lower=functional.pad(lower, (0, 0, 0, 0, 0, filler)))
            yield block
