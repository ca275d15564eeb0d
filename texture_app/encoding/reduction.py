"""Channel reduction: local descriptors (..., channels) to (..., width)."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from texture_app.encoding.stage import Stage


@dataclass(frozen=True)
class Projection(Stage, tag="projection"):
    mean: Tensor  # (channels,)
    axes: Tensor  # (channels, width)

    def __call__(self, x: Tensor) -> Tensor:
        return functional.linear(x, self.axes.T.to(x.dtype), (-self.mean @ self.axes).to(x.dtype))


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
    pieces = sample.split(2048)  # which stay in the processor's cache
    mean = torch.stack([piece.float().sum(0) for piece in pieces]).sum(0) / len(sample)
    scatter, half = torch.zeros(len(mean), len(mean)), len(mean) // 2
    for piece in pieces:
        centred = piece - mean
        scatter[half:].addmm_(centred[:, half:].T, centred)
        scatter[:half, :half].addmm_(centred[:, :half].T, centred[:, :half])
    values, axes = torch.linalg.eigh(scatter.double() / len(sample))  # reads the lower half
    values, axes = values.flip(0)[:width], axes.flip(1)[:, :width]
    # The floor keeps axes of no variance, as few or blank images leave, from being blown up.
    values = values.clamp_min(1e-4 * values.mean() + 1e-12)
    return Projection(mean, (axes / values**whitening).float().contiguous())


REDUCTIONS: dict[str, Callable[[Tensor, int], Reduction]] = {
    "pca": fit_pca,
    "average": lambda _, width: AveragePooling(width),
    "max": lambda _, width: MaxPooling(width),
}
