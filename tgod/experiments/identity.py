"""What makes two jobs the same: settings that change results, and not where files lie or records go."""

import pkgutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tgod.config import shipped
from tgod.source_code import code_digest

FOLDS = 5
_STAGES = ("views", "teacher", "student")


def method_settings(config: Mapping[str, Any], sources: Mapping[str, str], passage: bool = False) -> dict[str, Any]:
    """All that decides a method's result, given the essays and the labels. Jobs that share it form a table's row."""
    settings = {
        "method": config["method"]["name"],
        **{stage: _without_folders(config[stage], " ".join(sources.values())) for stage in _STAGES},
        "sources": dict(sources),
        "device": str(config["device"]).partition(":")[0],
        "precision": config["precision"],
    }
    share = config.get("unlabelled_share", 1)
    extras = {"history": config.get("history"), "unlabelled_share": share < 1 and share, "passage": passage}
    extras["codes"] = config.get("codes", {}).get("enabled") and config["codes"]
    # Which inputs there are names the row. Their content differs by prompt, and is part of each job's digest.
    inputs = {
        name: own for name, own in config.get("inputs", {}).items() if config.get("key_view") or name == "anchors"
    }
    extras["inputs"] = {name: own if isinstance(own, list) else True for name, own in inputs.items() if own}
    extras["key_view"] = "key" in sources and _without_folders(config["key_view"], " ".join(sources.values()))
    extras["key_check"] = config.get("key_check")
    extras["judge"] = "judge" in sources and {name: config["judge"][name] for name in ("budget", "request")}
    stackable = config["student"].get("architecture") and not extras["codes"] and share == 1
    extras["draws_together"] = bool(stackable) and config.get("draws_together", 1) > 1
    return settings | {name: value for name, value in extras.items() if value}


def job_code(settings: Mapping[str, Any], runner: type) -> str:
    """A digest of the code of the method's parts, and of all that `runner` passes their results through."""
    targets = [value for key, value in flattened(settings).items() if key.endswith(("_target_", ".estimator"))]
    return code_digest(runner, *(pkgutil.resolve_name(own) for own in targets if not own.startswith("sklearn.")))[:12]


def flattened(settings: Mapping[str, Any]) -> dict[str, Any]:
    """By dotted key, as overrides name them."""

    def leaves(prefix: str, group: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        for key, value in group.items():
            if isinstance(value, Mapping):
                yield from leaves(f"{prefix}{key}.", value)
            else:
                yield f"{prefix}{key}", value

    return dict(leaves("", settings))


def design_name(config: Mapping[str, Any]) -> str:
    design = config["design"]
    return {"anchors": f"{config['shots']}shot", "folds": f"{FOLDS}folds"}.get(design, f"{config['labels']}{design}")


def trait_name(config: Mapping[str, Any]) -> str:
    """The column of scores, unless it is the corpus's usual one."""
    name, column = config["data"].get("name"), config["data"].get("score_column", "score")
    usual = shipped("data", name)["score_column"] if name in ("asap", "sas", "ellipse", "merlin") else "score"
    return "" if column == usual else column


def _without_folders(settings: Any, sources: str) -> Any:
    """A file that the sources name, with its hash, needs no path."""
    if isinstance(settings, Mapping):
        return {key: _without_folders(value, sources) for key, value in settings.items()}
    if isinstance(settings, str) and f"{Path(settings).name} (SHA-256" in sources:
        return Path(settings).name
    return settings
