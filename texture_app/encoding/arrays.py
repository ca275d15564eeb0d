"""Small array operations that the encodings share."""

import math
from functools import cache
from itertools import combinations, combinations_with_replacement

import torch
from torch import Tensor
from torch.nn import functional

_COLUMNS = 2048  # multiplied at a time; wider pieces cost more in fresh memory than they save


def signed_root(x: Tensor) -> Tensor:
    return x.abs().sqrt().copysign(x)


def unit(x: Tensor) -> Tensor:
    """Each row at length one; a row of zeros stays zero."""
    return functional.normalize(x, dim=-1)


def inner_products(a: Tensor, b: Tensor) -> Tensor:
    """`a @ b.T` in float32, for (m, d) and (n, d) rows of any float type."""
    total = torch.zeros(len(a), len(b))
    if a is not b:
        for left, right in zip(a.split(_COLUMNS, dim=1), b.split(_COLUMNS, dim=1), strict=True):
            total += functional.linear(_operand(left), _operand(right)).to_dense()
        return total
    # The result is symmetric, so only the tiles on and above its diagonal are computed.
    size = max(192, math.ceil(len(a) / 4))
    spans = [slice(start, start + size) for start in range(0, len(a), size)]
    for columns in a.split(_COLUMNS, dim=1):
        tiles = [(span, _operand(columns[span])) for span in spans]
        for (down, left), (across, right) in combinations_with_replacement(tiles, 2):
            total[down, across] += functional.linear(left, right).to_dense()
    for down, across in combinations(spans, 2):
        total[across, down] = total[down, across].T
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
