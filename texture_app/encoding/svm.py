"""The papers' linear hinge-loss SVMs, solved by LIBSVM on a Gram matrix."""

from dataclasses import dataclass
from itertools import combinations

import torch
from torch import Tensor

from texture_app.encoding.least_squares import Linear, combine_rows, gram_matrix
from texture_app.encoding.stage import Stage
from texture_app.errors import UserError
from texture_app.progress import SILENT, Progress

MOST_ROWS = 16_000  # a Gram matrix of 2 GB


@dataclass(frozen=True)
class PairVotes(Stage, tag="pair-votes"):
    """One-vs-one: a class scores its votes, and its margins break ties."""

    margins: Linear
    sides: Tensor  # (pairs, classes): +1 for the class that a positive margin favours, -1 its rival

    def __call__(self, x: Tensor) -> Tensor:
        margins = self.margins(x)
        votes = (margins.sign() @ self.sides + self.sides.abs().sum(0)) / 2
        return votes + torch.tanh(margins @ self.sides / self.sides.shape[1]) / 2


def fit_one_vs_rest(x: Tensor, labels: Tensor, c: float, progress: Progress = SILENT) -> Linear:
    sides = 2 * torch.eye(int(labels.max()) + 1) - 1
    weights = len(labels) / (len(sides) * labels.bincount()[labels])  # balances the classes
    return _fit_binary_problems(x, sides[:, labels], c, weights, progress)


def fit_one_vs_one(x: Tensor, labels: Tensor, c: float, progress: Progress = SILENT) -> PairVotes:
    classes = torch.eye(int(labels.max()) + 1)
    sides = torch.stack([first - second for first, second in combinations(classes, 2)])
    margins = _fit_binary_problems(x, sides[:, labels], c, torch.ones(len(x)), progress)
    return PairVotes(margins, sides)


def _fit_binary_problems(
    x: Tensor, signs: Tensor, c: float, weights: Tensor, progress: Progress
) -> Linear:
    """One SVM for each row of `signs` (problems, n); a sign of zero leaves an image out."""
    from sklearn.svm import SVC

    if len(x) > MOST_ROWS:
        raise UserError(
            f"The papers' SVM takes at most {MOST_ROWS:,} training images, not {len(x):,}. "
            "Set classifier=least-squares, which has no such limit."
        )
    everything = torch.arange(len(x))
    gram = gram_matrix(x, everything, progress.part(0, 0.6))
    duals, bias = torch.zeros(len(x), len(signs)), torch.zeros(len(signs))
    for problem in progress.part(0.6, 1).each(range(len(signs)), "Fitting the SVM"):
        rows = signs[problem].nonzero()[:, 0]
        svm = SVC(C=c, kernel="precomputed").fit(
            gram[rows[:, None], rows].numpy(), signs[problem, rows].numpy(), weights[rows].numpy()
        )
        duals[rows[svm.support_], problem] = torch.tensor(svm.dual_coef_[0]).float()
        bias[problem] = svm.intercept_[0]
    return Linear(combine_rows(duals, x, everything), bias)
