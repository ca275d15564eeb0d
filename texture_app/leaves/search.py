"""Marking the leaves of a page: roughly where they are, then closer, then exactly."""

from collections.abc import Iterator
from itertools import islice
from math import ceil

import numpy as np
from PIL import Image
from scipy import ndimage

from texture_app.data.samples import Box
from texture_app.leaves.anatomy import EIGHT_WAYS
from texture_app.leaves.patches import Kind, ground_share, read_patches
from texture_app.leaves.tracing import Mark, spread, trace

_HINT, _SIGN = 0.04, 0.1  # shares of leaf in a patch: that extend a region, and that start one
_WORTH_A_LOOK = 0.5  # the most that a closer look covers of the area before it
_SMALLEST_LOOK, _MARGIN = 0.06, 0.08  # of the page's longer side; of a region's
_LEAST_SUPPORT = 0.2  # of a thing's area, that the patches take for leaf
_LEAST_CONTRAST = 20  # levels of 255 from the ground; a stain has less
_WIDENINGS = 2
_ROUGH = 0.03  # of the page, taken for a surface
_SPOT_SIDE, _SPOT_CONTRAST = 400, 50  # pixels at which spots are sought; levels of 255
_SPOT_LENGTHS = 0.016, 0.25  # of the page's longer side
_SPOT_MARGIN, _SPOT_SUPPORT, _MOST_SPOTS = 0.3, 0.5, 100


def mark_leaves(page: Image.Image, kinds: np.ndarray) -> np.ndarray:
    """The `Mark` of each pixel of a page whose patches show `kinds`."""
    search, whole = _Search(page), (0, 0, *page.size)
    large = np.zeros(kinds.shape[:2], bool)
    for region in _regions(kinds):
        sought = _bounds(region, page.size)
        closer = search.around(sought)
        if _area(closer) > _WORTH_A_LOOK * _area(whole):
            large |= region
        else:
            search.look(closer, sought)
    if large.any():
        search.look(whole, _bounds(large, page.size), kinds)
    # A rough ground is full of spots.
    most = _MOST_SPOTS if kinds[..., Kind.SURFACE].mean() < _ROUGH else 0
    for sought in islice(_overlooked(page, kinds, search.marks), most):
        search.look(search.around(sought, _SPOT_MARGIN), sought, support=_SPOT_SUPPORT)
    return search.marks


