"""Which species are taken for which, and the images that show it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from texture_app.data.samples import Sample

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation


@dataclass(frozen=True)
class ConfusedPair:
    truth: str
    answer: str
    count: int
    tested: int  # of the true species
    reverse: int  # mistakes the other way round

    def __str__(self) -> str:
        back = f", and the reverse in {self.reverse:,}" if self.reverse else ""
        tests = f"{self.count:,} of {self.tested:,} tests"
        return f"{self.truth} was taken for {self.answer} in {tests}{back}."


def confused_pairs(evaluation: "Evaluation", most: int = 5) -> list[ConfusedPair]:
    """The pairs with most mistakes between them, each named in its commoner direction."""
    counts, names = evaluation.confusion, evaluation.classes
    between = np.triu(counts + counts.T, 1)
    pairs = []
    for a, b in sorted(np.argwhere(between).tolist(), key=lambda at: -between[*at])[:most]:
        if counts[b, a] > counts[a, b]:
            a, b = b, a
        numbers = map(int, (counts[a, b], counts[a].sum(), counts[b, a]))
        pairs.append(ConfusedPair(names[a], names[b], *numbers))
    return pairs


def row_shares(confusion: np.ndarray) -> np.ndarray:
    return confusion / np.maximum(confusion.sum(1, keepdims=True), 1)


def class_order(confusion: np.ndarray, together: bool) -> list[int]:
    """Name order, or with confused classes side by side and the most confused groups first."""
    if not together:
        return list(range(len(confusion)))
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    mixing = row_shares(confusion) + row_shares(confusion).T
    np.fill_diagonal(mixing, 0)
    distances = squareform(2 - mixing, checks=False)
    order = leaves_list(linkage(distances, "average", optimal_ordering=True))
    groups = np.split(order, np.flatnonzero(mixing[order[:-1], order[1:]] == 0) + 1)
    groups.sort(key=lambda group: (-mixing[group].max(), group.min()))
    return np.concatenate(groups).tolist()


def images_answered(evaluation: "Evaluation", truth: str, answer: str) -> dict[Sample, float]:
    """The images of one cell of the matrix with their confidence, the surest first."""
    number = evaluation.classes.index
    inside = (evaluation.truth == number(truth)) & (evaluation.predicted == number(answer))
    rows = np.flatnonzero(inside)
    found: dict[Sample, float] = {}
    for row in rows[np.argsort(-evaluation.confidence[rows], kind="stable")]:
        sample = evaluation.samples[evaluation.positions[row]]
        found.setdefault(sample, float(evaluation.confidence[row]))
    return found


def typical_images(evaluation: "Evaluation", label: str, most: int) -> list[Sample]:
    """One of each of the specimens that were most surely named right; any, if none was."""
    own = images_answered(evaluation, label, label) or (
        sample for sample in evaluation.samples if sample.label == label
    )
    by_specimen: dict[str, Sample] = {}
    for sample in own:
        by_specimen.setdefault(sample.specimen, sample)
    return list(by_specimen.values())[:most]
