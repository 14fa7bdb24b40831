"""How a sentence encoder expects to be run, as the files of sentence-transformers say."""

import json
import re
from pathlib import Path
from typing import Any

from tgod.errors import TgodError, first_line
from tgod.views.pretrained import Pretrained, hub_name

# Their files do not say so, but these were trained with this before any text that is not being searched.
_E5 = re.compile(r"(?:multilingual-)?e5-(?:small|base|large)(?:-v2|-unsupervised)?")


def own_prefix(model: str) -> str:
    if _E5.fullmatch(Path(hub_name(model)[0]).name):
        return "query: "
    settings = _read(Pretrained.find(model).folder / "config_sentence_transformers.json") or {}
    return settings.get("prompts", {}).get(settings.get("default_prompt_name"), "")


def pools_first_token(model: str) -> bool:
    folder = Pretrained.find(model).folder
    for module in (own for own in _read(folder / "modules.json") or [] if own["type"].endswith("Pooling")):
        settings = _read(folder / module["path"] / "config.json") or {}
        return bool(settings.get("pooling_mode_cls_token") or settings.get("pooling_mode") == "cls")
    return False


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.is_file() else None
    except ValueError as error:
        raise TgodError(f"{path} is damaged: {first_line(error)}.") from error
