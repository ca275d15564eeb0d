"""From the patches' rough answer to one that is exact to the pixel.

Colour parts a leaf from its ground in any one picture, though no rule of colour holds for all.
So a logistic regression is fitted to each picture, on the pixels that the patches are sure of.
"""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.special import expit, logit

from texture_app.leaves.patches import Kind, ground_share

_SAMPLED = 96  # the regression learns from this many pixels across and down
_RIDGE, _NEWTON_STEPS = 1e-3, 7
_DARK = 8  # levels of 255; the hue of darker pixels is noise
_SURE_SHARE, _CLEAR_OF_LEAF = 0.8, 0.15  # of a patch's leaf; of a patch
_SHADOWS, _STRANGERS = 0.15, 0.02  # the weights of made-up ground and leaf, to those that are seen
_PATCH_WEIGHT = 0.4
_LEAF_ODDS, _DOUBTFUL_ODDS = -0.6, -2.5
_CLEAR_LINE, _FAINTEST_LINE = 0.4, 24  # of the leaf's contrast; levels of 255


class Mark(IntEnum):
    NOTHING = 0
    DOUBTFUL = 1  # enough to join two leaflets
    LINE = 2  # a stalk, whatever its colour, or the shadow along an edge
    TISSUE = 3


def trace(image: Image.Image, kinds: np.ndarray) -> np.ndarray:
    """The `Mark` of each pixel of an image whose patches show `kinds`."""
    share = kinds[..., Kind.LEAF]
    odds = _colour_odds(image, kinds)
    odds += spread(_PATCH_WEIGHT * logit(share.clip(0.1, 0.99)), image.size)
    odds = ndimage.uniform_filter(odds, 3)
    other = kinds[..., Kind.EQUIPMENT] + kinds[..., Kind.WRITING]
    free = spread(other / (other + share + 0.2), image.size) < 0.55
    tissue = (odds > _LEAF_ODDS) & free
    lines = _lines(image, tissue)
    near = ndimage.maximum_filter(tissue, 2 * (max(image.size) // 80) + 3)
    marks = (((odds > _DOUBTFUL_ODDS) & near) | (lines > 0.5)).astype(np.uint8)
    marks[lines > 1] = Mark.LINE
    marks[tissue] = Mark.TISSUE
    return marks * free


def spread(grid: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A value for each patch, as one for each pixel."""
    image = Image.fromarray(grid.astype(np.float32))
    return np.asarray(image.resize(size, Image.Resampling.BILINEAR))


def _colour_odds(image: Image.Image, kinds: np.ndarray) -> np.ndarray:
    pixels = np.asarray(image.resize((_SAMPLED, _SAMPLED), Image.Resampling.NEAREST))
    share = kinds[..., Kind.LEAF]
    ground, rough = (spread(grid, (_SAMPLED, _SAMPLED)) for grid in (ground_share(kinds), share))
    centre = [float(np.average(one, weights=ground**4 + 1e-9)) for one in _colours(pixels)]

    def table(colours: np.ndarray) -> np.ndarray:
        return np.stack([term.ravel() for term in np.broadcast_arrays(*_terms(colours, centre))], 1)

    # A needle fills no patch. So the first fit only ranks pixels, and each patch then gives its
    # share of leaf to those that rank highest.
    seen = table(pixels)
    first = _regression(seen, rough.ravel() ** 2, ground.ravel() ** 4)
    rank = _within_patches(seen @ first, len(share))
    expected = np.kron(share, np.ones((_SAMPLED // len(share),) * 2))
    is_leaf = (rank < _SURE_SHARE * expected) * expected
    is_ground = (rank > expected + _CLEAR_OF_LEAF) * ground

    # Thin shadows and odd-coloured tips are too rare to be learnt from the picture itself.
    rng, some = np.random.default_rng(0), pixels[::2, ::2] / 255
    each = (*some.shape[:2], 1)
    deepened, dimmed = rng.uniform(1, 1.5, each), rng.uniform(0.3, 0.9, each)
    shadows, strangers = table(255 * dimmed * some**deepened), table(255 * rng.random(some.shape))
    none = np.zeros(len(shadows))
    weights = _regression(
        np.vstack([seen, shadows, strangers]),
        np.r_[is_leaf.ravel(), none, none + _STRANGERS * is_leaf.sum() / len(none)],
        np.r_[is_ground.ravel(), 4 * _SHADOWS * is_ground[::2, ::2].ravel(), none],
    )
    odds = np.zeros(image.size[::-1], np.float32)
    for weight, term in zip(weights.tolist(), _terms(np.asarray(image), centre), strict=True):
        odds += weight * term
    return odds


def _colours(pixels: np.ndarray) -> tuple[np.ndarray, ...]:
    """Two of chromaticity, and log brightness."""
    red, green, blue = np.moveaxis(pixels, -1, 0).astype(np.float32, order="C") + _DARK
    total = red + green + blue
    return 8 * (red - green) / total, 8 * (green - blue) / total, 2 * np.log(total)


def _terms(pixels: np.ndarray, centre: list[float]) -> Iterator[np.ndarray]:
    """The colours' differences from the ground's, their products, and place."""
    colours = [own - usual for own, usual in zip(_colours(pixels), centre, strict=True)]
    y, x = (np.linspace(-1 / 3, 1 / 3, n, dtype=np.float32) for n in pixels.shape[:2])
    yield from (np.ones(1, np.float32), x, y[:, None], *colours)
    yield from (a / 3 * b for at, a in enumerate(colours) for b in colours[at:])


def _regression(terms: np.ndarray, is_leaf: np.ndarray, is_ground: np.ndarray) -> np.ndarray:
    """Newton's method, with leaf and ground counting equally."""
    is_leaf, is_ground = (w / (2 * w.sum() + 1e-9) for w in (is_leaf, is_ground))
    terms, counts = terms.astype(float), is_leaf + is_ground
    weights, ridge = np.zeros(terms.shape[1]), _RIDGE * np.eye(terms.shape[1])
    for _ in range(_NEWTON_STEPS):
        chance = expit(terms @ weights)
        slope = terms.T @ (chance * counts - is_leaf) + ridge @ weights
        curvature = (terms.T * (chance * (1 - chance) * counts)) @ terms + ridge
        weights -= np.linalg.solve(curvature, slope)
    return weights


def _within_patches(scores: np.ndarray, patches: int) -> np.ndarray:
    """Each score's place in its patch, from 0 for the highest to 1."""
    side = _SAMPLED // patches
    grouped = scores.reshape(patches, side, patches, side).swapaxes(1, 2).reshape(-1, side**2)
    places = ((-grouped).argsort(1).argsort(1) + 0.5) / side**2
    return places.reshape(patches, patches, side, side).swapaxes(1, 2).reshape(_SAMPLED, _SAMPLED)


def _lines(image: Image.Image, tissue: np.ndarray) -> np.ndarray:
    """Above one on thin lines that stand out from the ground as the leaf does."""
    if tissue.all() or not tissue.any():
        return np.zeros(tissue.shape)
    light = np.asarray(image.convert("L"))
    contrast = float(light[tissue].mean() - light[~tissue].mean())
    ridges = ndimage.white_tophat if contrast > 0 else ndimage.black_tophat
    heights = ridges(light, 2 * (max(image.size) // 100) + 5)
    grain = np.quantile(heights[::4, ::4], 0.85)  # of rough paper, or of cloth
    return heights / np.float32(max(_CLEAR_LINE * abs(contrast), _FAINTEST_LINE, 4 * grain))
