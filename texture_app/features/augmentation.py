"""Altered copies of training images, which teach a model what differs between two scans."""

import io
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFilter

from texture_app.data.samples import Sample
from texture_app.data.thumbnails import shrink
from texture_app.features.leaf_copies import alter_cutout

MOST_COPIES_EACH = 2
LARGEST_SIDE = 1024  # no finer detail reaches a network


@dataclass(frozen=True)
class View:
    """A sample as it is (copy 0), or one of its altered copies."""

    sample: Sample
    copy: int = 0

    @property
    def key(self) -> str:
        return f"{self.sample.key}-copy{self.copy}" if self.copy else self.sample.key

    @property
    def seed(self) -> int:
        return zlib.crc32(self.key.encode())

    def render(self, image: Image.Image) -> Image.Image:
        alter = alter_cutout if self.sample.outline else _alter
        return alter(image, np.random.default_rng(self.seed)) if self.copy else image


def with_copies(samples: Sequence[Sample], copies: int) -> list[View]:
    """Every sample, each followed by its share of the copies, which is even across classes.

    The choice follows the images' content, so that splits share most of their cached copies.
    """
    offers = [View(s, copy) for copy in range(1, MOST_COPIES_EACH + 1) for s in samples]
    taken: dict[str | None, int] = {}
    turns = {}
    for view in sorted(offers, key=lambda view: (view.copy, view.seed)):
        turns[view] = taken[view.sample.label] = taken.get(view.sample.label, 0) + 1
    chosen = set(sorted(turns, key=turns.__getitem__)[:copies])
    views = (View(s, copy) for s in samples for copy in range(MOST_COPIES_EACH + 1))
    return [view for view in views if not view.copy or view in chosen]


def _alter(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    image = shrink(image, LARGEST_SIDE)
    if rng.random() < 0.6:
        image = image.transpose(Image.Transpose(int(rng.integers(7))))
    if rng.random() < 0.7:
        degrees = rng.uniform(-45, 45) * (rng.random() < 0.5)
        image = turn_and_zoom(
            image, degrees, math.exp(rng.uniform(0.1, 0.35) * rng.choice([-1, 1]))
        )
    image = recolour(image, np.exp(rng.uniform(-0.2, 0.2) + rng.uniform(-0.08, 0.08, 3)).tolist())
    if rng.random() < 0.3:
        image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.4, 1.1)))
    return recompress(image, int(rng.integers(55, 85))) if rng.random() < 0.4 else image


def turn_and_zoom(image: Image.Image, degrees: float, zoom: float) -> Image.Image:
    """The same frame; mirrored edges fill whatever the image no longer covers."""
    margin = max(image.size) // 2
    padded = np.pad(np.asarray(image), ((margin, margin), (margin, margin), (0, 0)), "symmetric")
    turned = Image.fromarray(padded).rotate(degrees, Image.Resampling.BICUBIC)
    x, y = turned.width / 2, turned.height / 2
    across, down = image.width / zoom / 2, image.height / zoom / 2
    box = (x - across, y - down, x + across, y + down)
    return turned.resize(image.size, Image.Resampling.BICUBIC, box)


def recolour(image: Image.Image, gains: Sequence[float]) -> Image.Image:
    return image.point([min(255, round(level * gain)) for gain in gains for level in range(256)])


def recompress(image: Image.Image, quality: int) -> Image.Image:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return Image.open(file).convert("RGB")
