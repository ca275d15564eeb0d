"""The plain sheet, lid or cloth behind the leaves of a scan."""

import numpy as np

TOLERANCE = 22  # levels of 255 within which a pixel still counts as background
_GRID = 160  # pixels sampled along the longer side
_SMOOTH = 10  # the most that a plain surface changes from one pixel to the next
_MOST_MOTTLE = 4.5  # leaf tissue and blurred scenery are smooth, but not even
_PAPER_WHITE = 215  # no tissue is as light, so this may be uneven: slips of paper on a lid
_RIM, _LEAST_SHEET = 0.04, 0.4  # of the picture's sides, and of its area
_LEAST_OF_RIM, _LEAST_OF_AREA, _LEAST_SMOOTH = 0.3, 0.12, 0.85


def find_background(pixels: np.ndarray) -> np.ndarray | None:
    """The background's colour under each of the (h, w, 3) pixels; None if there is no plain one."""
    height, width = pixels.shape[:2]
    if min(height, width) < 16:
        return None
    step = max(1, min(max(height, width) // _GRID, min(height, width) // 16))
    y, x = (v.ravel() for v in np.mgrid[0 : height - 1 : step, 0 : width - 1 : step])
    colours = pixels[y, x]
    change = np.maximum(distance(colours, pixels[y + 1, x]), distance(colours, pixels[y, x + 1]))
    smooth = change <= _SMOOTH
    candidates = colours[smooth & ~_is_tissue(colours)]
    if not len(candidates):
        return None

    bins = (candidates // 24) @ (121, 11, 1)
    values, counts = np.unique(bins, return_counts=True)
    usual = [candidates[bins == value].mean(0) for value in values[np.argsort(-counts)[:4]]]

    def likelihood(colour: np.ndarray) -> float:
        near = smooth & (distance(colours, colour) < TOLERANCE)
        preference = 1.5 if is_light(colour) else 1  # paper, over the dark bed around it
        return near.mean() + preference * _share_of_rim(near, y / height, x / width)

    near = distance(colours, max(usual, key=likelihood)) < TOLERANCE
    # Lamps and lenses shade a sheet gradually, so its colour is a quadratic surface.
    terms = _quadratic_terms(y / height, x / width)
    for _ in range(3):
        if (near & smooth).sum() < terms.shape[1]:
            return None
        seen = colours[near & smooth]
        weights = np.linalg.lstsq(terms[near & smooth], seen, rcond=1e-3)[0]
        limits = seen.min(0), seen.max(0)
        misfit = distance(colours, (terms @ weights).clip(*limits))
        near = misfit < TOLERANCE
    if (
        _share_of_rim(near, y / height, x / width) < _LEAST_OF_RIM
        or near.mean() < _LEAST_OF_AREA
        or smooth[near].mean() < _LEAST_SMOOTH
        or (np.median(misfit[near]) > _MOST_MOTTLE and np.median(seen, 0).min() < _PAPER_WHITE)
    ):
        return None
    everywhere = np.meshgrid(np.arange(height) / height, np.arange(width) / width, indexing="ij")
    return (_quadratic_terms(*everywhere) @ weights.astype(np.float32)).clip(*limits)


def distance(colours: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The largest difference in any channel."""
    red, green, blue = np.moveaxis(np.abs(colours - others), -1, 0)
    return np.maximum(np.maximum(red, green), blue)


def is_light(colour: np.ndarray) -> bool:
    return bool(colour.min() > 128)


def is_green(colours: np.ndarray) -> np.ndarray:
    red, green, blue = np.moveaxis(colours, -1, 0)
    return (green > red) & (green > 1.12 * blue + 4)


def _share_of_rim(near: np.ndarray, y: np.ndarray, x: np.ndarray) -> float:
    """How much of the sheet's rim is `near`. The sheet may be smaller than the scanner's bed."""
    if not near.any():
        return 0
    (top, bottom), (left, right) = (np.quantile(v[near], [0.005, 0.995]) for v in (y, x))
    if (bottom - top) * (right - left) < _LEAST_SHEET:
        return 0
    inset = np.minimum.reduce([y - top, bottom - y, x - left, right - x])
    return float(near[(inset >= 0) & (inset < _RIM)].mean())


def _is_tissue(colours: np.ndarray) -> np.ndarray:
    """Green, or browner than old herbarium paper: a leaf that fills the frame is no background."""
    return is_green(colours) | (colours[..., 0] > 1.45 * colours[..., 2] + 6)


def _quadratic_terms(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    y, x = y.astype(np.float32) - 0.5, x.astype(np.float32) - 0.5
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], -1)
