"""Pictures that are the same but for their size, compression, exposure or a turn.

Networks see those very changes as texture, so this compares pixels.
"""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from texture_app.data.samples import Sample
from texture_app.data.thumbnails import thumbnails
from texture_app.encoding.arrays import inner_products, signed_root, unit
from texture_app.progress import Progress

SIDE = 24
LEAST_CORRELATION = 0.88
CANDIDATES = 32  # of an image's likest by texture, which are also compared turned and mirrored


def find_twins(
    samples: Sequence[Sample], kernel: Tensor, progress: Progress
) -> list[tuple[int, int]]:
    """Pairs of positions, each image with its first twin."""
    prints = _fine_detail(samples, progress)
    turned = torch.stack([p.rot90(n, (1, 2)) for p in (prints, prints.mT) for n in range(4)], 1)
    flat, turned = prints.flatten(1), turned.flatten(2)
    first: dict[str, int] = {}
    twins = {at: first.setdefault(sample.key, at) for at, sample in enumerate(samples)}
    for rows in torch.arange(len(samples)).split(64):
        progress.check()
        correlation = inner_products(flat[rows], flat)
        near = kernel[rows].topk(min(CANDIDATES, len(samples))).indices
        correlation.scatter_(1, near, (flat[near] @ turned[rows].mT).amax(2))
        alike, earliest = (correlation > LEAST_CORRELATION).max(1)
        for at, twin in zip(rows[alike].tolist(), earliest[alike].tolist(), strict=True):
            twins[at] = min(twins[at], twin)
    return [(twin, at) for at, twin in twins.items() if twin != at]


def _fine_detail(samples: Sequence[Sample], progress: Progress) -> Tensor:
    """(images, SIDE, SIDE), of length one. The root keeps a leaf's outline from deciding alone."""
    greys = []
    for path in thumbnails(samples, progress=progress):
        with Image.open(path) as image:
            greys.append(np.asarray(image.convert("L").resize((SIDE, SIDE))))
    x = torch.from_numpy(np.stack(greys)).float()
    detail = x - functional.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
    return unit(signed_root(detail).flatten(1)).view_as(x)
