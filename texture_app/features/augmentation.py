"""Altered copies of training images, which teach a model what differs between two scans."""

import io
import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter

from texture_app.data.samples import Sample
from texture_app.data.thumbnails import shrink
from texture_app.features.leaf_copies import alter_cutout

MOST_COPIES_EACH = 2
LARGEST_SIDE = 1024  # no finer detail reaches a network


@dataclass(frozen=True)
class Look:
    """Another way to show an image that is being named."""

    transposed: bool = False
    zoom: float = 1.0


@dataclass(frozen=True)
class View:
    """A sample as it is (copy 0), one of its altered copies, or another look at it."""

    sample: Sample
    copy: int = 0
    look: Look | None = None

    @property
    def kind(self) -> str | None:
        """A copy is altered in one way, so that each way can be given its own weight."""
        if not self.copy:
            return None
        return "leaf" if self.sample.outline else _DEALT[self.seed % len(_DEALT)]

    @property
    def key(self) -> str:
        if self.look:
            return f"{self.sample.key}-look{self.look.transposed:d}x{self.look.zoom}"
        return f"{self.sample.key}-{self.kind}{self.copy}" if self.copy else self.sample.key

    @property
    def seed(self) -> int:
        return zlib.crc32(f"{self.sample.key}{f'-copy{self.copy}' * bool(self.copy)}".encode())

    def render(self, image: Image.Image) -> Image.Image:
        if self.look:
            image = turn_and_zoom(shrink(image, LARGEST_SIDE), 0, self.look.zoom)
            return image.transpose(Image.Transpose.TRANSPOSE) if self.look.transposed else image
        if self.kind:
            return KINDS[self.kind](shrink(image, LARGEST_SIDE), np.random.default_rng(self.seed))
        return image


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


def turn_and_zoom(image: Image.Image, degrees: float, zoom: float) -> Image.Image:
    """The same frame; mirrored edges fill whatever the image no longer covers."""
    if not degrees and zoom == 1:
        return image
    margin = math.ceil(max(image.size) * max(1 / zoom - 1, bool(degrees)) / 2) + 2
    padded = np.pad(np.asarray(image), ((margin, margin), (margin, margin), (0, 0)), "symmetric")
    across, down = image.width / zoom / 2, image.height / zoom / 2
    turned = Image.fromarray(padded)
    if degrees:  # only the part that is kept, which is a quarter of the work
        width, height = (n + 2 * math.ceil(n * (1 / zoom - 1) / 2 + 4) for n in image.size)
        size = width, height
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        turn = np.array([[cos, -sin], [sin, cos]])
        matrix = np.column_stack([turn, (turned.size - turn @ size) / 2]).ravel().tolist()
        turned = turned.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC)
    x, y = turned.width / 2, turned.height / 2
    box = (x - across, y - down, x + across, y + down)
    return turned.resize(image.size, Image.Resampling.BICUBIC, box)


def recolour(image: Image.Image, gains: Sequence[float]) -> Image.Image:
    return image.point([min(255, round(level * gain)) for gain in gains for level in range(256)])


def recompress(image: Image.Image, quality: int) -> Image.Image:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return Image.open(file).convert("RGB")


def _either_way(rng: Generator, least: float, most: float) -> float:
    return rng.uniform(least, most) * rng.choice([-1, 1])


_QUARTER_TURNS = (
    Image.Transpose.ROTATE_90,
    Image.Transpose.ROTATE_270,
    Image.Transpose.TRANSPOSE,
    Image.Transpose.TRANSVERSE,
)
KINDS: dict[str, Callable[[Image.Image, Generator], Image.Image]] = {
    "turned": lambda image, rng: image.transpose(_QUARTER_TURNS[rng.integers(4)]),
    "tilted": lambda image, rng: turn_and_zoom(image, _either_way(rng, 15, 45), 1),
    "smaller": lambda image, rng: turn_and_zoom(image, 0, math.exp(-rng.uniform(0.15, 0.35))),
    "larger": lambda image, rng: turn_and_zoom(image, 0, math.exp(rng.uniform(0.15, 0.35))),
    "recoloured": lambda image, rng: recolour(
        image, np.exp(rng.uniform(-0.2, 0.2) + rng.uniform(-0.08, 0.08, 3)).tolist()
    ),
    "blurred": lambda image, rng: image.filter(ImageFilter.GaussianBlur(rng.uniform(0.4, 1.1))),
    "jpeg": lambda image, rng: recompress(image, int(rng.integers(55, 85))),
    "leaf": alter_cutout,
}
# More of those that change most what a network sees.
_DEALT = (*["jpeg", "smaller"] * 3, *["turned", "tilted"] * 2, "recoloured", "larger", "blurred")
