"""A digest of the code behind a result, so that editing that code makes the result be computed again."""

import ast
import functools
import importlib.util
import re
import sys
import uuid
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tgod.files import digest, file_digest

OUR_PACKAGES = ("tgod", "teachers", "students")
_FILE_NAME = re.compile(rb"""["']([\w-]+\.\w{2,5})["']""")
_unfiled: weakref.WeakKeyDictionary[type, str] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class _Source:
    digest: str
    imports: frozenset[str]
    spec: object  # of the module that was in memory when its file was read


_sources: dict[str, _Source] = {}


def code_digest(*kinds: type) -> str:
    """Of the modules that define these classes and their bases, and of all that those import, but for libraries."""
    classes = [own for kind in kinds for own in kind.__mro__]
    # A class from a notebook has no file to show an edit, so its results last only as long as it does.
    unfiled = (own for own in classes if own.__module__ == "__main__" and not _file_of("__main__"))
    marks = sorted(_unfiled.setdefault(own, uuid.uuid4().hex) for own in unfiled)
    return digest([modules_digest({own.__module__ for own in classes}, [own.__module__ for own in kinds]), marks])


def modules_digest(names: Iterable[str], followed: Iterable[str] = ()) -> str:
    """The packages of the modules in `followed` count even if they are installed, as tgod's own do."""
    packages, found, waiting = {*OUR_PACKAGES, *(name.partition(".")[0] for name in followed)}, {}, list(names)
    while waiting:
        if (name := waiting.pop()) not in found:
            is_followed = (top := name.partition(".")[0]) in packages or not _is_library(top)
            found[name] = source = _source(name) if is_followed and top not in sys.stdlib_module_names else None
            waiting += source.imports if source else []
    return digest(sorted((name, source.digest) for name, source in found.items() if source and source.digest))


def _source(name: str) -> _Source:
    """A file is read once for each import of it: a sweep goes on with the old code while its files are edited."""
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if (known := _sources.get(name)) and known.spec is spec:
        return known
    _sources[name] = _Source("", frozenset(), spec)
    if path := _file_of(name):
        text, package = path.read_bytes(), name if path.stem == "__init__" else name.rpartition(".")[0]
        beside = [path.with_name(own.decode()) for own in _FILE_NAME.findall(text)]  # such as a list of words
        contents = digest([file_digest(own) for own in (path, *beside) if own.is_file()])
        _sources[name] = _Source(contents, frozenset(_imports(ast.parse(text), package)), spec)
    return _sources[name]


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    """Also those inside functions. `from a import b` names a.b, which may be a module."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and (package or not node.level):
        yield (module := importlib.util.resolve_name("." * node.level + (node.module or ""), package))
        yield from (f"{module}.{alias.name}" for alias in node.names)
    for block in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, block, []):
            yield from _imports(child, package)


def _file_of(name: str) -> Path | None:
    """Found without importing anything."""
    top, *rest = name.split(".")
    for place in _places(top):
        base = place.joinpath(*rest)
        for path in (base / "__init__.py", base.with_name(f"{base.name}.py"), base):
            if path.suffix == ".py" and path.is_file():
                return path
    return None


def _places(top: str) -> list[Path]:
    """A package's folders, or a module's file."""
    if module := sys.modules.get(top):
        folders, file = getattr(module, "__path__", None), getattr(module, "__file__", None)
    elif spec := importlib.util.find_spec(top):
        folders, file = spec.submodule_search_locations, spec.origin
    else:
        return []
    return [Path(own) for own in folders or [file] if own]


@functools.cache
def _is_library(top: str) -> bool:
    return top in sys.stdlib_module_names or all(
        {"site-packages", "dist-packages"} & {*own.parts} for own in _places(top)
    )
