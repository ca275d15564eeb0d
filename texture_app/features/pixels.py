"""Images as the tensors that networks read."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor


def to_pixels(images: Sequence[Image.Image], size: tuple[int, int]) -> Tensor:
    """(n, height, width, 3) bytes."""
    resized = [image.resize(size, Image.Resampling.BICUBIC, reducing_gap=3) for image in images]
    return torch.from_numpy(np.stack([np.asarray(image) for image in resized]))
