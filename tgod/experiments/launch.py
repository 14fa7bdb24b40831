"""`tgod run`: Hydra's command line, with our errors shown as messages and a report after each sweep."""

import itertools
import logging
import os
import sys
from argparse import Action, ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from tgod import settings
from tgod.config import CONFIG_MODULE, build
from tgod.errors import TgodError, first_line
from tgod.experiments.corpus import Corpus
from tgod.experiments.devices import claim, visible_gpus
from tgod.experiments.job import run_job
from tgod.experiments.records import FAILURE, JobFolder
from tgod.unused_settings import check_all_used

log = logging.getLogger(__name__)
_sweeps: list[DictConfig] = []
_ALWAYS_USED = ("prompt", "seed")  # and often swept widely, so their jobs are not all composed
_KILLED = ("TerminatedWorkerError", "UncompletedJobError", "FailedJobError")  # from joblib, and from submitit


class _Refused(BaseException):
    """Hydra turns any ordinary exception from a callback into a warning."""


class OnLaunch(Callback):
    def on_run_start(self, config: DictConfig, **kwargs: Any) -> None:
        _check_overrides(config)

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        """Hydra skips its closing callback once any job has failed, so `launch` has to close the sweep itself."""
        _check_overrides(config)
        _sweeps.append(config)


def _check_overrides(config: DictConfig) -> None:
    if "keystrokes" in config:
        return
    typed = [own for own in config.hydra.overrides.task if own.partition("=")[0] not in _ALWAYS_USED]
    params = config.hydra.sweeper.get("params") or {}
    swept = [f"{key}={params[key]}" for key in params if key not in _ALWAYS_USED]
    try:
        check_all_used(typed, _jobs([*swept, *typed]))
    except TgodError as error:
        raise _Refused(error) from error


def _jobs(overrides: list[str]) -> Iterator[DictConfig]:
    """A range that another sweeper samples from has no list of values, and is left at its default."""
    loader = GlobalHydra.instance().config_loader()
    parsed = OverridesParser.create(loader).parse_overrides(overrides)
    choices: dict[str, list[Any]] = {}  # what was typed takes the place of an experiment's own choices
    for own in (own for own in parsed if not own.is_interval_sweep()):
        key = own.get_key_element()
        choices[key] = (
            [f"{key}={v}" for v in own.sweep_string_iterator()] if own.is_sweep_override() else [own.input_line]
        )
    for job in itertools.product(*choices.values()):
        yield loader.load_configuration("run", list(job), RunMode.RUN, from_shell=False)


def _job(config: DictConfig) -> float:
    launched = HydraConfig.get()
    folder = Path(launched.runtime.output_dir)
    try:
        resolved = settings.resolve(config)
        with claim(visible_gpus() if resolved["device"] in ("auto", "cuda") else {}, folder.parent) as device:
            # Hydra's sweepers optimise what a job returns.
            if "keystrokes" in resolved:
                from tgod.experiments.keystrokes import run_blend

                return run_blend(resolved, device)
            return run_job(resolved, device)["qwk_mean"]
    except Exception as error:
        if launched.mode == RunMode.MULTIRUN:
            log.error(
                "Job %s failed: %s", launched.job.num, first_line(error), exc_info=not isinstance(error, TgodError)
            )
            JobFolder(folder).write(FAILURE, {"error": first_line(error)})
        raise


def launch(arguments: list[str]) -> None:
    sys.argv = ["tgod run", *(part for argument in arguments for part in _expanded(argument))]
    # Makes Hydra raise errors instead of printing their tracebacks.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    OmegaConf.register_new_resolver("every_prompt", _every_prompt, replace=True)
    _sweeps.clear()
    try:
        with settings.explaining_config_errors(), patch.object(ArgumentParser, "_check_help", _make_help_plain):
            hydra.main(f"pkg://{CONFIG_MODULE}", "run", version_base="1.3")(_job)()
    except _Refused as refusal:
        raise refusal.args[0] from None
    except Exception as error:
        failures = list(Path(_sweeps[0].hydra.sweep.dir).glob(f"*/{FAILURE}")) if _sweeps else []
        if not (failures or (_sweeps and type(error).__name__ in _KILLED)):
            raise
        _report(_sweeps[0])
        if type(error).__name__ in _KILLED:
            raise TgodError(
                "A job was killed, as for lack of memory or time. Its finished draws are kept, so give it more, or "
                f"run fewer jobs at once, and launch again. The launcher said: {first_line(error)}."
            ) from error
        raise TgodError(f"Jobs that failed: {len(failures)}. The first: {first_line(error)}.") from error
    if _sweeps:
        _report(_sweeps[0])


def _make_help_plain(_parser: ArgumentParser, action: Action) -> None:
    """Hydra 1.3 gives one option an object as its help, which Python 3.14 refuses."""
    if not isinstance(action.help, str | None):
        action.help = "Install or uninstall shell completion"


def _expanded(argument: str) -> list[str]:
    key, _, value = argument.partition("=")
    if key == "data" and Path(value).suffix:
        return ["data=table", f"data.path={settings.literal(value)}"]
    return [argument]


def _every_prompt(data: DictConfig) -> str:
    names = build(Corpus, settings.resolve(data), "data").prompt_names()
    return ",".join(name if name.isdecimal() and name[0] != "0" else settings.literal(name) for name in names)


def _report(sweep: DictConfig) -> None:
    from tgod.experiments.comparison.report import report
    from tgod.experiments.comparison.results import read_results
    from tgod.experiments.projection import plot_view
    from tgod.experiments.tracking import Tracking

    out = Path(sweep.out)
    if not read_results([out]):
        return
    if sweep.plot_view:
        plot_view(out, sweep.plot_view, out / "report")
    # The folder may hold runs that were never meant for W&B.
    print(report([out], out / "report", None, None, Tracking("disabled", "", None)))
