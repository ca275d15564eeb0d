"""Altered copies of cut-out leaves. The ground stays white; light and pose change."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter

from texture_app.data.cutouts import PANEL

_GREY = np.array([0.3, 0.59, 0.11], np.float32)


def alter_cutout(picture: Image.Image, rng: Generator) -> Image.Image:
    picture = picture.copy()
    picture.paste(_posed(picture.crop((0, 0, PANEL, PANEL)), rng))
    return _relit(picture.reduce(2), rng)


def _posed(leaf: Image.Image, rng: Generator) -> Image.Image:
    """Mirrored and tilted, and at times on its head, as when no petiole shows the base."""
    angle = rng.normal(0, 0.12) + np.pi * (rng.random() < 0.15)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    across, shear = rng.choice([-1, 1]) * np.exp(rng.normal(0.02, 0.07)), rng.normal(0, 0.05)
    matrix = np.array([[across, shear], [0, 1]]) @ turn
    shift = (np.eye(2) - matrix).sum(1) * PANEL / 2
    affine = np.column_stack([matrix, shift]).ravel().tolist()
    return leaf.transform(
        leaf.size, Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR, fillcolor="white"
    )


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
    tissue *= np.exp(rng.normal(0, 0.1, 3))
    if rng.random() < 0.5:
        folds = sum(_noise(rng, picture.size, cells) / cells**0.5 for cells in (3, 7, 16))
        tissue *= np.exp(rng.uniform(0, 0.4) * folds)
        tissue += rng.uniform(0, 50) * np.maximum(folds - 0.4, 0)
    tissue += rng.uniform(0, 4) * _noise(rng, picture.size, picture.width // 2)
    altered = 255 + cover[..., None] * (tissue.clip(0, 255) - 255)
    image = Image.fromarray(altered.astype(np.uint8))
    return image.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1) * (rng.random() < 0.3)))


def _noise(rng: Generator, size: tuple[int, int], cells: int) -> np.ndarray:
    coarse = Image.fromarray(rng.standard_normal((cells, cells), np.float32))
    return np.asarray(coarse.resize(size, Image.Resampling.BICUBIC))[..., None]
