import numpy as np
import pytest

from tgod.tables.table import read_table
from tgod.text.essays import Essays, hash_strings
from tgod.text.language import detect_language
from tgod.text.ngrams import Ngrams, common_ngrams
from tgod.views.ngram_topics import NgramTopics
from tgod.views.signals import SIGNALS, WritingSignals

VIEW = WritingSignals(list(SIGNALS), "en", screening=True)
PLAIN = (
    "The school should build a garden because students would learn about plants. It would also help the "
    "cafeteria, and the old parking lot is not used by many cars. Teachers could take their classes outside."
)


@pytest.fixture(scope="module")
def measure(example):
    # Signals are clipped to the cohort's range, so the cohort needs a run-on sentence of its own.
    state = VIEW.fit(Essays([*example[0], example[0][0].replace(".", ",") * 2]), None)
    return lambda text: dict(zip(SIGNALS, VIEW.transform(state, Essays([text]), None)[0], strict=True))


def test_ngrams_stay_inside_their_essay_and_are_counted_once_in_each():
    essays = Essays(["a b a b", "a b", "b a b c", "a"])
    pairs = Ngrams.of(essays, 2)
    assert pairs.owners.tolist() == [0, 0, 0, 1, 2, 2, 2]
    assert pairs.values_in(*common_ngrams(essays, 2)).tolist() == [3, 0, 3, 3, 0, 3, 0]


def test_words_are_counted_without_punctuation_or_masks(measure):
    assert measure("The garden, @PERSON1, is good!")["words"] ** 2 == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize(
    ("worse", "signal"),
    [
        (PLAIN.replace("because", "becuaze").replace("cafeteria", "cafiteeria"), "spelling"),
        (PLAIN.lower(), "capitals"),
        (PLAIN.replace(".", " and then"), "sentence_control"),
        (PLAIN.replace(",", ""), "commas"),
        (PLAIN.replace("garden", "thing").replace("parking", "big"), "key_words"),
        (" ".join(reversed(PLAIN.split())), "key_phrases"),
    ],
)
def test_each_flaw_lowers_its_signal(measure, worse, signal):
    assert measure(worse)[signal] < measure(PLAIN)[signal]


@pytest.mark.parametrize("more", [PLAIN, "ubiquitous ephemeral juxtaposition"])
def test_repeats_and_stray_rare_words_add_nothing(measure, more):
    before, after = measure(PLAIN), measure(f"{PLAIN} {more}")
    assert all(after[signal] <= before[signal] for signal in ("words", "amount", "vocabulary", "rare_words"))


@pytest.mark.parametrize("view", [VIEW, NgramTopics(200, 8000)], ids=["signals", "ngrams"])
def test_a_vector_depends_on_its_own_text_alone(view, example):
    state = view.fit(Essays(example[0]), None)
    texts = [*example[0][:8], "🙂", "?", "x"]
    together = view.transform(state, Essays(texts), None)
    assert np.isfinite(together).all()
    np.testing.assert_array_equal(together, [view.transform(state, Essays([text]), None)[0] for text in texts])


@pytest.mark.parametrize("view", [VIEW, NgramTopics(200, 8000)], ids=["signals", "ngrams"])
def test_a_name_in_two_essays_leaves_no_hash_behind(view, example):
    state = view.fit(Essays([*example[0], "Zebulon likes it", "I am Zebulon"]), None)
    stored = np.concatenate([array for key, array in state.items() if key.endswith("hashes")])
    assert np.isin(hash_strings(["garden", "zebulon", " zeb"]), stored).tolist() == [True, False, False]


def test_the_language_is_judged_from_the_essays(example, merlin):
    assert detect_language(Essays(example[0])) == "en"
    assert detect_language(Essays(read_table(merlin, "text").column("text")[:50])) == "de"
    assert detect_language(Essays(["qqq zxqv wqqk", "qqq jjqx"])) == "none"
