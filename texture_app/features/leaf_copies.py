"""Altered copies of cut-out leaves. The ground stays white; light and pose change."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter

from texture_app.data.cutouts import PANEL

_GREY = np.array([0.3, 0.59, 0.11], np.float32)


def alter_cutout(picture: Image.Image, rng: Generator) -> Image.Image:
    picture = picture.reduce(2)
    leaf = picture.crop((0, 0, PANEL // 2, PANEL // 2))
    picture.paste(_posed(leaf, rng))
    return _relit(picture, rng)


def _posed(leaf: Image.Image, rng: Generator) -> Image.Image:
    """Mirrored, tilted, curled and wavy, and at times on its head, as with no petiole."""
    from scipy import ndimage

    middle = (leaf.width - 1) / 2
    y, x = np.mgrid[: leaf.height, : leaf.width] - middle
    points = (x + 1j * y) * np.exp(1j * (rng.normal(0, 0.1) + np.pi * (rng.random() < 0.1)))
    across = points.real * rng.choice([-1, 1]) * np.exp(rng.normal(0.04, 0.08))
    waves = rng.uniform(0, 0.02) * leaf.width * _noise(rng, leaf.size, int(rng.integers(5, 12)))
    places = (
        points.imag + middle,
        across + waves[..., 0] * np.tanh(4 * abs(across) / middle) + middle,
    )
    channels = [
        ndimage.map_coordinates(channel, places, np.float32, order=3, cval=255)
        for channel in np.moveaxis(np.asarray(leaf), -1, 0)
    ]
    return Image.fromarray(np.stack(channels, -1).clip(0, 255).round().astype(np.uint8))


def _relit(picture: Image.Image, rng: Generator) -> Image.Image:
    """Light from behind shows veins and colour; from in front, gloss and the blade's folds."""
    from scipy import ndimage

    pixels = np.asarray(picture, np.float32)
    inside = ndimage.minimum_filter(pixels.min(2) < 245, 3)
    if not inside.any():
        return picture
    usual = np.median(pixels[inside], axis=0)
    cover = np.where(inside, 1, (255 - pixels.min(2)) / (255 - usual.min())).clip(0, 1)
    tissue = np.where(inside[..., None], pixels, usual)
    broad = ndimage.gaussian_filter(tissue, (*[rng.uniform(1.5, 5)] * 2, 0))
    detail = (tissue - broad) * np.exp(rng.normal(0, 0.6))
    tissue = usual + (broad - usual) * np.exp(rng.normal(0, 0.4)) + detail

    grey = (tissue @ _GREY)[..., None]
    tissue = grey + (tissue - grey) * np.exp(rng.normal(0, 0.45))
    tissue *= np.exp(rng.normal(0, 0.08, 3))
    if rng.random() < 0.6:  # leaves change colour with the season, and as they dry
        other = np.exp([rng.uniform(-0.7, 0.3), 0, rng.uniform(-1.4, -0.1)])
        tissue *= other / (other @ _GREY) * (usual @ _GREY) / (usual + 1)
    if rng.random() < 0.6:
        folds = sum(_noise(rng, picture.size, cells) / cells**0.5 for cells in (3, 7, 16))
        tissue *= np.exp(rng.uniform(0, 0.55) * folds)
        tissue += rng.uniform(0, 50) * np.maximum(folds - 0.4, 0)
    tissue += rng.uniform(0, 4) * _noise(rng, picture.size, picture.width // 2)
    altered = 255 + cover[..., None] * (tissue.clip(0, 255) - 255)
    image = Image.fromarray(altered.astype(np.uint8))
    return image.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1) * (rng.random() < 0.3)))


def _noise(rng: Generator, size: tuple[int, int], cells: int) -> np.ndarray:
    coarse = Image.fromarray(rng.standard_normal((cells, cells), np.float32))
    return np.asarray(coarse.resize(size, Image.Resampling.BICUBIC))[..., None]
