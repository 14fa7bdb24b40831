"""The corpora that the benchmarks read, and which of their prompts may be tuned on."""

from pathlib import Path

import numpy as np

from tgod.config import build, shipped
from tgod.experiments.corpus import Corpus, Prompt
from tgod.tables.table import read_table

RUNS = Path(__file__).parents[2] / "runs"
# Each corpus's file, its entry in conf/data, and what differs from that.
_BY_PROMPT = {"prompt_column": "prompt"}
FILES: dict[str, tuple[str, str, dict[str, str]]] = {
    "asap": ("asap-aes/training_set_rel3.tsv", "asap", {}),
    "ellipse": ("ellipse/essays.csv.gz", "ellipse", {}),
    "aes": ("more/aes2.csv.gz", "table", _BY_PROMPT | {"scale": "1:6"}),
    "merlin": ("merlin/german.csv", "merlin", {}),
    "cefr": ("more/cefr-asag.csv.gz", "table", {"scale": "1:6"}),
    "sas": ("asap-sas/train.tsv", "sas", {}),
    "mind": ("more/mind-ca.csv.gz", "table", _BY_PROMPT | {"scale": "0:2"}),
    "zh": ("more/asap-zh.csv.gz", "table", _BY_PROMPT | {"scale": "0:3"}),
}
ASAP, SAS = [f"asap{number}" for number in range(1, 9)], ["sas1", "sas2", "sas5", "sas10"]
MIND = [f"mind{number}" for number in range(1, 12)]
CORPORA = {
    "ASAP": ASAP,
    "ELLIPSE": ["ellipse"],
    "AES 2.0": ["aes1", "aes2"],
    "MERLIN": ["merlin"],
    "CEFR-ASAG": ["cefr"],
    "SAS": SAS,
    "MIND-CA": MIND,
    "ASAP-ZH": ["zh1", "zh2", "zh3"],
}
PROMPTS = [name for names in CORPORA.values() for name in names]
DEVELOPMENT = {
    "ASAP": ASAP[::2],
    "ELLIPSE": ["ellipse-development"],
    "AES 2.0": ["aes1"],
    "CEFR-ASAG": ["cefr"],
    "SAS": ["sas1", "sas5"],
    "MIND-CA": MIND[::2],
}
CHECK = {
    corpus: [
        "ellipse-check" if name == "ellipse" else name for name in names if name not in DEVELOPMENT.get(corpus, [])
    ]
    for corpus, names in CORPORA.items()
}
NOT_ENGLISH = [*CORPORA["MERLIN"], *CORPORA["ASAP-ZH"]]


def corpus_of(name: str) -> str:
    return next(corpus for corpus, names in CORPORA.items() if name.partition("-")[0] in names)


def read_corpora(folder: Path) -> dict[str, Prompt]:
    """Prompts that have no numbers of their own are numbered in alphabetical order."""
    prompts = {}
    for key, (file, entry, changes) in FILES.items():
        corpus = build(Corpus, shipped("data", entry) | changes | {"path": folder / file}, "data")
        for place, name in enumerate(sorted(corpus.prompt_names()), 1):
            prompts[f"{key}{name if name.isdigit() else place}" if corpus.prompt_column else key] = corpus.prompt(name)
    topics = np.unique(read_table(folder / FILES["ellipse"][0], "text").column("prompt"), return_inverse=True)[1]
    for half, name in enumerate(["ellipse-development", "ellipse-check"]):
        prompts[name] = prompts["ellipse"].only(np.flatnonzero(topics % 2 == half))
    return prompts
