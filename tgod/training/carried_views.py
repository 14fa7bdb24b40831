"""The views that a student reads, and so has to carry in its saved folder."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from tgod.runtime import Runtime
from tgod.views.base import FittedView, PortableView, State

VIEW_FOLDER = "view-"  # numbered, since a view's name need not be a file name


def save_views(views: Mapping[str, FittedView], folder: Path) -> State:
    """Write their pretrained files, and return their states for the student's file of arrays."""
    for number, fitted in enumerate(views.values(), 1):
        fitted.view.save(folder / f"{VIEW_FOLDER}{number}")
    return {key: array for name, own in views.items() for key, array in named(name, own.state).items()}


def load_views(
    views: Mapping[str, PortableView], folder: Path, arrays: State, runtime: Runtime
) -> dict[str, FittedView]:
    return {
        name: FittedView(view.load(folder.absolute() / f"{VIEW_FOLDER}{number}"), state_of(name, arrays), runtime)
        for number, (name, view) in enumerate(views.items(), 1)
    }


def named(name: str, state: State) -> State:
    return {f"{name}/{key}": array for key, array in state.items()}


def state_of(name: str, arrays: State) -> State:
    return {key.removeprefix(f"{name}/"): own for key, own in arrays.items() if key.startswith(f"{name}/")}


def write_arrays(path: Path, arrays: State) -> None:
    path.write_bytes(save({key: np.ascontiguousarray(array) for key, array in arrays.items()}))
