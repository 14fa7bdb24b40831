"""Turns conf/ into frozen dataclasses, for the command line, `Scorer` and Hydra runs alike."""

import dataclasses
import numbers
import os
import re
import typing
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from tgod.config import CONFIG_MODULE, build, checked_value
from tgod.engine.method import Method
from tgod.errors import TgodError, first_line
from tgod.judge.judge import Judge
from tgod.review.policy import RoutingPolicy
from tgod.review.setup import Setup
from tgod.runtime import Precision, Runtime
from tgod.unused_settings import check_all_used

# Tables travel, so they keep no path, and nothing that names code to run.
_PLAIN_OVERRIDE = re.compile(r"(?!.*(_target_|estimator|hydra|_dir\b))[+~]*[\w.@]+(=[\w.,\[\] +-]*)?", re.DOTALL)
LOST = "=?"  # stands for the value of any other
_NOT_REMEMBERED = ("device", "precision", "cache_dir", "review")


@dataclasses.dataclass(frozen=True)
class Options:
    """What a user says of the method. None leaves it to the project's last fit, or else to the default."""

    method: str | None = None
    seed: int | None = None
    language: str | None = None
    glove: str | os.PathLike[str] | None = None
    overrides: Sequence[str] = ()
    config_dir: str | os.PathLike[str] | None = None
    rewards: str | Sequence[str] | None = None
    judge: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # its settings; None is not given
    files: Sequence[str] = ()  # the names of other inputs that a table does not keep, such as anchors

    def compose(self, remembered: Mapping[str, Any] | None = None) -> tuple[Setup, dict[str, Any]]:
        """The settings, and the changes to the routing policy. `remembered` are the options of an earlier setup."""
        if isinstance(self.overrides, str | Mapping):
            raise TgodError('Give the overrides as a list, such as ["device=cpu"].')
        earlier = build(_Remembered, remembered or {}, "remembered")
        seed, language = earlier.seed if self.seed is None else self.seed, self.language or earlier.language
        if not isinstance(seed, numbers.Integral) or not 0 <= int(seed) < 2**63:
            raise TgodError(f"The seed must be a whole number, zero or more, not {seed!r}.")
        glove = None if self.glove is None else os.fspath(self.glove)
        stated = [own for own in self.overrides if not own.endswith(LOST)]  # a loaded Scorer can have such
        if self.rewards:
            words = re.findall(r"\w+", self.rewards if isinstance(self.rewards, str) else " ".join(self.rewards))
            stated.append(f"++teacher.rewards=[{','.join(words).casefold()}]")
        stated += [f"judge.{name}={literal(own)}" for name, own in self.judge.items() if own is not None]
        given = [
            *stated,
            *([f"glove={glove}"] if glove else []),
            *(f"{name}=/" for name in ["config_dir"] * bool(self.config_dir) + list(self.files)),
        ]
        # A method that is named starts afresh, but for the condition codes.
        kept = [own for own in earlier.overrides or [] if not self.method or own.startswith("codes.")]
        kept += [own for own in self.overrides if own.endswith(LOST)]
        kept = [own for own in kept if _key(own) not in map(_key, given)]
        if needed := [_key(own) for own in kept if not _PLAIN_OVERRIDE.fullmatch(own)]:
            raise TgodError(
                f"The last fit had a setting for {needed[0][:40]!r}, which a table or a model does not keep. "
                "Give it again, or start afresh by naming a method.",
                "method",
            )
        method = self.method or earlier.method
        config = compose(method, [*kept, *stated], self.config_dir, stated, glove=glove, language=language)
        if self.rewards and "rubrics" not in config["teacher"]:
            raise TgodError(f"The method {method!r} has no use for what the rubric rewards. Drop it.")
        lasting = [own for own in [*kept, *given] if _key(own).partition(".")[0] not in _NOT_REMEMBERED]
        overrides = [own if _PLAIN_OVERRIDE.fullmatch(own) else _key(own) + LOST for own in lasting]
        options = vars(_Remembered(method, int(seed), language, overrides or None))
        options = {name: value for name, value in options.items() if value != getattr(_Remembered, name)}
        setup = Setup(method_from(config), runtime_from(config), int(seed), options, judge_from(config))
        return setup, _review_changes(config, self.overrides)


@dataclasses.dataclass(frozen=True)
class _Remembered:
    method: str = "default"
    seed: int = 0
    language: str | None = None
    overrides: list[str] | None = None


def compose(
    method: str,
    overrides: Sequence[str] = (),
    folder: str | os.PathLike[str] | None = None,
    must_be_used: Sequence[str] = (),
    **options: str | None,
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
    search = [f"hydra.searchpath=[{literal(f'file://{Path(folder).resolve()}')}]"] if folder else []
    config = composed("pipeline", [*search, f"method={method}", *overrides])
    with explaining_config_errors():
        check_all_used(must_be_used, [config])
    for name, value in options.items():
        if value is not None:
            if name not in config or (name == "glove" and "${glove}" not in OmegaConf.to_yaml(config)):
                raise TgodError(
                    f"The method {method!r} has no use for the {name} option. Drop it, or choose another method."
                )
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


def resolve(config: DictConfig) -> dict[str, Any]:
    with explaining_config_errors():
        return typing.cast(dict[str, Any], OmegaConf.to_container(config, resolve=True, throw_on_missing=True))


def method_from(config: Mapping[str, Any]) -> Method:
    stages = {field.name: config.get(field.name) for field in dataclasses.fields(Method)}
    optional = {stage: config[stage] or None for stage in ("teacher", "student")}
    return build(Method, stages | optional | {"name": config["method"]["name"]}, "").with_head()


def judge_from(config: Mapping[str, Any]) -> Judge | None:
    if not config["judge"]["model"] and (config["judge"]["url"] or config["judge"]["budget"]):
        raise TgodError("Name the judge's model.", "judge")
    judge = build(Judge, config["judge"], "judge") if config["judge"]["model"] else None
    if judge and judge.url:
        judge.source_used()  # a password in the address must not get as far as a record
    return judge


def runtime_from(config: Mapping[str, Any]) -> Runtime:
    return Runtime(
        checked_value(str, config["device"], "device"),
        checked_value(Precision, config["precision"], "precision"),
        checked_value(str | None, config["cache_dir"], "cache_dir"),
    )


def for_saved_model(overrides: Sequence[str]) -> tuple[Runtime, dict[str, Any]]:
    """The settings that did not freeze at fit: the runtime, and any changes to the routing policy."""
    for override in overrides:
        if _key(override).partition(".")[0] not in ("device", "precision", "review"):
            raise TgodError(f"A saved model cannot change {override!r}: only device, precision and review can be set.")
    config = compose("default", overrides)
    return runtime_from(config), _review_changes(config, overrides)


def _review_changes(config: Mapping[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    """Those that differ from the default, and those that were set back to it on purpose."""
    named, differing = set(map(_key, overrides)), RoutingPolicy.of(config["review"]).changes
    return {name: value for name, value in config["review"].items() if name in differing or f"review.{name}" in named}


def literal(value: object) -> str:
    """For Hydra's grammar."""
    if isinstance(value, list):
        return f"[{','.join(map(literal, value))}]"
    return (
        QuotedString(os.fspath(value), Quote.single).with_quotes()
        if isinstance(value, str | os.PathLike)
        else str(value)
    )


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def choices(group: str) -> list[str]:
    entries = resources.files(CONFIG_MODULE).joinpath(group).iterdir()
    return sorted(entry.name.removesuffix(".yaml") for entry in entries if entry.name.endswith(".yaml"))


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
