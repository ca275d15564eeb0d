"""What each patch of a picture shows, from one linear layer on DINOv2's tokens.

`python -m texture_app.leaves.drawing` fits its weights, on drawn pictures alone.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from texture_app.features.sources import BackboneSource
from texture_app.progress import SILENT, Progress
from texture_app.recipes import DINOV2_SMALL

WEIGHTS = Path(__file__).with_name("patches.npy")  # (channels + 1, kinds); the last row is the bias
_SIZE, _BLOCKS = (224, 224), (7, 11)
_loaded: list[BackboneSource] = []


class Kind(IntEnum):
    GROUND = 0  # paper, a lid or cloth, in light or shadow
    LEAF = 1
    EQUIPMENT = 2  # rulers, charts, and the table beyond the sheet
    WRITING = 3
    SURFACE = 4  # tissue, bark or anything else that fills the picture


def read_patches(image: Image.Image) -> np.ndarray:
    """(16, 16, kinds): the share of each patch that each `Kind` covers."""
    weights = _weights()
    return (tokens_of([image])[0] @ weights[:-1] + weights[-1]).softmax(-1).numpy()


def ground_share(kinds: np.ndarray) -> np.ndarray:
    """Around a leaf, a rough surface is ground too."""
    return kinds[..., Kind.GROUND] + kinds[..., Kind.SURFACE]


def tokens_of(images: Sequence[Image.Image]) -> Tensor:
    """(images, 16, 16, channels)"""
    maps = backbone().maps(images, _BLOCKS)
    grids = [maps[block][0].float() for block in _BLOCKS]
    return torch.cat([functional.layer_norm(grid, grid.shape[-1:]) for grid in grids], -1)


def backbone(progress: Progress = SILENT) -> BackboneSource:
    """The first call may download and convert it, which `progress` then hears of."""
    if not _loaded:
        _loaded.append(BackboneSource.of(DINOV2_SMALL, _SIZE, (), progress))
    return _loaded[0]


@cache
def _weights() -> Tensor:
    return torch.from_numpy(np.load(WEIGHTS))
