"""Finding the leaves on a plain background, and placing windows inside their blades.

The work is done on a reduced copy, so time and memory hardly grow with the scan's resolution.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import ceil
from typing import Any

import numpy as np
from PIL import Image

from texture_app.data.samples import Box
from texture_app.leaves.background import TOLERANCE, distance, find_background, is_green, is_light

_WORKING_SIDE, _WORKING_BREADTH = 1400, 64
_LEAST_AREA = 3e-4  # of the sheet: 19 mm² of an A4 page
_LEAST_CELLS = 100
_CRUMB = 0.003  # of the largest leaf's area
_LEAST_BESIDE_CHART = 0.1  # of the area of leaf and chart together
_LEAST_CONTRAST, _NOTHING_LIKE = 36, 130  # levels of 255
_ROUGH = 4  # levels from one cell to the next; a scanner's bare bed stays below it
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
    """A region that is taken to be all tissue."""
    width, height = box[2] - box[0], box[3] - box[1]
    cell = _cell((width, height))
    return Leaf(box, cell, np.ones((height // cell, width // cell), bool))


def close_up(image: Image.Image) -> Leaf:
    """A picture that tissue fills, but for any patches that are nothing like the rest."""
    pixels, cell = _reduced(image)
    odd = distance(pixels, np.median(pixels, axis=(0, 1))) > _NOTHING_LIKE
    patches = _ndimage().minimum_filter(odd, 9)  # hairs and glints are smaller
    return Leaf((0, 0, *image.size), cell, ~_ndimage().maximum_filter(patches, 9 + 4 * _MARGIN))


def find_leaves(image: Image.Image) -> list[Leaf]:
    """The leaves of an RGB scan in reading order; none unless it has a plain background."""
    return leaves_on_sheet(image) or []


def leaves_on_sheet(image: Image.Image) -> list[Leaf] | None:
    """Like `find_leaves`, but tells a picture with no background (None) from a blank sheet."""
    pixels, cell = _reduced(image)
    background = find_background(pixels)
    if background is None:
        return None
    contrast = distance(pixels, background)
    paper = np.median(background[::8, ::8], axis=(0, 1))
    if is_light(paper):  # take the lamp's and the paper's tint out
        pixels *= paper.mean() / paper

    things = contrast > TOLERANCE
    if _crosses_the_frame(things, contrast):
        return None
    # Colour parts a leaf from the rulers and shadows that it touches. Grey scans have shape alone.
    coloured = _ndimage().binary_closing(things & _has_leaf_colour(pixels), _EIGHT_WAYS)
    green = _ndimage().binary_closing(things & is_green(pixels), _EIGHT_WAYS)
    unlike_labels = pixels.mean(2) < paper.mean() if is_light(paper) else things
    found = list(_blades(things, [coloured, green], pixels, contrast))
    found = found or list(_blades(things, [unlike_labels], pixels, contrast))
    if not found and 40 < paper.mean() < 150:
        return None  # smooth tissue scanned in grey: sheets and lids are light or black
    crumb = _CRUMB * max((blade.sum() for _, blade in found), default=0)
    leaves = [
        Leaf((x.start * cell, y.start * cell, x.stop * cell, y.stop * cell), cell, blade)
        for (y, x), blade in found
        if blade.sum() > crumb
    ]
    return _in_reading_order(leaves)


def _ndimage() -> Any:
    """Imported late, as pictures with no plain background never need it."""
    from scipy import ndimage

    return ndimage


def _cell(size: tuple[int, int]) -> int:
    return min(ceil(max(size) / _WORKING_SIDE), ceil(min(size) / _WORKING_BREADTH))


def _reduced(image: Image.Image) -> tuple[np.ndarray, int]:
    """The mean colour of each whole cell, and a cell's side."""
    cell = _cell(image.size)
    pixels = np.asarray(image.reduce(cell), np.float32)
    return pixels[: image.height // cell, : image.width // cell], cell


def _has_leaf_colour(pixels: np.ndarray) -> np.ndarray:
    """Green, yellow, brown or red: whatever is short of blue."""
    red, green, blue = np.moveaxis(pixels, -1, 0)
    return np.maximum(red, green) > 1.05 * blue + 4


def _crosses_the_frame(things: np.ndarray, contrast: np.ndarray) -> bool:
    """Whether something broad and rough runs from edge to edge, as a trunk does against the sky."""
    broad = any((things.mean(axis) > 0.95).mean() > 0.35 for axis in (0, 1))
    return broad and bool(np.median(np.abs(np.diff(contrast))[things[:, 1:]]) > _ROUGH)


def _pieces(mask: np.ndarray, least: float) -> Iterator[tuple[_Place, np.ndarray]]:
    labels, _ = _ndimage().label(mask, _EIGHT_WAYS)
    areas = np.bincount(labels.ravel())
    for label, place in enumerate(_ndimage().find_objects(labels), 1):
        if areas[label] >= least:
            yield place, labels[place] == label


def _blades(
    things: np.ndarray, clues: list[np.ndarray], pixels: np.ndarray, contrast: np.ndarray
) -> Iterator[tuple[_Place, np.ndarray]]:
    """Each leaf's place and blade. Leaflets that a stalk joins are one leaf.

    `clues` are masks of what may be leaf. For each thing, the first that shows a blade is used.
    """
    least = max(_LEAST_AREA * things.size, _LEAST_CELLS)
    for place, thing in _pieces(things, least):
        parts: list[tuple[_Place, np.ndarray]] = []
        for clue in clues:
            for inner, part in _pieces(thing & clue[place], least):
                at = _nested(place, inner)
                if (blade := _blade(part, thing[inner], pixels[at], contrast[at])) is not None:
                    parts.append((at, blade))
            if parts:
                break
        if not parts:
            continue
        if _is_equipment(_ndimage().binary_fill_holes(thing), pixels[place]):
            # A leaf may touch a ruler or a frame; a chart's own patches are small and angular.
            yield from (
                (at, blade)
                for at, blade in parts
                if blade.sum() > _LEAST_BESIDE_CHART * thing.sum() and _squareness(blade)[0] < 0.4
            )
        else:
            yield _joined(parts)


def _blade(
    part: np.ndarray, thing: np.ndarray, pixels: np.ndarray, contrast: np.ndarray
) -> np.ndarray | None:
    ndimage = _ndimage()
    typical = np.median(contrast[part])
    if typical < _LEAST_CONTRAST:
        return None
    # A shadow or a blurred rim stands out less than half as much as the leaf does.
    solid = part & (contrast > 0.5 * typical)
    closed = ndimage.binary_closing(np.pad(solid, 2), _EIGHT_WAYS, 2)[2:-2, 2:-2]
    outline = ndimage.binary_fill_holes(closed)
    # Pale veins are leaf. Holes and gaps between leaflets are not, though they lie in shadow.
    red, green, blue = np.moveaxis(pixels, -1, 0)
    tinted = (np.maximum(red, green) > 1.25 * blue + 4) | (green > np.maximum(red, blue) + 5)
    blade = outline & thing & (tinted | (contrast > 0.65 * typical))
    blade = ndimage.minimum_filter(blade, 2 * _MARGIN + 1, mode="constant")
    is_writing = blade.sum() < 0.2 * outline.sum()
    return None if is_writing or _is_equipment(outline, pixels) else blade


def _nested(outer: _Place, inner: _Place) -> _Place:
    y, x = (slice(o.start + i.start, o.start + i.stop) for o, i in zip(outer, inner, strict=True))
    return y, x


def _joined(parts: list[tuple[_Place, np.ndarray]]) -> tuple[_Place, np.ndarray]:
    top, left = (min(place[axis].start for place, _ in parts) for axis in (0, 1))
    bottom, right = (max(place[axis].stop for place, _ in parts) for axis in (0, 1))
    whole = np.zeros((bottom, right), bool)
    for place, blade in parts:
        whole[place] |= blade
    return (slice(top, bottom), slice(left, right)), whole[top:, left:].copy()


def _squareness(shape: np.ndarray) -> tuple[float, float, float]:
    """The share of the edge on two axes at right angles, the share on one, and that one's angle."""
    soft = _ndimage().gaussian_filter(np.pad(shape, 6).astype(np.float32), 1.5)
    down, right = np.gradient(soft)
    edge = (right + 1j * down)[np.hypot(down, right) > 0.02]
    share, angle = np.abs(edge) / np.abs(edge).sum(), np.angle(edge)
    turn = np.angle((share * np.exp(4j * angle)).sum()) / 4
    on_axes = np.cos(4 * (angle - turn)) > np.cos(4 * np.radians(8))
    on_first = on_axes & (np.cos(2 * (angle - turn)) > 0)
    return float(share[on_axes].sum()), float(share[on_first].sum()), float(turn)


def _is_equipment(outline: np.ndarray, pixels: np.ndarray) -> bool:
    """Rulers, charts and labels have straight edges at right angles, alone or pushed together."""
    on_axes, on_first, turn = _squareness(outline)
    if on_axes < 0.62:
        return False
    # A narrow leaf has long parallel sides too, but it tapers, and so has no edge across them.
    y, x = np.nonzero(outline)
    turned = (x + 1j * y) * np.exp(-1j * turn)
    fill = len(x) / ((np.ptp(turned.real) + 1) * (np.ptp(turned.imag) + 1))
    boxy = fill > 0.88 or 0.08 < on_first / on_axes < 0.92
    return boxy and not _is_cut_blade(outline, pixels)


def _is_cut_blade(outline: np.ndarray, pixels: np.ndarray) -> bool:
    """A piece cut from a blade is leaf-coloured, with grain all over and with no print."""
    inner = _ndimage().minimum_filter(outline, 7, mode="constant")
    if not inner.any() or _has_leaf_colour(pixels[inner]).mean() < 0.9:
        return False
    light = pixels.mean(2)
    around = _ndimage().uniform_filter(light, 7)
    grain = np.median(np.abs(light - around)[inner])
    printed = (light < 0.5 * around - 10)[inner].mean() > 0.001
    # Wood and card have grain too, but are lighter than any brown leaf.
    tissue = is_green(np.median(pixels[inner], axis=0)) or np.median(light[inner]) < 115
    return bool(tissue and grain > 0.8 and not printed)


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
