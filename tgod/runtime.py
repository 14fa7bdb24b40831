"""Where the work runs: the device, its precision and the cache."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import platformdirs
import torch

from tgod.cache import Cache
from tgod.errors import TgodError

Precision = Literal["auto", "float32", "bfloat16", "float16"]


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype  # of matrix products in transformers and in training
    cache: Cache

    @classmethod
    def choose(cls, device: str, precision: Precision, cache_dir: str | None) -> "Runtime":
        chosen = _device(device)
        dtype = _fastest_dtype(chosen) if precision == "auto" else getattr(torch, precision)
        if dtype == torch.float16 and chosen.type == "cpu":
            raise TgodError("precision=float16 needs a GPU. On a CPU, use bfloat16 or float32.")
        folder = cache_dir or os.environ.get("TGOD_CACHE") or platformdirs.user_cache_dir("tgod")
        return cls(chosen, dtype, Cache(Path(folder).expanduser()))

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)

    def describe(self) -> dict[str, str]:
        on_gpu = self.device.type == "cuda"
        hardware = torch.cuda.get_device_name(self.device) if on_gpu else f"CPU, {torch.get_num_threads()} threads"
        return {"hardware": hardware, "precision": str(self.dtype).removeprefix("torch.")}


def _device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return torch.device("cpu")
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name == "cuda" and gpus:
        return torch.device("cuda", torch.cuda.current_device())
    if name not in gpus:
        raise TgodError(f"There is no device {name!r} here. Choose from: {', '.join(['auto', 'cpu', *gpus])}.")
    return torch.device(name)


def _fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.get_device_capability(device) >= (8, 0) else torch.float16
    # Without these instructions bfloat16 is emulated, and slower than float32.
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
