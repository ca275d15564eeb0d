"""Random colours and textures: of tissue, of grounds, and of things that fill a picture."""

import colorsys
from functools import cache

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from texture_app.data.demo import draw_window

Size = tuple[int, int]


def noise(rng: Generator, size: Size, grain: float, stretch: float = 1) -> np.ndarray:
    """(height, width, 1) of about unit deviation."""
    cells = int(size[1] / grain / stretch) + 2, int(size[0] / grain) + 2
    coarse = Image.fromarray(rng.standard_normal(cells, np.float32))
    return np.asarray(coarse.resize(size, Image.Resampling.BICUBIC))[..., None]


def any_colour(rng: Generator) -> np.ndarray:
    return _from_hsv(rng.random(), rng.uniform(0, 0.95), rng.uniform(0.1, 1))


def leaf_colour(rng: Generator, dried: bool = False) -> np.ndarray:
    """Mostly green; else yellow, brown, red, glaucous or nearly black."""
    hue = rng.uniform(0.06, 0.2) if dried else rng.choice([0.27, 0.13, 0.02], p=[0.7, 0.2, 0.1])
    value = rng.choice([0.12, 0.3, 0.5, 0.7], p=[0.15, 0.4, 0.33, 0.12]) * rng.uniform(0.75, 1.2)
    return _from_hsv(
        (hue + rng.normal(0, 0.02 if dried else 0.06)) % 1, rng.uniform(0.15, 0.85), value
    )


def tissue(rng: Generator, size: Size, colour: np.ndarray) -> np.ndarray:
    """One of the demo's textures, with uneven light, blotches and gloss."""
    if rng.random() < 0.12:
        return colour * (1 + rng.uniform(0, 0.05) * noise(rng, size, 1))
    side = int(rng.integers(40, 257))
    grain = _grain(int(rng.integers(6))).rotate(90 * int(rng.integers(4))).crop((0, 0, side, side))
    relief = np.asarray(grain.resize((max(size),) * 2))[: size[1], : size[0], None]
    pixels = colour * (1 + rng.uniform(0.1, 1.2) * relief)
    pixels *= 1 + rng.uniform(0, 0.2) * noise(rng, size, rng.uniform(10, 90))
    for tint in (leaf_colour(rng), np.array([200, 205, 210])):
        if rng.random() < 0.25:
            share = (noise(rng, size, rng.uniform(5, 60)) - rng.uniform(0.2, 1.5)).clip(0, 0.7)
            pixels += share * (tint - pixels)
    return pixels


def ground(rng: Generator, size: Size, cream: bool = False) -> np.ndarray:
    """Paper of any colour, a scanner's lid, cloth or a table."""
    kind = 0 if cream else rng.choice(4, p=[0.35, 0.25, 0.3, 0.1])
    colour = [
        _from_hsv(rng.uniform(0.08, 0.2), rng.uniform(0, 0.2), rng.uniform(0.85, 1.08)),
        _from_hsv(rng.random(), rng.uniform(0, 0.3), rng.uniform(0.35, 0.9)),
        _from_hsv(rng.uniform(0.45, 1.17) % 1, rng.uniform(0.3, 0.9), rng.uniform(0.4, 1)),
        np.full(3, rng.uniform(3, 40)),
    ][kind]
    if not kind and rng.random() < 0.3:
        return np.full((size[1], size[0], 3), rng.uniform(240, 270))
    shade = 1 + rng.uniform(0, 0.02) * noise(rng, size, rng.uniform(1, 4))
    if not cream and rng.random() < 0.3:  # weave, grain or creases
        for grain in rng.uniform([1, 3], [3, 25]):
            shade = shade + rng.uniform(0, 0.07) * noise(rng, size, grain, rng.choice([1, 1, 25]))
    return colour * shade


def close_up(rng: Generator, size: Size) -> np.ndarray:
    """Tissue, bark, stone or clutter from edge to edge."""
    kind = rng.choice(4, p=[0.2, 0.15, 0.4, 0.25])
    if kind == 0:
        species, leaf, number = rng.integers(6, size=3).tolist()
        window = draw_window(species, leaf, number, int(rng.integers(40, 160)))
        return np.asarray(window.resize(size, Image.Resampling.BICUBIC)) * rng.uniform(0.6, 1.4, 3)
    if kind == 1:
        return tissue(rng, size, leaf_colour(rng))
    if kind == 2:
        pixels = rough(rng, size)
        if rng.random() < 0.35:  # a trunk, with glimpses of what lies behind it
            aside = np.abs(np.linspace(-1, 1, size[0])[:, None] + 0.15 * noise(rng, size, 200))
            behind = leaf_colour(rng) + 130 * noise(rng, size, rng.uniform(8, 60)).clip(-0.3, 2)
            pixels = np.where(aside > rng.uniform(0.45, 0.9), behind, pixels)
        return pixels
    canvas = Image.fromarray(rough(rng, size).clip(0, 255).astype(np.uint8))
    for _ in range(rng.integers(3, 14)):
        mask = Image.new("L", size)
        corners = rng.uniform(0, 1, 2) + rng.normal(0, 0.3, (rng.integers(3, 7), 2))
        if rng.random() < 0.5:
            ImageDraw.Draw(mask).polygon((corners * size).ravel().tolist(), 255)
        else:
            ImageDraw.Draw(mask).circle((corners[0] * size).tolist(), rng.uniform(15, 120), 255)
        shiny = any_colour(rng) * (1 + 0.3 * noise(rng, size, rng.uniform(20, 120)))
        thing = rough(rng, size) if rng.random() < 0.3 else shiny
        canvas.paste(Image.fromarray(thing.clip(0, 255).astype(np.uint8)), mask=mask)
    return np.asarray(canvas, np.float32)


def rough(rng: Generator, size: Size) -> np.ndarray:
    """Noise at many scales, with furrows and patches of lichen."""
    stretch, slope = rng.choice([1, 1, 3, 8]), rng.uniform(0, 0.6)
    relief = sum(grain**slope * noise(rng, size, grain, stretch) for grain in (1.5, 4, 10, 25, 60))
    relief = relief / np.std(relief)
    if rng.random() < 0.4:
        relief += 3 * np.abs(noise(rng, size, rng.uniform(8, 40), stretch)).clip(0, 0.6) - 1.3
    grey = _from_hsv(rng.uniform(0.03, 0.2), rng.uniform(0, 0.5), rng.uniform(0.3, 0.8))
    pixels = (grey if rng.random() < 0.7 else any_colour(rng)) * (
        1 + rng.uniform(0.1, 0.4) * relief
    )
    patches = noise(rng, size, rng.uniform(10, 80)) + 0.4 * relief > rng.uniform(0.3, 2.5)
    return pixels + 0.6 * patches * (rng.uniform(40, 230) * rng.normal(1, 0.1, 3) - pixels)


@cache
def _grain(species: int) -> Image.Image:
    light = np.asarray(draw_window(species, 0, 0, 256).convert("F"))
    return Image.fromarray(light / light.mean() - 1)


def _from_hsv(hue: float, saturation: float, value: float) -> np.ndarray:
    return 255 * np.array(colorsys.hsv_to_rgb(hue, saturation, value), np.float32)
