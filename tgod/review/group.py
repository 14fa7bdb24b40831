"""The responses to one prompt: their ratings go to the engine, and its predictions come back and are routed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tgod.engine.code_names import NO_RESPONSE, PROMPT_COPY
from tgod.engine.cohort import Cohort, Fit, ScoredPrompt
from tgod.engine.labels import AUDIT, ROUTED, Labels
from tgod.engine.method import Method
from tgod.engine.model import Model
from tgod.engine.predictions import Predictions
from tgod.errors import TgodError
from tgod.files import digest
from tgod.review.labels import training_labels
from tgod.review.responses import Response, text_part
from tgod.review.results import HUMAN_CODE, Prediction, Record, Result, derive
from tgod.review.routing import FIRST, LOW_CONFIDENCE, RoutingPolicy, audit_lots
from tgod.runtime import Runtime
from tgod.text.task import Task

# With fewer responses left to the engine, a model takes its threshold from the human-scored ones too.
LEAST_FOR_THRESHOLD = 5


@dataclass
class PromptGroup:
    name: str
    task: Task
    policy: RoutingPolicy
    responses: list[Response] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)

    @property
    def texts(self) -> list[str]:
        return [response.text for response in self.responses]

    @property
    def keys(self) -> list[str]:
        return [response.key for response in self.responses]

    def rated(self) -> dict[int, Result]:
        """By row, the results of those that have any rating."""
        return {row: derive(r, self.task.scales, self.policy) for row, r in enumerate(self.records) if r.ratings}

    def labels(self) -> dict[str, Labels]:
        """By trait. A rubric may have a trait on some prompts only."""
        results, labels = self.rated(), {}
        for trait in self.task.scales:
            if not self.name or any(result.traits[trait].human is not None for result in results.values()):
                with self.naming(trait):
                    labels[trait] = training_labels(self.responses, self.records, results, trait, self.task)
        if not labels:
            raise TgodError(f"The prompt {self.name} has no human scores. Score some, or let tgod pick them.")
        return labels

    def cohort(self, method: Method, runtime: Runtime, history: ScoredPrompt | None = None) -> Cohort:
        """An audit's ratings stand, but teach nothing."""
        # Without the passage a copy cannot be checked again, and it must not get a score for that.
        codes = [PROMPT_COPY * (self.task.passage is None and record.code == PROMPT_COPY) for record in self.records]
        scored, audited = list[int](), list[int]()
        for row, result in self.rated().items():
            in_audit = self.records[row].reason == AUDIT
            if _is_scored(result):
                (audited if in_audit else scored).append(row)
                codes[row] = ""
            elif not in_audit and any(own.source == HUMAN_CODE for own in result.traits.values()):
                codes[row] = result.code
        known: dict[str, Any] = {"codes": codes, "scored": scored, "audited": audited}
        with self.naming(""):
            return Cohort(self.texts, method, runtime, self.task.passage or "", history, keys=self.keys, **known)

    def adopt(self, fits: Mapping[str, Fit], seed: int, options: Mapping[str, Any]) -> dict[str, Model]:
        """Put these fits' predictions on record and route them. Their models come back able to route others alike."""
        texts = list(map(text_part, self.keys))
        copies = Counter(texts)
        names = [key if copies[text] > 1 else text for key, text in zip(self.keys, texts, strict=True)]
        own: dict[str, dict[str, Any]] = {}
        for trait, fit in fits.items():
            labels, confidence = fit.labels, fit.predictions.confidence
            roles = dict(zip(labels.rows.tolist(), labels.settled_roles.tolist(), strict=True))
            scores = np.array(labels.scale.points)[labels.levels].tolist()
            trained_on = {names[row]: (score, roles[row]) for row, score in zip(roles, scores, strict=True)}
            given = [np.sort(column[~np.isnan(column)]).tolist() for column in (fit.scores, confidence)]
            own[trait] = {"id": "m" + digest([trained_on, given])[:11], "trained_on": trained_on}
            self._record(trait, fit.predictions, own[trait]["id"], roles)

        lots, written = audit_lots(self.keys, seed), np.array([record.code != NO_RESPONSE for record in self.records])
        exceptions = self.policy.audit_exceptions(lots[written])
        confidence = np.mean([fit.predictions.confidence for fit in fits.values()], axis=0)
        candidates = self._draw(self.policy.in_audit(lots, exceptions), 0)
        # Ratings from earlier rounds have used up their part of the share, so that the loop comes to an end.
        reasons = np.array(
            [r.reason or LOW_CONFIDENCE * any(x.role == ROUTED for x in r.ratings) for r in self.records]
        )
        responses = int((candidates | np.isin(reasons, [AUDIT, FIRST, LOW_CONFIDENCE])).sum())
        cutoff = self.policy.cutoff(confidence[candidates], responses, int((reasons == LOW_CONFIDENCE).sum()))
        self._route(candidates & (confidence < cutoff), LOW_CONFIDENCE)

        usual = (candidates | np.isin(reasons, [FIRST, LOW_CONFIDENCE])) & ~np.isnan(confidence)
        if usual.sum() < LEAST_FOR_THRESHOLD:
            responses = (usual := ~np.isnan(confidence)).sum()
        shared = {"mean_confidences": np.sort(confidence[usual]), "responses": np.array([responses])}
        task = {name: value for name, value in vars(self.task).items() if name != "scales"}
        return {
            trait: replace(
                fit.model,
                **own[trait],
                thresholds=shared | {"confidences": np.sort(fit.predictions.confidence[usual]), "audit": exceptions},
                settings={"task": task, "review": self.policy.changes, "options": dict(options)},
            )
            for trait, fit in fits.items()
            if fit.model
        }

    def apply(self, models: Mapping[str, Model], earlier: int) -> dict[str, Predictions]:
        """Score and route by the models' own thresholds. `earlier` responses came before these, in the same file."""
        results, keys, found = self.rated(), self.keys, {}
        for trait, model in models.items():
            roles = {row: label[1] for row, key in enumerate(keys) if (label := model.training_label(key))}
            # Under other ids, which of several identical texts trained the model shows only by its score.
            by_score: dict[Any, str] = {
                (text_part(key), score): role for key, (score, role) in model.trained_on.items()
            }
            for row, result in results.items():
                roles.setdefault(row, by_score.get((text_part(keys[row]), result.traits[trait].human), ""))
            found[trait] = model.predict(self.texts, [row for row, result in results.items() if _is_scored(result)])
            self._record(trait, found[trait], model.id, roles)

        first, audit_share = next(iter(models.values())), self.policy.changes.get("audit_share")
        thresholds = first.thresholds
        unchanged = first.settings.get("review", {}).get("audit_share") == audit_share and "audit" in thresholds
        lots = audit_lots(self.keys, first.provenance.seed)
        candidates = self._draw(self.policy.in_audit(lots, thresholds["audit"] if unchanged else lots[:0]), earlier)
        usual = np.mean([model.thresholds["confidences"] for model in models.values()], axis=0)
        if len(models) > 1 and "mean_confidences" in thresholds:
            usual = thresholds["mean_confidences"]
        confidence = np.mean([predictions.confidence for predictions in found.values()], axis=0)
        self._route(candidates & (confidence < self.policy.cutoff(usual, thresholds["responses"][0])), LOW_CONFIDENCE)
        return found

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

    @contextmanager
    def naming(self, trait: str) -> Iterator[None]:
        part = ", ".join(filter(None, [self.name and f"prompt {self.name}", trait]))
        try:
            yield
        except TgodError as error:
            raise TgodError(f"For {part}: {error}" if part else str(error), error.setting) from error

    def _record(self, trait: str, found: Predictions, model: str, roles: Mapping[int, str]) -> None:
        numbers = np.column_stack([found.predicted, found.confidence, found.low, found.high])
        rows = np.where(np.isnan(numbers), np.array(None), numbers).tolist()
        for row, (record, code, own) in enumerate(zip(self.records, found.code, rows, strict=True)):
            record.predictions[trait], record.code = Prediction._make([*own, model, roles.get(row, "")]), code

    def _draw(self, in_audit: np.ndarray, earlier: int) -> np.ndarray:
        """Route the audit and the first responses, and say which others could go for their low confidence.

        These two stay chosen through a refit, since their sheets may be out with the raters.
        """
        untouched, candidates = np.zeros((2, len(self.records)), bool)
        for row, record in enumerate(self.records):
            if record.reason not in (AUDIT, FIRST) and not record.ratings:
                record.reason = ""
            seen = {rating.trait for rating in record.ratings} | {
                t for t, p in record.predictions.items() if p.trained_as
            }
            free = not (record.reason or record.code or any(rating.role == ROUTED for rating in record.ratings))
            untouched[row], candidates[row] = free and not seen, free and not seen >= record.predictions.keys()
        early = earlier + np.cumsum([record.code != NO_RESPONSE for record in self.records]) <= self.policy.first
        self._route(candidates & early, FIRST)
        self._route(untouched & in_audit, AUDIT)
        return candidates & ~early & ~(untouched & in_audit)

    def _route(self, chosen: np.ndarray, reason: str) -> None:
        for row in np.flatnonzero(chosen):
            self.records[row].reason = reason


def _is_scored(result: Result) -> bool:
    return any(own.human is not None for own in result.traits.values())
