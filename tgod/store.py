"""A project in one SQLite file, whose log of ratings can only grow."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path

from tgod.errors import TgodError
from tgod.review.policy import RoutingPolicy
from tgod.review.project import Assumption, Project
from tgod.review.ratings import Rating
from tgod.review.responses import Response
from tgod.review.results import Prediction, Record
from tgod.scale import Scale
from tgod.text.task import Task

APPLICATION, FORMAT = int.from_bytes(b"tgod"), 1
_RATING = [field.name for field in fields(Rating) if field.compare]
_SCHEMA = [
    f"PRAGMA application_id = {APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
    "CREATE TABLE settings (json TEXT)",
    "CREATE TABLE responses (key TEXT PRIMARY KEY, name TEXT, prompt TEXT, text TEXT, signals TEXT, record TEXT)",
    f"CREATE TABLE ratings ({', '.join(_RATING)})",
    *(
        f"CREATE TRIGGER no_{verb} BEFORE {verb} ON ratings BEGIN SELECT RAISE(ABORT, 'a rating never changes'); END"
        for verb in ("update", "delete")
    ),
]


def save_project(project: Project, path: Path) -> None:
    """All or nothing. A file that holds a rating which the project lacks is left as it is."""
    with _transaction(path, "rwc") as database:
        stored = _ratings(database)
        for key, ratings in stored.items():
            if key not in project.records or project.records[key].ratings[: len(ratings)] != tuple(ratings):
                raise TgodError(f"{path} holds ratings that this project lacks. Choose another file.")
        added = [new for key, record in project.records.items() for new in record.ratings[len(stored.get(key, ())) :]]
        database.executemany(
            f"INSERT INTO ratings VALUES ({', '.join('?' * len(_RATING))})",
            ([getattr(rating, name) for name in _RATING] for rating in added),
        )
        database.execute("DELETE FROM responses")
        for key, record in project.records.items():
            engine = json.dumps([record.predictions, record.code, record.reason, record.before_review])
            *cells, signals = project.responses[key]
            database.execute("INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?)", (*cells, json.dumps(signals), engine))
        settings = {
            "tasks": {prompt: asdict(group.task) for prompt, group in project.groups.items()},
            "review": project.policy.changes,
            "options": project.options,
            "assumptions": list(map(asdict, project.assumptions)),
        }
        database.execute("DELETE FROM settings")
        database.execute("INSERT INTO settings VALUES (?)", [json.dumps(settings)])


def load_project(path: Path) -> Project:
    with _transaction(path, "rw") as database:
        settings = json.loads(database.execute("SELECT json FROM settings").fetchone()[0])
        ratings, responses, records = _ratings(database), [], {}
        for key, name, prompt, text, signals, engine in database.execute("SELECT * FROM responses ORDER BY rowid"):
            predictions, *rest = json.loads(engine)
            responses.append(Response(key, name, prompt, text, tuple(json.loads(signals))))
            records[key] = Record(tuple(ratings[key]), {t: Prediction(*own) for t, own in predictions.items()}, *rest)
    tasks = {
        prompt: Task(**task | {"scales": {trait: own and Scale(**own) for trait, own in task["scales"].items()}})
        for prompt, task in settings["tasks"].items()
    }
    project = Project(responses, tasks, RoutingPolicy.of(settings["review"]), records, settings["options"])
    project.assumptions = [Assumption(**own) for own in settings["assumptions"]]
    return project


def _ratings(database: sqlite3.Connection) -> dict[str, list[Rating]]:
    ratings = defaultdict(list)
    for row in database.execute("SELECT * FROM ratings ORDER BY rowid"):
        rating = Rating(**dict(zip(_RATING, row, strict=True)))
        ratings[rating.response].append(replace(rating, saw_engine=bool(rating.saw_engine)))
    return ratings


@contextmanager
def _transaction(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    writing = mode == "rwc"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode={mode}", uri=True)) as database, database:
            database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            if writing and not path.stat().st_size:
                for statement in _SCHEMA:
                    database.execute(statement)
            if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
                raise TgodError(f"{path} is not a tgod project.")
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise TgodError(
                    f"{path} has project format {version}, and this tgod reads up to {FORMAT}. Upgrade tgod."
                )
            yield database
    except (sqlite3.Error, UnicodeEncodeError) as error:
        raise TgodError(f"Cannot {'write' if writing else 'open'} the project {path}: {error}.") from error
