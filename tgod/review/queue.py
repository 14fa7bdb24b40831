"""What a rater is asked to do, and sharing that among raters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tgod.errors import TgodError
from tgod.review.responses import Response
from tgod.scale import Scale


@dataclass(frozen=True)
class Request:
    """It holds nothing of the engine's view, so that raters are not led."""

    response: Response
    role: str
    scales: Mapping[str, Scale | None]  # of the traits to rate
    rated_by: frozenset[str] = frozenset()


def split(requests: Sequence[Request], raters: Sequence[str], overlap: float = 0) -> dict[str, list[Request]]:
    """Equal shares, of the audit too. A share `overlap` goes to two raters, and nobody gets what they have rated."""
    if not 0 <= overlap <= 1 or (overlap and len(raters) < 2):
        raise TgodError("An overlap is a share from 0 to 1, and needs two raters or more.")
    shares: dict[str, list[Request]] = {rater: [] for rater in raters}
    for place, request in enumerate(sorted(requests, key=lambda request: (request.role, request.response.key))):
        free = sorted(
            (rater for rater in raters if rater not in request.rated_by), key=lambda rater: len(shares[rater])
        )
        if not free:
            raise TgodError(f"Every one of these raters has rated {request.response.name} already. Add another.")
        twice = round((place + 1) * overlap) > round(place * overlap)
        for rater in free[: 1 + twice]:
            shares[rater].append(request)
    return shares
