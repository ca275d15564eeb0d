import math

import numpy as np
import pytest
import torch
from scipy.linalg import sqrtm
from scipy.stats import multivariate_normal
from skimage.feature import fisher_vector
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from texture_app.encoding.arrays import inner_products
from texture_app.encoding.covariance import covariance_vectors, matrix_root
from texture_app.encoding.fisher import fisher_vectors
from texture_app.encoding.gmm import Mixture, fit_mixture, with_squares
from texture_app.encoding.reduction import REDUCTIONS, fit_pca

K, D = 4, 6


@pytest.fixture
def points():
    rng = np.random.default_rng(0)
    centres, spreads = rng.normal(0, 2, (K, D)), rng.uniform(0.5, 1.5, (K, D))
    which = rng.integers(K, size=3000)
    return (centres[which] + spreads[which] * rng.normal(size=(3000, D))).astype(np.float32)


@pytest.fixture
def reference(points):
    return GaussianMixture(K, covariance_type="diag", random_state=0).fit(points.astype(float))


def as_mixture(gmm):
    return Mixture(*(torch.tensor(a).float() for a in (gmm.weights_, gmm.means_, gmm.covariances_)))


def test_fisher_vector_equals_a_loop_over_equations_12_to_15(points, reference):
    x, w, mean = points[:40], reference.weights_, reference.means_
    sigma = np.sqrt(reference.covariances_)
    d_weight, d_mean, d_sigma = np.zeros(K), np.zeros((K, D)), np.zeros((K, D))
    for point in x:
        joint = [w[k] * multivariate_normal.pdf(point, mean[k], sigma[k] ** 2) for k in range(K)]
        for k in range(K):
            gamma, z = joint[k] / sum(joint), (point - mean[k]) / sigma[k]
            d_weight[k] += (gamma - w[k]) / (len(x) * math.sqrt(w[k]))
            d_mean[k] += gamma * z / (len(x) * math.sqrt(w[k]))
            d_sigma[k] += gamma * (z**2 - 1) / (len(x) * math.sqrt(2 * w[k]))

    found = fisher_vectors(torch.tensor(x)[None], as_mixture(reference))[0]
    expected = np.concatenate([d_weight, d_mean.ravel(), d_sigma.ravel()])
    np.testing.assert_allclose(found, expected, atol=1e-4)
    without = fisher_vectors(torch.tensor(x)[None], as_mixture(reference), weight_terms=False)[0]
    assert torch.equal(without, found[K:])


def test_fisher_vectors_equal_scikit_images_but_for_the_sign_of_the_deviations(points, reference):
    images = points[:150].reshape(3, 50, D)
    expected = np.stack([fisher_vector(image, reference) for image in images])
    expected[:, K + K * D :] *= -1
    found = fisher_vectors(torch.tensor(images), as_mixture(reference))
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_mixture_is_as_likely_as_scikit_learns(points, reference):
    powers = with_squares(torch.tensor(points))
    same = as_mixture(reference).log_joint(powers).logsumexp(1)
    np.testing.assert_allclose(same, reference.score_samples(points), atol=1e-3)
    fitted = fit_mixture(torch.tensor(points), K).log_joint(powers).logsumexp(1).mean()
    assert fitted == pytest.approx(reference.score(points), abs=0.02)


def test_more_gaussians_than_distinct_descriptors_stay_finite():
    blank = torch.ones(5, D)
    assert fisher_vectors(blank[None], fit_mixture(blank, 16)).isfinite().all()


def test_pca_finds_scikit_learns_axes(points):
    found = fit_pca(torch.tensor(points), 3)(torch.tensor(points))
    np.testing.assert_allclose(found.abs(), abs(PCA(3).fit_transform(points)), atol=1e-2)


@pytest.mark.parametrize(("name", "expected"), [("average", [2, 5]), ("max", [3, 8])])
def test_pooling_reduces_neighbouring_channels(name, expected):
    x = torch.tensor([[[1.0, 3, 8, 2]]])
    assert REDUCTIONS[name](x[0], 2)(x).tolist() == [[expected]]


def test_newton_schulz_converges_to_the_matrix_root(points):
    covariance = np.cov(points.T)
    found = matrix_root(torch.tensor(covariance)[None].float(), steps=15)[0]
    np.testing.assert_allclose(found, sqrtm(covariance / np.linalg.norm(covariance)), atol=1e-3)


def test_the_steps_that_ship_come_near_the_root_of_a_spectrum_like_a_layers():
    axes, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(64, 64)))
    values = np.arange(1, 65) ** -0.5  # as after the partial whitening
    values /= np.linalg.norm(values)
    found = matrix_root(torch.tensor(axes * values @ axes.T)[None].float())[0].numpy()
    exact = axes * np.sqrt(values) @ axes.T
    assert np.linalg.norm(found - exact) < 0.08 * np.linalg.norm(exact)  # three steps miss by 0.2
    roots, inverse = values, np.ones(64)
    for _ in range(4):  # the same iteration on each eigenvalue alone
        correction = 1.5 - 0.5 * inverse * roots
        roots, inverse = roots * correction, inverse * correction
    np.testing.assert_allclose(found, axes * roots @ axes.T, atol=1e-5)


def test_covariance_pooling_ignores_order_and_offset(points):
    x = torch.tensor(points[:100])[None]
    torch.testing.assert_close(covariance_vectors(x), covariance_vectors(x.flip(1) + 3))


def test_inner_products_in_tiles_equal_the_plain_product():
    a = torch.randn(450, 2100).half()
    for b in (a, a[:7]):
        torch.testing.assert_close(inner_products(a, b), a.float() @ b.float().T, atol=0.01, rtol=0)
