"""Times tgod beside its peers, in one run, and rewrites the tables of docs/performance.md.

    python scripts/benchmarks/benchmark.py DATA_FOLDER [--only NAME ...]

The GPU's rows run where there is a CUDA device. Rows that do not run keep their figures, in results/benchmark.json.
"""

import argparse
import json
import os
import platform
import tempfile
from dataclasses import asdict
from pathlib import Path

import torch
from benchmark_commands import interfaces, scale, setfit
from benchmark_files import files
from benchmark_gpu import FULL_SIZE, bert, graph, lstm_rows, together, views
from benchmark_parts import Bench, Race, encoding, padding, propagation
from corpora import read_corpora
from results_page import fill_tables

from tgod.files import write_json

ON_CPU = (setfit, encoding, propagation, padding, files, interfaces, scale)
ON_GPU = (views, graph, bert, together, lstm_rows)
KEPT = Path(__file__).parents[2] / "results" / "benchmark.json"


def line(race: dict) -> list[str]:
    ratio = f"**{race['theirs'] / race['ours']:.{1 + (race['theirs'] < race['ours'])}f}x**" if race["theirs"] else ""
    seconds = [f"{race[side]:.3g}" if race[side] else "" for side in ("ours", "theirs")]
    return [race["work"], race["peer"], *seconds, ratio, race["target"], race["quality"]]


def write_page(kept: dict) -> None:
    header = ["Work", "Peer", "Our seconds", "Peer's", "Ratio", "Target", "QWK, ours / peer's"]
    on_gpu = [kept[measure.__name__] for measure in ON_GPU if measure.__name__ in kept]
    gpu = [[*line(race), own["hardware"]] for own in on_gpu for race in own["rows"]]
    races = [line(race) for measure in ON_CPU[:5] for race in kept[measure.__name__]["rows"]]
    tables = {name: kept[name]["rows"] for name in ("interfaces", "scale")}
    tables |= {"gpu": [[*header[:-1], "Quality, ours / peer's", "GPU"], *gpu]} if gpu else {}
    fill_tables({"cpu": [header, *races], **tables}, "performance.md")


def main() -> None:
    measures = {measure.__name__: measure for measure in (*ON_CPU, *ON_GPU)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of corpora that docs/results.md describes")
    parser.add_argument("--only", nargs="+", choices=measures, default=measures)
    arguments, kept = parser.parse_args(), json.loads(KEPT.read_text()) if KEPT.exists() else {}
    prompts = read_corpora(arguments.data)
    for name in arguments.only:
        on_gpu = measures[name] in ON_GPU
        if on_gpu and not torch.cuda.is_available():
            print(f"Skipped {name}: there is no CUDA device")
            continue
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(prompts, arguments.data.resolve(), Path(scratch), "cuda" if on_gpu else "cpu")
            found = measures[name](bench, *[FULL_SIZE] * on_gpu)
            rows = [asdict(row) if isinstance(row, Race) else row for row in found]
        hardware = torch.cuda.get_device_name() if on_gpu else f"{platform.machine()}, {os.cpu_count()} cores"
        kept[name] = {"hardware": hardware, "rows": rows}
        print(name, *rows, sep="\n", flush=True)
        write_json(KEPT, kept)
    if all(measure.__name__ in kept for measure in ON_CPU):
        write_page(kept)


if __name__ == "__main__":
    main()
