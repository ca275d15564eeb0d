"""Channel reduction: local descriptors (..., channels) to (..., width)."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from texture_app.encoding.arrays import inner_products
from texture_app.encoding.stage import Stage


@dataclass(frozen=True)
class Projection(Stage, tag="projection"):
    mean: Tensor  # (channels,)
    axes: Tensor  # (channels, width)

    def __call__(self, x: Tensor) -> Tensor:
        return (x - self.mean.to(x.dtype)) @ self.axes.to(x.dtype)


@dataclass(frozen=True)
class AveragePooling(Stage, tag="average-pooling"):
    width: int

    def __call__(self, x: Tensor) -> Tensor:
        return functional.adaptive_avg_pool1d(x, self.width)


@dataclass(frozen=True)
class MaxPooling(Stage, tag="max-pooling"):
    width: int

    def __call__(self, x: Tensor) -> Tensor:
        return functional.adaptive_max_pool1d(x, self.width)


Reduction = Projection | AveragePooling | MaxPooling


def fit_pca(sample: Tensor, width: int, whitening: float = 0.0) -> Projection:
    """The leading axes of (n, channels), each divided by its eigenvalue to the `whitening`."""
    mean = sample.float().mean(0)
    centred = (sample - mean).T
    values, axes = torch.linalg.eigh(inner_products(centred, centred).double() / len(sample))
    values, axes = values.flip(0)[:width], axes.flip(1)[:, :width]
    # The floor keeps axes of no variance, as few or blank images leave, from being blown up.
    values = values.clamp_min(1e-4 * values.mean() + 1e-12)
    return Projection(mean, (axes / values**whitening).float().contiguous())


REDUCTIONS: dict[str, Callable[[Tensor, int], Reduction]] = {
    "pca": fit_pca,
    "average": lambda _, width: AveragePooling(width),
    "max": lambda _, width: MaxPooling(width),
}
