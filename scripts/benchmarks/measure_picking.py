"""Measures picked labels against random ones, and rewrites that table in docs/results.md.

    python scripts/benchmarks/measure_picking.py DATA_FOLDER

It uses the fast method, which picks as the default does. The draws are kept in runs/accuracy.
"""

import numpy as np
from corpora import CORPORA, PROMPTS
from results_page import fill_tables
from trials import SEED, Results, Trial, Values, measure

from tgod.experiments.designs import Design, draw_labels

SIZES, DRAWS = (10, 20, 30, 100), 20
DESIGNS: tuple[Design, ...] = ("picked", "random")


class Picking(Trial):
    def picking(self) -> Values:
        cohort = self.cohort(self.setup("fast", shipped_priors=True))
        for size in SIZES:
            for number in range(DRAWS):
                drawn = [draw_labels(self.prompt, cohort, design, size, SEED, number) for design in DESIGNS]
                # Both are tested on the same essays, so that neither gains by taking the hard ones out.
                labelled = self.prompt.reveal(np.union1d(*(labels.rows for labels in drawn)))
                for design, labels in zip(DESIGNS, drawn, strict=True):
                    yield f"{size} {design}", self.prompt.agreement(cohort.fit(labels, SEED).scores, labelled)


def cell(results: Results, prompts: list[str], size: int) -> str:
    picked, random = (results.mean(prompts, f"{size} {design}") for design in DESIGNS)
    return f"{picked:.3f} ({picked - random:+.3f})"


if __name__ == "__main__":
    RESULTS = measure(Picking, {"picking": PROMPTS}, __doc__, refits_priors=False)
    LINES = [[corpus, *(cell(RESULTS, prompts, size) for size in SIZES)] for corpus, prompts in CORPORA.items()]
    fill_tables({"picking": [["Corpus", *(f"{size} labels" for size in SIZES)], *LINES]})
