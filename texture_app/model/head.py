"""From vectors to class scores: the stages that are fitted with labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from texture_app.encoding.arrays import inner_products
from texture_app.encoding.baselines import (
    DirectNetwork,
    VectorAutoencoder,
    fit_direct_network,
    fit_lda,
    fit_principal_axes,
    fit_vector_autoencoder,
)
from texture_app.encoding.holdout import has_classmates, inner_holdout, spread_over_classes
from texture_app.encoding.least_squares import Linear, fit_least_squares
from texture_app.encoding.neighbours import NeighbourAutoencoder
from texture_app.encoding.networks import Objective
from texture_app.encoding.nft import BlockEnsemble, block_columns, fit_block_ensemble
from texture_app.encoding.stage import Stage
from texture_app.encoding.svm import PairVotes, fit_one_vs_one, fit_one_vs_rest
from texture_app.encoding.weighting import weigh
from texture_app.progress import Progress
from texture_app.recipes import Recipe

Transform = BlockEnsemble | Linear | VectorAutoencoder
Classifier = Linear | PairVotes | DirectNetwork

MOST_STEPS = 100
STOPPING_SHARE = 0.15  # of the specimens, held back to stop networks early, as patternnet does
CALIBRATION_SHARE = 0.25
WEIGHED_ROWS, WEIGHED_COPIES = 600, 240


@dataclass(frozen=True)
class Head(Stage, tag="head"):
    transform: Transform | None
    classifier: Classifier
    neighbours: NeighbourAutoencoder | None = None  # its code joins the vector

    def transformed(self, vectors: Tensor) -> Tensor:
        """What the classifier sees."""
        if self.neighbours:
            vectors = torch.cat([vectors, self.neighbours(vectors)], dim=1)
        return self.transform(vectors) if self.transform else vectors

    def __call__(self, vectors: Tensor) -> Tensor:
        return self.classifier(self.transformed(vectors))


@dataclass(frozen=True)
class Examples:
    vectors: Tensor
    labels: Tensor
    groups: Tensor  # rows of one specimen share a number
    kinds: Tensor  # of altered copy, from 1; 0 for an image as it is
    ridges: Tensor
    part_lengths: tuple[int, ...]

    @property
    def original(self) -> Tensor:
        return self.kinds == 0

    def only(self, rows: Tensor) -> "Examples":
        columns = self.vectors, self.labels, self.groups, self.kinds, self.ridges
        vectors, labels, groups, kinds, ridges = (column[rows] for column in columns)
        return Examples(vectors, labels, groups, kinds, ridges, self.part_lengths)

    def some(self, among: Tensor, most: int) -> Tensor:
        """Up to `most` of the rows of a mask, evenly across the classes."""
        rows = among.nonzero()[:, 0]
        return rows[spread_over_classes(self.labels[rows], self.groups[rows], most)]

    def least_squares(self, progress: Progress) -> tuple[Linear, Tensor]:
        return fit_least_squares(self.vectors, self.labels, self.groups, self.ridges, progress)

    def weights(self, ridge: float, by_part: bool) -> tuple[Tensor, Tensor]:
        """Each part's weight and each row's ridge, as held-out specimens find them best."""
        rows = self.some(self.original, WEIGHED_ROWS), self.some(~self.original, WEIGHED_COPIES)
        some = self.only(torch.cat(rows))
        parts = some.vectors.split(list(self.part_lengths), dim=1) if by_part else [some.vectors]
        grams = torch.stack([inner_products(part, part) for part in parts])
        grams /= grams.diagonal(dim1=1, dim2=2).sum(0).mean().clamp_min(1e-12)
        weights, ridges = weigh(grams, some.labels, some.groups, some.kinds, ridge)
        return weights, ridges[self.kinds.clamp_max(len(ridges) - 1)]

    def objective(self, hidden: tuple[int, ...], seed: int, supervised: bool = True) -> Objective:
        held_out = inner_holdout(self.labels, self.groups, STOPPING_SHARE, seed)
        return Objective(hidden, self.labels if supervised else None, held_out, MOST_STEPS)


def fit_head(recipe: Recipe, examples: Examples, progress: Progress) -> tuple[Head, Tensor]:
    """The head, and scores (n, classes) from heads that never saw the row's specimen, else NaN."""
    if recipe.is_least_squares:
        classifier, scores = examples.least_squares(progress)
        scores[~has_classmates(examples.labels, examples.groups)] = torch.nan
        return Head(None, classifier), scores

    scores = torch.full((len(examples.labels), int(examples.labels.max()) + 1), torch.nan)
    held = inner_holdout(examples.labels, examples.groups, CALIBRATION_SHARE, recipe.seed)
    if held.any():
        inner = _fit(recipe, examples.only(~held), progress.part(0, 0.4, "Calibrating"))
        scores[held] = _in_batches(inner, examples.vectors[held])
    return _fit(recipe, examples, progress.part(0.4, 1)), scores


def _fit(recipe: Recipe, examples: Examples, progress: Progress) -> Head:
    transform = None
    if fit_transform := _TRANSFORMS.get(recipe.transform):
        transform = fit_transform(recipe, examples, progress.part(0, 0.9))
        examples = replace(examples, vectors=_in_batches(transform, examples.vectors))
        progress = progress.part(0.9, 1)
    return Head(transform, _CLASSIFIERS[recipe.classifier](recipe, examples, progress))


def _in_batches(stage: Callable[[Tensor], Tensor], vectors: Tensor) -> Tensor:
    return torch.cat([stage(rows) for rows in vectors.split(64)])


def _blocks(
    recipe: Recipe, examples: Examples, objective: Objective, progress: Progress
) -> Transform:
    columns = block_columns(examples.part_lengths, recipe.block)
    return fit_block_ensemble(examples.vectors, columns, objective, recipe.seed, progress)


_TRANSFORMS: dict[str, Callable[[Recipe, Examples, Progress], Transform]] = {
    "nft": lambda r, e, p: _blocks(r, e, e.objective((r.hidden, r.hidden // 2), r.seed), p),
    "block-autoencoder": lambda r, e, p: _blocks(
        r, e, e.objective((r.hidden // 2,), r.seed, False), p
    ),
    "autoencoder": lambda r, e, p: fit_vector_autoencoder(
        e.vectors, e.objective((256,), r.seed, False), r.seed, p
    ),
    "pca": lambda r, e, p: fit_principal_axes(e.vectors, p),
    "lda": lambda r, e, p: fit_lda(e.vectors, e.labels, p),
}
_CLASSIFIERS: dict[str, Callable[[Recipe, Examples, Progress], Classifier]] = {
    "least-squares": lambda r, e, p: e.least_squares(p)[0],
    "svm": lambda r, e, p: fit_one_vs_rest(e.vectors, e.labels, r.c, p),
    "svm-pairs": lambda r, e, p: fit_one_vs_one(e.vectors, e.labels, r.c, p),
    "network": lambda r, e, p: fit_direct_network(
        e.vectors, e.objective((128, 64), r.seed), r.seed, p
    ),
}
