"""A human's rating, and the one rule by which ratings join the log."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal

from tgod.errors import TgodError
from tgod.scale import Scale, score_name

# A resolution is a third rater's. A repeat seems to be on record already, with another name or none, and counts once.
Kind = Literal["rating", "resolution", "override", "repeat"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Rating:
    response: str = ""  # its key
    trait: str = ""
    score: float | None = None  # None for a code
    code: str = ""
    rater: str = ""  # blank if it is not known
    time: str = ""
    role: str = ""  # blank if it is not known
    kind: Kind = "rating"
    saw_engine: bool = False  # it took the place of the engine's score, so it cannot test the engine
    note: str = ""
    place: str = field(default="", compare=False)  # where it was written, for messages

    def agrees(self, other: Rating) -> bool:
        """Two codes agree, since both say that there is no score."""
        return self.score == other.score

    def value(self, scale: Scale | None) -> str:
        return self.code if self.score is None else score_name(self.score, scale)


def timestamp(seconds: float | None = None) -> str:
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def additions(
    log: Mapping[str, Sequence[Rating]], batch: Sequence[Rating], scale_of: Callable[[Rating], Scale | None]
) -> list[Rating]:
    """What one sheet adds to the log, which is by response. A sheet that is given again adds nothing."""
    known: dict[tuple[str, str], list[Rating]] = {
        (new.response, new.trait): [old for old in log[new.response] if old.trait == new.trait] for new in batch
    }
    # Only a sheet that matches the nameless ratings everywhere is their source. Judged row by row, a second rater's
    # agreements would vanish and the disagreements stay.
    nameless = [[old for old in known[new.response, new.trait] if not old.rater] for new in batch]
    is_source = all(any(map(new.agrees, olds)) for new, olds in zip(batch, nameless, strict=True) if olds)
    added = []
    for new, olds in zip(batch, nameless, strict=True):
        earlier, scale = known[new.response, new.trait], scale_of(new)
        if new.rater and new.kind != "override":
            own = [old for old in earlier if old.rater == new.rater and old.kind in (new.kind, "repeat")]
            if any(map(new.agrees, own)):
                continue
            if rival := next((old for old in own if old.kind == new.kind or new.kind == "rating"), None):
                raise TgodError(
                    f"{new.place} gives {new.value(scale)}, but {rival.place or new.rater} gave the same "
                    f"response {rival.value(scale)}. A rating is never overwritten. If these are two raters, give "
                    "each a name of their own. If it is a correction, make an override."
                )
            new = replace(new, kind="repeat") if is_source and olds else new
        if new.kind == "resolution":
            new = _as_resolution(new, earlier, log[new.response], scale)
        earlier.append(new)
        added.append(new)
    return added


def _as_resolution(
    new: Rating, on_trait: Sequence[Rating], on_response: Sequence[Rating], scale: Scale | None
) -> Rating:
    traits = [old.trait for old in on_response if old.kind == "rating"]
    if len(set(traits)) == len(traits):
        raise TgodError(f"{new.place} settles two ratings that are not here. Give both raters' sheets too.")
    if rival := next((old for old in on_trait if old.kind == "resolution" and not new.agrees(old)), None):
        raise TgodError(
            f"{new.place} gives {new.value(scale)}, but a third rater has settled this response at "
            f"{rival.value(scale)}. Keep one of them, or make an override."
        )
    # The third rater may also have filled in a trait that was not in dispute.
    return new if traits.count(new.trait) > 1 else replace(new, kind="rating")
