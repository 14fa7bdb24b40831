import numpy as np
import pytest

from tgod import Scorer, TgodError
from tgod.cache import Cache
from tgod.files import replacing


@pytest.fixture
def lengths():
    def compute(texts, advance):
        compute.asked.append(texts)
        return np.array([[len(text)] for text in texts], np.float32)

    compute.asked = []
    return compute


def test_only_new_texts_and_new_settings_are_computed(tmp_path, lengths):
    cache = Cache(tmp_path)
    cache.per_text("settings", ["a", "bb", "a"], lengths, "Counting")
    assert cache.per_text("settings", ["ccc", "bb", "a"], lengths, "Counting").tolist() == [[3], [2], [1]]
    cache.per_text("other settings", ["a"], lengths, "Counting")
    assert lengths.asked == [["a", "bb"], ["ccc"], ["a"]]


@pytest.mark.parametrize("damage", [lambda data: data[:20], lambda data: data[:-36] + b"\xff" * 4 + data[-32:]])
def test_a_damaged_entry_is_computed_again(tmp_path, lengths, damage):
    cache = Cache(tmp_path)
    cache.per_text("settings", ["abc"], lengths, "Counting")
    cache.whole("key", lambda: np.zeros(20))
    for entry in tmp_path.rglob("*.safetensors"):
        entry.write_bytes(damage(entry.read_bytes()))
    assert cache.per_text("settings", ["abc"], lengths, "Counting").tolist() == [[3]]
    assert cache.whole("key", lambda: np.ones(20)).sum() == 20
    assert len(lengths.asked) == 2


def test_a_failed_write_leaves_the_earlier_file_and_no_litter(tmp_path):
    target = tmp_path / "scored.csv"
    target.write_text("earlier")

    def fill_the_disk():
        with replacing(target) as draft:
            draft.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(TgodError, match=r"scored\.csv: No space left"):
        fill_the_disk()
    assert target.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [target]


def test_a_replaced_file_stays_private(tmp_path):
    target = tmp_path / "scored.csv"
    target.touch(mode=0o600)
    with replacing(target) as draft:
        draft.write_text("new")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_read_only_cache_is_read_and_does_not_stop_the_work(tmp_path, monkeypatch, caplog):
    def lengths(texts, advance):
        asked.extend(texts)
        return np.array([[len(text)] for text in texts], float)

    cache, asked = Cache(tmp_path / "cache"), []
    cache.per_text("key", ["a"], lengths, "Reading")
    before = sorted(cache.folder.rglob("*"))
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions do not hold for root
    for _ in range(2):
        assert cache.per_text("key", ["a", "bb"], lengths, "Reading").tolist() == [[1], [2]]
    assert (asked, sorted(cache.folder.rglob("*"))) == (["a", "bb"], before)
    assert caplog.text.count("Cannot write to the cache") == 1


def test_neither_a_cache_that_cannot_be_made_nor_finders_file_stops_a_model(example, tmp_path):
    (tmp_path / "file").touch()
    scorer = Scorer("fast", overrides=[f"cache_dir={tmp_path}/file/cache"]).fit(*example)
    (tmp_path / "model").mkdir()
    for _ in range(2):
        (tmp_path / "model/.DS_Store").touch()
        scorer.save(tmp_path / "model")
    np.testing.assert_array_equal(Scorer.load(tmp_path / "model").predict(example[0]), scorer.transduction_)
