"""Metrics as functions of arrays of held-out answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Z_95 = 1.96


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1%} (95% interval {self.low:.1%} to {self.high:.1%})"


@dataclass(frozen=True)
class ClassMetrics:
    label: str
    tested: int
    correct: int
    predicted: int
    recall: float | None  # None where the class was never tested
    precision: float | None  # None where it was never predicted
    f1: float | None


@dataclass(frozen=True)
class ReliabilityBin:
    confidence: float
    accuracy: float
    count: int


def proportion(value: float, correct: np.ndarray, groups: np.ndarray, most: int) -> Estimate:
    """Wilson's interval at the effective sample size, as a specimen's answers are not independent.

    That size lies between the number of specimens and `most`.
    """
    specimens = len(np.unique(groups))
    variance = _clustered_variance(correct.astype(float), groups)
    n = min(max(value * (1 - value) / variance, specimens), most) if variance else specimens
    centre = (value + Z_95**2 / (2 * n)) / (1 + Z_95**2 / n)
    half = Z_95 * math.sqrt(value * (1 - value) / n + Z_95**2 / (4 * n**2)) / (1 + Z_95**2 / n)
    low, high = min(value, centre - half), max(value, centre + half)  # rounding misses 0 and 1
    return Estimate(value, max(0.0, low), min(1.0, high))


def paired_difference(
    value: float, first: np.ndarray, second: np.ndarray, groups: np.ndarray
) -> Estimate:
    """The interval around a difference in accuracy, from two recipes' hits on the same tests."""
    from scipy.special import stdtrit

    students_t = float(stdtrit(max(1, len(np.unique(groups)) - 1), 0.975))
    half = students_t * math.sqrt(_clustered_variance(first.astype(float) - second, groups))
    return Estimate(value, max(-1.0, value - half), min(1.0, value + half))


def _clustered_variance(values: np.ndarray, groups: np.ndarray) -> float:
    """The variance of the mean when whole groups are what is sampled."""
    count = len(np.unique(groups))
    deviations = np.bincount(groups, values - values.mean())
    return float((deviations**2).sum()) / len(values) ** 2 * count / max(1, count - 1)


def class_metrics(confusion: np.ndarray, classes: Sequence[str]) -> list[ClassMetrics]:
    """As scikit-learn's, whose import would add over a second to every evaluation."""
    counts = (confusion.sum(1).tolist(), confusion.diagonal().tolist(), confusion.sum(0).tolist())
    return [
        ClassMetrics(
            label,
            tested,
            correct,
            predicted,
            correct / tested if tested else None,
            correct / predicted if predicted else None,
            2 * correct / (tested + predicted) if tested else None,
        )
        for label, tested, correct, predicted in zip(classes, *counts, strict=True)
    ]


def reliability(
    confidence: np.ndarray, correct: np.ndarray, bins: int = 10
) -> list[ReliabilityBin]:
    """The occupied bins of equal width."""
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    masks = (which == number for number in np.unique(which))
    return [
        ReliabilityBin(float(confidence[mask].mean()), float(correct[mask].mean()), int(mask.sum()))
        for mask in masks
    ]


def calibration_error(confidence: np.ndarray, correct: np.ndarray) -> float:
    """The expected gap between confidence and accuracy."""
    gaps = (b.count * abs(b.accuracy - b.confidence) for b in reliability(confidence, correct))
    return sum(gaps) / len(correct)
