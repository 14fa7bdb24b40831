"""What a rater sees of a cell or a web page: markup and an export's wrapping are not writing."""

import ast
import html
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tgod.cells import is_damaged
from tgod.text.essays import is_unreadable, unreadable

_BLOCKS = {"p", "div", "br", "hr", "li", "ul", "ol", "dl", "dt", "dd", "tr", "td", "th", "table", "blockquote", "pre"}
_BLOCKS |= {"section", "article", "figure", "h1", "h2", "h3", "h4", "h5", "h6"}
_OTHERS = (
    "span|a|b|i|u|s|em|strong|font|sub|sup|code|img|mark|small|big|strike|del|ins|center|tbody|thead|col|colgroup|"
    "html|head|body|meta|link|style|caption|figcaption|math|video|audio|source|iframe"
)
_ATTRIBUTE = r"""\s+[\w:.-]++\s*=\s*(?:"[^"]*+"|'[^']*+'|[^\s<>]++)|\s+hidden\b"""
_TAG = rf"</?(?:{'|'.join(sorted(_BLOCKS))}|{_OTHERS}|[ovw]:\w+)(?:{_ATTRIBUTE})*+\s*/?>"
_SURE_SIGN = re.compile(rf"(?=</|<br|<img){_TAG}", re.IGNORECASE)
_STRAY_BRACKET = re.compile(rf"(?!{_TAG}|<!|</?(?:m[a-z]+|semantics|annotation|title)\b[^<>]*>)<", re.IGNORECASE)
# No editor writes the first, and the others are tags inside a program's strings or a block of code.
_SOURCE_CODE = re.compile(
    r"<(?:form|input|button|script|select|label|nav|canvas|textarea|\?php)\b[^<>]*>|^```|[(=+,] ?[\"'`]</?\w+[ >]",
    re.IGNORECASE | re.MULTILINE,
)
_OPENS_AS_PAGE = re.compile(r"\s*<(?:p|span)\b", re.IGNORECASE)
_STRUCTURE = re.compile(r"<(?:[uod]l|li|table|a|h[1-6]|img|html|body|section|article)\b", re.IGNORECASE)
_EDITOR_SIGN = re.compile(r"<tbody|\s(?:dir|style|data-[\w-]+)=|&nbsp;|Mso")
MOST_WORDS_PER_TAG = 3
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}\d?|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
_HIDDEN = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|mso-hide|(?:font-size|opacity)\s*:\s*0(?![.\d])", re.I
)
_BOLD = re.compile(r"(?<!\S)\*\*(\w[^*\n]*[^*\s])\*\*(?![\w*(])")  # Markdown's
_WRAPPER = re.compile(r"""\s*\[?\s*\{\s*u?["']\w+["']\s*:""")
_UNSEEN = "//head|//style|//script|//title|//template|//annotation|//*[@hidden]"
_BETWEEN = {"mfrac": "/", "msup": "^", "msub": "_"}  # the two parts of these in MathML
_BREAK = "\u2029"


def visible_text(cell: str) -> str:
    """Plain text comes back as it is. So does what may be an answer in HTML, since only its cohort can tell."""
    if len(cell) < 20 and is_damaged(cell):
        return unreadable(f"a cell that shows {cell.strip()}")
    if cell.strip() == "-":  # as Moodle exports no answer
        return ""
    if _WRAPPER.match(cell):
        cell = _unwrapped(cell)
    if "<" in cell and _SURE_SIGN.search(cell):
        is_code = _SOURCE_CODE.search(cell) and not _OPENS_AS_PAGE.match(cell)
        return cell if is_code or may_be_html_source(cell) else without_tags(cell)
    cell = _BOLD.sub(r"\1", cell) if "**" in cell else cell
    return _ENTITY.sub(_character, cell) if "&" in cell else cell


def may_be_html_source(text: str) -> bool:
    """A list, a table or the like with few words, which a student could have typed and an editor could have made."""
    if not ("<" in text and _STRUCTURE.search(text) and _SURE_SIGN.search(text)):
        return False
    if _OPENS_AS_PAGE.match(text) or _EDITOR_SIGN.search(text) or _SOURCE_CODE.search(text):
        return False
    seen = without_tags(text)
    return 0 < len(seen.split()) <= MOST_WORDS_PER_TAG * text.count("<") and not is_unreadable(seen)


def without_tags(text: str) -> str:
    return page_text(_STRAY_BRACKET.sub("&lt;", text))


def has_tags(text: str) -> bool:
    return bool(_SURE_SIGN.search(text))


def page_text(page: str) -> str:
    import lxml.html

    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root: Any = lxml.html.document_fromstring(f"<html>{page}".encode(errors="replace"), parser)
    for element in [
        *root.xpath(_UNSEEN),
        *(own for own in root.xpath("//*[@style]") if _HIDDEN.search(own.get("style"))),
    ]:
        element.clear(keep_tail=True)
    # Where the only markup is inside lines, the line breaks are the writer's own.
    flows = any(own.tag != "br" for own in root.iter(*_BLOCKS))
    text = "".join(_pieces(root, flows))
    text = "\n".join(line for part in text.split(_BREAK) if (line := re.sub(" +", " ", part).strip()))
    has_media = root.xpath("//img|//video|//audio|//iframe")
    return text.replace("\xa0", " ") if text or not has_media else unreadable("a picture or recording with no text")


def _pieces(root: Any, flows: bool) -> Iterator[str]:
    from lxml import etree

    in_pre = 0
    for event, element in etree.iterwalk(root, ("start", "end")):
        starts = event == "start"
        in_pre += (element.tag == "pre") * (1 if starts else -1)
        if element.tag in _BLOCKS:
            yield _BREAK
        elif starts and element.tag == "sup" and (element.text or "").lstrip("-").isdecimal():
            yield "^"
        elif starts and (before := element.getprevious()) is not None and before.getprevious() is None:
            yield _BETWEEN.get(element.getparent().tag, "")
        if starts and element.tag == "img":
            yield element.get("data-equation-content", "")
        text = (element.text if starts else element.tail) or ""
        yield text.replace(" ", "\xa0") if in_pre else re.sub(r"[\r\n\t]", " ", text) if flows else text


def _character(entity: re.Match[str]) -> str:
    """`html.unescape` would also read the start of "&notes;" as one."""
    return entity[0] if (character := html.unescape(entity[0])).endswith(";") else character


def _unwrapped(cell: str) -> str:
    """Some platforms export an answer inside a JSON or Python object."""
    for parse in (json.loads, ast.literal_eval):
        with (
            suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError),
            warnings.catch_warnings(action="ignore"),
        ):
            if parts := list(_parts(parse(cell.strip()))):
                return "".join(parts).strip()
    return cell


def _parts(value: Any, name: object = "") -> Iterator[str]:
    if isinstance(value, dict | list):
        for key, own in value.items() if isinstance(value, dict) else ((name, own) for own in value):
            yield from _parts(own, key)
    elif isinstance(value, str) and name in ("text", "insert", "answer", "response"):
        yield value if name == "insert" else f"{value}\n"  # an editor's inserts run on
