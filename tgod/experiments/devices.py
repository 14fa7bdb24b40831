"""One GPU for each job of a sweep."""

import itertools
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

POLL_SECONDS = 0.2


def visible_gpus() -> dict[str, str]:
    """Device names by UUID, which tells GPUs apart across machines and across Slurm's renumbering."""
    import torch

    return {str(torch.cuda.get_device_properties(i).uuid): f"cuda:{i}" for i in range(torch.cuda.device_count())}


@contextmanager
def claim(devices: Mapping[str, str], folder: Path) -> Iterator[str | None]:
    """Wait for a device that no other job holds. Going by job number would double up when jobs differ in length."""
    if not devices:
        yield None
        return
    for key in itertools.cycle(devices):
        lock = FileLock(folder / ".locks" / key)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            break
        time.sleep(POLL_SECONDS / len(devices))
    try:
        yield devices[key]
    finally:
        lock.release()
