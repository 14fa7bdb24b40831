import math

import numpy as np
import pytest
import torch
from scipy import stats

from students.heads import Ordinal, OrdinalHead, RegressionHead, Softmax, unimodal_log_targets
from students.network import LengthEmbedding, Network


def test_with_nu_at_one_the_ordinal_head_is_a_binomial():
    head = OrdinalHead(1, 11, tau=2)
    with torch.no_grad():
        head.linear.bias.copy_(torch.tensor([math.log(math.expm1(2)), 2 * math.log(0.3 / 0.7)]))
        probabilities = head(torch.zeros(1, 1)).exp()[0]
    np.testing.assert_allclose(probabilities, stats.binom.pmf(range(11), 10, 0.3), atol=1e-6)


def test_the_ordinal_head_has_one_peak_whatever_its_weights():
    torch.manual_seed(0)
    head = OrdinalHead(4, 9, tau=1)
    torch.nn.init.normal_(head.linear.weight)
    assert (head(torch.randn(200, 4)).diff(n=2) < 1e-4).all()


def test_the_papers_target_is_nearly_flat():
    target = unimodal_log_targets(torch.tensor([5]), 11, tau=30).exp()[0]
    assert target.argmax() == 5
    assert target.max().item() == pytest.approx(0.099, abs=6e-4)


def test_the_loss_is_kl_from_the_student_to_the_target():
    student, target = np.array([0.7, 0.2, 0.1]), np.exp([-2.0, -1.0, 0.0])
    loss = OrdinalHead(1, 3, tau=1).loss(torch.tensor(student).log()[None], torch.tensor([2]))
    assert loss.item() == pytest.approx(stats.entropy(student, target))


@pytest.mark.parametrize("head", [OrdinalHead(5, 5, tau=1), RegressionHead(5, 5)])
def test_a_fitted_head_decodes_every_level(head):
    optimiser = torch.optim.Adam(head.parameters(), 0.1)
    for _ in range(300):
        optimiser.zero_grad()
        head.loss(head(torch.eye(5)), torch.arange(5)).backward()
        optimiser.step()
    assert head.decode(head(torch.eye(5))).tolist() == [0, 1, 2, 3, 4]


def test_the_head_keeps_full_precision_under_autocast():
    class Batch:
        lengths = torch.tensor([9.0])

    class Encoder(torch.nn.Module):
        def forward(self, batch):
            return torch.ones(1, 3, dtype=torch.bfloat16)

    network = Network(Encoder(), LengthEmbedding(3, 0.3), OrdinalHead(3, 61, tau=30), 0)
    torch.nn.init.constant_(network.head.linear.weight, 0.123)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = network(Batch())
    assert torch.equal(mixed, network(Batch()))


@pytest.mark.parametrize("head", [Ordinal(None), Softmax(None), Softmax(30)])
def test_the_ablations_heads_learn_every_level(head):
    features, levels = torch.eye(5), torch.arange(5)
    built = head.build(5, 5)
    optimiser = torch.optim.Adam(built.parameters(), 0.1)
    for _ in range(300):
        optimiser.zero_grad()
        built.loss(built(features), levels).backward()
        optimiser.step()
    assert built.decode(built(features)).tolist() == levels.tolist()
    if head.tau is None:
        assert built.loss(built(features), levels).item() == pytest.approx(-built(features).diag().mean().item())
