"""How alike every two images of a collection are, whatever their labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from texture_app.data.samples import Sample
from texture_app.encoding.arrays import inner_products, sketch
from texture_app.errors import UserError
from texture_app.insight.embedding import neighbour_codes, vectors_of_all
from texture_app.insight.twins import Twins
from texture_app.progress import Progress

EXACT_IMAGES = 2500  # of more, the kernel is Nyström's approximation, from sketches
LANDMARKS, SKETCH_SIZE = 1024, 4096
MOST_IMAGES = 100_000  # vectors of 3.4 GB


@dataclass(frozen=True, eq=False)
class ImageKernel:
    """The kernel has a mean diagonal of one. It is kept as a factor, so memory grows linearly."""

    samples: tuple[Sample, ...]
    points: Tensor  # (images, landmarks), whose inner products it is, off the diagonal
    diagonal: Tensor
    codes: Tensor  # (images, size): the neighbour autoencoder's, of length one
    twins: Twins = field(default_factory=Twins)

    def gram(self, rows: Tensor) -> Tensor:
        points = self.points[rows]
        gram = inner_products(points, points)
        gram.diagonal().copy_(self.diagonal[rows])
        return gram


def kernel_of(samples: Sequence[Sample], progress: Progress) -> ImageKernel:
    if len(samples) > MOST_IMAGES:
        raise UserError(
            f"Suggestions and suspects compare up to {MOST_IMAGES:,} images, and here are "
            f"{len(samples):,}. Work on a part of the folder at a time."
        )
    vectors = vectors_of_all(samples, progress.part(0, 0.9))
    codes = neighbour_codes(samples, vectors, progress.part(0.9, 1))
    return ImageKernel(tuple(samples), *factor_kernel(vectors), codes)


def factor_kernel(vectors: Tensor) -> tuple[Tensor, Tensor]:
    """Points with the vectors' inner products, and the vectors' squares, at a mean of one."""
    landmarks, chunks = vectors, [vectors]
    if len(vectors) > EXACT_IMAGES:
        chunks = [sketch(rows, SKETCH_SIZE).half() for rows in vectors.split(512)]
        landmarks = torch.cat(chunks)[torch.linspace(0, len(vectors) - 1, LANDMARKS).long()]
    gram = inner_products(landmarks, landmarks)
    squares = torch.cat([rows.float().square().sum(1) for rows in chunks])
    energy = squares.mean().clamp_min(1e-12)
    # Repeated images make the matrix singular.
    root = torch.linalg.cholesky((gram / energy).double() + 1e-4 * torch.eye(len(gram))).float()
    if landmarks is vectors:
        return root, root.square().sum(1)
    cross = torch.cat([inner_products(rows, landmarks) for rows in chunks]) / energy
    points = torch.linalg.solve_triangular(root.T, cross, upper=True, left=False)
    return points, squares / energy
