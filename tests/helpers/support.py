"""Helpers for the tests that run jobs or write tables."""

import csv
import json

import hydra

from tgod import settings


def configure(*overrides):
    with hydra.initialize_config_module(settings.CONFIG_MODULE, version_base="1.3"):
        return settings.resolve(hydra.compose("run", list(overrides)))


def records(folder, name="draw-*.json"):
    return [json.loads(path.read_text()) for path in sorted(folder.glob(f"*/{name}"))]


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_corpus(path, rows):
    return write_rows(path, [["essay_id", "essay_set", "essay", "domain1_score"], *rows])


def write_records(path, rows):
    return write_rows(path, [list(rows[0]), *(row.values() for row in rows)])
