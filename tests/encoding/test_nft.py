import torch

from texture_app.encoding.arrays import seeded
from texture_app.encoding.networks import Objective, train_networks
from texture_app.encoding.nft import block_columns, fit_block_ensemble
from texture_app.encoding.scg import minimise

LABELS = torch.arange(90) % 3
HELD_OUT = torch.arange(90) >= 72


def blocks(count):
    centres = torch.randn(count, 3, 8, generator=seeded(0))
    return centres[:, LABELS] + torch.randn(count, 90, 8, generator=seeded(1))


def test_one_batched_network_equals_the_same_network_trained_alone():
    x, objective = blocks(5), Objective((8, 4), LABELS, HELD_OUT, 8)
    together = train_networks(x, objective, range(5))
    untrained = train_networks(x, Objective((8, 4), LABELS, HELD_OUT, 0), range(5))
    for at in range(5):
        alone = train_networks(x[at : at + 1], objective, [at])
        torch.testing.assert_close(alone.parameters[0], together.parameters[at], atol=0.02, rtol=0)
        assert (together.parameters[at] - untrained.parameters[at]).abs().max() > 0.2
    assert (together(x).argmax(2) == LABELS).float().mean() > 0.8


def test_conjugate_gradient_solves_a_quadratic_in_about_as_many_steps_as_it_has_unknowns():
    curvature = torch.tensor([[1.0, 10, 100], [50, 2, 7]])

    def loss(w, problems):
        return (curvature[problems] * (w - 1) ** 2).sum(1)

    found = minimise(loss, loss, torch.zeros(2, 3), steps=6)
    torch.testing.assert_close(found, torch.ones(2, 3), atol=1e-2, rtol=0)


def test_blocks_never_straddle_two_parts():
    assert block_columns([3, 4], 2).tolist() == [[0, 1], [2, -1], [3, 4], [5, 6]]


def test_the_transform_is_the_second_layer_before_its_tanh_at_length_one():
    x = blocks(2).transpose(0, 1).flatten(1)
    ensemble = fit_block_ensemble(
        x, block_columns([16], 8), Objective((8, 4), LABELS, HELD_OUT, 5), 0
    )
    networks = ensemble.networks
    w1, b1, w2, b2 = networks.parameters[1].split([64, 8, 32, 4])
    scaled = (x[:, 8:] - networks.centre[1]) * networks.gain[1]
    v = torch.tanh(scaled @ w1.view(8, 8) + b1) @ w2.view(8, 4) + b2
    torch.testing.assert_close(ensemble(x)[:, 4:], v / v.norm(dim=1, keepdim=True))
    torch.testing.assert_close(torch.stack(scaled.aminmax()), torch.tensor([-1.0, 1]))
