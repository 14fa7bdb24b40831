"""The blend's transformer, which reads the masked text and optionally the keystrokes."""

import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveFloat
from safetensors.torch import load_file

from students.network import Network
from students.squeezeformer import KeystrokeEncoder
from students.transformer import TransformerEncoder
from tgod.errors import TgodError
from tgod.keystrokes.features import CHANNELS, STEPS
from tgod.keystrokes.members import Fitted, Learner, Member, Scored, Task
from tgod.keystrokes.pretraining import learn_masked_language, with_own_tokenizer
from tgod.keystrokes.writers import Writers
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.training.loop import seeded, train
from tgod.training.neural_student import NeuralPredictor, Share
from tgod.training.run import TrainingSet
from tgod.training.student import WEIGHTS_FILE
from tgod.training.transformer_student import TokenReader, Tokens, TransformerStudent

SHARED_SEED = 0


@dataclass(frozen=True)
class Transformer(Member):
    student: TransformerStudent
    mask: Literal["q", "i", "X", "own"]  # the letter that the pretrained tokenizer sees, or a tokenizer of our own
    language_epochs: NonNegativeInt  # on the outside essays, and likewise the next
    score_epochs: NonNegativeInt
    language_learning_rate: PositiveFloat
    keystroke_width: NonNegativeInt  # of the Squeezeformer block; 0 leaves it out
    keystroke_dropout: Share
    family: ClassVar[str] = "transformer"

    def __post_init__(self) -> None:
        if self.keystroke_width % 4:
            raise ValueError("keystroke_width must be a multiple of 4")

    def prepare(self, data: Scored, outside: list[Scored], task: Task) -> Learner:
        if (self.language_epochs or self.score_epochs) and not outside:
            raise TgodError(
                "Pretraining needs outside essays. Give some, or set language_epochs and score_epochs to 0."
            )
        runtime, essays = task.runtime, self.essays(data.writers)
        reader, others = self.student.fit_reader(essays, runtime), [self.essays(part.writers) for part in outside]
        with seeded(SHARED_SEED, runtime):
            if self.mask == "own":
                texts = [text for part in (essays, *others) for text in part.texts]
                reader = replace(reader, chunker=with_own_tokenizer(reader.backbone, reader.chunker, texts))
            if self.language_epochs:
                texts = [text for part in others for text in part.texts]
                learn_masked_language(
                    reader.backbone, reader.chunker, texts, self.language_epochs, self.language_learning_rate, runtime
                )
            for part, its_essays in zip(outside, others, strict=True) if self.score_epochs else []:
                student, rows = replace(self.student, max_epochs=self.score_epochs), np.arange(len(its_essays))
                network = _trained(student, reader, reader.read(its_essays, runtime, True), part, rows)
                reader = replace(reader, backbone=network.get_submodule("encoder.backbone").cpu().requires_grad_(True))
        reader = self._with_keystrokes(reader)
        inputs = self.read(reader, data.writers, runtime, repeatedly=True)

        def learn(rows: np.ndarray, seed: int) -> Fitted:
            with seeded(seed, runtime):
                return _Fitted(
                    self, NeuralPredictor(reader, _trained(reader.student, reader, inputs, data, rows), runtime)
                )

        return learn

    def load(self, folder: Path, task: Task) -> Fitted:
        reader = self._with_keystrokes(self.student.load_reader(folder))
        network = self.student.new_network(reader, task.n_levels)
        network.load_state_dict(load_file(folder / WEIGHTS_FILE))
        return _Fitted(self, NeuralPredictor(reader, network.to(task.runtime.device), task.runtime))

    def essays(self, writers: Writers) -> Essays:
        if writers.texts is None:
            raise TgodError("The transformer reads the text, which this table of features lacks. Give keystroke logs.")
        return Essays([text.replace("q", "q" if self.mask == "own" else self.mask) for text in writers.texts])

    def read(self, reader: Any, writers: Writers, runtime: Runtime, repeatedly: bool) -> Tokens:
        if self.keystroke_width and writers.channels is None:
            raise TgodError("The Squeezeformer block reads keystrokes. Give logs, or set keystroke_width to 0.")
        return replace(reader.read(self.essays(writers), runtime, repeatedly), channels=writers.channels)

    def _with_keystrokes(self, reader: TokenReader) -> TokenReader:
        return _KeystrokeReader(self.student, reader.chunker, reader.backbone, self) if self.keystroke_width else reader


@dataclass(frozen=True)
class _KeystrokeReader(TokenReader):
    member: Transformer

    def new_encoder(self) -> TransformerEncoder:
        sizes = ((STEPS, CHANNELS), self.member.keystroke_width, self.member.keystroke_dropout)
        return KeystrokeEncoder(copy.deepcopy(self.backbone), self.frozen_layers, *sizes)


def _trained(
    student: TransformerStudent, reader: TokenReader, inputs: Tokens, data: Scored, rows: np.ndarray
) -> Network:
    network = student.new_network(reader, data.n_levels)
    network.length.standardise_to(torch.from_numpy(inputs.lengths[rows]))
    validation, training = np.split(
        rows[torch.randperm(len(rows)).numpy()], [int(student.validation_share * len(rows))]
    )
    train([network], student, inputs, [TrainingSet(data.levels, training, validation)], inputs.runtime)
    return network


@dataclass(frozen=True)
class _Fitted:
    member: Transformer
    predictor: NeuralPredictor

    def predict(self, writers: Writers) -> np.ndarray:
        inputs = self.member.read(self.predictor.reader, writers, self.predictor.runtime, repeatedly=False)
        return self.predictor.positions_of(inputs, len(writers.ids))

    def save(self, folder: Path) -> None:
        self.predictor.save(folder)
