"""Where the work runs: the device, its precision and the cache. The fast method never imports torch."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import platformdirs

from tgod.cache import Cache
from tgod.errors import TgodError

if TYPE_CHECKING:
    import torch

Precision = Literal["auto", "float32", "bfloat16", "float16", "int8"]

log = logging.getLogger(__name__)


class Runtime:
    def __init__(self, device: str, precision: Precision, cache_dir: str | None) -> None:
        self._device, self._precision = device, precision
        folder = cache_dir or os.environ.get("TGOD_CACHE") or platformdirs.user_cache_dir("tgod")
        self.cache = Cache(Path(folder).expanduser())
        self.networks: dict[str, Any] = {}  # frozen ones, loaded once for all prompts and traits
        self.frozen_outputs: dict[str, Any] = {}  # of the last transformer student; a sweep's jobs share them
        if precision == "float16" and self.device.type == "cpu":
            raise TgodError("precision=float16 needs a GPU. On a CPU, use bfloat16 or float32.")
        if precision == "int8" and self.device.type != "cpu":
            raise TgodError("precision=int8 is for a CPU. On a GPU, use bfloat16 or float16.")
        if device not in ("auto", "cpu"):
            _ = self.device  # fails now if there is none such

    @cached_property
    def device(self) -> torch.device:
        import torch

        name = self._device if self._device != "auto" else "cuda" if torch.cuda.is_available() else "cpu"
        if name == "cpu":
            if self._device == "auto":
                _check_no_gpu_is_missed(torch.__version__)
            return torch.device("cpu")
        # Deterministic training needs this, and some versions of torch read it only before cuBLAS first runs.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
        if name == "cuda" and gpus:
            return torch.device("cuda", torch.cuda.current_device())
        if name not in gpus:
            raise TgodError(f"There is no device {name!r} here. Choose from: {', '.join(['auto', 'cpu', *gpus])}.")
        return torch.device(name)

    @cached_property
    def dtype(self) -> torch.dtype:
        """Of matrix products in transformers and in training."""
        import torch

        if self._precision != "auto":
            return torch.float32 if self._precision == "int8" else getattr(torch, self._precision)
        if self.device.type == "cuda":
            return torch.bfloat16 if torch.cuda.get_device_capability(self.device) >= (8, 0) else torch.float16
        # Without these instructions bfloat16 is emulated, and slower than float32.
        return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32

    @property
    def quantises(self) -> bool:
        """Whether frozen transformers run in 8-bit integers. Training never does."""
        return self._precision == "int8" or (self._precision == "auto" and self.device.type == "cpu")

    @property
    def frozen_dtype(self) -> torch.dtype:
        import torch

        return torch.float32 if self.quantises else self.dtype

    @property
    def frozen_precision(self) -> str:
        return "int8" if self.quantises else str(self.dtype)

    def autocast(self) -> torch.autocast:
        import torch

        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)

    def describe(self) -> dict[str, str]:
        import torch

        on_gpu = self.device.type == "cuda"
        hardware = torch.cuda.get_device_name(self.device) if on_gpu else f"CPU, {torch.get_num_threads()} threads"
        return {"hardware": hardware, "precision": str(self.dtype).removeprefix("torch.")}


def _check_no_gpu_is_missed(version: str) -> None:
    advice = f"torch {version} cannot use it. Install a CUDA build that suits the driver, or set device=cpu."
    given = (os.environ.get(name, "") for name in ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS"))
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) in ("", "-1"):
        return
    if visible or any(given):
        raise TgodError(f"This job was given a GPU, but {advice}")
    if Path("/dev/nvidia0").exists():
        log.warning("This machine has a GPU, but %s", advice)


@contextmanager
def explaining_full_gpu() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if type(error).__name__ != "OutOfMemoryError":  # by name, so that torch need not be imported
            raise
        raise TgodError(
            "The GPU ran out of memory. Lower student.batch_size, student.reuse_gigabytes, trained_layers or "
            "draws_together, stop other work on it, or set device=cpu."
        ) from error
