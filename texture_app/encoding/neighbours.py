"""A linear autoencoder that rebuilds the description of an image's neighbours from its own.

What an image shares with the rest of its specimen, and with the specimens likest that, is mostly
its species. The code keeps that and drops the rest. It needs no label, and has a closed form: with
H the smoother of kernel ridge regression and W the links, its directions are the leading
eigenvectors of HW. The code then gives better links, and is solved again.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from texture_app.encoding.arrays import seeded, unit
from texture_app.encoding.holdout import group_means
from texture_app.encoding.kernel_ridge import KernelRidge
from texture_app.encoding.least_squares import Linear, combine_rows, gram_matrix
from texture_app.encoding.stage import Stage
from texture_app.progress import SILENT, Progress

CODE_SIZE = 128
RIDGE = 0.2
ROUNDS = 3
MOST_NEIGHBOURS = 10
ONE_SIDED = 0.15  # what a link counts for if the other specimen does not return it
LINKING_POWER, CODING_POWER = 2, 3  # of the eigenvalue by which a direction is weighted


@dataclass(frozen=True)
class NeighbourAutoencoder(Stage, tag="neighbour-autoencoder"):
    encoder: Linear
    length: float = 1.0  # of a code, which sets how much it counts beside the vector

    def __call__(self, x: Tensor) -> Tensor:
        return self.length * unit(self.encoder(x))


def fit_neighbour_autoencoder(
    x: Tensor,
    rows: Tensor,
    groups: Tensor,
    neighbours: int = MOST_NEIGHBOURS,
    progress: Progress = SILENT,
) -> tuple[NeighbourAutoencoder, Tensor]:
    """Fitted on `x[rows]`, with the codes to train on for all of `x`. `groups` are specimens."""
    groups = groups[rows].unique(return_inverse=True)[1]
    gram = gram_matrix(x, rows, progress.part(0, 0.6))
    means = gram.mean(0)
    gram -= means + means[:, None] - means.mean()
    # The median, as junk among the images may lie very far out.
    energy = gram.diagonal().median().clamp_min(1e-3 * gram.diagonal().mean() + 1e-6)
    ridge = KernelRidge(gram.div_(energy), torch.empty(len(rows), 0), RIDGE)
    # H = I - ridge·(K + ridge·I)⁻¹, without the bias, between specimens' means.
    sizes = groups.bincount()
    smoother = -RIDGE * group_means(group_means(ridge.inverse, groups).T, groups) - 1 / len(rows)
    smoother.diagonal().add_(1 / sizes)

    lengths = smoother.diagonal().clamp_min(1e-6).sqrt()
    cosines = smoother / lengths / lengths[:, None]
    for _ in progress.part(0.6, 1).each(range(ROUNDS), "Learning from the unlabelled images"):
        strengths, targets = _directions(smoother, _links(cosines, neighbours), sizes)
        places = unit(smoother @ (sizes[:, None] * targets) * strengths**LINKING_POWER)
        cosines = places @ places.T

    ridge.aim((targets * strengths**CODING_POWER)[groups])
    duals = ridge.duals - ridge.duals.mean(0)
    weights = combine_rows(duals, x, rows) / energy
    autoencoder = NeighbourAutoencoder(Linear(weights, -means @ duals / energy))
    codes = torch.cat([autoencoder(some) for some in x.split(256)])
    # Fitted images are coded too well, and a classifier would trust the code too far. Halfway to
    # the code that each would get as a new specimen, they stand for new images.
    codes[rows] = unit(codes[rows] + unit(ridge.held_out(groups) - ridge.duals.sum(0)))
    return autoencoder, codes


def _links(cosines: Tensor, neighbours: int) -> Tensor:
    """Each specimen to itself, and to its nearest by how far they stand out from the next."""
    others = cosines.clone().fill_diagonal_(-1)
    near, which = others.topk(min(neighbours, len(others)))
    standing = (near - near[:, -1:]) / (near[:, :1] - near[:, -1:]).clamp_min(1e-6)
    offered = torch.zeros_like(cosines).scatter_(1, which, standing)
    links = (1 - 2 * ONE_SIDED) * offered.minimum(offered.T) + ONE_SIDED * (offered + offered.T)
    return links.fill_diagonal_(1)


def _directions(smoother: Tensor, links: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
    """The leading eigenvalues of HW, the first as one, and for each the target of each specimen.

    By subspace iteration, which is exact for few specimens and spares a cubic cost for many.
    """
    degrees = (links @ sizes.float()).rsqrt()
    links = links * degrees * degrees[:, None]
    smoother = smoother * sizes * sizes[:, None]
    basis = torch.randn(len(links), min(len(links), CODE_SIZE * 3 // 2), generator=seeded(0))
    for _ in range(4):
        basis = torch.linalg.qr(links @ (smoother @ basis)).Q
    coded = (smoother @ basis).double()
    spread, axes = torch.linalg.eigh(basis.double().T @ coded)
    whiten = axes * torch.where(spread > 1e-5 * spread[-1].abs() + 1e-9, spread, torch.inf).rsqrt()
    coded = coded @ whiten
    strengths, turn = torch.linalg.eigh(coded.T @ links.double() @ coded)
    strengths, turn = strengths[-CODE_SIZE:].clamp_min(0), turn[:, -CODE_SIZE:]
    return (strengths / strengths[-1].clamp_min(1e-9)).float(), basis @ (whiten @ turn).float()
