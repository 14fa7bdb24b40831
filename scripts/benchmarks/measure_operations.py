"""Measures codes, confidence, review, traits and fairness on real corpora, and rewrites them in docs/results-review.md.

    python scripts/benchmarks/measure_operations.py DATA_FOLDER

The draws are kept in runs/accuracy, so a stopped run resumes. Delete that folder after changing the method.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from accuracy_report import DESIGNS, TWO_DESIGNS
from corpora import ASAP, FILES
from operations_report import CORPORA, GROUPS, SMALL_COHORT, write_report
from trials import FEWER_DRAWS, SEED, UNSEEN, Trial, Values, measure
from unscorable import KINDS, constructed

from tgod import Scale
from tgod.agreement import quadratic_weighted_kappa
from tgod.engine.cohort import Cohort, Fit
from tgod.engine.labels import ROUTED, SAMPLE, check_labels
from tgod.engine.predictions import Drift
from tgod.evaluation import reliability
from tgod.evaluation.samples import Sample
from tgod.evaluation.validation import PASS, validate
from tgod.experiments.corpus import Prompt
from tgod.experiments.designs import draw_labels
from tgod.review.policy import RoutingPolicy
from tgod.review.project import Project, Setup
from tgod.review.ratings import Rating
from tgod.review.responses import Response, response_key
from tgod.tables.table import read_table, read_text
from tgod.text.task import Task

CASES_PER_COHORT, SPOILT_COHORTS, REFITS = 20, 3, 3
MEASURED = [name for names in CORPORA.values() for name in names]
ELLIPSE_TRAITS = ("cohesion", "syntax", "vocabulary", "phraseology", "grammar", "conventions")


class Operations(Trial):
    @property
    def others(self) -> dict[str, Prompt]:
        return {name: self.prompts[name] for name in MEASURED if name != self.name}

    @cached_property
    def passage(self) -> str:
        number, corpus = self.name.lstrip("asp"), {"asa": "asap-aes/prompts", "sas": "asap-sas"}.get(self.name[:3])
        return read_text(self.folder / corpus / f"prompt-{number}.txt") if corpus else ""

    @cached_property
    def default(self) -> Setup:
        return self.setup()

    def cohort_of(self, texts: list[str]) -> Cohort:
        return self.cohort(self.default, texts, self.passage)

    @cached_property
    def whole(self) -> Cohort:
        return self.cohort_of(self.prompt.texts)

    def routed(self, fit: Fit) -> np.ndarray:
        """What a project sends for review, without the audit."""
        prompt, labels = self.prompt, fit.labels
        responses = [Response(response_key("", n, t), n, "", t) for n, t in zip(prompt.ids, prompt.texts, strict=True)]
        project = Project(responses, {"": Task({"": labels.scale})}, RoutingPolicy.of({"audit_share": 0}))
        given = zip(labels.rows, labels.levels, strict=True)
        project.rate(Rating(response=responses[row].key, score=labels.scale.points[level]) for row, level in given)
        project.groups[""].adopt({"": fit}, SEED, {})
        return np.array([bool(result.review) for result in project.results().values()])

    def codes(self) -> Values:
        above = self.prompt.gold.levels > 0
        yield "real", int(above.sum())
        yield "real coded", (self.whole.unscored().code[above] != "").sum()
        if not self.passage:
            return
        foreign = [text for name, prompt in self.others.items() if name != "merlin" for text in prompt.texts[:300]]
        for seed in range(SPOILT_COHORTS):
            cases = constructed(
                self.prompt.texts, self.passage, foreign, self.prompts["merlin"].texts, CASES_PER_COHORT, seed
            )
            # The cases are part of the cohort, as they would be in a real file.
            texts = [text for kind in KINDS for text in cases[kind]]
            codes = self.cohort_of([*texts, *self.prompt.texts]).unscored().code[: len(texts)]
            for kind, own in zip(KINDS, codes.reshape(len(KINDS), -1), strict=True):
                yield from [(f"caught/{kind}", np.mean(own != "")), (f"named/{kind}", np.mean(own == KINDS[kind]))]

    def confidence(self) -> Values:
        prompt = self.prompt
        gold = np.array(prompt.gold.scale.points)[prompt.gold.levels]
        for design in TWO_DESIGNS:
            for number in range(self.draws if design == TWO_DESIGNS[0] else FEWER_DRAWS):
                labels = draw_labels(prompt, self.whole, *DESIGNS[design], SEED, number)
                fit = self.whole.fit(labels, SEED)
                result, routed = fit.predictions, self.routed(fit)
                rows = ~np.isin(np.arange(len(gold)), labels.rows) & (result.code == "")
                human, machine, confidence = gold[rows], result.predicted[rows], result.confidence[rows]
                before = quadratic_weighted_kappa(human, machine)
                values = {
                    "error": reliability.calibration_error(confidence, human == machine),
                    "auc": reliability.separation(confidence, human == machine),
                    "coverage": np.mean((result.low[rows] <= human) & (human <= result.high[rows])),
                    "width": np.mean(result.high[rows] - result.low[rows]) / np.ptp(prompt.gold.scale.points),
                    "gain": reliability.qwk_after_review(human, machine, routed[rows]) - before,
                    "random gain": reliability.qwk_after_random_review(human, machine, routed[rows].mean()) - before,
                }
                if number < REFITS:
                    stated = np.where(routed, ROUTED, "").astype(object)
                    stated[labels.rows] = labels.settled_roles
                    more = replace(prompt.reveal(np.flatnonzero(stated != "")), roles=tuple(stated[stated != ""]))
                    rest, again = rows & ~routed, self.whole.fit(more, SEED).scores
                    values["refit"] = quadratic_weighted_kappa(gold[rest], again[rest]) - quadratic_weighted_kappa(
                        gold[rest], result.predicted[rest]
                    )
                yield from ((f"{design}/{name}", value) for name, value in values.items())

    def saved_models(self) -> Values:
        """Warnings and codes for new essays, from a model of a small cohort and of a large one."""
        for size, number in [*((SMALL_COHORT, n) for n in range(5)), (len(self.prompt.ids) - UNSEEN, 0)]:
            order, key = self.prompt.shuffled(SEED, "cohort", number), "small" if size == SMALL_COHORT else "large"
            inside, outside = self.prompt.only(order[:size]), self.prompt.only(order[size : size + UNSEEN])
            model = self.cohort_of(inside.texts).fit(draw_labels(inside, None, "anchors", 1, SEED, number), SEED).model
            assert model
            own = model.predict(outside.texts)
            yield f"{key}/false warning", bool(Drift().add(own).warning)
            yield f"{key}/coded", np.mean(own.code[outside.gold.levels > 0] != "")
            for other in self.others.values() if number == 0 else []:
                yield f"{key}/warning", bool(Drift().add(model.predict(other.texts[:50])).warning)

    def traits(self) -> Values:
        cohorts = {"default": self.whole, "length": self.cohort(self.setup("length"))}
        for trait, (scores, scale) in self._trait_scores().items():
            rated = np.flatnonzero(~np.isnan(scores))
            gold = check_labels(self.prompt.texts, scores.tolist(), scale, str)
            part = replace(self.prompt.only(rated), gold=replace(gold, rows=np.arange(len(rated)), roles=()))
            for design, number in ((design, number) for design in TWO_DESIGNS for number in range(FEWER_DRAWS)):
                # Picks do not depend on the trait, so raters score all traits on the same essays.
                chosen = self._picks[number] if design == "100 picked" else None
                labels = draw_labels(part, None, "anchors", 1, SEED, number)
                if chosen is not None:
                    labels = part.reveal(np.flatnonzero(np.isin(rated, chosen)))
                    labels = replace(labels, roles=(SAMPLE,) * len(labels.rows))
                for method, cohort in cohorts.items():
                    fit = cohort.fit(replace(labels, rows=rated[labels.rows], trait=trait), SEED)
                    yield f"trait/{trait}/{method}/{design}", part.agreement(fit.scores[rated], labels)

    def fairness(self) -> Values:
        table, prompt = read_table(self.folder / FILES["ellipse"][0], "text"), self.prompt
        gold = np.array(prompt.gold.scale.points)[prompt.gold.levels]
        groups = {column: np.array(table.column(column), object) for column in GROUPS}
        for number in range(self.draws):
            labels = draw_labels(prompt, self.whole, "picked", 100, SEED, number)
            machine = self.whole.fit(labels, SEED).scores
            trained = {"trained": np.isin(np.arange(len(gold)), labels.rows)}
            found = validate(Sample("", prompt.gold.scale, gold[:, None], machine, trained, groups))
            for check in (check for check in found.checks if check.name.startswith("dsm:")):
                _, column, group = check.name.split(":")
                yield from [(f"{check.name}/value", check.estimate.value or 0), (f"{check.name}/n", check.n)]
                yield from ((f"{check.name}/{result}", check.result == result) for result in (PASS, "fail"))
                yield f"{check.name}/coded", np.isnan(machine[groups[column] == group]).mean()

    @cached_property
    def _picks(self) -> list[np.ndarray]:
        return [draw_labels(self.prompt, self.whole, "picked", 100, SEED, number).rows for number in range(FEWER_DRAWS)]

    def _trait_scores(self) -> dict[str, tuple[np.ndarray, Scale]]:
        if self.name == "ellipse":
            table = read_table(self.folder / FILES["ellipse"][0], "text")
            return {trait: (np.array(table.numbers(trait)), self.prompt.gold.scale) for trait in ELLIPSE_TRAITS}
        table, traits = read_table(self.folder / "asap-aes/asap_plus_plus.tsv", "essay_id"), {}
        for trait in table.header[2:]:
            score_of = dict(zip(table.column("essay_id"), table.numbers(trait), strict=True))
            if not np.isnan(scores := np.array([score_of.get(essay, np.nan) for essay in self.prompt.ids])).all():
                traits[trait] = scores, Scale(1, 6) if self.name == "asap1" else self.prompt.gold.scale
        return traits


if __name__ == "__main__":
    import measure_operations  # a worker can find the class only under its module's own name

    PARTS = dict.fromkeys(["confidence", "codes", "saved_models"], MEASURED)
    write_report(
        measure(
            measure_operations.Operations, {**PARTS, "traits": [*ASAP[:6], "ellipse"], "fairness": ["ellipse"]}, __doc__
        )
    )
