"""The one-vs-rest least-squares SVM, with leave-one-specimen-out scores in closed form."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from texture_app.encoding.arrays import inner_products
from texture_app.encoding.holdout import members_of
from texture_app.encoding.kernel_ridge import KernelRidge, one_hot
from texture_app.encoding.stage import Stage
from texture_app.progress import SILENT, Progress

BLOCK_ROWS = 4096  # no larger Gram matrix is ever formed
MOST_STEPS, TOLERANCE = 40, 0.005


@dataclass(frozen=True)
class Linear(Stage, tag="linear"):
    weights: Tensor  # (outputs, dimensions)
    bias: Tensor  # (outputs,)

    def __call__(self, x: Tensor) -> Tensor:
        return functional.linear(x.float(), self.weights, self.bias)


def gram_matrix(x: Tensor, rows: Tensor, progress: Progress = SILENT) -> Tensor:
    """The inner products of `x[rows]`. Only the upper tiles are computed."""
    gram = torch.empty(len(rows), len(rows))
    tiles = [slice(start, start + 512) for start in range(0, len(rows), 512)]
    pairs = [(a, b) for index, a in enumerate(tiles) for b in tiles[index:]]
    for a, b in progress.each(pairs, "Comparing the images"):
        left = x[rows[a]]
        gram[a, b] = inner_products(left, left if a == b else x[rows[b]])
        if a != b:
            gram[b, a] = gram[a, b].T
    return gram


def combine_rows(coefficients: Tensor, x: Tensor, rows: Tensor) -> Tensor:
    """`coefficients.T @ x[rows]` in float32, in bounded memory."""
    total = torch.zeros(coefficients.shape[1], x.shape[1])
    for part, some in zip(coefficients.split(64), rows.split(64), strict=True):
        total.addmm_(part.T, x[some].float())
    return total


def fit_least_squares(
    x: Tensor,
    labels: Tensor,
    groups: Tensor,
    ridges: Tensor,
    progress: Progress = SILENT,
    block_rows: int = BLOCK_ROWS,
) -> tuple[Linear, Tensor]:
    """The classifier for (n, d) vectors, and their held-out scores (n, classes).

    Rows beyond one block are solved by conjugate gradient with the blocks as preconditioner, so
    memory grows only linearly. Their held-out scores then come from their own block.
    """
    targets = one_hot(labels)
    energy = sum(float(rows.float().square().sum()) for rows in x.split(64)) / len(x) or 1.0
    blocks = deal_blocks(labels, groups, block_rows)
    solved, held_out = [], torch.empty_like(targets)
    for index, rows in enumerate(blocks):
        gram = gram_matrix(x, rows, progress.part(0, 0.8).share(index, len(blocks))) / energy
        solved.append(KernelRidge(gram, targets[rows], ridges[rows]))
        held_out[rows] = solved[-1].held_out(groups[rows])

    def classifier(duals: Tensor) -> Linear:
        return Linear(combine_rows(duals, x, torch.arange(len(x))) / energy, duals.sum(0))

    def system(duals: Tensor) -> Tensor:
        return torch.cat(list(map(classifier(duals), x.split(64)))) + ridges[:, None] * duals

    def solve_blocks(residuals: Tensor) -> Tensor:
        duals = torch.empty_like(residuals)
        for rows, block in zip(blocks, solved, strict=True):
            duals[rows] = block.inverse @ residuals[rows]
        return duals

    if len(blocks) == 1:
        return classifier(solve_blocks(targets)), held_out
    duals = _conjugate_gradient(system, solve_blocks, targets, progress.part(0.8, 1))
    return classifier(duals), held_out


def _conjugate_gradient(
    system: Callable[[Tensor], Tensor],
    precondition: Callable[[Tensor], Tensor],
    targets: Tensor,
    progress: Progress,
) -> Tensor:
    """Solves system(x) = targets, all columns in step."""
    x, residual = torch.zeros_like(targets), targets
    direction = precondition(residual)
    size = (residual * direction).sum(0)
    for _ in progress.each(range(MOST_STEPS), "Fitting the SVM"):
        image = system(direction)
        step = size / (direction * image).sum(0).clamp_min(1e-20)
        x, residual = x + step * direction, residual - step * image
        if residual.norm() < TOLERANCE * targets.norm():
            break
        preconditioned = precondition(residual)
        size, previous = (residual * preconditioned).sum(0), size
        direction = preconditioned + size / previous.clamp_min(1e-20) * direction
    return x


def deal_blocks(labels: Tensor, groups: Tensor, block_rows: int) -> list[Tensor]:
    """Blocks of rows that each hold a like share of every class, and whole groups if they fit."""
    count = math.ceil(len(labels) / block_rows)
    if count == 1:
        return [torch.arange(len(labels))]
    # A few groups of a class travel together, so that a rare class has classmates in its block.
    hands: list[Tensor] = []
    members = sorted(members_of(groups), key=lambda rows: int(labels[rows[0]]))
    for start in range(0, len(members), 4):
        hands += torch.cat(members[start : start + 4]).split(block_rows // 2)
    return [torch.cat(hands[index::count]) for index in range(count)]
