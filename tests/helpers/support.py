"""Helpers for the tests that run jobs or write tables."""

import csv
import json
from pathlib import Path

import hydra
import torch

from tgod import settings
from tgod.config import CONFIG_MODULE
from tgod.text.essays import Essays

GIBBERISH = "qwzx vbnk plmj hgfd trwq zxcv mnbv lkjh asdq wert zxcb"


def configure(*overrides):
    with hydra.initialize_config_module(CONFIG_MODULE, version_base="1.3"):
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


def lstm_networks(texts, overrides):
    """Three differently seeded networks without dropout, and their inputs."""
    config = settings.compose("paper", [*overrides, "student.dropout=0", "student.hidden_size=8", "precision=float32"])
    prepared = settings.method_from(config).student.prepare(Essays(texts), {}, settings.runtime_from(config))
    torch.manual_seed(0)
    networks = [prepared.student.new_network(prepared.reader, 4) for _ in range(3)]
    for network in networks:
        network.length.standardise_to(torch.from_numpy(prepared.essays.weighted_lengths))
        torch.nn.init.normal_(network.head.linear.weight)
    return networks, prepared.inputs


def rows(name):
    return read_rows(Path(name))


def column(found, name):
    return [row[name] for row in found]


def by_id(name):
    return {row["id"]: row for row in rows(name)}


def cells(name, essay, *columns):
    return [by_id(name)[essay][column] for column in columns]


def rate(name, score, source="queue.csv"):
    """`score` gives each row's cells."""
    write_records(Path(name), [row | score(row) for row in rows(source)])


def type_into(name, source, essay, /, **typed):
    rate(
        name,
        lambda row: {column: cell if row["id"] == essay else row.get(column, "") for column, cell in typed.items()},
        source,
    )


def undated(name):
    """Without the record, whose times and raters' names come from the files."""
    return [{column: cell for column, cell in row.items() if column != "tgod_record"} for row in rows(name)]
