import pytest
import torch

from texture_app.encoding.arrays import seeded, unit
from texture_app.encoding.neighbours import fit_neighbour_autoencoder

CLASSES, SIZE = 6, 4000


def images(specimens, each, seed, nuisance=0.3):
    """Species hidden under noise, and under a few strong nuisances such as exposure."""
    fixed, noise = seeded(99), seeded(seed)
    centres, nuisances = (torch.randn(n, SIZE, generator=fixed) for n in (CLASSES, 12))
    groups = torch.arange(specimens).repeat_interleave(each)
    labels = groups % CLASSES
    x = 0.4 * centres[labels] + 0.3 * torch.randn(specimens, SIZE, generator=noise)[groups]
    # Without siblings, a nuisance can be told only where neighbours are mostly right.
    x += nuisance * torch.randn(len(x), 12, generator=noise) @ nuisances
    return 1 + (x + torch.randn(len(x), SIZE, generator=noise)) / 100, labels, groups


def errors_from_one_image_each(known, labels, new, truth):
    first = torch.stack([known[labels == label][0] for label in range(CLASSES)])
    return int((torch.cdist(new, first).argmin(1) != truth).sum())


@pytest.mark.parametrize(("each", "junk", "nuisance"), [(3, 0, 0.3), (1, 0, 0.17), (3, 30, 0.3)])
def test_the_code_names_new_images_far_better_than_the_vectors(each, junk, nuisance):
    x, labels, groups = images(240 // each, each, 0, nuisance)
    new, truth, _ = images(300, 1, 1, nuisance)
    pool = torch.cat([x, torch.randn(junk, SIZE, generator=seeded(2))])
    groups = torch.cat([groups, 1000 + torch.arange(junk)])
    autoencoder, codes = fit_neighbour_autoencoder(pool, torch.arange(len(pool)), groups)
    before = errors_from_one_image_each(x, labels, new, truth)
    after = errors_from_one_image_each(codes[: len(x)], labels, autoencoder(new), truth)
    assert before > 30
    assert after < before / 3


def test_rows_that_are_left_out_teach_nothing():
    x, _, groups = images(30, 3, 0)
    rows = torch.arange(60)
    first, codes = fit_neighbour_autoencoder(x, rows, groups)
    second, _ = fit_neighbour_autoencoder(x[rows], rows, groups[rows])
    torch.testing.assert_close(first(x), second(x))
    torch.testing.assert_close(codes[60:], first(x[60:]))


@pytest.mark.parametrize("x", [torch.ones(9, 20), unit(torch.eye(2, 20))], ids=["blank", "two"])
@pytest.mark.parametrize("specimens", [1, 9])
def test_a_pool_with_nothing_to_teach_gives_finite_codes(x, specimens):
    rows = torch.arange(len(x))
    assert fit_neighbour_autoencoder(x, rows, rows % specimens)[1].isfinite().all()
