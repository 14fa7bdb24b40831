"""Writes that either happen whole or leave what was there, and fingerprints of files."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from tgod.errors import TgodError

LOCKS = ".locks"
_SYSTEM_FILES = (".ds_store", ".localized", "icon\r", "thumbs.db", "desktop.ini", ".directory")
_first_copies: dict[str, Path] = {}  # by content
_digests: dict[object, str] = {}


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path at which to build a file or a folder, which then takes the target's place."""
    target = target.resolve()
    draft = target.with_name(f".tgod-{uuid.uuid4().hex}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if draft.is_file():
            with draft.open("rb+") as file:
                os.fsync(file.fileno())  # some file systems report a full disk only now
        if target.exists():
            shutil.copymode(target, draft)
        if draft.is_dir() and target.is_dir():
            # A folder cannot replace another in one step. If we are killed in between, `current` finds the earlier.
            shutil.rmtree(_earlier(target), ignore_errors=True)
            target.rename(_earlier(target))
            draft.rename(target)
            shutil.rmtree(_earlier(target))
        else:
            draft.replace(target)
    except OSError as error:
        raise TgodError(f"Cannot write {target}: {error.strerror or error}.") from error
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        elif draft.exists():
            draft.unlink()


def current(folder: Path) -> Path:
    """Where a folder that `replacing` wrote is to be read."""
    earlier = _earlier(folder.resolve())
    return earlier if earlier.is_dir() and not folder.exists() else folder


def _earlier(folder: Path) -> Path:
    return folder.parent / f".{folder.name}.tgod-earlier"


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """One process at a time works on the target. The system frees the lock of a process that is killed."""
    lock = FileLock(target.parent / LOCKS / target.name)
    try:
        lock.acquire()
    except OSError as error:
        raise TgodError(f"Cannot write {target}: {error.strerror or error}.") from error
    try:
        yield
    finally:
        lock.release()


def is_system_file(name: str) -> bool:
    """What Finder, Explorer and Office leave in a folder. `name` may be a path with forward slashes."""
    parts = name.casefold().split("/")
    return "__macosx" in parts or parts[-1].startswith(("._", "~$", ".~lock.", ".tgod-")) or parts[-1] in _SYSTEM_FILES


def nearest_folder(target: Path) -> Path:
    """The closest one above the target that exists."""
    return next(parent for parent in target.resolve().parents if parent.exists())


def check_writable(target: Path) -> None:
    """Fail now, rather than after the long work, if nothing can be created beside the target."""
    probe = nearest_folder(target) / f".tgod-{uuid.uuid4().hex}"
    try:
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise TgodError(f"Cannot write {target}: {error.strerror}.") from error


def check_output(out: Path, *inputs: Path | None) -> None:
    if out.exists() and any(source and source.exists() and out.samefile(source) for source in inputs):
        raise TgodError(f"{out} is an input file. Choose another name for the output.")
    if out.exists() and not out.is_file():
        raise TgodError(f"{out} is not an ordinary file. Give a file name for the output.")
    check_writable(out)


def check_report(out: Path, *inputs: Path | None) -> None:
    if out.suffix.lower() not in (".html", ".htm"):
        raise TgodError(f"The report is a web page, so its name ends in .html, unlike {out}.")
    check_output(out, *inputs)


def copy_files(files: Iterable[Path], folder: Path) -> None:
    """Into a new folder. Each prompt's and trait's model holds the encoder, so later copies link to the first."""
    folder.mkdir(parents=True)
    for file in files:
        copy, first = folder / file.name, _first_copies.setdefault(file_digest(file), folder / file.name)
        with suppress(OSError):  # it may be gone, or on a drive that has no links
            if file_digest(first) == file_digest(file):
                copy.hardlink_to(first)
                continue
        _first_copies[file_digest(file)] = shutil.copyfile(file, copy)


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def digest(content: Any) -> str:
    """The SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    status = path.stat()
    # A model for each of many questions links to the same large files.
    name = (status.st_dev, status.st_ino) if status.st_nlink > 1 else path.resolve()
    if (key := (name, status.st_size, status.st_mtime_ns)) not in _digests:
        with path.open("rb") as file:
            _digests[key] = hashlib.file_digest(file, "sha256").hexdigest()
    return _digests[key]
