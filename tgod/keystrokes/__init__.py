"""Scoring writing from keystroke logs."""

import importlib.util

from tgod.errors import TgodError


def check_installed(*packages: str) -> None:
    if missing := [package for package in packages if importlib.util.find_spec(package) is None]:
        raise TgodError(f"This needs {missing[0]}: install tgod with the keystrokes extra.")
