"""The picture of a leaf that is cut out: upright, on white, and of one brightness.

Windows from inside its blade, where it has them, lie along the right and the bottom.
"""

import base64
import io
import math

import numpy as np
from PIL import Image

from texture_app.data.samples import Box, Outline, Sample

PANEL = 448  # the side of the leaf's own square; a window's is half as long
WINDOW_CORNERS = ((2, 0), (2, 1), (2, 2), (1, 2), (0, 2))  # in windows' sides
SIDE_WITH_WINDOWS = 3 * PANEL // 2
_FILLED = 0.94  # of the panel, by the leaf's length or width
_BRIGHTNESS = 95  # a leaf's median, of 255
_RIM = 3  # pixels along the edge, into which lenses and JPEG bleed the ground's colour


def pack(mask: np.ndarray) -> str:
    Image.fromarray(mask).save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


def unpack(mask: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(mask)), formats=["PNG"]).convert("L")


def edge_points(outline: Outline) -> np.ndarray:
    """The corners at both ends of each row of the mask, as x + iy on the page."""
    mask = np.asarray(unpack(outline.mask))
    left, top, right, bottom = outline.box
    rows = np.flatnonzero(mask.any(1))
    ends = np.r_[mask[rows].argmax(1), mask.shape[1] - mask[rows, ::-1].argmax(1)]
    x = left + ends * (right - left) / mask.shape[1]
    return x + 1j * (top + (np.tile(rows, 2) + 0.5) * (bottom - top) / mask.shape[0])


def render_cutout(page: Image.Image, sample: Sample) -> Image.Image:
    assert sample.outline
    outline, mask = sample.outline, unpack(sample.outline.mask)
    leaf, inside = _upright(page, outline, mask)
    levels = _levels(leaf, inside)
    picture = Image.new("RGB", sample.extent, "white")
    picture.paste(leaf.point(levels), mask=inside)
    side = PANEL // 2
    for box, (x, y) in zip(sample.blade_windows, WINDOW_CORNERS, strict=False):
        window = page.crop(box).resize((side, side), Image.Resampling.BICUBIC)
        inside = mask.transform(window.size, Image.Transform.EXTENT, _on_mask(box, outline, mask))
        picture.paste(window.point(levels), (x * side, y * side), inside)
    return picture


def _upright(
    page: Image.Image, outline: Outline, mask: Image.Image
) -> tuple[Image.Image, Image.Image]:
    """The leaf's panel with its tip at the top, and its mask there."""
    turn = 1j * np.exp(1j * math.radians(outline.heading))  # from the panel to the page
    points = edge_points(outline) / turn
    centre = complex(*((v.min() + v.max()) / 2 for v in (points.real, points.imag))) * turn
    scale = max(np.ptp(points.real), np.ptp(points.imag), 1) / (_FILLED * PANEL)
    left, top, right, bottom = outline.box
    corner = centre - complex(left, top) - scale * turn * (1 + 1j) * PANEL / 2

    size = math.ceil((right - left) / max(scale, 1)), math.ceil((bottom - top) / max(scale, 1))
    leaf = page.resize(size, Image.Resampling.BILINEAR, outline.box, reducing_gap=2)
    mask = mask.resize(size, Image.Resampling.BILINEAR)
    step, across, down = scale * turn, size[0] / (right - left), size[1] / (bottom - top)
    matrix = [across * v for v in (step.real, -step.imag, corner.real)]
    matrix += [down * v for v in (step.imag, step.real, corner.imag)]
    leaf, mask = (
        image.transform((PANEL, PANEL), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
        for image in (_without_rim(leaf, mask), mask)
    )
    return leaf, mask


def _without_rim(leaf: Image.Image, mask: Image.Image) -> Image.Image:
    """The leaf with its edge, and what is just beyond, in the colour of the tissue beside it."""
    from scipy import ndimage

    inside = np.asarray(mask) > 127
    core = ndimage.minimum_filter(inside, 2 * _RIM - 1, mode="constant")
    if core.sum() < inside.sum() / 4:  # a needle is all edge
        core = inside
    if not core.any():
        return leaf
    y, x = ndimage.distance_transform_edt(~core, return_distances=False, return_indices=True)
    return Image.fromarray(np.asarray(leaf)[y, x])


def _levels(leaf: Image.Image, inside: Image.Image) -> list[int]:
    counts = np.cumsum(leaf.convert("L").histogram(inside))
    median = np.searchsorted(counts, counts[-1] / 2) + 0.5
    return (np.arange(256) * _BRIGHTNESS / median).clip(0, 254).astype(int).tolist() * 3


def _on_mask(box: Box, outline: Outline, mask: Image.Image) -> list[float]:
    left, top, right, bottom = outline.box
    cells = mask.width / (right - left), mask.height / (bottom - top)
    return (np.subtract(box, (left, top) * 2) * (cells * 2)).tolist()
