"""What the pipeline asks of a student."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Protocol

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from students.heads import HeadSettings
from students.network import LengthEmbedding, Network
from tgod.data.essays import Essays
from tgod.runtime import Runtime

Share = Annotated[float, Field(ge=0, lt=1)]


class Inputs(Protocol):
    """Essays in the form that one kind of encoder reads."""

    def outputs(self, network: Network, rows: Sequence[int]) -> Tensor:
        """The network's outputs for these essays, one row each.

        In evaluation mode, a row must not depend on which other essays are asked for.
        """


class Reader(Protocol):
    """What a student learns from the cohort without labels, such as a vocabulary. Frozen once made."""

    @property
    def features(self) -> int: ...

    def new_encoder(self) -> nn.Module: ...

    def read(self, essays: Essays, runtime: Runtime, repeatedly: bool) -> Inputs: ...

    def save(self, folder: Path) -> None:
        """Write what `Student.load_reader` needs beside the weights. No student text."""


@dataclass(frozen=True)
class Student(ABC):
    """A student's settings. Subclasses add those of their encoder."""

    name: str
    length_embedding: NonNegativeFloat
    dropout: Share
    learning_rate: PositiveFloat
    batch_size: PositiveInt
    max_epochs: PositiveInt
    patience: PositiveInt
    min_steps_per_epoch: PositiveInt
    validation_share: Share

    @abstractmethod
    def source_used(self) -> str:
        """Fetch any pretrained part and name it exactly, as `View.source_used` does."""

    @abstractmethod
    def fit_reader(self, essays: Essays, runtime: Runtime) -> Reader: ...

    @abstractmethod
    def load_reader(self, folder: Path) -> Reader: ...

    def new_network(self, reader: Reader, head: HeadSettings, n_levels: int) -> Network:
        length = LengthEmbedding(reader.features, self.length_embedding)
        return Network(reader.new_encoder(), length, head.build(reader.features, n_levels), self.dropout)

    def parameter_groups(self, network: Network) -> list[dict[str, Any]]:
        return [{"params": network.parameters(), "lr": self.learning_rate}]
