"""Names to suggest for unlabelled specimens, and which to ask about first."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from texture_app.data.samples import Collection
from texture_app.encoding.arrays import inner_products, seeded
from texture_app.encoding.holdout import group_means, has_classmates, spread_over_classes
from texture_app.encoding.kernel_ridge import KernelRidge, one_hot
from texture_app.insight.embedding import with_codes
from texture_app.insight.kernel import ImageKernel
from texture_app.model.calibration import UNCALIBRATED_TEMPERATURE, fit_temperature
from texture_app.model.novelty import RIDGE, fit_novelty_rule
from texture_app.model.unlabelled import code_share

MOST_TEACHERS = 2000  # labelled images that the suggestions are fitted on
PLANNED = 24  # the head of the queue, where each choice allows for those before it
POOL = 1000  # specimens, drawn by their doubt, from which that head is chosen
NOISE = 0.1


@dataclass(frozen=True)
class Suggestion:
    specimen: str
    names: tuple[tuple[str, float], ...]  # up to three with their confidence, the best first
    unfamiliar: bool  # it looks like no species that has a label


@dataclass(frozen=True)
class Suggestions:
    queue: tuple[Suggestion, ...]  # every unlabelled specimen, the most instructive first
    calibrated: bool


class Suggester:
    """Built once for a collection's images; asked again whenever their labels change."""

    def __init__(self, kernel: ImageKernel) -> None:
        self.kernel = kernel
        self.members = Collection(kernel.samples[0].path, kernel.samples).specimens
        self.names = list(self.members)
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.groups = torch.tensor([self.numbers[s.specimen] for s in kernel.samples])
        means = (group_means(rows, self.groups) for rows in (kernel.points, kernel.codes))
        self.places = with_codes(*means)  # of the specimens

    def suggest(self, labels: Sequence[str | None]) -> Suggestions:
        """`labels` are the images' present ones, in the order of `kernel.samples`."""
        classes = sorted({label for label in labels if label is not None})
        numbers = {label: number for number, label in enumerate(classes)}
        y = torch.tensor([-1 if label is None else numbers[label] for label in labels])
        waiting = self.groups[y < 0].unique()
        named = self.groups[y >= 0].unique()
        probabilities, temperature = torch.zeros(len(self.names), 0), None
        doubt, novelty = torch.ones(len(self.names)), torch.zeros(len(self.names))
        if classes:
            share = code_share(len(named), len(self.names) - len(named), len(classes))
            scores, novelty, temperature = self._fit(y, share)
            probabilities = (scores / (temperature or UNCALIBRATED_TEMPERATURE)).softmax(1)
            top = functional.pad(scores, (0, 1)).topk(2).values
            doubt = (1 - top[:, 0] + top[:, 1]).clamp_min(0.05)
        confidence, best = probabilities.topk(min(3, len(classes)))
        choices = [
            tuple((classes[c], p) for c, p in zip(row, chances, strict=True))
            for row, chances in zip(best.tolist(), confidence.tolist(), strict=True)
        ]
        strange = (novelty > 0).tolist()
        order = self._order(waiting, named, doubt)
        queue = tuple(Suggestion(self.names[at], choices[at], strange[at]) for at in order)
        return Suggestions(queue, temperature is not None)

    def look_alikes(self, specimen: str, among: Sequence[str], most: int) -> list[str]:
        """Those of `among` that are likest the specimen, the likest first."""
        others = [self.numbers[name] for name in among if name != specimen]
        order = (self.places @ self.places[self.numbers[specimen]])[others].argsort(descending=True)
        return [self.names[others[at]] for at in order[:most].tolist()]

    def groups_of(self, specimens: Sequence[str], size: int = 8) -> list[list[str]]:
        """Tight groups of look-alikes around the first specimens, to be named together."""
        left = list(specimens)
        groups: list[list[str]] = []
        limit = 0.8 * self._usual_cosine()
        while left and len(groups) < PLANNED:
            cosines = self.places @ self.places[self.numbers[left[0]]]
            alike = self.look_alikes(left[0], left, size - 1)
            groups.append([left[0], *(s for s in alike if cosines[self.numbers[s]] > limit)])
            left = [name for name in left if name not in groups[-1]]
        return [group for group in groups if len(group) > 1]

    def _usual_cosine(self) -> float:
        """The cosine between a typical specimen and its nearest neighbour."""
        some = self.places[:: 1 + len(self.names) // 100] @ self.places.T
        return float(some.topk(min(2, len(self.names))).values[:, -1].median())

    def _fit(self, y: Tensor, share: float) -> tuple[Tensor, Tensor, float | None]:
        """The scores and novelty of each specimen that waits, and the calibration.

        As in a model, the code has its `share` in the scores, and none in the novelty.
        """
        rows = (y >= 0).nonzero()[:, 0]
        rows = rows[spread_over_classes(y[rows], self.groups[rows], MOST_TEACHERS)]
        asked = torch.isin(self.groups, self.groups[y < 0])
        labels, groups, kernel = y[rows], self.groups[rows], self.kernel
        gram, cross = kernel.gram(rows), inner_products(kernel.points[asked], kernel.points[rows])
        fitted = KernelRidge(gram, one_hot(labels), RIDGE)
        rule = fit_novelty_rule(fitted, groups, labels >= 0)
        novelty, scores = torch.zeros(len(y), 1), torch.zeros(len(y), int(y.max()) + 1)
        novelty[asked, 0] = rule.novelty(fitted, cross, kernel.diagonal[asked])
        if share:
            codes = kernel.codes[rows]
            fitted = KernelRidge(gram.lerp(codes @ codes.T, share), fitted.targets, RIDGE)
            cross = cross.lerp(kernel.codes[asked] @ codes.T, share)
        scores[asked] = fitted.predict(cross)
        known = has_classmates(labels, groups)
        temperature = fit_temperature(fitted.held_out(groups)[known], labels[known], groups[known])
        return (
            group_means(scores, self.groups),
            group_means(novelty, self.groups)[:, 0],
            temperature,
        )

    def _order(self, waiting: Tensor, named: Tensor, doubt: Tensor) -> list[int]:
        """Greedily, the doubtful specimen whose name would explain the most of the doubtful ones.

        What is left to explain is the posterior covariance of a Gaussian process.
        """
        weights = doubt[waiting] ** 2
        drawn = (weights * torch.rand(len(waiting), generator=seeded(0))).argsort(descending=True)
        pool, weights = waiting[drawn[:POOL]], weights[drawn[:POOL]]
        known, open_ = self.places[named[:: 1 + len(named) // POOL]], self.places[pool]
        shared, among = known @ open_.T, known @ known.T + NOISE * torch.eye(len(known))
        left = open_ @ open_.T - shared.T @ torch.linalg.solve(among, shared)
        chosen: list[int] = []
        for _ in range(min(PLANNED, len(pool))):
            worth = weights * (left.clamp_min(0).square() @ weights) / (left.diagonal() + NOISE)
            worth[chosen] = -1
            chosen.append(best := int(worth.argmax()))
            left -= left[best].outer(left[best] / (left[best, best] + NOISE))
        first = pool[chosen].tolist()
        rest = waiting[doubt[waiting].argsort(descending=True, stable=True)].tolist()
        return list(dict.fromkeys(first + rest))
