"""Small array operations that the encodings share."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional


def signed_root(x: Tensor) -> Tensor:
    return x.abs().sqrt().copysign(x)


def unit(x: Tensor) -> Tensor:
    """Each row at length one; a row of zeros stays zero."""
    return functional.normalize(x, dim=-1)


def inner_products(a: Tensor, b: Tensor) -> Tensor:
    """`a @ b.T` in float32, for (m, d) and (n, d) rows of any float type."""
    total = torch.zeros(len(a), len(b))
    for left, right in zip(a.split(8192, dim=1), b.split(8192, dim=1), strict=True):
        left = _operand(left)
        total += functional.linear(left, left if a is b else _operand(right)).to_dense()
    return total


def _operand(x: Tensor) -> Tensor:
    # oneDNN multiplies twice as fast as torch's default BLAS on AMD processors.
    x = x.float().contiguous()
    return x.to_mkldnn() if torch.backends.mkldnn.is_available() else x


def sketch(x: Tensor, size: int) -> Tensor:
    """Rows of at most `size` numbers with nearly the inner products of `x`: a count sketch."""
    if x.shape[1] <= size:
        return x.float()
    total = torch.zeros(len(x), size)
    for columns, signs in zip(x.split(size, dim=1), _signs(x.shape[1]).split(size), strict=True):
        total[:, : len(signs)].addcmul_(columns, signs)
    return total


@cache
def _signs(count: int) -> Tensor:
    # Stored sketches depend on these, so they come from a fixed hash and from no generator.
    bits = torch.arange(count)
    for _ in range(2):
        bits = ((bits >> 16) ^ bits) * 0x45D9F3B & 0xFFFFFFFF
    return ((bits >> 16) & 1) * 2.0 - 1


def seeded(seed: int) -> torch.Generator:
    return torch.Generator().manual_seed(seed)
