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
from texture_app.encoding.kernel_ridge import KernelRidge, one_hot
from texture_app.encoding.stage import Stage
from texture_app.features.augmentation import View
from texture_app.model.head import row_ridges

SKETCH_SIZE = 8192
MOST_REFERENCES = 2048
RIDGE = 0.02
REFUSED_SHARE = 0.05  # of held-out images of known species
FAR = 4.0  # deviations of the unexplained share at which an image is refused whatever its scores


@dataclass(frozen=True, eq=False)
class NoveltyRule:
    usual: Tensor  # (classes, 2): the two signs on held-out images that were given each class
    spread: Tensor  # (2,)
    limits: Tensor  # (2,): of the signs together, and of the second alone

    def novelty(self, fitted: KernelRidge, cross: Tensor, squares: Tensor) -> Tensor:
        """Of new images, from their inner products. Above zero, the model abstains."""
        unexplained = fitted.variances(cross, squares) + RIDGE
        return (self.excess(fitted.predict(cross), unexplained) - self.limits).amax(1)

    def excess(self, scores: Tensor, unexplained: Tensor) -> Tensor:
        z = (_signs(scores, unexplained) - self.usual[scores.argmax(1)]) / self.spread
        # The fewer the classes, the less their scores tell. Fitted on leaves and bark, at 2 to 20.
        weight = min(max(50 / len(self.usual) ** 2, 0.25), 1)
        return torch.stack([z[:, 0] + weight * z[:, 1], z[:, 1]], dim=1)


def fit_novelty_rule(fitted: KernelRidge, groups: Tensor, original: Tensor) -> NoveltyRule:
    scores, unexplained = fitted.held_out(groups), fitted.held_out_variances(groups)
    classes = scores.shape[1]
    known = original & has_classmates(fitted.targets.argmax(1), groups)
    if not known.any():
        # Nothing shows how a species varies: refuse what is as far off as another species.
        limits = torch.tensor([torch.inf, unexplained[original].max().log()])
        return NoveltyRule(torch.zeros(classes, 2), torch.ones(2), limits)

    scores, unexplained = scores[known], unexplained[known]
    signs = _signs(scores, unexplained)
    given = functional.one_hot(scores.argmax(1), classes).float()
    # A class's own level counts as far as it has images to show it.
    prior = len(signs) / classes
    usual = (given.T @ signs + prior * signs.mean(0)) / (given.sum(0)[:, None] + prior)
    draft = NoveltyRule(usual, signs.std(0, correction=0).clamp_min(0.05), torch.zeros(2))
    together = draft.excess(scores, unexplained)[:, 0].quantile(1 - REFUSED_SHARE)
    return replace(draft, limits=torch.tensor([together, FAR]))


@dataclass(frozen=True, eq=False)
class NoveltyDetector(NoveltyRule, Stage, tag="novelty"):
    """The rule, with the training images that it measures against."""

    sketches: Tensor  # (references, size), centred, of mean square length one
    labels: Tensor
    references: tuple[tuple[str, str, str] | None, ...]  # key, name, specimen; None for a copy
    centre: Tensor
    gain: float

    @cached_property
    def _fitted(self) -> tuple[Tensor, KernelRidge]:
        original = torch.tensor([reference is not None for reference in self.references])
        return self.sketches.float(), _regression(self.sketches, self.labels, original)

    def prepare(self) -> None:
        _ = self._fitted

    def locate(self, vectors: Tensor) -> Tensor:
        return (sketch(vectors, SKETCH_SIZE) - self.centre) * self.gain

    def __call__(self, vectors: Tensor) -> Tensor:
        x, (rows, fitted) = self.locate(vectors), self._fitted
        return self.novelty(fitted, x @ rows.T, x.square().sum(1))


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
    sketches, original = ((x - centre) * gain).half(), torch.tensor([not v.copy for v in views])
    rule = fit_novelty_rule(_regression(sketches, labels, original), groups, original)
    return NoveltyDetector(
        rule.usual, rule.spread, rule.limits, sketches, labels, names, centre, gain
    )


def _regression(sketches: Tensor, labels: Tensor, original: Tensor) -> KernelRidge:
    gram = inner_products(sketches, sketches)
    return KernelRidge(gram, one_hot(labels), row_ridges(original, RIDGE))


def _signs(scores: Tensor, unexplained: Tensor) -> Tensor:
    misfit = (scores - functional.one_hot(scores.argmax(1), scores.shape[1])).norm(dim=1)
    return torch.stack([misfit, unexplained.clamp_min(1e-6).log()], dim=1)
