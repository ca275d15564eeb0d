"""A cut-out's outline as a source of descriptors.

Pooled tokens forget where things lie, so they hardly tell an ovate leaf from an obovate one. And
of all that a picture shows, the outline changes least with the light and the camera.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from texture_app.encoding.stage import Stage
from texture_app.progress import Progress

_CELLS = 16  # along the leaf's panel
_GROUND = 250  # the least level of its white


@dataclass(frozen=True)
class SilhouetteSource(Stage, tag="silhouette"):
    panel: float  # the share of the picture's side that the leaf's own panel takes
    identity = "silhouette"
    number_format = "bfloat16"
    channels = (_CELLS**2 // 2,)
    scales = ()

    @property
    def cache_key(self) -> str:
        return f"{self.identity}-{self.panel:.3f}"

    def prepare(self, progress: Progress, layers: Sequence[int] = ()) -> None:
        pass

    def maps(self, images: Sequence[Image.Image], layers: Sequence[int]) -> dict[int, list[Tensor]]:
        """One descriptor an image: how much of each cell is leaf, with the halves folded."""
        covered = np.stack([self._covered(image) for image in images])
        folded = (covered + covered[..., ::-1])[..., : _CELLS // 2] / 2
        return {0: [torch.from_numpy(folded).reshape(len(images), 1, 1, -1)]}

    def _covered(self, image: Image.Image) -> np.ndarray:
        panel = image.crop(
            (0, 0, round(self.panel * image.width), round(self.panel * image.height))
        )
        darkest = np.minimum.reduce([np.asarray(channel) for channel in panel.split()])
        leaf = Image.fromarray((darkest < _GROUND).astype(np.float32))
        return np.asarray(leaf.resize((_CELLS, _CELLS), Image.Resampling.BOX))
