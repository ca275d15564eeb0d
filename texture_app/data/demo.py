"""Synthetic leaf windows, so that the whole job can be tried with no data at hand."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from texture_app.storage import atomic_write, cache_folder

LEAVES, WINDOWS = 6, 3
_FOLDER = "synthetic-demo-2"  # renumber when the drawing changes
_FINE = 2  # strokes are drawn this much larger, then shrunk, to smooth them
_LEAF_SPREAD = 0.13  # how much a trait varies from leaf to leaf, as a share of its value


@dataclass(frozen=True)
class _Species:
    name: str
    colour: tuple[int, int, int]
    areole: float  # the width of the islands between the finest veins, in pixels
    stretch: float  # of the islands along the main veins
    vein_gap: float
    vein_light: float
    hairs: float  # to a window of 128 px
    glands: float


# The first two pairs differ by little more than their leaves do.
_SPECIES = (
    _Species("Synthetica reticulata", (72, 116, 50), 15, 1.1, 80, 0.55, 0, 0),
    _Species("Synthetica similis", (74, 117, 50), 20, 1.25, 80, 0.5, 0, 0),
    _Species("Synthetica pilosa", (92, 124, 72), 21, 1.3, 64, 0.32, 75, 0),
    _Species("Synthetica hirsuta", (92, 123, 70), 19, 1.3, 64, 0.3, 150, 0),
    _Species("Synthetica parallela", (98, 138, 54), 9, 5, 19, 0.35, 0, 0),
    _Species("Synthetica punctata", (54, 96, 56), 26, 1.4, 100, 0.25, 0, 45),
)


def demo_folder() -> Path:
    """A folder for each species, and in it one for each leaf. Only missing files are drawn."""
    folder = cache_folder() / _FOLDER
    for species, leaf, window in product(range(len(_SPECIES)), range(LEAVES), range(WINDOWS)):
        path = folder / _SPECIES[species].name / f"leaf {leaf + 1}" / f"window {window + 1}.png"
        if not (path.is_file() and path.read_bytes()[-8:-4] == b"IEND"):
            with atomic_write(path, durable=False) as scratch:
                draw_window(species, leaf, window).save(scratch, "PNG", compress_level=1)
    return folder


def is_demo(folder: Path) -> bool:
    return folder.resolve().is_relative_to((cache_folder() / _FOLDER).resolve())


def draw_window(species: int, leaf: int, window: int, size: int = 128) -> Image.Image:
    """The same numbers, counted from 0, always give the same picture. Species go up to 5."""
    kind = _SPECIES[species]
    of_leaf = np.random.default_rng([species, leaf])
    areole, vein_gap, vein_light, hairs, glands = np.array(
        [kind.areole, kind.vein_gap, kind.vein_light, kind.hairs, kind.glands]
    ) * np.exp(of_leaf.normal(0, _LEAF_SPREAD, 5))
    colour = np.array(kind.colour) * of_leaf.normal(1, 0.07) * of_leaf.normal(1, 0.035, 3)

    rng = np.random.default_rng([species, leaf, window + 1])
    angle = rng.uniform(0, np.pi)
    y, x = np.mgrid[:size, :size].astype(np.float32)
    x, y = (v + 3 * _noise(rng, size, 48) + 0.7 * _noise(rng, size, 9) for v in (x, y))
    along = x * np.cos(angle) + y * np.sin(angle)
    across = y * np.cos(angle) - x * np.sin(angle) + rng.uniform(0, vein_gap)

    to_main = np.abs(across % vein_gap - vein_gap / 2)
    main = np.exp(-((to_main / (0.7 + vein_gap / 45)) ** 2))
    to_minor = _to_cell_wall(rng, along / kind.stretch, across, areole)
    to_veinlet = _to_cell_wall(rng, along / kind.stretch, across, areole / 2.4)
    minor = np.exp(-((to_minor / 1.5) ** 2))
    veins = np.maximum.reduce([1.5 * main, 0.8 * minor, 0.3 * np.exp(-(to_veinlet**2))])

    relief = np.tanh(np.minimum(to_minor / areole, to_main / 14) * 2)
    shade = 1 + 0.3 * np.gradient(relief, axis=0) - 0.08 * relief
    shade += 0.05 * _noise(rng, size, 50) + 0.035 * _noise(rng, size, 2.5)  # mottle and cells
    pixels = colour * shade[..., None] + (vein_light * veins)[..., None] * (105, 95, 55)

    area = (size / 128) ** 2
    for layer, tint in (
        (_glands(rng, size, rng.poisson(glands * area)), (176, 168, 84)),
        (_hairs(rng, size, rng.poisson(hairs * area), angle), (222, 228, 204)),
    ):
        pixels += layer[..., None] * (tint - pixels)
    pixels += rng.normal(0, 2, pixels.shape)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _noise(rng: np.random.Generator, size: int, grain: float) -> np.ndarray:
    coarse = rng.standard_normal((int(size / grain) + 2,) * 2, np.float32)
    return np.asarray(Image.fromarray(coarse).resize((size, size), Image.Resampling.BICUBIC))


def _to_cell_wall(
    rng: np.random.Generator, x: np.ndarray, y: np.ndarray, width: float
) -> np.ndarray:
    """Roughly each pixel's distance to the nearest wall of a jittered grid's Voronoi cells."""
    x, y = ((v - v.min()).astype(np.float32) / np.float32(width) + 1 for v in (x, y))
    columns = int(x.max()) + 2
    jitter = rng.random((2, (int(y.max()) + 2) * columns), np.float32)
    cell = y.astype(int) * columns + x.astype(int)
    x, y = x - np.floor(x), y - np.floor(y)
    nearest = second = np.full_like(x, np.inf)
    for right, down in product((-1, 0, 1), repeat=2):
        seed_x, seed_y = jitter.take(cell + down * columns + right, axis=1)
        squared = (seed_x + right - x) ** 2 + (seed_y + down - y) ** 2
        second = np.minimum(second, np.maximum(nearest, squared))
        nearest = np.minimum(nearest, squared)
    return (np.sqrt(second) - np.sqrt(nearest)) * width


def _hairs(rng: np.random.Generator, size: int, count: int, lean: float) -> np.ndarray:
    layer = Image.new("L", (size * _FINE,) * 2)
    pen = ImageDraw.Draw(layer)
    for _ in range(count):
        heading = rng.normal(lean, 0.6) + rng.normal(0, 0.2) * np.arange(5)
        steps = np.stack([np.cos(heading), np.sin(heading)], 1) * rng.uniform(2, 4.5)
        points = (rng.uniform(-6, size + 6, 2) + steps.cumsum(0)) * _FINE
        pen.line(points.ravel().tolist(), int(rng.uniform(110, 230)))
    return np.asarray(layer.reduce(_FINE)) / 255


def _glands(rng: np.random.Generator, size: int, count: int) -> np.ndarray:
    layer = Image.new("L", (size * _FINE,) * 2)
    pen = ImageDraw.Draw(layer)
    for centre in rng.uniform(0, size * _FINE, (count, 2)):
        pen.circle(centre.tolist(), rng.uniform(1, 2.2) * _FINE, int(rng.uniform(120, 220)))
    return np.asarray(layer.reduce(_FINE).filter(ImageFilter.GaussianBlur(0.6))) / 255
