"""Reading in another process, for formats in which a small file can hold any amount of work."""

import functools
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import Any

# For any file, and then for each of its bytes.
SECONDS, SECONDS_PER_BYTE, MEMORY, MEMORY_PER_BYTE = 10, 1e-6, 1_500_000_000, 100


def isolated[T](read: Callable[[bytes], T], content: bytes) -> T:
    (worker := _worker()).submit(int).result()  # starting up takes none of the file's time
    try:
        return worker.submit(_capped, read, content).result(SECONDS + SECONDS_PER_BYTE * len(content))
    except (TimeoutError, MemoryError, BrokenExecutor) as error:
        worker.shutdown(kill_workers=True)
        _worker.cache_clear()
        raise ValueError("it takes far more time or memory than a file of its size should") from error


@functools.cache
def _worker() -> Any:
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(1, timeout=SECONDS, env={"OPENBLAS_NUM_THREADS": "1"})


def _capped[T](read: Callable[[bytes], T], content: bytes) -> T:
    if sys.platform == "linux":  # other systems do not hold a process to it
        import resource

        cap, most = MEMORY + MEMORY_PER_BYTE * len(content), resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (cap if most < 0 else min(cap, most), most))
    return read(content)
