"""What all neural students share: selection, a head, training and their saved weights."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Protocol

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from safetensors.torch import load_file, save
from torch import nn

from students.heads import HeadSettings
from students.network import LengthEmbedding, Network
from teachers.base import HumanLabels, PseudoLabels
from teachers.selection import Selection
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.training.run import Inputs, TrainingSet
from tgod.training.student import WEIGHTS_FILE, Learnt, Outputs, Student

Share = Annotated[float, Field(ge=0, lt=1)]


class Reader(Protocol):
    """What a student learns from the cohort without labels, such as a vocabulary. Frozen once made."""

    @property
    def features(self) -> int: ...

    def new_encoder(self) -> nn.Module: ...

    def read(self, essays: Essays, runtime: Runtime, repeatedly: bool) -> Inputs: ...

    def save(self, folder: Path) -> None:
        """Write what `NeuralStudent.load_reader` needs beside the weights."""


@dataclass(frozen=True)
class NeuralStudent(Student):
    head: HeadSettings
    selection: Selection
    length_embedding: NonNegativeFloat
    dropout: Share
    learning_rate: PositiveFloat
    batch_size: PositiveInt
    max_epochs: PositiveInt
    patience: PositiveInt
    min_steps_per_epoch: PositiveInt
    validation_share: Share
    unrounded_labels: bool = field(default=False, kw_only=True)  # of the teacher's; a human's stay as they are
    needs_teacher: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.unrounded_labels and getattr(self.head, "tau", 1) is None:
            raise ValueError("unrounded labels need head=regression, or a head with a tau")

    @abstractmethod
    def fit_reader(self, essays: Essays, runtime: Runtime) -> Reader: ...

    @abstractmethod
    def load_reader(self, folder: Path) -> Reader: ...

    @property
    def variant(self) -> str:
        return f"{self.name}-{type(self.head).__name__.lower()}"

    def prepare(self, essays: Essays, views: Mapping[str, np.ndarray], runtime: Runtime) -> _Prepared:
        reader = self.fit_reader(essays, runtime)
        return _Prepared(self, reader, reader.read(essays, runtime, repeatedly=True), essays, runtime)

    def load(self, folder: Path, n_levels: int, runtime: Runtime) -> NeuralPredictor:
        reader = self.load_reader(folder)
        network = self.new_network(reader, n_levels)
        network.load_state_dict(load_file(folder / WEIGHTS_FILE))
        return NeuralPredictor(reader, network.to(runtime.device), runtime)

    def new_network(self, reader: Reader, n_levels: int) -> Network:
        length = LengthEmbedding(reader.features, self.length_embedding)
        return Network(reader.new_encoder(), length, self.head.build(reader.features, n_levels), self.dropout)

    def parameter_groups(self, network: Network) -> list[dict[str, Any]]:
        return [{"params": network.parameters(), "lr": self.learning_rate}]


@dataclass(frozen=True)
class NeuralPredictor:
    reader: Reader
    network: Network
    runtime: Runtime

    def levels(self, essays: Essays) -> np.ndarray:
        return self.outputs(essays).levels

    def outputs(self, essays: Essays) -> Outputs:
        return self.outputs_of(self.reader.read(essays, self.runtime, repeatedly=False), len(essays))

    @torch.no_grad()
    def outputs_of(self, inputs: Inputs, count: int) -> Outputs:
        head, raw = self.network.head, inputs.outputs(self.network.eval(), range(count))
        # Rounded, because the last digits can depend on the batch.
        return Outputs(head.decode(raw).cpu().numpy(), head.position(raw).double().cpu().numpy().round(2))

    def positions(self, essays: Essays) -> np.ndarray:
        """Levels before rounding."""
        return self.positions_of(self.reader.read(essays, self.runtime, repeatedly=False), len(essays))

    @torch.no_grad()
    def positions_of(self, inputs: Inputs, count: int) -> np.ndarray:
        return self.network.head.position(inputs.outputs(self.network.eval(), range(count))).double().cpu().numpy()

    def save(self, folder: Path) -> None:
        weights = {name: tensor.cpu().contiguous().clone() for name, tensor in self.network.state_dict().items()}
        (folder / WEIGHTS_FILE).write_bytes(save(weights))
        self.reader.save(folder)


@dataclass(frozen=True)
class _Prepared:
    student: NeuralStudent
    reader: Reader
    inputs: Inputs
    essays: Essays
    runtime: Runtime

    def learn(self, pseudo: PseudoLabels, labels: HumanLabels, seed: int) -> Learnt:
        return self.learn_together([(pseudo, labels, seed)])[0]

    def learn_together(self, draws: Sequence[tuple[PseudoLabels, HumanLabels, int]]) -> list[Learnt]:
        """More than one needs a student that `trains_together`."""
        from tgod.training.loop import seeded, train

        training_sets, networks = [], []
        with seeded(0, self.runtime):
            for pseudo, labels, seed in draws:
                chosen = np.random.default_rng(seed).permutation(self.student.selection.choose(pseudo, labels.rows))
                validation, training = np.split(chosen, [int(self.student.validation_share * len(chosen))])
                training_sets.append(
                    TrainingSet(self._targets(pseudo, labels), np.concatenate([labels.rows, training]), validation)
                )
                torch.manual_seed(seed)
                networks.append(self.student.new_network(self.reader, labels.n_levels))
                networks[-1].length.standardise_to(torch.from_numpy(self.essays.weighted_lengths))
            curves = train(networks, self.student, self.inputs, training_sets, self.runtime)
        predictors = [NeuralPredictor(self.reader, network, self.runtime) for network in networks]
        outputs = [predictor.outputs_of(self.inputs, len(self.essays)) for predictor in predictors]
        return [
            Learnt(predictor, own.levels, curve, own.merits)
            for predictor, own, curve in zip(predictors, outputs, curves, strict=True)
        ]

    def _targets(self, pseudo: PseudoLabels, labels: HumanLabels) -> np.ndarray:
        if not self.student.unrounded_labels:
            return pseudo.levels
        targets = pseudo.positions.clip(0, labels.n_levels - 1).astype(np.float32)
        targets[labels.rows] = labels.levels
        return targets
