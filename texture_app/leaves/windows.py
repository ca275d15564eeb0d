"""Placing square windows inside a blade."""

from dataclasses import dataclass, field
from math import ceil

import numpy as np
from PIL import Image

from texture_app.data.cutouts import unpack
from texture_app.data.samples import Box, Outline
from texture_app.errors import UserError

SMALLEST_WINDOW = 16
_WORKING_SIDE, _WORKING_BREADTH = 1400, 64
_NOTHING_LIKE = 130  # levels of 255
_MARGIN = 2  # cells kept clear of the edge, which blur and shadow make uncertain


@dataclass(frozen=True)
class Windows:
    size: int = 128
    count: int = 12  # on a leaf, at most

    def __post_init__(self) -> None:
        if self.size < SMALLEST_WINDOW or self.count < 1:
            raise UserError(
                f"Cannot cut {self.count} windows of {self.size} px. Ask for one or more, of "
                f"{SMALLEST_WINDOW} px or more."
            )


@dataclass(frozen=True)
class Blade:
    """Where windows may lie."""

    box: Box
    cell: int  # pixels along one side of a cell of `inside`
    inside: np.ndarray = field(compare=False, repr=False)  # over `box`: safely on tissue

    @classmethod
    def of(cls, leaf: Outline) -> "Blade":
        from scipy import ndimage

        mask = np.asarray(unpack(leaf.mask)) > 0
        inside = ndimage.minimum_filter(mask, 2 * _MARGIN + 1, mode="constant")
        return cls(leaf.box, (leaf.box[2] - leaf.box[0]) // mask.shape[1], inside)

    @classmethod
    def filling(cls, box: Box) -> "Blade":
        """A region that is taken to be all tissue."""
        width, height = box[2] - box[0], box[3] - box[1]
        cell = _cell((width, height))
        return cls(box, cell, np.ones((height // cell, width // cell), bool))

    @classmethod
    def close_up(cls, image: Image.Image) -> "Blade":
        """A picture that tissue fills, but for any patches that are nothing like the rest."""
        from scipy import ndimage

        cell = _cell(image.size)
        pixels = np.asarray(image.reduce(cell))[: image.height // cell, : image.width // cell]
        usual = np.median(pixels, axis=(0, 1)).astype(np.float32)
        odd = np.abs(pixels - usual).max(2) > _NOTHING_LIKE
        patches = ndimage.minimum_filter(odd, 9)  # hairs and glints are smaller
        return cls((0, 0, *image.size), cell, ~ndimage.maximum_filter(patches, 9 + 4 * _MARGIN))

    def windows(self, size: int, count: int) -> list[Box]:
        """Up to `count` separate squares of `size` pixels, spread from the blade's middle."""
        from scipy import ndimage

        span = ceil(size / self.cell)
        if span > min(self.inside.shape):
            return []
        outside = np.pad((~self.inside).cumsum(0).cumsum(1), ((1, 0), (1, 0)))
        rows = outside[span:] - outside[:-span]
        fits = rows[:, span:] == rows[:, :-span]
        depth = ndimage.distance_transform_edt(np.pad(fits, 1))[1:-1, 1:-1]

        spacing = max(span, int(np.sqrt(fits.sum() / count)))
        while len(corners := _spread(depth, spacing, count)) < count and spacing > span:
            spacing = max(span, int(spacing * 0.85))
        if len(corners) < count:  # a tight blade holds more when it is filled from one end
            corners = max(corners, _spread(fits, span, count), key=len)
        return self._boxes(corners, size)

    def fullest_windows(self, size: int, count: int) -> list[Box]:
        """Exactly `count` squares. On a small or narrow leaf they overlap, and reach beyond it."""
        from scipy import ndimage

        span = ceil(size / self.cell)
        covered = ndimage.uniform_filter(self.inside, span, np.float32, mode="constant")
        # Among full windows, those nearest the middle.
        merit = covered + 0.01 * ndimage.uniform_filter(covered, 2 * span, mode="constant")
        merit *= covered >= 0.8 * covered.max()
        centres = _spread(merit, span, count) or [(len(merit) // 2, merit.shape[1] // 2)]
        corners = [(y - span // 2, x - span // 2) for y, x in centres]
        return self._boxes((corners * count)[:count], size)

    def _boxes(self, corners: list[tuple[int, int]], size: int) -> list[Box]:
        starts = [(self.box[0] + x * self.cell, self.box[1] + y * self.cell) for y, x in corners]
        return [(left, top, left + size, top + size) for left, top in starts]


def _cell(size: tuple[int, int]) -> int:
    return min(ceil(max(size) / _WORKING_SIDE), ceil(min(size) / _WORKING_BREADTH))


def _spread(merit: np.ndarray, spacing: int, count: int) -> list[tuple[int, int]]:
    """The best positions of positive merit, each `spacing` or more from those before it."""
    merit = merit.copy()
    chosen: list[tuple[int, int]] = []
    while len(chosen) < count:
        y, x = divmod(int(merit.argmax()), merit.shape[1])
        if merit[y, x] <= 0:
            break
        chosen.append((y, x))
        merit[max(0, y - spacing + 1) : y + spacing, max(0, x - spacing + 1) : x + spacing] = 0
    return sorted(chosen)
