"""A test of pixels alone, which spares most textures the network and its loading."""

from enum import Enum

import numpy as np
from PIL import Image

_SIDE = 96
_ROUGHEST_GROUND = 0.04  # from one pixel to the next, as a share of the figure's contrast
_LEAST_CONTRAST, _MOST_IN_BLANK = 60, 3  # levels of 255


class Glance(Enum):
    TEXTURE = "fills the frame"
    FIGURE = "something may lie on a ground"
    BLANK = "may be bare ground"


def glance(image: Image.Image) -> Glance:
    if min(image.size) < _SIDE // 2:
        return Glance.TEXTURE
    pixels = np.asarray(image.resize((_SIDE, _SIDE), Image.Resampling.BOX), np.float32)
    steps = (np.abs(np.diff(pixels, axis=axis))[: _SIDE - 1, : _SIDE - 1] for axis in (0, 1))
    roughness = np.maximum(*steps).max(2)
    smooth = roughness <= np.quantile(roughness, 0.25)
    red, green, blue = ground = np.median(pixels[:-1, :-1][smooth], axis=0)
    contrast = np.sort(np.abs(pixels - ground).max(2), axis=None)[-4]
    if contrast > _LEAST_CONTRAST and roughness[smooth].max() < _ROUGHEST_GROUND * contrast:
        return Glance.FIGURE
    is_green = green > red and green > 1.12 * blue
    return Glance.TEXTURE if is_green or roughness.mean() > _MOST_IN_BLANK else Glance.BLANK
