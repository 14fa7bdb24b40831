"""Score student writing from a handful of human scores."""

from typing import TYPE_CHECKING, Any

from tgod.errors import TgodError
from tgod.scale import Scale
from tgod.shadowing import check_not_shadowed

if TYPE_CHECKING:
    from tgod.scorer import Scorer

__all__ = ["Scale", "Scorer", "TgodError"]
__version__ = "0.3.0"


def __getattr__(name: str) -> Any:
    # Scorer brings in scikit-learn, which `tgod --help` should not wait for.
    if name == "Scorer":
        check_not_shadowed()
        from tgod.scorer import Scorer

        return Scorer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
