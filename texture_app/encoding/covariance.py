"""Covariance pooling: the matrix square root of the descriptors' covariance."""

from functools import cache

import torch
from torch import Tensor

NEWTON_SCHULZ_STEPS = 4  # more bring the root closer, and the accuracy no higher


def covariance_vectors(descriptors: Tensor) -> Tensor:
    """(images, positions, D) to the upper triangles (images, D(D+1)/2), up to a factor each."""
    centred = descriptors - descriptors.mean(1, keepdim=True)
    root = matrix_root(centred.transpose(1, 2) @ centred)
    return root.flatten(1).index_select(1, _upper_triangle(root.shape[1])).float()


def matrix_root(matrices: Tensor, steps: int = NEWTON_SCHULZ_STEPS) -> Tensor:
    """The square roots of (n, D, D) matrices, each first scaled to a Frobenius norm of one."""
    norms = torch.linalg.matrix_norm(matrices.float(), keepdim=True).clamp_min(1e-20)
    root = matrices * (1 / norms).to(matrices.dtype)
    identity = torch.eye(root.shape[1], dtype=root.dtype)
    correction = inverse_root = 1.5 * identity - 0.5 * root
    root = root @ correction
    for step in range(1, steps):
        if step > 1:
            inverse_root = correction @ inverse_root
        correction = torch.baddbmm(identity, inverse_root, root, beta=1.5, alpha=-0.5)
        root = root @ correction
    return root


@cache
def _upper_triangle(size: int) -> Tensor:
    rows, columns = torch.triu_indices(size, size)
    return rows * size + columns
