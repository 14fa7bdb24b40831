"""Plain settings to and from the frozen dataclasses that hold them."""

import dataclasses
import functools
import importlib
import inspect
import sys
import typing
from collections.abc import Mapping
from importlib import resources
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from tgod.errors import TgodError, first_line
from tgod.source_code import OUR_PACKAGES

CONFIG_MODULE = "tgod.conf"
TARGET = "_target_"


@functools.cache
def shipped(*path: str) -> dict[str, Any]:
    """One file of conf/, as it stands."""
    return yaml.safe_load(resources.files(CONFIG_MODULE).joinpath("/".join(path) + ".yaml").read_bytes())


def build(base: Any, settings: Any, key: str, trusted: bool = True) -> Any:
    """The dataclass that `settings` describes: `base` itself, or the subclass named by its `_target_`.

    Settings that are not `trusted`, such as a saved model's, cannot make us import other people's code.
    """
    if not isinstance(settings, Mapping):
        raise TgodError(f"The setting {key} must be a group of settings, not {settings!r}.")
    kind = _subclass(base, settings[TARGET], key, trusted) if TARGET in settings else base
    if not dataclasses.is_dataclass(kind) or not isinstance(kind, type):
        raise TgodError(f"The setting {key} needs a {TARGET} that names a dataclass.")
    hints = typing.get_type_hints(kind, include_extras=True)
    # A field with a default may be left out.
    fields = [f.name for f in dataclasses.fields(kind) if f.name in settings or f.default is dataclasses.MISSING]
    prefix = f"{key}." if key else ""
    if mismatched := sorted((settings.keys() - {TARGET}) ^ set(fields)):
        problem = "is missing" if mismatched[0] in fields else "does not exist"
        raise TgodError(f"The setting {prefix}{mismatched[0]} {problem}.")
    if not trusted and "estimator" in settings:
        _check_trusted(str(settings["estimator"]), key)
    values = {name: _field(hints[name], settings[name], prefix + name, trusted) for name in fields}
    try:
        return kind(**values)
    except ValueError as error:
        raise TgodError(f"Bad settings for {key or 'the method'}: {first_line(error)}.") from error


def describe(settings: Any) -> Any:
    """The reverse of `build`."""
    if isinstance(settings, dict):
        return {name: describe(item) for name, item in settings.items()}
    if not dataclasses.is_dataclass(settings):
        return settings
    values = {field.name: describe(getattr(settings, field.name)) for field in dataclasses.fields(settings)}
    return {TARGET: f"{type(settings).__module__}.{type(settings).__qualname__}", **values}


def _field(hint: Any, value: Any, key: str, trusted: bool) -> Any:
    options = typing.get_args(hint)
    if value is None and type(None) in options:
        return None
    if typing.get_origin(hint) is dict and isinstance(value, Mapping):
        return {str(name): _field(options[1], item, f"{key}.{name}", trusted) for name, item in value.items()}
    for kind in (hint, *options[:1]):
        if dataclasses.is_dataclass(kind) or inspect.isabstract(kind):
            return build(kind, value, key, trusted)
    return checked_value(hint, value, key)


def checked_value(hint: Any, value: Any, key: str) -> Any:
    try:
        return TypeAdapter(hint, config={"coerce_numbers_to_str": True}).validate_python(value)
    except ValidationError as error:
        raise TgodError(f"Bad setting {key}={value}: {error.errors()[0]['msg']}.") from error


def _check_trusted(target: str, key: str) -> None:
    module = target.rpartition(".")[0]
    if ":" in target or not (module in sys.modules or module.split(".")[0] in (*OUR_PACKAGES, "sklearn")):
        raise TgodError(f"This model's {key} is a {target}. If you trust {module}, import it before loading.", "trust")


def _subclass(base: type, target: str, key: str, trusted: bool) -> type:
    module, _, name = str(target).rpartition(".")
    if not trusted:
        _check_trusted(str(target), key)
    try:
        kind = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise TgodError(f"Cannot find {target}, named in {key}: {first_line(error)}.") from error
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise TgodError(f"{target}, named in {key}, is not a kind of {base.__name__}.")
    return kind
