"""Whether an image is like anything that a model learnt from.

A Gaussian process on sketches of the training images gives two signs of a stranger: class scores
that fit no one class, and a large share of the image that the training images cannot explain.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from texture_app.encoding.arrays import inner_products, sketch
from texture_app.encoding.holdout import has_classmates, spread_over_classes
from texture_app.encoding.least_squares import held_out_scores, held_out_variances, ridge_inverse
from texture_app.encoding.stage import Stage
from texture_app.features.augmentation import View
from texture_app.model.head import row_ridges

SKETCH_SIZE = 8192
MOST_REFERENCES = 2048
RIDGE = 0.02
REFUSED_SHARE = 0.05  # of held-out images of known species
FAR = 4.0  # deviations of the unexplained share at which an image is refused whatever its scores


@dataclass(frozen=True, eq=False)
class NoveltyDetector(Stage, tag="novelty"):
    sketches: Tensor  # (references, size), centred, of mean square length one
    labels: Tensor
    references: tuple[tuple[str, str, str] | None, ...]  # key, name, specimen; None for a copy
    centre: Tensor
    gain: float
    usual: Tensor  # (classes, 2): the two signs on held-out images that were given each class
    spread: Tensor  # (2,)
    limits: Tensor  # (2,): of the signs together, and of the second alone

    @cached_property
    def _rows(self) -> Tensor:
        return self.sketches.float()

    @cached_property
    def _inverse(self) -> Tensor:
        original = torch.tensor([reference is not None for reference in self.references])
        return ridge_inverse(inner_products(self._rows, self._rows), row_ridges(original, RIDGE))

    def prepare(self) -> None:
        _ = self._inverse

    def locate(self, vectors: Tensor) -> Tensor:
        return (sketch(vectors, SKETCH_SIZE) - self.centre) * self.gain

    def __call__(self, vectors: Tensor) -> Tensor:
        """Each image's novelty. Above zero, the model abstains."""
        x = self.locate(vectors)
        kernel = x @ self._rows.T + 1
        weights = kernel @ self._inverse
        scores = weights @ functional.one_hot(self.labels).float()
        unexplained = x.square().sum(1) + 1 + RIDGE - (weights * kernel).sum(1)
        return (self._excess(scores, unexplained) - self.limits).amax(1)

    def _excess(self, scores: Tensor, unexplained: Tensor) -> Tensor:
        z = (_signs(scores, unexplained) - self.usual[scores.argmax(1)]) / self.spread
        # The fewer the classes, the less their scores tell. Fitted on leaves and bark, at 2 to 20.
        weight = min(max(50 / len(self.usual) ** 2, 0.25), 1)
        return torch.stack([z[:, 0] + weight * z[:, 1], z[:, 1]], dim=1)


def fit_novelty_detector(
    vectors: Tensor, labels: Tensor, groups: Tensor, views: Sequence[View]
) -> NoveltyDetector:
    rows = spread_over_classes(labels, groups, MOST_REFERENCES)
    labels, groups, views = labels[rows], groups[rows], [views[row] for row in rows.tolist()]
    x = torch.cat([sketch(vectors[some], SKETCH_SIZE) for some in rows.split(64)])
    centre = x.mean(0)
    gain = float((x - centre).square().sum(1).mean().clamp_min(1e-6).rsqrt())
    names = tuple(
        None if v.copy else (v.sample.key, v.sample.name, v.sample.specimen) for v in views
    )
    usual, spread = torch.zeros(int(labels.max()) + 1, 2), torch.ones(2)
    sketches = ((x - centre) * gain).half()
    draft = NoveltyDetector(sketches, labels, names, centre, gain, usual, spread, torch.zeros(2))

    inverse = draft._inverse
    scores = held_out_scores(inverse, functional.one_hot(labels).float(), groups)
    unexplained = held_out_variances(inverse, groups)
    original = torch.tensor([not view.copy for view in views])
    known = original & has_classmates(labels, groups)
    if not known.any():
        # Nothing shows how a species varies: refuse what is as far off as another species.
        furthest = unexplained[original].max().log()
        return replace(draft, limits=torch.tensor([torch.inf, furthest]))

    scores, unexplained = scores[known], unexplained[known]
    signs = _signs(scores, unexplained)
    given = functional.one_hot(scores.argmax(1), len(usual)).float()
    # A class's own level counts as far as it has images to show it.
    prior = len(signs) / len(usual)
    usual = (given.T @ signs + prior * signs.mean(0)) / (given.sum(0)[:, None] + prior)
    draft = replace(draft, usual=usual, spread=signs.std(0, correction=0).clamp_min(0.05))
    excess = draft._excess(scores, unexplained)
    together = excess[:, 0].quantile(1 - REFUSED_SHARE)
    return replace(draft, limits=torch.stack([together, torch.tensor(FAR)]))


def _signs(scores: Tensor, unexplained: Tensor) -> Tensor:
    misfit = (scores - functional.one_hot(scores.argmax(1), scores.shape[1])).norm(dim=1)
    return torch.stack([misfit, unexplained.clamp_min(1e-6).log()], dim=1)
