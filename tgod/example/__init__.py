"""A small model-written, model-labelled cohort for trying the commands."""

import logging
from importlib import resources
from pathlib import Path

from tgod.errors import TgodError
from tgod.files import replacing


def write_example(out: Path) -> None:
    table = resources.files(__name__).joinpath("essays.csv").read_bytes()
    if out.exists() and not (out.is_file() and out.read_bytes() == table):
        raise TgodError(f"{out} already exists. Choose another name.")
    with replacing(out) as draft:
        draft.write_bytes(table)
    logging.getLogger(__name__).info("Wrote %s. Its essays are model-written and its scores model-labelled.", out)
