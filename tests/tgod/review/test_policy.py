import numpy as np
import pytest

from tgod.review.policy import RoutingPolicy, audit_lots
from tgod.text.essays import text_key

TEXTS = [text_key(f"essay {number}") for number in range(100)]


def test_the_cutoff_leaves_the_share_above_it_less_what_is_spent():
    policy, gains = RoutingPolicy.of({"share": 0.1}), np.linspace(0.9, 0.1, 95)
    assert [np.sum(gains > policy.cutoff(gains, 100, spent)) for spent in (0, 4, 20)] == [10, 6, 0]
    assert RoutingPolicy.of({"share": 1}).cutoff(gains, 100) == -np.inf


def test_a_cohort_has_exactly_its_share_in_the_audit_and_new_responses_have_it_on_average():
    policy, own, new = RoutingPolicy.of({"audit_share": 0.05}), [], []
    for seed in range(400):
        exceptions = policy.audit_exceptions(lots := audit_lots(TEXTS, seed))
        own.append(policy.in_audit(lots, exceptions))
        new.append(policy.in_audit(audit_lots([text_key(f"new {text}") for text in TEXTS], seed), exceptions))
    assert set(np.sum(own, axis=1)) == {5}
    assert 0.01 < np.mean(own, axis=0).min() < np.mean(own, axis=0).max() < 0.1
    assert np.mean(new) == pytest.approx(0.05, abs=0.005)
