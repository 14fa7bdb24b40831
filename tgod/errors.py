"""The one error that users are meant to read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager


class TgodError(ValueError):
    """Bad input or settings. The message names the cause and the remedy, so it needs no traceback."""

    def __init__(self, message: str, setting: str = "") -> None:
        """`setting` is the one that the message's last sentence asks for. Each interface has its own name for it."""
        super().__init__(message)
        self.setting = setting


class CannotFit(TgodError):
    """One prompt or trait has too little to learn from. That need not stop the others."""


@contextmanager
def naming_settings(names: Mapping[str, str]) -> Iterator[None]:
    try:
        yield
    except TgodError as error:
        if error.setting not in names:
            raise
        raise TgodError(f"{str(error).removesuffix('.')} with {names[error.setting]}.") from error


def first_line(error: BaseException) -> str:
    """A library's error, shortened to fit inside one of ours."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
