"""Progress bars on standard error, for work that turns out to be long."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(description: str, unit: str, items: Iterable[Any] | None = None, total: int | None = None) -> tqdm:
    # A log file keeps every redraw, so it gets few.
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(items, description, total, leave=False, unit=f" {unit}", mininterval=interval, delay=max(1, interval))
