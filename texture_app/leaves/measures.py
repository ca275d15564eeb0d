"""Each leaf's area, length, width and perimeter. They are the blade's, without the petiole."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from texture_app.data.arguments import checked_path
from texture_app.data.cutouts import edge_points, unpack
from texture_app.data.folders import given_images
from texture_app.data.images import UnreadableImage, holding, read_pages
from texture_app.data.samples import Outline, Sample
from texture_app.errors import UserError
from texture_app.leaves.masks import MaskFolder
from texture_app.leaves.sheet import FINDING, Sheet, survey
from texture_app.progress import SILENT, Progress

Row = dict[str, Any]

IN_MILLIMETRES = ("area_mm2", "length_mm", "width_mm", "perimeter_mm")
IN_PIXELS = ("area_px", "length_px", "width_px", "perimeter_px")
COLUMNS = ("file", "page", "leaf", *IN_MILLIMETRES, "dpi", *IN_PIXELS, "box", "notes", "error")
_NO_LEAF = "No leaf was found. Scan it on a plain background."
_NO_GROUND = "No plain background was found, so there is no outline to measure."
_CUT_OFF = "The leaf runs off the image, so it is larger than this."
_MILLIMETRES_TO_AN_INCH = 25.4
_ROUNDISH = 1.25  # length to width; such a leaf may lie any way up
_SMOOTHING = 1.2  # cells; along a staircase of them, a slanting edge would be too long


def measure_leaves(
    *paths: Path | str,
    dpi: float | None = None,
    masks: Path | str | None = None,
    progress: Progress = SILENT,
) -> Iterator[Row]:
    """A row for each leaf, or one with an `error` for an image that has none.

    Args:
        paths: Files, folders and zips.
        dpi: The resolution of all the images, in place of what their files say. Without one, a
            leaf is measured in pixels alone.
        masks: A folder that gets a PNG for each image, black off the leaves.
        progress: Hears how far the work is, and can stop it.
    """
    require_resolution(dpi)
    failures: list[Row] = []
    files: list[tuple[Path, str]] = []
    for given in (checked_path(path, "the path of an image or a folder") for path in paths):
        root, found = given_images(
            given, lambda at, why: failures.append({"file": str(at), "error": why}), len(paths) > 1
        )
        files += [(path, str(given / path.relative_to(root))) for path in found]
    folder = MaskFolder(checked_path(masks, "the path of a folder")) if masks else None
    files = [(path, name) for path, name in files if not (folder and folder.holds(path))]
    if not (files or failures):
        raise UserError(f"There are no images in {', '.join(map(str, paths))}. Choose others.")

    def rows() -> Iterator[Row]:
        yield from failures
        for path, name in progress.each(files, FINDING):
            try:
                yield from _of_file(path, name, dpi, folder)
            except UnreadableImage as error:
                yield {"file": name, "error": error.reason}

    return rows()


def require_resolution(dpi: float | None) -> None:
    if dpi is not None and not 0 < dpi < math.inf:
        raise UserError(f"A resolution cannot be {dpi:g} dpi. Give a number above zero.")


def rows_of(page: Sample, sheet: Sheet, dpi: float | None = None) -> list[Row]:
    place: Row = {"file": page.name} | ({"page": page.page} if page.page else {})
    if not sheet.leaves:
        return [place | {"error": _NO_LEAF if sheet.has_ground else _NO_GROUND}]
    rows = []
    for number, leaf in enumerate(sheet.leaves, 1):
        row, pixels = place | {"leaf": number}, measure(leaf)
        if known := dpi or page.dpi:
            scale = (_MILLIMETRES_TO_AN_INCH / known) ** np.array([2, 1, 1, 1])
            row |= zip(IN_MILLIMETRES, (pixels * scale).round(2).tolist(), strict=True)
            row["dpi"] = known
        row |= zip(IN_PIXELS, pixels.round(1).tolist(), strict=True)
        row["box"] = " ".join(map(str, leaf.box))
        gaps = (*leaf.box[:2], *np.subtract(page.size, leaf.box[2:]))
        rows.append(row | ({"notes": _CUT_OFF} if min(gaps) <= max(page.size) // 1000 else {}))
    return rows


def measure(leaf: Outline) -> np.ndarray:
    """Area, length, width and perimeter in pixels. Holes add to neither area nor perimeter."""
    from scipy import ndimage

    along = edge_points(leaf) / np.exp(1j * math.radians(leaf.heading))
    if not leaf.stalked and np.ptp(along.real) < _ROUNDISH * np.ptp(along.imag):
        along = _lengthwise(along)
    mask = np.pad(np.asarray(unpack(leaf.mask)) > 0, 6)
    cell = (leaf.box[2] - leaf.box[0]) / (mask.shape[1] - 12)
    soft = ndimage.gaussian_filter(ndimage.binary_fill_holes(mask).astype(np.float32), _SMOOTHING)
    perimeter = np.hypot(*np.gradient(soft)).sum() * cell  # the coarea formula
    return np.array([leaf.area, np.ptp(along.real), np.ptp(along.imag), perimeter])


def _lengthwise(edge: np.ndarray) -> np.ndarray:
    """The edge's points, turned so that the leaf is at its narrowest from top to bottom."""
    turns = (edge / np.exp(1j * angle) for angle in np.radians(np.arange(180)))
    return min(turns, key=lambda turned: np.ptp(turned.imag))


def _of_file(path: Path, name: str, dpi: float | None, masks: MaskFolder | None) -> Iterator[Row]:
    for page, pixels in read_pages(path, name):
        with holding(page, pixels):
            sheet = survey(page)
        del pixels  # or two large scans would be held at once
        if masks:
            masks.write(page, sheet)
        yield from rows_of(page, sheet, dpi)
