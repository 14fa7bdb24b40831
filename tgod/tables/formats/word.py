"""The text that Word shows of a document, with its tracked changes accepted."""

import io
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
# A text box's older form repeats it.
_SKIPPED = {f"{W}{name}" for name in ("del", "moveFrom", "pPr", "rPr", "sdtPr", "rt")}
_SKIPPED |= {"{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"}
_BEFORE = {f"{W}tab": "\t", f"{W}ptab": "\t", f"{W}br": "\n", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}
_BEFORE |= {f"{W}txbxContent": "\n", f"{M}den": "/", f"{M}sup": "^", f"{M}sub": "_", f"{M}rad": "√", f"{M}d": "("}
_AFTER = {f"{W}p": "\n", f"{M}d": ")"}
LEAST_HALF_POINTS = 5


def word_text(package: io.BytesIO) -> str:
    from docx.opc.pkgreader import PackageReader
    from lxml import etree

    # `docx.Document` would refuse a document with macros, and parse every style of every document.
    parts: dict[str, bytes] = {}
    for name, _, relation, content in PackageReader.from_file(package).iter_sparts():
        if "/glossary/" not in name:  # it has styles of its own
            parts[relation.rpartition("/")[2]] = content
    parser, sheet = etree.XMLParser(resolve_entities=False), parts.get("styles", b"")
    body = etree.fromstring(parts["officeDocument"], parser).find(f"{W}body")
    styles = etree.fromstring(sheet, parser).iter(f"{W}style") if b"vanish" in sheet else []
    hidden = {style.get(f"{W}styleId") for style in styles if _is_on(style.find(f"{W}rPr/{W}vanish"))}
    pieces, walk = [], etree.iterwalk(body, ("start", "end"))
    for event, element in walk:
        if event == "end":
            pieces.append(_AFTER.get(element.tag, ""))
        elif element.tag in _SKIPPED or _is_hidden(element, hidden):
            walk.skip_subtree()
        elif element.tag in (f"{W}t", f"{M}t"):
            pieces.append(element.text or "")
        elif element.tag in _BEFORE and (len(element) or element.tag.startswith(W)):
            pieces.append(_BEFORE[element.tag])
    text = "\n".join(filter(str.strip, "".join(pieces).split("\n")))
    if not text and next(body.iter(f"{W}drawing", f"{W}pict", f"{W}altChunk"), None) is not None:
        raise ValueError("it has pictures, and no text")
    return text


def _is_hidden(element: Any, hidden_styles: set[str]) -> bool:
    if element.tag == f"{W}sdt":  # "Click here to enter text"
        return _is_on(element.find(f"{W}sdtPr/{W}showingPlcHdr"))
    if element.tag == f"{W}p" and hidden_styles:
        return _value(element.find(f"{W}pPr/{W}pStyle")) in hidden_styles
    if element.tag not in (f"{W}r", f"{M}r") or (found := element.find(f"{W}rPr")) is None:
        return False
    own = {child.tag.removeprefix(W): child for child in found.iterchildren("{*}*")}
    size = _value(own.get("sz"))
    return (
        (_is_on(own["vanish"]) if "vanish" in own else _value(own.get("rStyle")) in hidden_styles)
        or (size.isdecimal() and int(size) < LEAST_HALF_POINTS)
        or (_value(own.get("color")).upper() == "FFFFFF" and not _is_shaded(element))
    )


def _is_shaded(run: Any) -> bool:
    marks = (
        own.find(f"*/{W}{name}")
        for own in (run, *run.iterancestors(f"{W}p", f"{W}tc"))
        for name in ("shd", "highlight")
    )
    colours = {(own.get(f"{W}fill") or _value(own)).lower() for own in marks if own is not None}
    return (
        bool(colours - {"auto", "ffffff", "white", "none"})
        or next(run.iterancestors(f"{W}txbxContent"), None) is not None
    )


def _is_on(switch: Any) -> bool:
    return switch is not None and _value(switch) not in ("0", "false", "off")


def _value(element: Any) -> str:
    return "" if element is None else element.get(f"{W}val", "")
