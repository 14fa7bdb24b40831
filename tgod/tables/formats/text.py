"""Text files, gzipped or not, read a line at a time."""

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, cast

import ftfy.bad_codecs  # noqa: F401  (it registers a Windows-1252 that allows every byte, as Windows does)
import regex

from tgod.errors import TgodError
from tgod.limits import MAX_CHARACTERS, check_expansion

MAX_LINE, BLOCK_BYTES, SAMPLE_BYTES = 5_000_000, 1 << 20, 200_000
WESTERN = "sloppy-windows-1252"
# Those that people's programs write. Rarer ones differ from these by a few letters, and would be taken for them.
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman", "iso8859-2", "koi8-r"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5", "euc-jp"),
]
LEAST_CONFIDENCE, MOST_UTF8_WORDS = 0.1, 0.25
WESTERN_PAIR = ("cp1252", "mac-roman")
# A capital or a sign inside a word.
_NO_SPELLING = regex.compile(r"(?=\p{Ll}|\p{Lu}.\p{Ll}).[[\p{Lu}\p{Sk}‡†‰]--\p{ASCII}]|\ufffd", regex.V1)
_stated: ContextVar[str | None] = ContextVar("encoding", default=None)


@contextmanager
def decoding_as(encoding: str | None) -> Iterator[None]:
    """For every file but those in Unicode, such as tgod's own sheets, which show it themselves."""
    try:
        name = encoding and "".encode(encoding).decode(encoding) + codecs.lookup(encoding).name
    except LookupError as error:
        raise TgodError(f"{encoding!r} is not an encoding. Usual ones are utf-8, cp1252, cp1250 and cp1251.") from error
    token = _stated.set(name)
    try:
        yield
    finally:
        _stated.reset(token)


class TextFile:
    def __init__(self, path: Path, content: bytes | None = None) -> None:
        self.path = path
        # A pipe can be read only once.
        self._content = content if content is not None or path.is_file() else path.read_bytes()
        encoding = self._encoding()
        self.encoding = WESTERN if encoding == "cp1252" else encoding

    def lines(self) -> Iterator[str]:
        with io.TextIOWrapper(self._open(), self.encoding, newline="") as file:
            try:
                for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
                    if "\0" in line:
                        raise UnicodeError
                    if len(line) == MAX_LINE:
                        raise TgodError(
                            f"{self.path}, line {number}: over {MAX_LINE:,} characters. Is it a table of essays?"
                        )
                    yield line
            except UnicodeDecodeError as error:
                raise self._unclear(f"is not all in {self.encoding}") from error

    def _encoding(self) -> str:
        if not (sample := self._sample()):
            return "utf-8"
        import chardet

        found = chardet.detect(sample, include_encodings=ENCODINGS, compat_names=False, no_match_encoding=None)
        if (name := found["encoding"] or "").startswith("utf") or _stated.get():
            return name if name.startswith("utf") else cast(str, _stated.get())
        if b"\0" in sample:
            raise UnicodeError
        in_utf8 = ["\ufffd" not in word.decode(errors="replace") for word in sample.split() if not word.isascii()]
        if all(in_utf8):  # control characters can make it look like no text at all
            return "utf-8-sig" if sample.startswith(codecs.BOM_UTF8) else "utf-8"
        if sum(in_utf8) > MOST_UTF8_WORDS * len(in_utf8):
            raise self._unclear("is partly in UTF-8 and partly in another encoding")
        name = name or "cp1252"
        if name in WESTERN_PAIR:  # a few names are too little for chardet to tell these two apart
            name = min(name, *WESTERN_PAIR, key=lambda own: len(_NO_SPELLING.findall(sample.decode(own, "replace"))))
        if found["confidence"] < LEAST_CONFIDENCE and sample.decode(name, "replace") != sample.decode(
            "cp1252", "replace"
        ):
            raise self._unclear(f"has too little text to show its encoding, which may be {name} or cp1252")
        return name

    def _sample(self) -> bytes:
        """Lines of plain ASCII read alike in every encoding, and the first accent can come late."""
        sample, read = bytearray(), 0
        with self._open() as file:
            if b"\0" in (start := file.read(4096)) or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                return start
            file.seek(0)
            while len(sample) < SAMPLE_BYTES and (block := file.read(BLOCK_BYTES) + file.readline(MAX_LINE)):
                if self._content is None:
                    check_expansion(self.path, self.path.stat().st_size, read := read + len(block), MAX_CHARACTERS)
                if not block.isascii():
                    sample += b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
        return bytes(sample)

    def _unclear(self, problem: str) -> TgodError:
        return TgodError(f"{self.path} {problem}. Save it in UTF-8, or name its encoding.", "encoding")

    def _open(self) -> IO[bytes]:
        if self._content is not None:
            return io.BytesIO(self._content)
        return cast(IO[bytes], gzip.open(self.path)) if self.path.suffix.lower() == ".gz" else self.path.open("rb")
