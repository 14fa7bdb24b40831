import numpy as np
import pytest
import torch
from sklearn.neighbors import NearestNeighbors

from teachers import neighbours
from teachers.neighbours import nearest_others


def cloud(count, dimensions=8, offset=0.0):
    return torch.tensor(np.random.default_rng(0).normal(offset, 1, (count, dimensions)), dtype=torch.float32)


@pytest.mark.parametrize("offset", [0, 1000])
def test_blocked_search_matches_scikit_learn(monkeypatch, offset):
    monkeypatch.setitem(neighbours.BLOCK_ENTRIES, "cpu", 300 * 7)
    points = cloud(300, offset=offset)
    expected_distances, expected_rows = NearestNeighbors(n_neighbors=5).fit(points.double()).kneighbors()
    distances, rows = nearest_others(points, 5, "exact", 0)
    np.testing.assert_array_equal(rows, expected_rows)
    np.testing.assert_allclose(distances, expected_distances**2, rtol=1e-4)


@pytest.mark.parametrize("search", ["exact", "faiss"])
def test_a_point_among_many_copies_is_not_its_own_neighbour(search):
    if search == "faiss":
        pytest.importorskip("faiss")
    distances, rows = nearest_others(torch.ones(50, 4), 5, search, 0)
    assert rows.shape == (50, 5)
    assert not (rows == torch.arange(50)[:, None]).any()
    assert (distances == 0).all()


def test_a_large_cohort_goes_to_faiss_and_finds_nearly_all_neighbours(monkeypatch):
    pytest.importorskip("faiss")
    points = cloud(6000)
    _, exact = nearest_others(points, 20, "auto", 6000)
    monkeypatch.delattr(neighbours, "exact_search")
    _, found = nearest_others(points, 20, "auto", 5999)
    assert (found[:, :, None] == exact[:, None, :]).any(dim=1).float().mean() > 0.98


def test_neighbours_that_faiss_misses_are_infinitely_far(monkeypatch):
    pytest.importorskip("faiss")
    monkeypatch.setattr(neighbours, "FAISS_PROBES", 1)
    distances, rows = nearest_others(cloud(400), 100, "faiss", 0)
    assert distances.isinf().any()
    assert rows.min() >= 0
