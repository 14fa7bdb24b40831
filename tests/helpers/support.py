"""Helpers for the tests that run jobs or write tables."""

import csv
import json

import hydra
import torch

from tgod import settings
from tgod.data.essays import Essays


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
