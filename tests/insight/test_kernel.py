import numpy as np
import torch
from PIL import Image

from texture_app.data.collection import read_collection
from texture_app.encoding.arrays import seeded
from texture_app.insight.kernel import factor_kernel
from texture_app.insight.twins import Twins


def test_the_factor_is_exact_for_few_images_and_close_for_many(monkeypatch):
    noise = seeded(0)
    x = torch.randn(200, 20, generator=noise) @ torch.randn(20, 500, generator=noise)
    x += 0.5 * torch.randn(x.shape, generator=noise)
    x[1] = x[0]
    exact = x @ x.T / x.square().sum(1).mean()
    points, _ = factor_kernel(x)
    torch.testing.assert_close(points @ points.T, exact, atol=1e-3, rtol=0)

    monkeypatch.setattr("texture_app.insight.kernel.EXACT_IMAGES", 100)
    monkeypatch.setattr("texture_app.insight.kernel.LANDMARKS", 64)
    points, diagonal = factor_kernel(x)
    assert points.shape == (200, 64)
    torch.testing.assert_close((points @ points.T).triu(1), exact.triu(1), atol=0.05, rtol=0)
    torch.testing.assert_close(diagonal, exact.diagonal(), atol=1e-3, rtol=0)


def test_a_turned_twin_is_found_however_far_apart_the_two_are_listed(tmp_path):
    pictures = np.random.default_rng(0).integers(256, size=(257, 32, 32, 3), dtype=np.uint8)
    pictures[-1] = np.rot90(pictures[3])[::-1] * 0.8
    for number, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(tmp_path / f"{number:03}.png")
    assert Twins().among(read_collection(tmp_path).samples) == [(3, 256)]
