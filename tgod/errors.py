"""The one error that users are meant to read."""


class TgodError(ValueError):
    """Bad input or settings. The message names the cause and the remedy, so it needs no traceback."""


def first_line(error: BaseException) -> str:
    """A library's error, shortened to fit inside one of ours."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
