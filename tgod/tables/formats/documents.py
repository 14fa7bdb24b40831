"""The text that a reader sees in a document."""

import functools
import io
import mimetypes
import re
import sys
import zipfile
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import Any

from tgod.errors import TgodError, first_line
from tgod.limits import ALWAYS_UNPACKED, check_lengths
from tgod.tables.formats.base import whole_characters
from tgod.tables.formats.text import TextFile
from tgod.tables.formats.word import word_text
from tgod.text.markup import page_text

MAX_PAGES, MAX_SECONDS, MAX_MEMORY = 150, 10, 1_500_000_000
FULL_LINE = 0.7  # a line of a PDF that is this share of the longest was wrapped
_PLAIN = ("", ".txt", ".text", ".md", ".tex", ".java", ".sql", ".r", ".cpp", ".cs", ".js", ".ts")
_HIDDEN_RTF = re.compile(r"\{((?:\\[a-z]+-?\d*\s?){0,30}?\\v)(?![a-z0])")


def document_text(path: Path, content: bytes) -> str:
    """`path` gives the format, and names the document in messages."""
    suffix = path.suffix.lower()
    try:
        if suffix in (".html", ".htm", ".xhtml"):
            text = page_text(_plain(path, content))
        elif suffix in (".docx", ".docm", ".dotx"):
            text = word_text(_checked_package(content))
        elif suffix == ".odt":
            text = _open_document(_checked_package(content))
        elif suffix == ".rtf" or content.startswith(b"{\\rtf"):
            text = _apart(_rich_text, content)
        elif suffix == ".pdf":
            text = _apart(_pdf, content)
        elif suffix in _PLAIN or (mimetypes.guess_type(path.name)[0] or "").startswith("text/"):
            text = _plain(path, content)
        else:
            raise ValueError("it cannot be unpacked" if suffix == ".zip" else f"tgod does not read {suffix} files")
    except TgodError:
        raise
    except UnicodeError as error:
        raise TgodError(f"{path} is not plain text. Save it as .txt in UTF-8, or as .docx.") from error
    except Exception as error:  # damaged files raise whatever their parser raises
        raise TgodError(f"Cannot read {path}: {first_line(error)[:100]}.") from error
    check_lengths([text], lambda _: str(path))
    return text


def _plain(path: Path, content: bytes) -> str:
    return "".join(TextFile(path, content).lines())


def _checked_package(content: bytes) -> io.BytesIO:
    with zipfile.ZipFile(package := io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > ALWAYS_UNPACKED / 2 + 2 * len(content):
            raise ValueError("it is far too large for an essay")
    return package


def _open_document(package: io.BytesIO) -> str:
    from odfdo import Document

    document = Document(package)
    hidden = {
        own.get_attribute("style:name") for own in document.get_styles() if own.get_elements("*[@text:display='none']")
    }
    unseen = "//office:annotation|//text:tracked-changes|//text:note|//text:placeholder|//svg:desc|//svg:title"
    styled: Any = document.body.get_elements(".//*[@text:style-name]") if hidden else []
    for element in [
        *document.body.get_elements(unseen),
        *(own for own in styled if own.get_attribute("text:style-name") in hidden),
    ]:
        element.delete()
    paragraphs = document.body.get_elements(".//*[self::text:p or self::text:h][not(ancestor::text:p)]")
    text = "\n".join(paragraph.inner_text.rstrip("\n") for paragraph in paragraphs)
    if not text.strip() and document.body.get_elements(".//draw:image"):
        raise ValueError("it has pictures, and no text")
    return text


def _rich_text(content: bytes) -> str:
    from striprtf.striprtf import rtf_to_text

    if not content.lstrip().startswith(b"{\\rtf"):
        raise ValueError("it is not in RTF")
    # The library passes over a group that is marked \*, and knows nothing of hidden text.
    text = rtf_to_text(_HIDDEN_RTF.sub(r"{\\*\1", content.decode("sloppy-windows-1252")))
    if not text.strip() and b"\\pict" in content:
        raise ValueError("it has pictures, and no text")
    return whole_characters(text).strip()


def _pdf(content: bytes) -> str:
    import pypdfium2

    document, lines = pypdfium2.PdfDocument(content), []
    if len(document) > MAX_PAGES:
        raise ValueError(f"it has over {MAX_PAGES} pages")
    for number, page in enumerate(document, 1):
        own = page.get_textpage().get_text_range().splitlines()
        if not any(map(str.strip, own)) and next(page.get_objects(), None) is not None:
            raise ValueError(f"page {number} is a picture, with no text layer")
        lines += [line.strip() for line in own if not line.strip().isdecimal() or len(own) == 1]  # page numbers
    full = FULL_LINE * max(map(len, lines), default=0)
    text = "".join(line + (" " if len(line) >= full and line[-1:] not in ".!?" else "\n") for line in lines)
    return re.sub("[\x02\ufffe]", "", text).strip()  # marks of a word that was hyphenated


def _apart(read: Callable[[bytes], str], content: bytes) -> str:
    """In another process, since a small file in these formats can hold any amount of work."""
    (worker := _worker()).submit(int).result()  # starting up takes none of the document's time
    try:
        return worker.submit(read, content).result(MAX_SECONDS)
    except (TimeoutError, MemoryError, BrokenExecutor) as error:
        worker.shutdown(kill_workers=True)
        _worker.cache_clear()
        raise ValueError("it takes far more time or memory than an essay would") from error


@functools.cache
def _worker() -> Any:
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(1, timeout=MAX_SECONDS, initializer=_limit_memory, env={"OPENBLAS_NUM_THREADS": "1"})


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        limit = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY if limit < 0 else min(limit, MAX_MEMORY), limit))
