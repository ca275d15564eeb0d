"""The plain sheet, lid or cloth behind the leaves of a scan."""

import numpy as np

TOLERANCE = 22  # levels of 255 within which a pixel still counts as background
_GRID = 160  # pixels sampled along the longer side
_SMOOTH = 10  # the most that a plain surface changes from one pixel to the next
_RIM = 0.04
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
    rim = np.maximum(np.abs(y / height - 0.5), np.abs(x / width - 0.5)) >= 0.5 - _RIM
    candidates = colours[smooth & rim & ~_is_tissue(colours)]
    if not len(candidates):
        return None

    bins = (candidates // 24) @ (121, 11, 1)
    values, counts = np.unique(bins, return_counts=True)
    usual = [candidates[bins == value].mean(0) for value in values[np.argsort(-counts)[:4]]]
    near = max(
        (distance(colours, colour) < TOLERANCE for colour in usual),
        key=lambda near: near.mean() + near[rim].mean(),
    )
    # Lamps and lenses shade a sheet gradually, so its colour is a quadratic surface.
    terms = _quadratic_terms(y / height, x / width)
    for _ in range(3):
        if (near & smooth).sum() < terms.shape[1]:
            return None
        seen = colours[near & smooth]
        weights = np.linalg.lstsq(terms[near & smooth], seen, rcond=1e-3)[0]
        limits = seen.min(0), seen.max(0)
        near = distance(colours, (terms @ weights).clip(*limits)) < TOLERANCE
    if (
        near[rim].mean() < _LEAST_OF_RIM
        or near.mean() < _LEAST_OF_AREA
        or smooth[near].mean() < _LEAST_SMOOTH
    ):
        return None
    everywhere = np.meshgrid(np.arange(height) / height, np.arange(width) / width, indexing="ij")
    return (_quadratic_terms(*everywhere) @ weights.astype(np.float32)).clip(*limits)


def distance(colours: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The largest difference in any channel."""
    red, green, blue = np.moveaxis(np.abs(colours - others), -1, 0)
    return np.maximum(np.maximum(red, green), blue)


def is_green(colours: np.ndarray) -> np.ndarray:
    red, green, blue = np.moveaxis(colours, -1, 0)
    return (green > red) & (green > 1.12 * blue + 4)


def _is_tissue(colours: np.ndarray) -> np.ndarray:
    """Green, or browner than old herbarium paper: a leaf that fills the frame is no background."""
    return is_green(colours) | (colours[..., 0] > 1.45 * colours[..., 2] + 6)


def _quadratic_terms(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    y, x = y.astype(np.float32) - 0.5, x.astype(np.float32) - 0.5
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], -1)
