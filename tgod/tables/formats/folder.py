"""A folder of essays, one in each .txt or .docx file, as a table of id and text."""

import zipfile
from collections import Counter
from pathlib import Path

from tgod.errors import TgodError, first_line
from tgod.tables.formats.base import Source, header_among
from tgod.tables.formats.text import TextFile

HEADER = ["id", "text"]
SUFFIXES = (".txt", ".docx")
# Essays that we cannot read. Passing over them would leave a student without a score, unnoticed.
OTHER_DOCUMENTS = (".doc", ".odt", ".pdf", ".rtf", ".pages", ".gdoc", ".md")
MAX_DOCUMENT_BYTES = 50_000_000


def read(path: Path, key_column: str) -> Source:
    header_among(path, [HEADER], key_column)
    # Word's lock files and macOS's metadata look like essays.
    files = sorted(
        file
        for file in path.rglob("*")
        if file.is_file() and not any(part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(path).parts)
    )
    if unread := [file for file in files if file.suffix.lower() in OTHER_DOCUMENTS]:
        raise TgodError(
            f"{unread[0]} cannot be read. Save it as .docx or .txt, or move it out. Such files: {len(unread)}."
        )
    essays = [file for file in files if file.suffix.lower() in SUFFIXES]
    if not essays:
        raise TgodError(f"{path} holds no .txt or .docx essay.")
    names = [file.relative_to(path).with_suffix("").as_posix() for file in essays]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise TgodError(f"{path} holds two essays named {twice[0]!r}. Keep one of them.")
    rows = enumerate(zip(names, essays, strict=True), 1)
    return Source(HEADER, ((number, [name, document_text(file)]) for number, (name, file) in rows), plain_utf8=False)


def document_text(path: Path) -> str:
    if path.suffix.lower() != ".docx":
        try:
            return "".join(TextFile(path).lines())
        except UnicodeError as error:
            raise TgodError(f"{path} is not plain text. Save it as .txt in UTF-8, or as .docx.") from error
    import docx

    try:
        with zipfile.ZipFile(path) as archive:
            if (
                max(part.file_size for part in archive.infolist() if part.filename.endswith(".xml"))
                > MAX_DOCUMENT_BYTES
            ):
                raise ValueError("it is far too large for an essay")
        body = docx.Document(str(path)).element.body
    except Exception as error:  # damaged files raise whatever their parser raises
        raise TgodError(f"Cannot read {path} as a Word document: {first_line(error)}.") from error
    # Run by run, since a paragraph's own text leaves out tracked insertions. A text box's older form repeats it.
    skipped = "ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name() = 'Fallback']"
    lines: dict[object, str] = {}
    for run in body.xpath(f".//w:r[not({skipped})]"):
        paragraph = run.xpath("ancestor::w:p[1]")[0]
        lines[paragraph] = lines.get(paragraph, "") + run.text
    return "\n".join(lines.values())
