"""Reading responses from each kind of file, beside a library that reads the same file and checks nothing."""

import functools
import html
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmark_parts import Bench, Race, timed

from tgod.tables.essay_file import EssayFile
from tgod.tables.responses import Columns
from tgod.tables.table import Table

ROWS, DOCUMENTS = (1800, 18_000), 300


def files(bench: Bench) -> Iterator[Race]:
    import docx
    import lxml.html
    import pandas
    import pypdfium2
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    def race(work: str, path: Path, peer: str, theirs: Callable[[], Any]) -> Race:
        ours = functools.partial(EssayFile.read, path, Columns())
        ours(), theirs()  # imports
        return Race(work, peer, timed(ours)[0], timed(theirs)[0], "", "")

    def table(name: str, texts: list[str]) -> Path:
        Table(
            path := bench.scratch / name, ["id", "text"], [[str(at), own] for at, own in enumerate(texts)], []
        ).write()
        return path

    texts = bench.prompts["asap2"].texts
    for size in ROWS:
        many = [f"{texts[row % len(texts)]} {row}" for row in range(size)]
        for suffix, peer in (
            ("csv", pandas.read_csv),
            ("xlsx", functools.partial(pandas.read_excel, engine="calamine")),
        ):
            path = table(f"t.{suffix}", many)
            yield race(f"Reading {size:,} essays from .{suffix}", path, "pandas", functools.partial(peer, path))
    pasted = table("pasted.csv", [f'<p dir="ltr"><span>{html.escape(own)}</span></p>' for own in texts])
    yield race(
        f"Reading {len(texts):,} essays pasted as HTML",
        pasted,
        "pandas and lxml",
        lambda: [lxml.html.fromstring(own).text_content() for own in pandas.read_csv(pasted).text],
    )

    word, pdf = bench.scratch / "word", bench.scratch / "pdf"
    word.mkdir()
    pdf.mkdir()
    for number, text in enumerate(texts[:DOCUMENTS]):
        (document := docx.Document()).add_paragraph(text)
        document.save(str(word / f"{number}.docx"))
        with rc_context({"pdf.use14corefonts": True, "text.parse_math": False}):
            (page := Figure(figsize=(8, 16))).text(0.05, 0.95, textwrap.fill(text, 90), va="top")
            page.savefig(pdf / f"{number}.pdf")
    yield race(
        f"Reading {DOCUMENTS} .docx files",
        word,
        "python-docx",
        lambda: [[part.text for part in docx.Document(str(own)).paragraphs] for own in word.iterdir()],
    )
    yield race(
        f"Reading {DOCUMENTS} .pdf files",
        pdf,
        "pypdfium2",
        lambda: [
            [part.get_textpage().get_text_range() for part in pypdfium2.PdfDocument(own)] for own in pdf.iterdir()
        ],
    )
