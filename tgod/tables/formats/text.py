"""Text files, gzipped or not, read a piece at a time."""

import gzip
import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

import ftfy

from tgod.errors import TgodError

BLOCK_BYTES = 1 << 22
MAX_LINE = 5_000_000
_NON_ASCII = bytes(range(128, 256))


class TextFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        # A pipe can be read only once.
        self._content = None if path.is_file() else path.read_bytes()
        self.encoding = next((guess for guess in self._guesses() if guess != "utf-8"), "utf-8")
        self.has_mark = False

    def lines(self) -> Iterator[str]:
        with io.TextIOWrapper(self._open(), self.encoding, newline="") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
                if "\0" in line:
                    raise UnicodeError
                if len(line) == MAX_LINE:
                    raise TgodError(
                        f"{self.path}, line {number}: over {MAX_LINE:,} characters. Is it a table of essays?"
                    )
                if number == 1 and line.startswith("\ufeff"):
                    self.has_mark, line = True, line[1:]
                yield line

    def _guesses(self) -> Iterator[str]:
        """Of each block, cut between characters. The first that is not UTF-8 decides."""
        with self._open() as file:
            yield "utf-16" if (rest := file.read(2)) in (b"\xff\xfe", b"\xfe\xff") else "utf-8"
            while more := file.read(BLOCK_BYTES):
                block = (rest + more).rstrip(_NON_ASCII)
                rest = (rest + more)[len(block) :]
                yield ftfy.guess_bytes(block)[1]
            yield ftfy.guess_bytes(rest)[1]

    def _open(self) -> IO[bytes]:
        if self._content is not None:
            return io.BytesIO(self._content)
        return cast(IO[bytes], gzip.open(self.path)) if self.path.suffix.lower() == ".gz" else self.path.open("rb")
