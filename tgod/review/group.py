"""The responses to one prompt: their ratings go to the engine, and its predictions come back and are routed."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from teachers.base import Diagnosis
from tgod.engine.code_names import PROMPT_COPY
from tgod.engine.cohort import Cohort, Fit, ScoredPrompt
from tgod.engine.labels import ANCHOR, AUDIT, ROUTED, SAMPLE, Labels, check_on_scale, looks_like_anchors
from tgod.engine.model import Model
from tgod.engine.predictions import Drift, Predictions
from tgod.errors import CannotFit, TgodError
from tgod.files import digest
from tgod.judge.question import Question
from tgod.review.labels import training_labels
from tgod.review.policy import RoutingPolicy, audit_lots
from tgod.review.ratings import Rating
from tgod.review.responses import Response, text_part
from tgod.review.results import ENGINE, HUMAN_CODE, PROVISIONAL, UNFITTED, Prediction, Record, Result, derive
from tgod.review.routing import route_cohort, route_new
from tgod.review.setup import Setup
from tgod.review.zeros import question_zeros
from tgod.text.task import Task

LEAST_SAMPLE = 30


@dataclass
class PromptGroup:
    name: str
    task: Task
    policy: RoutingPolicy
    responses: list[Response] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    diagnoses: dict[str, Diagnosis | None] = field(default_factory=dict)  # of the last fit, by trait
    unfitted: dict[str, CannotFit] = field(default_factory=dict)  # why that fit left a trait out
    anchors: int = 0  # so many of the last responses are not part of the cohort, and only teach

    @property
    def texts(self) -> list[str]:
        return [response.text for response in self.responses]

    @property
    def keys(self) -> list[str]:
        return [response.key for response in self.responses]

    @property
    def signals(self) -> np.ndarray:
        """(responses, S). An anchor may have none."""
        blank = (np.nan,) * len(self.task.signals)
        return np.array([own.signals or blank for own in self.responses], float).reshape(
            len(self.responses), len(blank)
        )

    def joined_by(self, anchors: PromptGroup | None) -> PromptGroup:
        """For a fit. It shares this group's records."""
        rated = [(anchors.responses[row], anchors.records[row]) for row in anchors.scored_rows()] if anchors else []
        responses = [own._replace(key=f"{text_part(own.key)}-a{digest(own.key)[:8]}") for own, _ in rated]
        ratings, roles = [rating for _, record in rated for rating in record.ratings], {}
        for trait, scale in self.task.scales.items():
            scores = [rating.score for rating in ratings if rating.trait == trait and rating.score is not None]
            # Last year's whole cohort is a sample, and shows how the scores are spread.
            is_even = len(scores) < LEAST_SAMPLE or looks_like_anchors(scores, scale.n_levels if scale else None)
            roles[trait] = ANCHOR if is_even else SAMPLE
        records = [
            Record(
                tuple(replace(r, role=r.role if r.role in (ANCHOR, SAMPLE) else roles[r.trait]) for r in own.ratings)
            )
            for _, own in rated
        ]
        return replace(self, responses=self.responses + responses, records=self.records + records, anchors=len(rated))

    def check_scales(self, ratings: Iterable[Rating], may_be_means: bool) -> None:
        for rating in ratings:
            if (scale := self.task.scales[rating.trait]) and rating.score is not None and rating.score not in scale:
                names = (own.name for own in self.responses if own.key == rating.response)
                with self.naming(rating.trait):
                    if not (may_be_means and scale.is_mean(rating.score)):
                        check_on_scale(rating.score, scale, rating.place or next(names, "An anchor"))

    def scored_rows(self) -> list[int]:
        return [row for row, result in self.rated().items() if result.is_scored]

    def rated(self) -> dict[int, Result]:
        """By row, the results of those that have any rating."""
        return {row: derive(r, self.task.scales, self.policy) for row, r in enumerate(self.records) if r.ratings}

    def labels(self) -> dict[str, Labels]:
        """By trait, for those that can be fitted. A rubric may have a trait on some prompts only."""
        self.unfitted.clear()
        results, labels = self.rated(), {}
        by_key = bool(self.task.key) and not self.scored_rows()
        for trait in self.task.scales:
            if not self.name or by_key or any(result.traits[trait].human is not None for result in results.values()):
                with self.trying(trait):
                    if self.task.zero_means is None:
                        question_zeros(self.texts, self.records, trait)
                    labels[trait] = training_labels(self.responses, self.records, results, trait, self.task)
        if not (labels or self.unfitted):
            problem = CannotFit(f"The prompt {self.name} has no human scores. Score some, or let tgod pick them.")
            self.unfitted.update(dict.fromkeys(self.task.scales, problem))
        return labels

    def labels_of(self, trait: str) -> Labels:
        if trait not in (labels := self.labels()):
            raise self.unfitted[trait]
        return labels[trait]

    def cohort(self, setup: Setup, trait: str = "", history: ScoredPrompt | None = None) -> Cohort:
        """An audit's ratings stand, but teach nothing. Only a judge reads each `trait` differently."""
        # Without the passage a copy cannot be checked again, and it must not get a score for that.
        codes = [r.code if r.code == PROMPT_COPY and self.task.passage is None else "" for r in self.records]
        scored, audited = list[int](), list[int]()
        for row, result in self.rated().items():
            in_audit = self.records[row].reason == AUDIT
            if result.is_scored:
                (audited if in_audit else scored).append(row)
                codes[row] = ""
            elif not in_audit and any(own.source == HUMAN_CODE for own in result.traits.values()):
                codes[row] = result.code
        known: dict[str, Any] = {"codes": codes, "scored": scored, "audited": audited}
        known |= {"keys": self.keys, "key": self.task.key or "", "size": len(self.responses) - self.anchors}
        outside = np.column_stack([self.signals, *self._judged(setup, trait)])
        if getattr(setup.method.teacher, "outside_alone", False) and not outside.size:
            raise TgodError(f"The method {setup.method.name!r} needs a judge or a signal column.")
        passage = self.task.passage or ""
        return Cohort(self.texts, setup.method, setup.runtime, passage, history, outside=outside, **known)

    def _judged(self, setup: Setup, trait: str) -> list[np.ndarray]:
        """It is shown no score from the cohort, so its answers hold through a refit and never echo a label."""
        if not setup.judge:
            return []
        if not (scale := self.task.scales[trait]):
            raise TgodError("The judge needs the scale. Give it.", "scale")
        scores = {row: result.traits[trait].human for row, result in self.rated().items()}
        size, task = len(self.responses) - self.anchors, self.task
        examples = [(self.responses[row].text, own) for row, own in scores.items() if row >= size and own is not None]
        question = Question(task.rubric, scale, trait, task.passage or "", task.key or "", examples)
        return [setup.judge.scores(question, self.texts, setup.runtime)]

    def adopt(self, fits: Mapping[str, Fit], seed: int, options: Mapping[str, Any]) -> dict[str, Model]:
        """Put these fits' predictions on record and route them. Returns their models, ready to do the same."""
        keys, self.diagnoses = self.keys, {trait: fit.diagnosis for trait, fit in fits.items()}
        copies = Counter(map(text_part, keys))
        trained_on, ids = {}, {}
        for trait, fit in fits.items():
            labels, points = fit.labels, fit.labels.scale.points
            roles = dict(zip(labels.rows.tolist(), labels.settled_roles.tolist(), strict=True))
            trained_on[trait] = {
                keys[row] if copies[text_part(keys[row])] > 1 else text_part(keys[row]): (points[level], role)
                for (row, role), level in zip(roles.items(), labels.levels, strict=True)
            }
            given = [np.sort(column[~np.isnan(column)]).tolist() for column in (fit.scores, fit.predictions.confidence)]
            ids[trait] = "m" + digest([trained_on[trait], given])[:11]  # the letter keeps it text in a spreadsheet
            self._record(trait, fit.predictions, ids[trait], roles, bool(roles))
        gains = {trait: fit.predictions.gain for trait, fit in fits.items()}
        thresholds = route_cohort(self.records, audit_lots(keys, seed), gains, self.policy)
        task = {name: value for name, value in vars(self.task).items() if name != "scales"}
        settings: dict[str, Any] = {"task": task, "review": self.policy.changes, "options": dict(options)}
        settings |= {"unfitted": list(self.unfitted)} if self.unfitted else {}
        return {
            t: replace(fit.model, id=ids[t], trained_on=trained_on[t], thresholds=thresholds[t], settings=settings)
            for t, fit in fits.items()
            if fit.model
        }

    def apply(self, models: Mapping[str, Model], drift: Drift) -> None:
        """Score and route with saved models. `drift` has seen the responses that came before these in their file."""
        results, keys, found = self.rated(), self.keys, []
        self.leave_to_humans(own for model in models.values() for own in model.settings.get("unfitted", []))
        for trait, model in models.items():
            if self.task.zero_means is None and not drift.written:
                question_zeros(self.texts, self.records, trait)
            roles = {row: label[1] for row, key in enumerate(keys) if (label := model.training_label(key))}
            # Under other ids, which of several identical texts trained the model shows only by its score.
            by_score: dict[Any, str] = {(text_part(key), own[0]): own[1] for key, own in model.trained_on.items()}
            for row, result in results.items():
                roles.setdefault(row, by_score.get((text_part(keys[row]), result.traits[trait].human), ""))
            found.append(model.predict(self.texts, self.scored_rows(), self.signals))
            self._record(trait, found[-1], model.id, roles, model.provenance.human_scores > 0)
        lots, gain = audit_lots(keys, model.provenance.seed), np.mean([own.gain for own in found], axis=0)
        route_new(self.records, lots, gain, self.policy, list(models.values()), drift.written)
        drift.add(found[0])

    def note_scores_before_review(self, cohort: Cohort, trait: str, labels: Labels, seed: int) -> None:
        """For ratings that came straight from a queue: the scores that the engine gives without the routed ones."""
        rated = [(row, r) for row, r in enumerate(self.records) if r.ratings and r.role(trait) in (ROUTED, AUDIT)]
        lacking, kept = [(row, r) for row, r in rated if trait not in r.before_review], labels.settled_roles != ROUTED
        if lacking and len(set(labels.levels[kept])) > 1:
            earlier = replace(
                labels, rows=labels.rows[kept], levels=labels.levels[kept], roles=tuple(labels.settled_roles[kept])
            )
            first = cohort.fit(earlier, seed, labels.rows[~kept].tolist())
            for row, record in lacking:
                record.before_review[trait] = None if np.isnan(first.scores[row]) else float(first.scores[row])

    def part(self, trait: str) -> str:
        return ", ".join(filter(None, [self.name and f"prompt {self.name}", trait]))

    @contextmanager
    def naming(self, trait: str) -> Iterator[None]:
        part = self.part(trait)
        try:
            yield
        except TgodError as error:
            raise type(error)(f"For {part}: {error}" if part else str(error), error.setting) from error

    @contextmanager
    def trying(self, *traits: str) -> Iterator[None]:
        """Work on these traits, which are left out of the fit if they have too little to learn from."""
        try:
            with self.naming(traits[0] if len(traits) == 1 else ""):
                yield
        except CannotFit as error:
            self.unfitted.update(dict.fromkeys(traits, error))

    def leave_to_humans(self, traits: Iterable[str]) -> None:
        for trait, record in itertools.product(traits, self.records):
            record.predictions[trait] = UNFITTED

    def _record(self, trait: str, found: Predictions, model: str, roles: Mapping[int, str], taught: bool) -> None:
        numbers = np.column_stack([found.predicted, found.confidence, found.low, found.high])
        rows = np.where(np.isnan(numbers), np.array(None), numbers).tolist()
        for row, (record, code, own) in enumerate(zip(self.records, found.code, rows, strict=True)):
            about = [model, roles.get(row, ""), ENGINE if taught else PROVISIONAL, found.flag[row]]
            record.predictions[trait], record.code = Prediction._make([*own, *about]), code
