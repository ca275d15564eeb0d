"""Pictures that are the same but for their size, compression, exposure or a turn.

Networks see those very changes as texture, so this compares pixels.
"""

import threading
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from texture_app.cache import Cache
from texture_app.data.images import read_samples
from texture_app.data.samples import Sample
from texture_app.encoding.arrays import signed_root, unit
from texture_app.encoding.parallel import parallel_map
from texture_app.progress import SILENT, Progress

SIDE = 24
LEAST_CORRELATION = 0.88
CANDIDATES = 16  # for each image, which are compared in every turn and mirrored
_CACHE = Cache("miniatures", 10**8)


class Twins:
    """Those of one set of images. Suggestions do not need them, so they are found on demand."""

    def __init__(self) -> None:
        self._pairs: list[tuple[int, int]] | None = None
        self._lock = threading.Lock()

    def among(
        self, samples: Sequence[Sample], progress: Progress = SILENT
    ) -> list[tuple[int, int]]:
        """Pairs of positions, each image with its first twin."""
        with self._lock:
            if self._pairs is None:
                self._pairs = _find_twins(samples, progress)
            return self._pairs


def _find_twins(samples: Sequence[Sample], progress: Progress) -> list[tuple[int, int]]:
    prints = _fine_detail(samples, progress)
    # The sum of a print's eight turns is the same however it lies, and an eighth of it says all.
    across, down = torch.triu_indices(SIDE // 2, SIDE // 2)
    folded = torch.cat([unit(_turns(some).sum(1)[:, across, down]) for some in prints.split(512)])
    first: dict[str, int] = {}
    twins = {at: first.setdefault(sample.key, at) for at, sample in enumerate(samples)}
    for rows in torch.arange(len(samples)).split(256):
        progress.check()
        seen = int(rows[-1]) + 1
        near = (folded[rows] @ folded[:seen].T).topk(min(CANDIDATES, seen)).indices
        correlation = (prints[near].flatten(2) @ _turns(prints[rows]).flatten(2).mT).amax(2)
        earliest = torch.where(correlation > LEAST_CORRELATION, near, len(samples)).amin(1)
        for at, twin in zip(rows.tolist(), earliest.tolist(), strict=True):
            twins[at] = min(twins[at], twin)
    return [(twin, at) for at, twin in twins.items() if twin != at]


def _turns(prints: Tensor) -> Tensor:
    return torch.stack([p.rot90(n, (1, 2)) for p in (prints, prints.mT) for n in range(4)], 1)


def _fine_detail(samples: Sequence[Sample], progress: Progress) -> Tensor:
    """(images, SIDE, SIDE), of length one. The root keeps a leaf's outline from deciding alone."""
    # A file for each image would cost more than decoding it. New images spoil only their bundles.
    bundles = defaultdict(list)
    for at in sorted(range(len(samples)), key=lambda at: samples[at].key):
        bundles[samples[at].key[:2]].append(at)
    x = torch.empty(len(samples), SIDE, SIDE)
    rows = list(bundles.values())
    read = [[samples[at] for at in some] for some in rows]
    for some, greys in zip(
        rows, parallel_map(_greys, read, progress, "Looking for repeated images"), strict=True
    ):
        x[some] = torch.tensor(np.frombuffer(greys, np.uint8)).view(-1, SIDE, SIDE).float()
    detail = x - functional.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
    return unit(signed_root(detail).flatten(1)).view_as(x)


def _greys(samples: Sequence[Sample]) -> bytes:
    key = {"images": [sample.key for sample in samples], "side": SIDE}
    if not (greys := _CACHE.get(**key)):
        greys = b"".join(_miniature(image).tobytes() for image in read_samples(samples))
        _CACHE.put(greys, **key)
    return greys


def _miniature(image: Image.Image) -> Image.Image:
    return image.convert("L").resize((SIDE, SIDE), reducing_gap=8)
