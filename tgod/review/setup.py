"""Settings, as a front door composed them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tgod.engine.method import Method
from tgod.judge.judge import Judge
from tgod.runtime import Runtime


@dataclass(frozen=True)
class Setup:
    method: Method
    runtime: Runtime
    seed: int
    options: Mapping[str, Any]  # those behind them, to be remembered
    judge: Judge | None = None
