"""The names of the condition codes."""

from tgod.text.cells import UNSCORED, plain_name

NO_RESPONSE = "No Response"
NOT_ENOUGH_DATA = "Not Enough Data"
DUPLICATE_TEXT = "Duplicate Text"
PROMPT_COPY = "Prompt Copy Match"
NON_SPECIFIC = "Non Specific"
CODES = (NO_RESPONSE, NOT_ENOUGH_DATA, DUPLICATE_TEXT, PROMPT_COPY, NON_SPECIFIC)

_NO_CODE = UNSCORED | {"0", "0.0", "no", "false", "ok"}


def as_code(cell: str) -> str:
    """A rater's word for a code. Anything unknown, such as "off topic", is Non Specific. Empty if there is none."""
    if cell.strip().casefold() in _NO_CODE:
        return ""
    return next((code for code in CODES if plain_name(code) == plain_name(cell.replace("-", " "))), NON_SPECIFIC)
