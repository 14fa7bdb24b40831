"""A user's own teachers.py or students.py can hide the packages of those names that come with tgod."""

import importlib.util
from pathlib import Path

from tgod.errors import TgodError


def check_not_shadowed() -> None:
    for name in ("teachers", "students"):
        spec = importlib.util.find_spec(name)
        found = spec and (spec.origin or next(iter(spec.submodule_search_locations or []), None))
        if found and Path(found).resolve() != (Path(__file__).parents[1] / name / "__init__.py").resolve():
            raise TgodError(f"{found} hides tgod's own package {name!r}. Rename it, or run tgod from another folder.")
