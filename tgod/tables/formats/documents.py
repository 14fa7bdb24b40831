"""The text that a reader sees in a document."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any

from tgod.errors import TgodError, first_line
from tgod.tables.formats.base import whole_characters
from tgod.tables.formats.isolation import isolated
from tgod.tables.formats.text import TextFile
from tgod.tables.formats.word import word_text
from tgod.text.markup import page_text

MAX_PAGES, MAX_MARKUP_BYTES = 150, 10_000_000
FULL_LINE = 0.7  # a line of a PDF that is this share of the longest was wrapped
_PLAIN = {"", ".txt", ".text", ".md", ".rst", ".tex"}
_PLAIN |= {".py", ".java", ".c", ".h", ".cpp", ".cs", ".js", ".ts", ".css", ".r", ".m", ".sql", ".sh", ".go", ".rs"}
_HIDDEN_RTF = re.compile(r"\{((?:\\[a-z]+-?\d*\s?){0,30}?\\v)(?![a-z0])")


def document_text(path: Path, content: bytes, is_text: bool = False) -> str:
    """`path` gives the format, and names the document in messages. `is_text` says so of an unknown format."""
    suffix = path.suffix.lower()
    try:
        if suffix in (".html", ".htm", ".xhtml"):
            text = page_text(_plain(path, content))
        elif suffix in (".docx", ".docm", ".dotx"):
            text = word_text(_checked_package(content))
        elif suffix == ".odt":
            text = _open_document(_checked_package(content))
        elif suffix == ".rtf" or content.startswith(b"{\\rtf"):
            text = isolated(_rich_text, content)
        elif suffix == ".pdf":
            text = isolated(_pdf, content)
        elif suffix in _PLAIN or is_text:
            text = _plain(path, content)
        else:
            raise ValueError("it cannot be unpacked" if suffix == ".zip" else f"tgod does not read {suffix} files")
    except TgodError:
        raise
    except UnicodeError as error:
        raise TgodError(f"{path} is not plain text. Save it as .txt in UTF-8, or as .docx.") from error
    except Exception as error:  # damaged files raise whatever their parser raises
        raise TgodError(f"Cannot read {path}: {first_line(error)[:100]}.") from error
    return text


def _plain(path: Path, content: bytes) -> str:
    _check_size(len(content))
    return "".join(TextFile(path, content).lines())


def _checked_package(content: bytes) -> io.BytesIO:
    with zipfile.ZipFile(package := io.BytesIO(content)) as archive:
        _check_size(sum(part.file_size for part in archive.infolist()) - 2 * len(content))  # pictures hardly shrink
    return package


def _check_size(size: int) -> None:
    if size > MAX_MARKUP_BYTES:
        raise ValueError("it is far too large for an essay")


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
    for embedded in document.body.get_elements(".//draw:object[@xlink:href]"):
        name = str(embedded.get_attribute("xlink:href")).removeprefix("./").rstrip("/")
        if b"MathML" in (content := zipfile.ZipFile(package).read(f"{name}/content.xml")):
            embedded.tail = page_text(content.decode())
    for link in document.body.get_elements(".//text:a"):  # the library would add its address
        link.tag = "text:span"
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
    return whole_characters(text).replace("\n|", "\n").strip()  # the library ends each cell of a table so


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