class _Search:
    def __init__(self, page: Image.Image) -> None:
        self.page = page
        self.marks = np.zeros(page.size[::-1], np.uint8)

    def look(
        self,
        box: Box,
        sought: Box,
        kinds: np.ndarray | None = None,
        support: float = _LEAST_SUPPORT,
    ) -> None:
        """Mark what reaches into `sought`. Where that runs out of the box, look more widely."""
        for _ in range(1 + _WIDENINGS):
            crop, place = self.page.crop(box), (slice(box[1], box[3]), slice(box[0], box[2]))
            left, top, right, bottom = np.subtract(sought, box[:2] * 2)
            marks = _supported(crop, read_patches(crop) if kinds is None else kinds, support)
            things, _ = ndimage.label(marks, EIGHT_WAYS)
            marks *= np.isin(things, np.unique(things[top:bottom, left:right]))
            edges = marks[:, 0], marks[0], marks[:, -1], marks[-1]
            cut = np.array([(edge == Mark.TISSUE).any() for edge in edges])
            wider = self._clipped(box + cut * (-1, -1, 1, 1) * (max(crop.size) // 3))
            if wider == box:
                break
            box = wider
        np.maximum(self.marks[place], marks, out=self.marks[place])

    def around(self, box: Box, margin: float = _MARGIN) -> Box:
        """A square with a margin, as far as the page allows."""
        left, top, right, bottom = box
        side = (1 + 2 * margin) * max(right - left, bottom - top)
        half = max(side, _SMALLEST_LOOK * max(self.page.size)) / 2
        x, y = (left + right) / 2, (top + bottom) / 2
        return self._clipped(np.array([x - half, y - half, x + half + 1, y + half + 1]))

    def _clipped(self, edges: np.ndarray) -> Box:
        left, top, right, bottom = edges.clip(0, self.page.size * 2).astype(int).tolist()
        return left, top, right, bottom


def _supported(image: Image.Image, kinds: np.ndarray, least: float) -> np.ndarray:
    """The marks, less faint things, and those of a leaf's colour that the patches do not see."""
    marks = trace(image, kinds)
    tissue, share = marks == Mark.TISSUE, kinds[..., Kind.LEAF]
    covered = Image.fromarray(tissue.astype(np.float32)).resize(share.shape, Image.Resampling.BOX)
    seen, expected = (ndimage.uniform_filter(np.asarray(grid), 3) for grid in (share, covered))
    support = spread((seen / (expected + 0.02)).clip(0, 1), image.size)
    things, count = ndimage.label(marks, EIGHT_WAYS)
    surplus = np.bincount(things[tissue], support[tissue] - least, count + 1)
    pixels = np.asarray(image)
    ground = pixels[::4, ::4][marks[::4, ::4] == Mark.NOTHING]
    usual = np.median(ground, axis=0).astype(np.int16) if len(ground) else np.int16(255)
    contrast = np.abs(pixels[tissue] - usual).max(1)
    boldness = np.bincount(things[tissue], contrast - _LEAST_CONTRAST, count + 1)
    return marks * ((surplus > 0) & (boldness > 0))[things]


def _overlooked(page: Image.Image, kinds: np.ndarray, marks: np.ndarray) -> Iterator[Box]:
    """Spots that stand out from the ground and are not marked: leaves that are smaller than
    a patch, or of another colour than their many neighbours."""
    step = ceil(max(page.size) / _SPOT_SIDE)
    small = page.reduce(step)
    colours = np.asarray(small.resize(kinds.shape[:2], Image.Resampling.BOX))
    sure = ground_share(kinds)[..., None] ** 8 + 1e-6
    weighted, total = (ndimage.gaussian_filter(grid, (1, 1, 0)) for grid in (sure * colours, sure))
    ground = np.stack(
        [spread(grid, small.size) for grid in (weighted / total).transpose(2, 0, 1)], -1
    )
    spots, _ = ndimage.label(np.abs(small - ground).max(2) > _SPOT_CONTRAST, EIGHT_WAYS)
    other = spread(kinds[..., Kind.EQUIPMENT] + kinds[..., Kind.WRITING], small.size)
    leaf = spread(kinds[..., Kind.LEAF], small.size)
    marked = ndimage.maximum_filter(marks[::step, ::step] == Mark.TISSUE, 3)
    for label, (y, x) in enumerate(ndimage.find_objects(spots), 1):
        own = spots[y, x] == label
        missed, length = own & ~marked[y, x], max(own.shape) / max(small.size)
        if length < _SPOT_LENGTHS[0] or missed.sum() < 0.2 * own.sum():
            continue
        is_small = length < _SPOT_LENGTHS[1] and other[y, x][own].mean() < 0.25
        if is_small or leaf[y, x][missed].mean() > 0.6:
            yield x.start * step, y.start * step, x.stop * step, y.stop * step


def _regions(kinds: np.ndarray) -> Iterator[np.ndarray]:
    other = kinds[..., Kind.EQUIPMENT] + kinds[..., Kind.WRITING]
    share = kinds[..., Kind.LEAF]
    share = share * (share > np.maximum(other, ndimage.uniform_filter(kinds[..., Kind.WRITING], 3)))
    labels, count = ndimage.label(share > _HINT, EIGHT_WAYS)
    for label in range(1, count + 1):
        if share[labels == label].max() >= min(_SIGN, share.max()):
            yield labels == label


def _bounds(region: np.ndarray, size: tuple[int, int]) -> Box:
    """Where these patches lie on the page."""
    y, x = np.nonzero(region)
    across, down = size[0] / region.shape[1], size[1] / region.shape[0]
    left, top = int(x.min() * across), int(y.min() * down)
    return (
        left,
        top,
        min(ceil((x.max() + 1) * across), size[0]),
        min(ceil((y.max() + 1) * down), size[1]),
    )


def _area(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])
