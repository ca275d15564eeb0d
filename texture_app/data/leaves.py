"""Finding the leaves on a plain background, and placing windows inside their blades.

The work is done on a reduced copy, so time and memory hardly grow with the scan's resolution.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import ceil
from typing import Any

import numpy as np
from PIL import Image

from texture_app.data.background import TOLERANCE, distance, find_background, is_green
from texture_app.data.samples import Box

_WORKING_SIDE = 1400
_LEAST_AREA = 3e-4  # of the sheet: 19 mm² of an A4 page
_LEAST_THICKNESS = 5  # cells; handwriting and hairs are thinner
_MARGIN = 2  # cells kept clear of the edge, which blur and shadow make uncertain
_EIGHT_WAYS = np.ones((3, 3), bool)

_Place = tuple[slice, slice]


@dataclass(frozen=True)
class Leaf:
    box: Box
    cell: int  # pixels along one side of a cell of `blade`
    blade: np.ndarray = field(compare=False, repr=False)  # over `box`: true safely inside the leaf

    def windows(self, size: int, count: int) -> list[Box]:
        """Up to `count` separate squares of `size` pixels on the blade, spread from its middle."""
        span = ceil(size / self.cell)
        if span > min(self.blade.shape):
            return []
        outside = np.pad((~self.blade).cumsum(0).cumsum(1), ((1, 0), (1, 0)))
        rows = outside[span:] - outside[:-span]
        fits = rows[:, span:] == rows[:, :-span]
        depth = _ndimage().distance_transform_edt(np.pad(fits, 1))[1:-1, 1:-1]

        spacing = max(span, int(np.sqrt(fits.sum() / count)))
        while len(corners := _spread(depth, spacing, count)) < count and spacing > span:
            spacing = max(span, int(spacing * 0.85))
        if len(corners) < count:  # a tight blade holds more when it is filled from one end
            corners = max(corners, _spread(fits, span, count), key=len)
        starts = [(self.box[0] + x * self.cell, self.box[1] + y * self.cell) for y, x in corners]
        return [(left, top, left + size, top + size) for left, top in starts]

    def within(self, region: Box) -> "Leaf | None":
        """The part of the blade that lies in `region`, if any does."""
        y, x = np.ogrid[: self.blade.shape[0], : self.blade.shape[1]]
        x, y = self.box[0] + x * self.cell, self.box[1] + y * self.cell
        left, top, right, bottom = region
        inside = (left <= x) & (x + self.cell <= right) & (top <= y) & (y + self.cell <= bottom)
        blade = self.blade & inside
        return Leaf(self.box, self.cell, blade) if blade.any() else None


def filled_with_leaf(box: Box) -> Leaf:
    """A region that is all tissue: a close-up, or a part chosen by hand."""
    width, height = box[2] - box[0], box[3] - box[1]
    cell = _cell((width, height))
    return Leaf(box, cell, np.ones((height // cell, width // cell), bool))


def find_leaves(image: Image.Image) -> list[Leaf]:
    """The leaves of an RGB scan in reading order; none unless it has a plain background."""
    return leaves_on_sheet(image) or []


def leaves_on_sheet(image: Image.Image) -> list[Leaf] | None:
    """Like `find_leaves`, but tells a picture with no background (None) from a blank sheet."""
    cell = _cell(image.size)
    if min(image.size) < cell:
        return None
    whole_cells = (0, 0, image.width // cell * cell, image.height // cell * cell)
    pixels = np.asarray(image.reduce(cell, whole_cells), np.float32)
    background = find_background(pixels)
    if background is None:
        return None
    contrast = distance(pixels, background)
    paper = np.median(background[::8, ::8], axis=(0, 1))
    if paper.min() > 128:  # take the lamp's and the paper's tint out
        pixels *= paper.mean() / paper

    things = contrast > TOLERANCE
    least = max(_LEAST_AREA * things.size, 2 * _LEAST_THICKNESS**2)
    # Colour parts a leaf from the rulers and shadows that it touches. Grey scans have shape alone.
    coloured = things & _ndimage().binary_closing(things & _has_leaf_colour(pixels), _EIGHT_WAYS)
    found = list(_blades(coloured, things, pixels, contrast, least))
    found = found or list(_blades(things, things, pixels, contrast, least))
    if not found and 40 < paper.mean() < 150:
        return None  # smooth tissue scanned in grey: sheets and lids are light or black
    leaves = [
        Leaf((x.start * cell, y.start * cell, x.stop * cell, y.stop * cell), cell, blade)
        for (y, x), blade in found
    ]
    return _in_reading_order(leaves)


def _ndimage() -> Any:
    """Imported late, as pictures with no plain background never need it."""
    from scipy import ndimage

    return ndimage


def _cell(size: tuple[int, int]) -> int:
    return ceil(max(size) / _WORKING_SIDE)


def _has_leaf_colour(pixels: np.ndarray) -> np.ndarray:
    """Green, yellow, brown or red: whatever is short of blue."""
    red, green, blue = np.moveaxis(pixels, -1, 0)
    return np.maximum(red, green) > 1.1 * blue + 4


def _pieces(mask: np.ndarray, least: float) -> Iterator[tuple[_Place, np.ndarray]]:
    labels, _ = _ndimage().label(mask, _EIGHT_WAYS)
    areas = np.bincount(labels.ravel())
    for label, place in enumerate(_ndimage().find_objects(labels), 1):
        if areas[label] >= least:
            yield place, labels[place] == label


def _blades(
    seeds: np.ndarray, things: np.ndarray, pixels: np.ndarray, contrast: np.ndarray, least: float
) -> Iterator[tuple[_Place, np.ndarray]]:
    ndimage = _ndimage()
    charts = np.zeros_like(things)
    for place, thing in _pieces(things, least):
        outline = ndimage.binary_fill_holes(thing)
        if _is_equipment(outline, pixels[place]):
            charts[place] |= thing  # but not a leaf that lies inside a frame

    for place, seed in _pieces(seeds & ~charts, least):
        # A shadow or a blurred rim stands out less than half as much as the leaf does.
        solid = seed & (contrast[place] > 0.5 * np.median(contrast[place][seed]))
        closed = ndimage.binary_closing(np.pad(solid, 2), _EIGHT_WAYS, 2)[2:-2, 2:-2]
        outline = ndimage.binary_fill_holes(closed)
        blade = outline & things[place]  # pale veins and spots are leaf; holes are not
        body = ndimage.minimum_filter(blade, _LEAST_THICKNESS, mode="constant")
        if body.sum() > 0.2 * outline.sum() and not _is_equipment(outline, pixels[place]):
            yield place, ndimage.minimum_filter(blade, 2 * _MARGIN + 1, mode="constant")


def _is_equipment(outline: np.ndarray, pixels: np.ndarray) -> bool:
    """Rulers, charts and labels have straight edges at right angles, alone or pushed together."""
    soft = _ndimage().gaussian_filter(np.pad(outline, 6).astype(np.float32), 1.5)
    down, right = np.gradient(soft)
    edge = (right + 1j * down)[np.hypot(down, right) > 0.05]
    if not edge.size:
        return True
    strength, angle = np.abs(edge), np.angle(edge)
    turn = np.angle((strength * np.exp(4j * angle)).sum()) / 4
    on_axis = np.cos(4 * (angle - turn)) > np.cos(4 * np.radians(8))
    squareness = strength[on_axis].sum() / strength.sum()
    if squareness < 0.62:
        return False

    # A narrow leaf has long parallel sides too, but it tapers, and so has no edge across them.
    y, x = np.nonzero(outline)
    turned = (x + 1j * y) * np.exp(-1j * turn)
    fill = len(x) / ((np.ptp(turned.real) + 1) * (np.ptp(turned.imag) + 1))
    upright = strength[on_axis & (np.cos(2 * (angle - turn)) > 0)].sum() / strength[on_axis].sum()
    boxy = fill > 0.88 or 0.08 < upright < 0.92
    return boxy and not _is_cut_blade(outline, pixels)


def _is_cut_blade(outline: np.ndarray, pixels: np.ndarray) -> bool:
    """A piece cut from a grass or banana leaf is green all over, with grain and with no print."""
    inner = _ndimage().minimum_filter(outline, 7, mode="constant")
    if not inner.any() or is_green(pixels[inner]).mean() < 0.97:
        return False
    green = pixels[..., 1][inner]
    return bool(green.std() > 3 and (green < 0.5 * np.median(green)).mean() < 0.005)


def _in_reading_order(leaves: list[Leaf]) -> list[Leaf]:
    rows: list[list[Leaf]] = []
    for leaf in sorted(leaves, key=lambda leaf: leaf.box[1] + leaf.box[3]):
        if rows and leaf.box[1] < (rows[-1][0].box[1] + rows[-1][0].box[3]) / 2:
            rows[-1].append(leaf)
        else:
            rows.append([leaf])
    return [leaf for row in rows for leaf in sorted(row, key=lambda leaf: leaf.box[0])]


def _spread(merit: np.ndarray, spacing: int, count: int) -> list[tuple[int, int]]:
    """The best positions of positive merit, each `spacing` or more from those before it."""
    merit = merit.copy()
    chosen: list[tuple[int, int]] = []
    while len(chosen) < count:
        y, x = divmod(int(merit.argmax()), merit.shape[1])
        if not merit[y, x]:
            break
        chosen.append((y, x))
        merit[max(0, y - spacing + 1) : y + spacing, max(0, x - spacing + 1) : x + spacing] = 0
    return sorted(chosen)
