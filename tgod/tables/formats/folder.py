"""A folder or a zip of submissions, as a table of id and text. Every file is read or named."""

import io
import logging
import os
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from tgod.errors import TgodError, first_line
from tgod.files import is_system_file
from tgod.limits import MAX_DOCUMENT_BYTES, MAX_ESSAY_CHARACTERS, MAX_ESSAYS, check_expansion
from tgod.tables.formats.base import Record, Source, header_among
from tgod.tables.formats.documents import document_text
from tgod.tables.formats.downloads import Student, students_named
from tgod.text.essays import is_scorable, is_unreadable, unreadable

HEADER, STUDENT_COLUMNS = ["id", "text"], ["student", "student_id"]
TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".jsonl", ".parquet")

log = logging.getLogger(__name__)


class File(NamedTuple):
    name: str  # within the folder, with forward slashes
    open: Callable[[], IO[bytes]]


def read(path: Path, key_column: str) -> Source:
    try:
        found = list(_in_folder(path) if path.is_dir() else _in_zip(path.open("rb"), path))
    except zipfile.BadZipFile as error:
        raise TgodError(f"Cannot read {path} as a zip: {first_line(error)}.") from error
    files = sorted((inner for file in found for inner in _unzipped(file, path)), key=lambda file: file.name.split("/"))
    students = students_named([file.name for file in files])
    header = HEADER + STUDENT_COLUMNS * any(students)
    header_among(path, [header], key_column)
    submissions, aside = defaultdict[Student | int, list[File]](list), list[File]()
    for at, (file, student) in enumerate(zip(files, students, strict=True)):
        is_hidden = any(part.startswith(".") for part in file.name.split("/"))
        is_table = "/" not in file.name and file.name.lower().endswith(TABLES)  # the marks, or an earlier output
        (aside if (is_hidden or is_table) and not student else submissions[student or at]).append(file)
    if not submissions:
        raise TgodError(f"{path} holds no essay.")
    stems, names = Counter(_stem(file) for own in submissions.values() for file in own), Counter[str]()

    def records() -> Iterator[Record]:
        if aside:
            log.warning("Tables and hidden files in %s are not taken for essays: %s.", path, _listed(aside))
        for number, (owner, own) in enumerate(submissions.items(), 1):
            file, text = _submission(path, own)
            name = _stem(file) if stems[_stem(file)] == 1 else file.name
            names[name] += 1  # a zip can hold one name twice
            cells = [name if names[name] == 1 else f"{name} ({names[name]})", text]
            yield number, [*cells, *owner] if isinstance(owner, Student) else cells

    return Source(header, records(), plain_utf8=False)


def file_text(path: Path, file: File, is_text: bool = False) -> str:
    try:
        with file.open() as stream:
            content = stream.read(MAX_DOCUMENT_BYTES + 1)
    except (OSError, RuntimeError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise TgodError(f"Cannot read {path}: {getattr(error, 'strerror', None) or first_line(error)}.") from error
    if len(content) > MAX_DOCUMENT_BYTES:
        raise TgodError(f"{path} has over {MAX_DOCUMENT_BYTES:,} bytes, which is far too many for an essay.")
    return document_text(path, content, is_text)


def _submission(folder: Path, files: list[File]) -> tuple[File, str]:
    """One student's files make one response. Which of several is the essay is for a human to say."""
    texts = {}
    for file in files:
        try:
            texts[file] = file_text(folder / file.name, file)
            if len(texts[file]) > MAX_ESSAY_CHARACTERS:
                raise TgodError(f"{folder / file.name} has over {MAX_ESSAY_CHARACTERS:,} characters.")
            if is_unreadable(texts[file]):
                raise TgodError(f"{folder / file.name} has no text.")
        except TgodError as error:
            texts[file] = unreadable(f"the file {file.name}")
            log.warning("%s It goes to a human.", error)
    written = {text: file for file, text in reversed(texts.items()) if is_scorable(text) or is_unreadable(text)}
    if len(written) > 1:
        log.warning("One student has handed in several files, which go to a human: %s.", _listed(files))
        return files[0], unreadable(f"the files {_listed(files)}")
    text, file = next(iter(written.items()), ("", files[0]))
    if others := [own for own in files if own is not file]:
        log.info("Beside %s, these files add no text: %s.", file.name, _listed(others))
    return file, text


def _in_folder(folder: Path) -> Iterator[File]:
    def refuse(error: OSError) -> None:
        raise TgodError(f"Cannot read {error.filename}: {error.strerror}.") from error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for path in (Path(parent, name) for name in names + links):
            name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
            if not is_system_file(name):
                yield File(name, partial(_opened, path))


def _opened(path: Path) -> IO[bytes]:
    if not path.is_file():  # reading a pipe would never end
        raise OSError("it is not an ordinary file")
    return path.open("rb")


def _in_zip(stream: IO[bytes], path: Path) -> list[File]:
    """Nothing is unpacked to disk. A folder that holds everything is no part of the names."""
    archive = zipfile.ZipFile(stream)
    parts = [(_name_of(part), part) for part in archive.infolist() if not part.is_dir()]
    check_expansion(path, stream.seek(0, os.SEEK_END), sum(part.file_size for _, part in parts))
    if len(parts) > MAX_ESSAYS:
        raise TgodError(f"{path} holds over {MAX_ESSAYS:,} files.")
    parts = [(name, part) for name, part in parts if not is_system_file(name)]
    tops = {name.partition("/")[0] + "/" for name, _ in parts}
    top = tops.pop() if len(tops) == 1 and not any(students_named(list(tops))) else ""
    return [File(name.removeprefix(top), partial(archive.open, part)) for name, part in parts]


def _name_of(part: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so, and they are then read as DOS's."""
    name = part.filename.replace("\\", "/")
    with suppress(UnicodeError):
        return name.encode("cp437").decode()
    return name


def _unzipped(file: File, folder: Path) -> list[File]:
    """A student's own zip. One that cannot be opened stays a file, and is named as such."""
    if file.name.lower().endswith(".zip"):
        with (
            suppress(OSError, RuntimeError, EOFError, zlib.error, zipfile.BadZipFile, TgodError),
            file.open() as stream,
        ):
            inside = _in_zip(io.BytesIO(stream.read(MAX_DOCUMENT_BYTES)), folder / file.name)
            return [own._replace(name=f"{_stem(file)}/{own.name}") for own in inside] or [file]
    return [file]


def _stem(file: File) -> str:
    return file.name.removesuffix(PurePosixPath(file.name).suffix)


def _listed(files: list[File]) -> str:
    return ", ".join(file.name for file in files[:20]) + f" and {len(files) - 20} more" * (len(files) > 20)
