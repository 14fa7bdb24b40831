import pytest

from tgod.text.essays import Essays, is_scorable


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("I don’t know. It's “late!” Go", ["i do n't know .", 'it \'s " late ! "', "go"]),
        ("Title\r\nIt cost 3.50", ["title", "it cost 3 . 50"]),
        ("我来。你去", ["我 来 。", "你 去"]),
        ("हिन्दी भाषा। 🙂", ["हिन्दी भाषा ।", "🙂"]),
    ],
)
def test_sentences_and_words(text, sentences):
    assert [" ".join(tokens) for tokens in Essays([text]).sentences[0]] == sentences


def test_a_term_is_common_by_essays_and_not_by_repeats():
    essays = Essays(["Zed zed zed the", "the zed", "the end"])
    assert [term for term in essays.terms if essays.is_common(term)] == ["the"]


def test_only_visible_text_is_scorable():
    assert [is_scorable(text) for text in ("", " \n\xa0", "\u200b", "0", "🙂")] == [False, False, False, True, True]
