"""The one place where responses, ratings and predictions meet. It knows no files."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from teachers.ranking import Ranking
from tgod.cells import plain_cell
from tgod.engine.code_names import code_without_text
from tgod.engine.cohort import Cohort
from tgod.engine.labels import ANCHOR, AUDIT, OTHER, ROUTED, SAMPLE, Labels
from tgod.engine.model_folder import Models, check_can_save
from tgod.engine.predictions import Drift
from tgod.errors import CannotFit, TgodError
from tgod.review.diagnosis import report_diagnosis
from tgod.review.group import PromptGroup
from tgod.review.policy import RoutingPolicy
from tgod.review.precedents import Precedents, from_history, with_precedents
from tgod.review.queue import Request
from tgod.review.ratings import Rating, additions, timestamp
from tgod.review.responses import Response
from tgod.review.results import HUMAN, HUMAN_CODE, UNRESOLVED, Record, Result, derive
from tgod.review.setup import Setup
from tgod.scale import Scale
from tgod.text.essays import is_scorable
from tgod.text.key import key_points
from tgod.text.task import Task, ZeroMeans
from tgod.views.usage import language_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Assumption:
    """Something that the user did not say, and that was judged from the data."""

    prompt: str
    trait: str
    setting: str  # scale, role or language
    value: str


def traits_of(models: Models) -> tuple[str, ...]:
    each = [(trait, *model.settings.get("unfitted", [])) for own in models.values() for trait, model in own.items()]
    return tuple(dict.fromkeys(trait for own in each for trait in own))


def tasks_of_models(prompts: Iterable[str], models: Models, zero_means: ZeroMeans | None) -> dict[str, Task]:
    traits, tasks = dict.fromkeys(traits_of(models)), {}
    for prompt in prompts:
        if prompt and "" in models:
            raise TgodError(f"The saved model is for a single prompt, so it has nothing for {prompt!r}.")
        own = models.get(prompt, {})
        known: Any = next((model.settings.get("task", {}) for model in own.values()), {})
        task = Task(traits | {trait: model.scale for trait, model in own.items()}, **known)
        tasks[prompt] = replace(task, zero_means=zero_means or task.zero_means)
    return tasks


def _check_any_can_fit(groups: Sequence[PromptGroup], any_can: bool) -> None:
    if not any_can:
        raise next(problem for group in groups for problem in group.unfitted.values())


class Project:
    def __init__(
        self,
        responses: Iterable[Response],
        tasks: Mapping[str, Task],
        policy: RoutingPolicy,
        records: Mapping[str, Record] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """`tasks` are by prompt. `records` and `options` are those of a project that was stored."""
        self.responses = {response.key: response for response in responses}
        self.records = {
            key: (records or {}).get(key) or Record(code=code_without_text(response.text))
            for key, response in self.responses.items()
        }
        self.groups = {prompt: PromptGroup(prompt, task, policy) for prompt, task in tasks.items()}
        for key, response in self.responses.items():
            self.groups[response.prompt].responses.append(response)
            self.groups[response.prompt].records.append(self.records[key])
        self.policy, self.options, self.assumptions = policy, dict(options or {}), list[Assumption]()
        # Scored responses from elsewhere, which teach and are not stored: to the same prompts, and to others.
        self.anchors: Project | None = None
        self.history: Project | None = None

    @classmethod
    def for_models(
        cls,
        responses: Sequence[Response],
        models: Models,
        review: Mapping[str, Any],
        zero_means: ZeroMeans | None = None,
    ) -> Project:
        """With the tasks and the routing policy that these models remember, after any changes in `review`."""
        tasks = tasks_of_models({response.prompt: None for response in responses}, models, zero_means)
        settings = next(model.settings for own in models.values() for model in own.values())
        policy = RoutingPolicy.of(settings.get("review", {}) | review)
        return cls(responses, tasks, policy, options=settings.get("options"))

    @property
    def ratings(self) -> list[Rating]:
        """The log. Nothing is ever changed in it or taken from it."""
        return [rating for record in self.records.values() for rating in record.ratings]

    def prompts(self) -> list[PromptGroup]:
        """Where prompts have names, the blank rows that name none are left aside."""
        return [group for name, group in self.groups.items() if group.responses and (name or len(self.groups) == 1)]

    def only(self, prompt: str) -> Project:
        """One prompt as a project of its own, which shares these records."""
        group = self.groups[prompt]
        responses = [response._replace(prompt="") for response in group.responses]
        project = Project(responses, {"": group.task}, self.policy, self.records, self.options)
        project.groups[""].diagnoses, project.groups[""].unfitted = group.diagnoses, group.unfitted
        project.assumptions = [replace(own, prompt="") for own in self.assumptions if own.prompt == prompt]
        return project

    def pick(self, count: int, setup: Setup) -> list[Request]:
        """For each prompt, the responses most worth a human's score."""
        if count < 1:
            raise TgodError(f"Cannot pick {count} essays.")
        self.check_inputs(setup)
        requests, history = [], self.precedents(setup)
        for group in map(self.with_anchors, self.prompts()):
            taken = [row for row, record in enumerate(group.records) if record.ratings or record.reason == AUDIT]
            trait = next(iter(group.task.scales))
            try:
                with group.naming(""):
                    rows = group.cohort(setup, trait).pick(count, setup.seed, taken, history.get(trait, [])).tolist()
            except CannotFit:  # too few to rank, so any will do
                rows = [row for row, text in enumerate(group.texts) if is_scorable(text) and row not in taken][:count]
            if len(rows) < count:
                where = group.name and f" for prompt {group.name}"
                log.info(
                    "Only %d different responses%s have no score or code yet, so all are picked.", len(rows), where
                )
            scales = {trait: own for trait, own in group.task.scales.items() if own} or group.task.scales
            requests += [Request(group.responses[row], SAMPLE, scales) for row in rows]
        if not requests:
            raise TgodError("There is nothing left to pick: every response has a score or a code.")
        return requests

    def rate(self, ratings: Iterable[Rating], may_be_means: bool = False) -> list[Rating]:
        """Add one source's ratings, all or none, and return those that were new.

        A gradebook's scores `may_be_means` of several raters'. One rater's score is a point of the scale.
        """
        batch = list(ratings)
        for rating in batch:
            self.groups[self.responses[rating.response].prompt].check_scales([rating], may_be_means)
        known = {rating.response: self.records[rating.response].ratings for rating in batch}
        added = additions(known, batch, self.scale_of)
        for rating in added:
            record = self.records[rating.response]
            if not record.reason and self.policy.reviews(record.code):
                record.reason = record.code
            # What the project asked for comes first, in case a rater has edited the sheet's role.
            if not record.reason and rating.role == AUDIT:
                record.reason = AUDIT
            role = AUDIT if record.reason == AUDIT else ROUTED if record.reason else rating.role
            record.ratings += (replace(rating, role=role),)
            if (engine := record.predictions.get(rating.trait)) and not engine.trained_as:
                record.before_review.setdefault(rating.trait, engine.score)
        return added

    def override(self, key: str, trait: str, score: float | None, code: str, rater: str, reason: str) -> None:
        """Correct a final score, as after an appeal or a typo. What it replaces stays in the log."""
        if not (rater.strip() and reason.strip()):
            raise TgodError("An override needs the name of who made it, and a reason.")
        about: dict[str, Any] = {"rater": rater, "time": timestamp(), "kind": "override", "note": reason}
        self.rate([Rating(response=key, trait=trait, score=score, code=code, saw_engine=True, **about)])

    def fit(self, setup: Setup, to_save: bool = False) -> Models:
        """Learn from the ratings, and score and route every response. Without a student there are no models."""
        self.check_inputs(setup)
        groups = list(map(self.with_anchors, self.prompts()))
        plans = [(group, self._labels(group, setup, to_save)) for group in groups]  # all before any long work
        self.options, models = dict(setup.options), Models()
        _check_any_can_fit(groups, any(labels for _, labels in plans))
        for group, plan in with_precedents(plans, self.precedents(setup), setup):
            fits = {}
            for trait, (cohort, labels) in plan.items():
                with group.trying(trait):
                    report_diagnosis(fit := cohort.fit(labels, setup.seed), group.responses, group.part(trait))
                    group.note_scores_before_review(cohort, trait, labels, setup.seed)
                    fits[trait] = fit
            if fits:
                self._note_language(group, cohort)
                group.leave_to_humans(group.unfitted)
                models[group.name] = group.adopt(fits, setup.seed, setup.options)
            self.groups[group.name].diagnoses = group.diagnoses if fits else {}
        _check_any_can_fit(groups, bool(models))
        for group in groups:
            group.leave_to_humans(group.unfitted)
            for problem in dict.fromkeys(group.unfitted.values()):
                log.warning("%s Until then, its responses go to review.", problem)
        return models

    def apply(self, models: Models, drifts: dict[str, Drift]) -> None:
        """Score and route with saved models. `drifts`, by prompt, carries on from one part of a file to the next."""
        for group in self.groups.values():
            if group.name in models:
                with group.naming(""):
                    group.apply(models[group.name], drifts.setdefault(group.name, Drift()))
            elif group.name:
                group.leave_to_humans(group.task.scales)

    def scale_of(self, rating: Rating) -> Scale | None:
        return self._task(rating.response).scales[rating.trait]

    def results(self) -> dict[str, Result]:
        return {key: derive(record, self._task(key).scales, self.policy) for key, record in self.records.items()}

    def queue(self) -> list[Request]:
        """The responses that wait for a first rating."""
        return self._requests(lambda _, result, trait: trait in result.waiting, unrated=True)

    def second_ratings(self) -> list[Request]:
        """The responses whose score rests on one rater, other than anchors."""

        def single(record: Record, result: Result, trait: str) -> bool:
            kinds = [rating.kind for rating in record.ratings if rating.trait == trait and rating.kind != "repeat"]
            own = result.traits[trait]
            return kinds == ["rating"] and own.source in (HUMAN, HUMAN_CODE) and own.human_role != ANCHOR

        return self._requests(single)

    def disputes(self) -> list[Request]:
        """The responses that wait for a third rater."""
        return self._requests(lambda _, result, trait: result.traits[trait].source == UNRESOLVED)

    def _requests(self, wanted: Callable[[Record, Result, str], bool], unrated: bool = False) -> list[Request]:
        requests = []
        for key, record in self.records.items():
            if not (record.ratings or unrated):
                continue
            result = derive(record, scales := self._task(key).scales, self.policy)
            if own := {trait: scale for trait, scale in scales.items() if wanted(record, result, trait)}:
                role = result.traits[next(iter(own))].human_role or (AUDIT if record.reason == AUDIT else ROUTED)
                raters = frozenset(rating.rater for rating in record.ratings if rating.trait in own)
                requests.append(Request(self.responses[key], role.replace(OTHER, ""), own, raters))
        return requests

    def with_anchors(self, group: PromptGroup) -> PromptGroup:
        found = self.anchors.prompts() if self.anchors else []
        # Anchors that name no prompt are for the only one.
        names = {plain_cell(group.name), *[""] * (len(self.prompts()) == 1)} if found else set()
        return group.joined_by(next((own for own in found if plain_cell(own.name) in names), None))

    def precedents(self, setup: Setup) -> Precedents:
        """What the history teaches."""
        return from_history(self.history.prompts(), self.prompts(), setup) if self.history else {}

    def check_inputs(self, setup: Setup) -> None:
        if self.anchors and not any(self.with_anchors(group).anchors for group in self.prompts()):
            raise TgodError("None of the anchors is a scored response that names one of these prompts.")
        for group in self.prompts():
            task = group.task
            given = {"a key": task.key, "signals": task.signals, "a judge": setup.judge, "a history": self.history}
            if (unused := [name for name, own in given.items() if own]) and not setup.method.takes_more_inputs:
                raise TgodError(
                    f"The method {setup.method.name!r} has no use for {unused[0]}. Use the default, or fast."
                )
            with group.naming(""):
                if task.key is None:
                    raise TgodError("The key is no longer at hand. Give it again.", "key")
                if task.key and not key_points(task.key):
                    raise TgodError("The key has no words.")
                if task.rubric and not setup.judge:
                    raise TgodError("Only a judge reads the rubric. Name one.", "judge")
                if setup.judge and not task.rubric.strip():
                    raise TgodError("The judge needs a rubric. Give one.", "rubric")

    def _task(self, key: str) -> Task:
        return self.groups[self.responses[key].prompt].task

    def _labels(self, group: PromptGroup, setup: Setup, to_save: bool) -> dict[str, Labels]:
        ranks, task = isinstance(setup.method.teacher, Ranking), group.task
        if task.distribution is not None and not ranks:
            raise TgodError(f"The method {setup.method.name!r} has no use for a score distribution.")
        if to_save:
            check_can_save(setup.method.student)
        if to_save and task.passage is None:
            raise TgodError(
                "The passage is no longer at hand, so the model would miss copies. Give it again.", "prompt"
            )
        ratings = [rating for record in group.records for rating in record.ratings]  # the anchors' too
        group.check_scales(ratings, may_be_means=True)
        labels, stated = group.labels(), {t: own if t in group.unfitted else None for t, own in task.scales.items()}
        scales = stated | {trait: own.scale for trait, own in labels.items()}
        group.task = self.groups[group.name].task = replace(task, scales=scales)
        group.check_scales(ratings, may_be_means=True)
        for trait, own in labels.items():
            if not task.scales[trait]:
                self.assumptions.append(Assumption(group.name, trait, "scale", str(own.scale)))
                log.info("Scale %s, inferred from the human scores. If the rubric differs, give its scale.", own.scale)
            if not len(own.rows):
                log.warning(
                    "The scores%s are provisional: they rest on the key, and on no human score.",
                    group.part(trait) and f" for {group.part(trait)}",
                )
            if own.unstated.any():
                self.assumptions.append(Assumption(group.name, trait, "role", own.assumed_role))
            if own.unstated.any() and ranks:
                kind = "anchors, chosen by score" if own.assumed_role == ANCHOR else "a sample, chosen blind"
                advice = "If that is wrong, give them the role anchor or sample."
                log.info("Taking %d human scores as %s. %s", own.unstated.sum(), kind, advice)
        return labels

    def _note_language(self, group: PromptGroup, cohort: Cohort) -> None:
        if cohort.coder and cohort.coder.settings.language == "auto":
            self.assumptions.append(Assumption(group.name, "", "language", language := language_of(cohort.coder.state)))
            if language != "en":
                log.info("Language: %s, judged from the essays. If that is wrong, give the language.", language)
