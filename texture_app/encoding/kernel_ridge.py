"""Kernel ridge regression, with leave-one-specimen-out results in closed form."""

from collections.abc import Iterator
from itertools import groupby

import torch
from torch import Tensor
from torch.nn import functional

from texture_app.encoding.holdout import members_of


class KernelRidge:
    """On a Gram matrix of mean diagonal one. A row with a larger ridge is fitted more loosely."""

    def __init__(self, gram: Tensor, targets: Tensor, ridge: float | Tensor) -> None:
        system = gram + 1  # the bias
        system.diagonal().add_(ridge)
        self.inverse = torch.cholesky_inverse(torch.linalg.cholesky(system))
        self.ridge = ridge
        self.aim(targets)

    def aim(self, targets: Tensor) -> None:
        """Solve for these (rows, outputs) instead, at little cost."""
        self.targets, self.duals = targets, self.inverse @ targets

    def predict(self, cross: Tensor) -> Tensor:
        """The scores of new rows, from their inner products (new, fitted)."""
        return (cross + 1) @ self.duals

    def variances(self, cross: Tensor, squares: Tensor) -> Tensor:
        """How much of each new row the fitted ones leave unexplained, as a Gaussian process."""
        return squares + 1 - ((cross + 1) @ self.inverse * (cross + 1)).sum(1)

    def held_out(self, groups: Tensor) -> Tensor:
        """Each row's scores from the model that was fitted without the row's group."""
        residuals = torch.zeros_like(self.targets)
        for rows, blocks in self._blocks(groups):
            residuals[rows] = torch.linalg.solve(blocks, self.duals[rows])
        return self.targets - residuals

    def held_out_variances(self, groups: Tensor) -> Tensor:
        """How much of each row the other groups leave unexplained."""
        variances = torch.empty(len(groups))
        for rows, blocks in self._blocks(groups):
            variances[rows] = torch.linalg.inv(blocks).diagonal(dim1=1, dim2=2)
        return variances - self.ridge

    def _blocks(self, groups: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """For each size of group, the rows (groups, size) and their diagonal blocks."""
        for _, alike in groupby(sorted(members_of(groups), key=len), len):
            rows = torch.stack(list(alike))
            yield rows, self.inverse[rows[:, :, None], rows[:, None, :]]


def one_hot(labels: Tensor) -> Tensor:
    return functional.one_hot(labels).float()
