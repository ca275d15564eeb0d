"""How alike every two images of a collection are, whatever their labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from texture_app.data.samples import Sample
from texture_app.encoding.arrays import sketch
from texture_app.encoding.least_squares import gram_matrix
from texture_app.errors import UserError
from texture_app.insight.embedding import describe_all
from texture_app.insight.twins import find_twins
from texture_app.progress import Progress
from texture_app.recipes import RECIPES

EXACT_IMAGES, SKETCH_SIZE = 3000, 8192  # larger collections are compared by their sketches
MOST_IMAGES = 30_000  # a kernel of 3.6 GB


@dataclass(frozen=True, eq=False)
class ImageKernel:
    samples: tuple[Sample, ...]
    matrix: Tensor  # (images, images), of mean diagonal one
    twins: Sequence[tuple[int, int]] = ()  # positions of pictures that are nearly the same


def require_comparable(samples: Sequence[Sample]) -> None:
    if len(samples) > MOST_IMAGES:
        raise UserError(
            f"Suggestions and suspects compare every two images, up to {MOST_IMAGES:,} of them, "
            f"and here are {len(samples):,}. Work on a part of the folder at a time."
        )


def kernel_of(samples: Sequence[Sample], progress: Progress) -> ImageKernel:
    require_comparable(samples)
    vectors = describe_all(samples, RECIPES["default"], progress.part(0, 0.95))[1]
    return compute_kernel(samples, vectors, progress.part(0.95, 1))


def compute_kernel(samples: Sequence[Sample], vectors: Tensor, progress: Progress) -> ImageKernel:
    if len(vectors) > EXACT_IMAGES:
        vectors = torch.cat([sketch(rows, SKETCH_SIZE).half() for rows in vectors.split(64)])
    kernel = gram_matrix(vectors, torch.arange(len(vectors)), progress.part(0, 0.5))
    kernel /= kernel.diagonal().mean().clamp_min(1e-12)
    return ImageKernel(tuple(samples), kernel, find_twins(samples, kernel, progress.part(0.5, 1)))
