"""What a row is called, and what has been published for it."""

from collections.abc import Mapping, Sequence
from typing import Any

from tgod.config import shipped
from tgod.experiments.identity import flattened
from tgod.files import digest
from tgod.source_code import OUR_PACKAGES

MAX_DIFFERENCES = 3


def known_rows() -> list[dict[str, Any]]:
    return shipped("published")["rows"]


def known_row(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The entry of conf/published.yaml that says most about these settings, or an empty one."""
    flat = _described(settings)
    fitting = [row for row in known_rows() if all(flat.get(key) == value for key, value in row["when"].items())]
    return max(fitting, key=lambda row: len(row["when"]), default={})


def custom_parts(settings: Mapping[str, Any]) -> list[str]:
    """The classes that are the user's own."""
    targets = (own for key, own in flattened(settings).items() if key.endswith("_target_"))
    return list(dict.fromkeys(own.rpartition(".")[2] for own in targets if own.split(".")[0] not in OUR_PACKAGES))


def title_of(settings: Mapping[str, Any]) -> str:
    return " with ".join(filter(None, [_usual_title(settings), ", ".join(custom_parts(settings))]))


def _usual_title(settings: Mapping[str, Any]) -> str:
    if known := known_row(settings):
        return known["title"]
    flat = _described(settings)
    parts = [flat.get(key) for key in ("method", "teacher.name", "student.name", "student.head")]
    if flat["method"] == "frozen" and (model := flat.get("views.embedding.model")):
        parts[0] = f"Frozen {model.rpartition('/')[2]}"
    return ", ".join([*filter(None, parts), *[f"PCA {flat.get('teacher.pca')}"] * bool(flat.get("teacher.pca"))])


def distinct_titles(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """Rows with one title also name the settings in which they differ."""
    plain, flats = list(map(title_of, rows)), list(map(_described, rows))
    titles = []
    for title, flat in zip(plain, flats, strict=True):
        namesakes = [other for name, other in zip(plain, flats, strict=True) if name == title]
        keys = {key for other in namesakes for key in other.keys() | flat.keys() if other.get(key) != flat.get(key)}
        # A part that is missing or swapped stands for all of its settings.
        keys = {key for key in keys if not any(key.startswith(f"{part}.") for part in keys)}
        keys = {key for key in keys if not key.startswith("sources.")} or keys
        shown = [f"{key}={_as_typed(flat.get(key))}" for key in sorted(keys)[:MAX_DIFFERENCES]]
        titles.append(f"{title} ({', '.join(shown)})" if shown else title)
    return [
        title if titles.count(title) == 1 else f"{title} #{digest(row)[:6]}"
        for title, row in zip(titles, rows, strict=True)
    ]


def _described(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Flat, with each part under its own key by the name of its class, as in student.head=Ordinal."""
    described = {"unlabelled_share": 1}
    for key, value in flattened(settings).items():
        part = key.removesuffix("._target_")
        described[part] = value if part == key else value.rpartition(".")[2]
    return described


def _as_typed(value: Any) -> str:
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
