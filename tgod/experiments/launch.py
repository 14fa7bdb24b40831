"""`tgod run`: Hydra's command line, with our errors shown as messages."""

import os
import sys

import hydra
from omegaconf import DictConfig

from tgod import settings


@hydra.main(config_path=f"pkg://{settings.CONFIG_MODULE}", config_name="run", version_base="1.3")
def _job(config: DictConfig) -> float:
    from tgod.experiments.job import run_job

    # Hydra's sweepers optimise what a job returns.
    return run_job(settings.resolve(config))["qwk_mean"]


def launch(arguments: list[str]) -> None:
    sys.argv = ["tgod run", *arguments]
    # Makes Hydra raise errors instead of printing their tracebacks.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    with settings.explaining_config_errors():
        _job()
