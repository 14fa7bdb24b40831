"""What every saved model has: a manifest with each file's checksum, and a folder that is written whole."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tgod import __version__
from tgod.errors import TgodError, first_line
from tgod.files import check_writable, current, digest, file_digest, is_system_file, replacing, write_json

OLDEST_FORMAT, FORMAT = 2, 3
MANIFEST, CARD = "model.json", "README.md"

Manifest = dict[str, Any]


@contextmanager
def saving(folder: Path, card: str) -> Iterator[tuple[Path, Manifest]]:
    """Yield an empty folder for the files, and the manifest to add to."""
    check_destination(folder)
    with replacing(folder) as draft:
        draft.mkdir()
        manifest: Manifest = {"format": FORMAT, "tgod": __version__}
        yield draft, manifest
        manifest["files"] = {name: file_digest(draft / name) for name in _files(draft) if Path(name).name != CARD}
        write_json(draft / MANIFEST, manifest | {"checksum": digest(manifest)})
        (draft / CARD).write_text(card, encoding="utf-8")


def opened(folder: Path) -> tuple[Path, Manifest]:
    """Where the model is, and its manifest, once every file has matched it."""
    manifest = _read(folder := current(folder))
    for name, expected in manifest["files"].items():
        if not (folder / name).is_file() or file_digest(folder / name) != expected:
            raise TgodError(f"{folder / name} is missing or damaged. Copy the model again, or fit it again.")
    return folder, manifest


def check_destination(folder: Path, *outputs: Path | None) -> None:
    """Saving replaces the folder, so it may hold an earlier model and nothing else."""
    check_writable(folder)
    if any(path and folder.resolve() in (path.resolve(), *path.resolve().parents) for path in outputs):
        raise TgodError(f"An output is, or lies in, {folder}. The model needs its own folder.")
    if not folder.exists():
        return
    if not folder.is_dir():
        raise TgodError(f"{folder} is a file. A model is saved as a folder.")
    ours: set[str] = set()
    with suppress(TgodError):
        ours = {MANIFEST, *_read(folder)["files"]}
        ours |= {Path(name).with_name(CARD).as_posix() for name in ours if Path(name).name == MANIFEST}
    if others := [name for name in _files(folder) if name not in ours and not is_system_file(name)]:
        raise TgodError(f"{folder} holds {others[0]}, which is not part of a saved model. Choose a new folder.")


def without_folders(settings: Any) -> Any:
    """Models get shared, and a path can name its owner. Loading needs none of them."""
    if isinstance(settings, dict):
        return {key: without_folders(value) for key, value in settings.items()}
    return Path(settings).name if isinstance(settings, str) and Path(settings).is_absolute() else settings


def _files(folder: Path) -> list[str]:
    return sorted(
        path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()
    )


def _read(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise TgodError(f"{folder} is not a saved model: it has no {MANIFEST}. Make one.", "save")
    try:
        manifest = json.loads(path.read_bytes())
        version, checksum = manifest["format"], manifest.pop("checksum", None)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise TgodError(f"{path} is damaged ({first_line(error)}). Copy the model again.") from error
    if version == 1:
        raise TgodError(f"{folder} has model format 1, which tgod does not read. Fit the model again.")
    if version not in range(OLDEST_FORMAT, FORMAT + 1):
        raise TgodError(f"{folder} has model format {version}, and this tgod reads up to {FORMAT}. Upgrade tgod.")
    if checksum != digest(manifest):
        raise TgodError(f"{path} was changed after it was saved. Copy the model again, or fit it again.")
    return manifest
