"""Names to suggest for unlabelled specimens, and which to ask about first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import torch
from torch import Tensor
from torch.nn import functional

from texture_app.data.samples import Collection
from texture_app.encoding.arrays import inner_products, seeded
from texture_app.encoding.holdout import group_means, has_classmates, spread_over_classes
from texture_app.encoding.kernel_ridge import KernelRidge, one_hot
from texture_app.insight.embedding import with_codes
from texture_app.insight.kernel import ImageKernel
from texture_app.model.calibration import fit_temperature, guess_temperature
from texture_app.model.novelty import RIDGE, fit_novelty_rule
from texture_app.model.prediction import joint_novelty
from texture_app.model.unlabelled import code_share

MOST_TEACHERS = 1500  # labelled images that the suggestions are fitted on
PLANNED = 24  # the head of the queue, where each choice allows for those before it
POOL = 1000  # specimens, drawn by their doubt, from which that head is chosen
NOISE = 0.1
JUDGED_TOGETHER = 12  # specimens of the queue whose novelty is computed at once


@dataclass(frozen=True)
class Suggestion:
    specimen: str
    names: tuple[tuple[str, float], ...]  # up to three with their confidence, the best first
    is_novel: Callable[[], bool] = field(compare=False, repr=False)

    @property
    def unfamiliar(self) -> bool:
        """It looks like no species that has a label. For all, that costs more than their names."""
        return self.is_novel()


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
        self.means = [group_means(rows, self.groups) for rows in (kernel.points, kernel.codes)]
        self.places = with_codes(*self.means)  # of the specimens

    def suggest(self, labels: Sequence[str | None]) -> Suggestions:
        """`labels` are the images' present ones, in the order of `kernel.samples`."""
        classes = sorted({label for label in labels if label is not None})
        numbers = {label: number for number, label in enumerate(classes)}
        y = torch.tensor([-1 if label is None else numbers[label] for label in labels])
        waiting = self.groups[y < 0].unique()
        named = self.groups[y >= 0].unique()
        probabilities, temperature = torch.zeros(len(self.names), 0), None
        doubt, novelty = torch.ones(len(self.names)), None
        if classes:
            share = code_share(len(named), len(self.names) - len(named), len(classes))
            scores, novelty, temperature = self._fit(y, share)
            probabilities = (scores / (temperature or guess_temperature(share))).softmax(1)
            top = functional.pad(scores, (0, 1)).topk(2).values
            doubt = (1 - top[:, 0] + top[:, 1]).clamp_min(0.05)
        confidence, best = probabilities.topk(min(3, len(classes)))
        choices = [
            tuple((classes[c], p) for c, p in zip(row, chances, strict=True))
            for row, chances in zip(best.tolist(), confidence.tolist(), strict=True)
        ]
        order = self._order(waiting, named, doubt)

        @cache
        def novel(start: int) -> list[bool]:
            specimens = order[start : start + JUDGED_TOGETHER]
            return (novelty(specimens) > 0).tolist() if novelty else [False] * len(specimens)

        def is_novel(turn: int) -> bool:
            return novel(turn - turn % JUDGED_TOGETHER)[turn % JUDGED_TOGETHER]

        queue = tuple(
            Suggestion(self.names[at], choices[at], partial(is_novel, turn))
            for turn, at in enumerate(order)
        )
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

    def _fit(
        self, y: Tensor, share: float
    ) -> tuple[Tensor, Callable[[list[int]], Tensor], float | None]:
        """The scores of each specimen, what gives the novelty of some, and the calibration.

        As in a model, the code has its `share` in the scores, and none in the novelty.
        """
        rows = (y >= 0).nonzero()[:, 0]
        rows = rows[spread_over_classes(y[rows], self.groups[rows], MOST_TEACHERS)]
        labels, groups, kernel = y[rows], self.groups[rows], self.kernel
        gram, points, codes = kernel.gram(rows), kernel.points[rows], kernel.codes[rows]
        fitted = plain = KernelRidge(gram, one_hot(labels), RIDGE)
        rule = fit_novelty_rule(plain, groups, torch.zeros_like(labels))

        def novelty(specimens: list[int]) -> Tensor:
            members = [self.members[self.names[at]] for at in specimens]
            asked = torch.tensor([row for own in members for row in own])
            cross = inner_products(kernel.points[asked], points)
            each = rule.novelty(plain, cross, kernel.diagonal[asked])[0]
            owns = each.split(list(map(len, members)))
            return torch.tensor([joint_novelty(own.tolist(), rule.margin) for own in owns])

        if share:
            fitted = KernelRidge(gram.lerp(codes @ codes.T, share), plain.targets, RIDGE)
        # Scores are linear in the points, so a specimen's are those of its mean.
        by_points, by_codes = (
            means @ (own.T @ fitted.duals)
            for means, own in zip(self.means, (points, codes), strict=True)
        )
        scores = by_points.lerp(by_codes, share) + fitted.duals.sum(0)
        known = has_classmates(labels, groups)
        temperature = fit_temperature(fitted.held_out(groups)[known], labels[known], groups[known])
        return scores, novelty, temperature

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
