"""The names of the condition codes."""

from tgod.cells import UNSCORED, plain_name
from tgod.text.essays import is_scorable, is_unreadable

NO_RESPONSE = "No Response"
NOT_ENOUGH_DATA = "Not Enough Data"
DUPLICATE_TEXT = "Duplicate Text"
PROMPT_COPY = "Prompt Copy Match"
NON_SPECIFIC = "Non Specific"
UNREADABLE = "Unreadable"
CODES = (NO_RESPONSE, NOT_ENOUGH_DATA, DUPLICATE_TEXT, PROMPT_COPY, NON_SPECIFIC, UNREADABLE)
# What raters write where a score would stand.
_RATERS_WORDS = {
    NO_RESPONSE: "nr,bl,blank,empty,missing,absent,abs,ex,excused,exempt,no submission,not submitted,no answer,omitted",
    NOT_ENOUGH_DATA: "is,insufficient,too short",
    PROMPT_COPY: "cp,copy,copied",
    NON_SPECIFIC: "ot,td,ns,ol,fl,rf,off topic,off task,off purpose,refusal,unscorable,not scorable,gibberish",
    UNREADABLE: "il,illegible",
}
_NAMED = {word: code for code, words in _RATERS_WORDS.items() for word in words.split(",")}
_NAMED |= {plain_name(code): code for code in CODES}

_NO_CODE = UNSCORED | {"0", "0.0", "no", "false", "ok"}


def as_code(cell: str) -> str:
    """A rater's word for a code. Anything unknown, such as "off topic", is Non Specific. Empty if there is none."""
    if cell.strip().casefold() in _NO_CODE:
        return ""
    return named_code(cell) or NON_SPECIFIC


def named_code(cell: str) -> str:
    """Empty unless the cell is a usual name of one."""
    return _NAMED.get(plain_name(cell.replace("-", " ")), "")


def code_without_text(text: str) -> str:
    """Empty if there is text to score."""
    return "" if is_scorable(text) else UNREADABLE if is_unreadable(text) else NO_RESPONSE
