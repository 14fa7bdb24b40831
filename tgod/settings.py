"""Turns conf/ into frozen dataclasses, for the command line, `Scorer` and Hydra runs alike."""

import dataclasses
import importlib
import inspect
import json
import os
import sys
import typing
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from pydantic import TypeAdapter, ValidationError

from tgod.errors import TgodError, first_line
from tgod.method import Method
from tgod.operations.routing import Review
from tgod.runtime import Precision, Runtime

CONFIG_MODULE = "tgod.conf"
TARGET = "_target_"
_OUR_PACKAGES = ("tgod", "teachers", "students")


def compose(
    method: str, overrides: Sequence[str] = (), folder: str | os.PathLike[str] | None = None, **options: str | None
) -> dict[str, Any]:
    """The resolved pipeline settings of a named method, after Hydra-style KEY=VALUE overrides.

    `folder` holds the user's own configurations. `options` are top-level settings that only some methods have, such as
    `glove`. They are taken literally.
    """
    if folder is not None and not Path(folder).is_dir():
        raise TgodError(f"{folder} is not a folder of configurations.")
    own = [path.stem for path in Path(folder).glob("method/*.yaml")] if folder else []
    if method not in (methods := choices("method") + own):
        raise TgodError(f"There is no method {method!r}. Choose from: {', '.join(methods)}.")
    if isinstance(overrides, str | Mapping):
        raise TgodError('Give the overrides as a list, such as ["device=cpu"].')
    search = (
        [f"hydra.searchpath=[{json.dumps(f'file://{Path(folder).resolve()}', ensure_ascii=False)}]"] if folder else []
    )
    config = composed("pipeline", [*search, f"method={method}", *overrides])
    for name, value in options.items():
        if value is not None:
            if name not in config or (name == "glove" and "${glove}" not in OmegaConf.to_yaml(config)):
                raise TgodError(f"The method {method!r} has no use for --{name}. Drop it, or choose another --method.")
            config[name] = value
    return resolve(config)


def composed(name: str, overrides: Sequence[str]) -> DictConfig:
    # A caller's own Hydra application may be running; ours must neither trip on it nor end it.
    callers = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with explaining_config_errors(), hydra.initialize_config_module(CONFIG_MODULE, version_base="1.3"):
            return hydra.compose(name, list(overrides))
    finally:
        GlobalHydra.instance().hydra = callers


def shipped(group: str, name: str) -> dict[str, Any]:
    """One file of conf/, as it stands."""
    text = resources.files(CONFIG_MODULE).joinpath(group, f"{name}.yaml").read_text(encoding="utf-8")
    return typing.cast(dict[str, Any], OmegaConf.to_container(OmegaConf.create(text)))


def resolve(config: DictConfig) -> dict[str, Any]:
    with explaining_config_errors():
        return typing.cast(dict[str, Any], OmegaConf.to_container(config, resolve=True, throw_on_missing=True))


def method_from(config: Mapping[str, Any]) -> Method:
    stages = {field.name: config.get(field.name) for field in dataclasses.fields(Method)}
    optional = {stage: config[stage] or None for stage in ("teacher", "student")}
    return build(Method, stages | optional | {"name": config["method"]["name"]}, "")


def runtime_from(config: Mapping[str, Any]) -> Runtime:
    return Runtime(
        _value(str, config["device"], "device"),
        _value(Precision, config["precision"], "precision"),
        _value(str | None, config["cache_dir"], "cache_dir"),
    )


def for_saved_model(overrides: Sequence[str]) -> tuple[Runtime, Review]:
    """The settings that did not freeze at fit."""
    for override in overrides:
        if override.partition("=")[0].partition(".")[0] not in ("device", "precision", "review"):
            raise TgodError(f"A saved model cannot change {override!r}: only device, precision and review can be set.")
    config = compose("default", overrides)
    return runtime_from(config), build(Review, config["review"], "review")


def choices(group: str) -> list[str]:
    entries = resources.files(CONFIG_MODULE).joinpath(group).iterdir()
    return sorted(entry.name.removesuffix(".yaml") for entry in entries if entry.name.endswith(".yaml"))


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


@contextmanager
def explaining_config_errors() -> Iterator[None]:
    try:
        yield
    except MissingMandatoryValue as error:
        raise TgodError(f"Give a value for {error.full_key}, as {error.full_key}=VALUE.") from error
    except MissingConfigException as error:
        options = f" Choose from: {', '.join(error.options)}." if error.options else ""
        raise TgodError(f"There is no configuration {error.missing_cfg_file}.{options}") from error
    except (HydraException, OmegaConfBaseException) as error:
        if ours := first_line(error).partition(f"{TgodError.__name__} raised while resolving interpolation: ")[2]:
            raise TgodError(f"{ours}.") from error
        advice = (
            "Add -m to sweep" if first_line(error).startswith("Ambiguous") else "Write KEY=VALUE with a key that exists"
        )
        raise TgodError(f"Bad setting: {first_line(error)}. {advice}.") from error


def _field(hint: Any, value: Any, key: str, trusted: bool) -> Any:
    options = typing.get_args(hint)
    if value is None and type(None) in options:
        return None
    if typing.get_origin(hint) is dict and isinstance(value, Mapping):
        return {str(name): _field(options[1], item, f"{key}.{name}", trusted) for name, item in value.items()}
    for kind in (hint, *options[:1]):
        if dataclasses.is_dataclass(kind) or inspect.isabstract(kind):
            return build(kind, value, key, trusted)
    return _value(hint, value, key)


def _value(hint: Any, value: Any, key: str) -> Any:
    try:
        return TypeAdapter(hint, config={"coerce_numbers_to_str": True}).validate_python(value)
    except ValidationError as error:
        raise TgodError(f"Bad setting {key}={value}: {error.errors()[0]['msg']}.") from error


def _subclass(base: type, target: str, key: str, trusted: bool) -> type:
    module, _, name = str(target).rpartition(".")
    if not (trusted or module in sys.modules or module.split(".")[0] in _OUR_PACKAGES):
        raise TgodError(f"This model's {key} is a {target}. If you trust {module}, import it before loading.")
    try:
        kind = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise TgodError(f"Cannot find {target}, named in {key}: {first_line(error)}.") from error
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise TgodError(f"{target}, named in {key}, is not a kind of {base.__name__}.")
    return kind
