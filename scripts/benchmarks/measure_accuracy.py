"""Measures the default method on real corpora and rewrites its tables in docs/.

    python scripts/benchmarks/measure_accuracy.py DATA_FOLDER

The draws are kept in runs/accuracy, so a stopped run resumes. Delete that folder after changing the method.
"""

import itertools
from dataclasses import replace

import numpy as np
from accuracy_report import ABLATIONS, COHORT_SIZES, DESIGNS, MAIN_DESIGNS, METHODS, TWO_DESIGNS, write_report
from corpora import ASAP, DEVELOPMENT, NOT_ENGLISH, PROMPTS
from gaming import shares_that_gain
from trials import FEWER_DRAWS, SEED, UNSEEN, Trial, Values, measure

from tgod.engine.cohort import Cohort, Fit
from tgod.engine.labels import Labels
from tgod.experiments.corpus import Prompt
from tgod.experiments.designs import draw_labels
from tgod.experiments.identity import FOLDS
from tgod.review.diagnosis import needs_caution

TAMPERED_MODELS = 3
UNCHECKED = "key_check=null"  # it reads new pairs of sentences for every cohort and ranking, and moves few scores


class Accuracy(Trial):
    def main(self) -> Values:
        cohorts = {method: self.cohort(self.setup(method)) for method in METHODS}
        cohorts["shipped"] = self.cohort(self.setup(shipped_priors=True))
        for design in MAIN_DESIGNS:
            yield from self._compare(cohorts, design, self.draws)

    def other_designs(self) -> Values:
        cohorts = {method: self.cohort(self.setup(method, UNCHECKED)) for method in ("default", "length")}
        for design in DESIGNS.keys() - MAIN_DESIGNS:
            yield from self._compare(cohorts, design, FEWER_DRAWS)

    def ablations(self) -> Values:
        cohorts = {name: self.cohort(self.setup("default", UNCHECKED, *changes)) for name, changes in ABLATIONS.items()}
        for design in TWO_DESIGNS:
            yield from self._compare(cohorts, design, FEWER_DRAWS)

    def bad_labels(self) -> Values:
        prompt, cohort = self.prompt, self.cohort(self.setup("default", UNCHECKED))
        for number in range(self.draws):
            labels = draw_labels(prompt, None, "anchors", 1, SEED, number)
            low, high, levels = labels.levels.min(), labels.levels.max(), labels.levels
            one, other = (low, high) if number % 2 else (high, low)
            spoilt = {
                "sound": levels,
                "mistyped": np.where(levels == one, other, levels),
                "swapped": np.where(np.isin(levels, [low, high]), low + high - levels, levels),
                "reversed": low + high - levels,
            }
            for kind, given in spoilt.items():
                fit = cohort.fit(replace(labels, levels=given), SEED)
                found = fit.diagnosis
                assert found
                yield f"{kind}/qwk", prompt.agreement(fit.scores, labels)
                yield f"{kind}/stopped", found.reversed
                named = np.isin(found.doubted, labels.rows[given != levels]).any()
                yield f"{kind}/noticed", found.may_be_reversed or bool(named)
                yield f"{kind}/warned", found.may_be_reversed

    def small_cohorts(self) -> Values:
        for method in ("default", "length"):
            setup = self.setup(method, UNCHECKED)
            for size, number in itertools.product(COHORT_SIZES, range(self.draws)):
                inside, outside = self.split(size, number)
                labels = draw_labels(inside, None, "anchors", 1, SEED, number)
                if len(labels.rows) > 1:
                    fit = self.cohort(setup, inside.texts).fit(labels, SEED)
                    assert fit.model
                    yield from _judged(f"{method}/own/{size}", inside, fit, labels)
                    yield f"{method}/unseen/{size}", outside.agreement(fit.model.score(outside.texts))

    def new_essays(self) -> Values:
        inside, outside = self.split(len(self.prompt.ids) - UNSEEN, 0)
        cohorts = {method: self.cohort(self.setup(method), inside.texts) for method in ("default", "length")}
        foreign = [text for name in ASAP if name != self.name for text in self.prompts[name].texts[:100]]
        for design, number in itertools.product(TWO_DESIGNS, range(TAMPERED_MODELS)):
            labels = draw_labels(inside, cohorts["default"], *DESIGNS[design], SEED, number)
            for method, cohort in cohorts.items():
                fit = cohort.fit(labels, SEED)
                assert fit.model
                yield f"{method}/own/{design}", inside.agreement(fit.scores, labels)
                yield f"{method}/unseen/{design}", outside.agreement(fit.model.score(outside.texts))
                gains = shares_that_gain(fit.model, outside.texts, foreign, SEED)
                yield from ((f"{method}/{kind}/{design}", share) for kind, share in gains.items())

    def _compare(self, cohorts: dict[str, Cohort], design: str, draws: int) -> Values:
        """Every method gets the first one's picks, so that only the methods differ."""
        for number in range(FOLDS if DESIGNS[design][0] == "folds" else draws):
            labels = draw_labels(self.prompt, next(iter(cohorts.values())), *DESIGNS[design], SEED, number)
            for method, cohort in cohorts.items():
                yield from _judged(f"{method}/{design}", self.prompt, cohort.fit(labels, SEED), labels)


def _judged(key: str, prompt: Prompt, fit: Fit, labels: Labels) -> Values:
    """QWK, and what the fit said of itself."""
    found = fit.diagnosis
    assert found
    yield key, (qwk := prompt.agreement(fit.scores, labels))
    if key.startswith("default") and not np.isnan(qwk):
        yield f"{key}/expected", found.agreement.qwk
        yield f"{key}/with 100 more", found.agreement.with_more.get(100, np.nan)
        yield f"{key}/covered", found.agreement.low <= qwk <= found.agreement.high
        yield f"{key}/width", found.agreement.high - found.agreement.low
        yield f"{key}/doubted", len(found.doubted) > 0
        yield f"{key}/stopped", found.reversed
        yield f"{key}/caution", needs_caution(found.agreement)


if __name__ == "__main__":
    PARTS = {
        "main": [*PROMPTS, "ellipse-development", "ellipse-check"],
        # The padding and the rare words are English, and the shortest answers have no room for them.
        "new_essays": [name for name in PROMPTS if name not in NOT_ENGLISH and not name.startswith(("mind", "cefr"))],
        "small_cohorts": PROMPTS,
        "bad_labels": PROMPTS,
        "other_designs": PROMPTS,
        "ablations": [name for names in DEVELOPMENT.values() for name in names],
    }
    write_report(measure(Accuracy, dict(PARTS), __doc__))
