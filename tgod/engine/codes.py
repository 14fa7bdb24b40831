"""Condition codes: responses that should get no score."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Annotated

import numpy as np
import regex
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from scipy import sparse

from tgod.cache import Cache
from tgod.engine.code_names import CODES, DUPLICATE_TEXT, NON_SPECIFIC, NOT_ENOUGH_DATA, PROMPT_COPY
from tgod.engine.topic import LEAST_COHORT, fit_topic, known_share, misfit, topicality, word_order
from tgod.source_code import code_digest
from tgod.text.essays import Essays, text_hashes, wording_hashes
from tgod.text.language import check_language, detect_language
from tgod.text.ngrams import Ngrams, positions_in
from tgod.views.base import State
from tgod.views.screening import REPEATED_RUN, repeated_tokens

Share = Annotated[float, Field(ge=0, le=1)]
_NAMES = ("", *CODES)
COPIED_RUN = 5
# In a cohort such as source code, which has few everyday words, the bar is this share of its median.
SHARE_OF_USUAL_KNOWN = 0.5

_REFUSAL = regex.compile(
    r"\b(?:idk|dunno|(?<!\b(?:has|(?<!\bi )had|they have) )no (?:idea|clue|comment)"
    r"|i (?:refuse|give up|quit|forgot|hate (?:this|writing|tests?))"
    r"|i(?: really| just)? (?:do ?n[o'’]?t|did ?n[o'’]?t) (?:know|care|get|understand|remember|read|want to|feel like)"
    r"|(?:wo ?n['’]?t|will not|not going to|not gonna|can ?n?o?['’]?t|not) "
    r"(?:be )?(?:answer|writ|do(?:ing)? (?:this|it))"
    r"|(?:this|it)(?: test| question)? is (?:so |really )?(?:stupid|dumb|boring|pointless|too hard|a waste))",
    regex.IGNORECASE,
)


@dataclass(frozen=True)
class CodeSettings:
    enabled: bool
    language: str
    least_words: NonNegativeFloat
    least_share_of_median: Share
    most_repeated: Share
    most_copied: Share
    least_on_topic: Share
    least_known_words: Share
    least_word_order: float
    refusal_words: NonNegativeFloat
    # The defaults are for saved models that have no such setting.
    off_topic_spreads: NonNegativeFloat = 3
    repeated_run: PositiveInt = REPEATED_RUN
    brief_words: NonNegativeFloat = 0
    most_misfit: NonNegativeFloat = 3
    one_topic: PositiveFloat = 0.35

    def apply(
        self, essays: Essays, cache: Cache, human_codes: Sequence[str] = (), scored: Sequence[int] = ()
    ) -> tuple[Coder | None, np.ndarray]:
        """Learn what this cohort is like, and code it. A human's code stands, even with the engine's codes off."""
        given = np.array(human_codes or [""] * len(essays), object)
        if not self.enabled:
            return None, given
        check_language(self.language)
        key: list[object] = ["condition codes", code_digest(Coder), asdict(self), essays.passage, essays.digest]
        coder = Coder(self, cache.arrays(key, lambda: self._state(essays.sample())))
        if examples := np.flatnonzero(given == NON_SPECIFIC).tolist():
            coder = coder.learning_from(essays, examples, scored)
            key += [examples, list(scored)]
        found = cache.whole([*key, "found"], lambda: np.array([_NAMES.index(code) for code in coder.codes(essays)]))
        return coder, np.where(given == "", np.array(_NAMES, object)[found], given)

    def _state(self, essays: Essays) -> State:
        # Copies of one non-answer must not make it the topic.
        essays = essays.only(list({text: row for row, text in enumerate(essays.texts)}.values()))
        language = detect_language(essays) if self.language == "auto" else self.language
        passage = _word_runs(Essays([essays.passage])).distinct if essays.passage.strip() else np.empty(0, "<u8")

        def state_of(cohort: Essays) -> State:
            return (topic := fit_topic(cohort, language)) | {
                "known": np.median(known_share(topic, cohort))[None],
                "passage": passage,
                "median": np.median(cohort.word_counts)[None],
                "exempt": text_hashes([]),
            }

        first = state_of(essays)
        sound = np.flatnonzero(Coder(self, first).codes(essays) == "")
        return state_of(essays.only(sound)) if LEAST_COHORT <= len(sound) < len(essays) else first


@dataclass(frozen=True)
class Coder:
    settings: CodeSettings
    state: State  # no text: words and runs of them are hashes

    def codes(self, essays: Essays) -> np.ndarray:
        """A code or "" for each response, which depends on the state and on its own text alone."""
        return np.concatenate([self._codes(batch) for batch in essays.batches()])

    def _codes(self, essays: Essays) -> np.ndarray:
        limits, state, words = self.settings, self.state, essays.word_counts
        (median,), sizes = state["median"], essays.split.sizes
        # Where most answers are a word or two, those are enough.
        least = max(min(limits.least_words, (median - limits.brief_words) / 3), limits.least_share_of_median * median)
        repeated = np.bincount(essays.owners, repeated_tokens(essays, limits.repeated_run), len(essays)) / sizes
        least_known = min(limits.least_known_words, SHARE_OF_USUAL_KNOWN * state.get("known", [1])[0])
        # A right answer of a few words can be in other words than everyone else's, or all misspelt.
        telling = (words > limits.brief_words) | (median > 2 * limits.brief_words)
        on_topic, spread = topicality(state, essays)
        off_topic = on_topic < min(limits.least_on_topic, np.exp(-limits.off_topic_spreads * spread))
        # A story can do without the key words, but its other words still resemble the cohort's.
        if "fit" in state and len(
            rows := np.flatnonzero((words > limits.refusal_words) & (on_topic < limits.least_on_topic))
        ):
            off_topic[rows] = (
                misfit(state, essays.only(rows)) > limits.most_misfit * max(1, spread / limits.one_topic) ** 2
            )
        non_specific = (
            telling & off_topic
            | telling & (known_share(state, essays) < least_known)
            | (word_order(state, essays) < limits.least_word_order)
            | self._refuses(essays, on_topic)
            | (self._likeness_to_coded(essays) > 0)
        )
        codes = np.select(
            [words < least, repeated > limits.most_repeated, self._copied(essays) > limits.most_copied, non_specific],
            [NOT_ENOUGH_DATA, DUPLICATE_TEXT, PROMPT_COPY, NON_SPECIFIC],
            "",
        ).astype(object)
        coded = np.flatnonzero(codes != "")
        texts = [essays.texts[row] for row in coded]
        codes[coded[np.isin([text_hashes(texts), wording_hashes(texts)], state["exempt"]).any(axis=0)]] = ""
        return codes

    def exempting(self, texts: Sequence[str]) -> Coder:
        """A human has scored these, so they are never coded."""
        return replace(self, state=self.state | {"exempt": np.unique(wording_hashes(texts))})

    def learning_from(self, essays: Essays, coded: Sequence[int], scored: Sequence[int]) -> Coder:
        """Also code the responses that are worded like those which humans coded Non Specific."""
        from sklearn.linear_model import LogisticRegression

        if not 0 < len(coded) < len(essays) / 2 or not len(self.state["1.hashes"]):
            return self
        # The others are mostly sound, so they all stand as the opposite examples.
        features, is_coded = self._wording(essays), np.isin(np.arange(len(essays)), coded)
        model = LogisticRegression(class_weight="balanced").fit(features, is_coded)
        likeness = model.decision_function(features)
        bar = max([likeness[is_coded].mean() / 4, *likeness[list(scored)]])
        learnt = np.append(model.coef_[0], model.intercept_[0] - bar - 1e-9)
        return replace(self, state=self.state | {"learnt": learnt})

    def _likeness_to_coded(self, essays: Essays) -> np.ndarray:
        if "learnt" not in self.state:
            return np.zeros(len(essays))
        return self._wording(essays) @ self.state["learnt"][:-1] + self.state["learnt"][-1]

    def _wording(self, essays: Essays) -> sparse.csr_matrix:
        """Unit rows over the cohort's common words, where rarer ones count for more."""
        from sklearn.preprocessing import normalize

        columns = positions_in(self.state["1.hashes"], essays.term_hashes)
        terms = np.flatnonzero(columns >= 0).astype(np.int32)
        uses: np.ndarray = self.state["1.uses"][columns[terms]]
        rarity = np.log(self.state["size"][1] / uses)
        spread = sparse.csr_matrix((rarity, (terms, columns[terms])), (len(columns), len(self.state["1.hashes"])))
        return normalize(sparse.csr_matrix(essays.term_counts > 0, dtype=float) @ spread)

    def _refuses(self, essays: Essays, on_topic: np.ndarray) -> np.ndarray:
        """Real answers say "I don't know" too, but go on, and on the topic."""
        short = np.flatnonzero((essays.word_counts <= self.settings.refusal_words) & (on_topic <= 1))
        return np.isin(np.arange(len(essays)), [row for row in short if _REFUSAL.search(essays.texts[row])])

    def _copied(self, essays: Essays) -> np.ndarray:
        """The share of each response's words that lie in a run from the passage."""
        if not len(self.state["passage"]):
            return np.zeros(len(essays))
        runs, is_word = _word_runs(essays), essays.is_word[essays.tokens]
        copied = np.zeros(is_word.sum())
        copied[runs.starts[np.isin(runs.distinct, self.state["passage"])[runs.ids], None] + np.arange(COPIED_RUN)] = 1
        return np.bincount(essays.owners[is_word], copied, len(essays)) / (essays.term_counts @ essays.is_word).clip(
            min=1
        )


def _word_runs(essays: Essays) -> Ngrams:
    """Copying seldom keeps the punctuation."""
    is_word = essays.is_word[essays.tokens]
    return Ngrams.among(essays.term_hashes[essays.tokens[is_word]], essays.owners[is_word], COPIED_RUN)
