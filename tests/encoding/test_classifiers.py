import numpy as np
import pytest
import torch
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC

from texture_app.encoding.arrays import seeded, sketch, unit
from texture_app.encoding.holdout import inner_holdout
from texture_app.encoding.least_squares import fit_least_squares
from texture_app.encoding.svm import fit_one_vs_one, fit_one_vs_rest
from texture_app.encoding.weighting import weigh

CLASSES = 4


def specimens(count=40, size=300, signal=0.25, seed=0):
    """Three vectors of length one for each specimen."""
    groups = torch.arange(count).repeat_interleave(3)
    labels = groups % CLASSES
    noise = seeded(seed)
    x = signal * torch.randn(CLASSES, size, generator=seeded(99))[labels]
    x += 0.5 * torch.randn(count, size, generator=noise)[groups]
    return unit(x + torch.randn(len(x), size, generator=noise)), labels, groups


def test_least_squares_and_its_held_out_scores_equal_refitting_without_each_specimen():
    x, labels, groups = specimens()
    model, held_out = fit_least_squares(x, labels, groups, torch.full((len(x),), 0.1))
    kernel, targets = (x @ x.T + 1).double().numpy(), np.eye(CLASSES)[labels]

    def refit(train, test):
        ridge = KernelRidge(0.1, kernel="precomputed").fit(kernel[train][:, train], targets[train])
        return ridge.predict(kernel[test][:, train])

    np.testing.assert_allclose(model(x), refit(slice(None), slice(None)), atol=1e-3)
    for own in ((groups == group).numpy() for group in (0, 7, 39)):
        np.testing.assert_allclose(held_out[own], refit(~own, own), atol=1e-3)


def test_solving_in_blocks_agrees_with_one_gram_matrix():
    x, labels, groups = specimens(160, 2000, 0.15)
    ridges, new = torch.full((len(x),), 0.02), specimens(40, 2000, 0.15, seed=1)[0]
    whole, _ = fit_least_squares(x, labels, groups, ridges)
    blocks, held_out = fit_least_squares(x, labels, groups, ridges, block_rows=128)
    assert (whole(new) - blocks(new)).abs().mean() < 0.003
    assert torch.equal(whole(new).argmax(1), blocks(new).argmax(1))
    assert (held_out.argmax(1) == labels).float().mean() > 0.9


def test_the_svms_answer_as_libsvm_does():
    x, labels, _ = specimens()
    new = specimens(seed=1)[0]
    pairs = SVC(C=15, kernel="linear", break_ties=True).fit(x, labels)
    assert fit_one_vs_one(x, labels, 15)(new).argmax(1).tolist() == pairs.predict(new).tolist()
    first = SVC(C=1, kernel="linear").fit(x, labels == 0).decision_function(new)
    np.testing.assert_allclose(fit_one_vs_rest(x, labels, 1)(new)[:, 0], first, atol=1e-2)


def test_a_part_of_noise_counts_less():
    x, labels, groups = specimens(signal=0.15)
    noise = specimens(signal=0, seed=1)[0]
    grams = torch.stack([x @ x.T, noise @ noise.T]) / 2
    useful, useless = weigh(grams, labels, groups, torch.zeros_like(labels), 0.02)[0]
    assert useful > 1.2 * useless
    assert useful + useless == pytest.approx(2)


def test_a_kind_of_copy_that_misleads_counts_less():
    x, labels, groups = specimens(size=3000, signal=0.15)
    again = specimens(size=3000, signal=0.15, seed=1)[0]
    like_others = unit(again + specimens(44, 3000, 0.15, seed=2)[0][3:123])
    rows, kinds = torch.cat([x, again, like_others]), torch.arange(3).repeat_interleave(len(x))
    _, ridges = weigh((rows @ rows.T)[None], labels.repeat(3), groups.repeat(3), kinds, 0.02)
    assert ridges[0] == pytest.approx(0.02)
    assert ridges[1] < 0.7
    assert ridges[2] > 5


def test_an_inner_holdout_keeps_specimens_whole_and_every_class_in_training():
    _, labels, groups = specimens(5)
    held = inner_holdout(labels, groups, 0.5, 0)
    assert held.sum() == 3
    assert len(groups[held].unique()) == 1
    assert len(labels[~held].unique()) == CLASSES


def test_a_sketch_keeps_inner_products():
    x = specimens(size=20_000)[0]
    short = sketch(x, 4096)
    assert (short @ short.T - x @ x.T).abs().max() < 0.1
