"""The held-out answers of one recipe. Every metric and figure derives from them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from texture_app.data.samples import Sample
from texture_app.data.splits import group_ids
from texture_app.evaluation.metrics import (
    ClassMetrics,
    Estimate,
    calibration_error,
    class_metrics,
    proportion,
)
from texture_app.model.prediction import combine, merge_classes
from texture_app.recipes import Recipe


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The four arrays have a row for each time that an image was tested."""

    recipe: Recipe
    protocol: str  # its title
    how: str  # one sentence on how the images were tested
    samples: tuple[Sample, ...]
    classes: tuple[str, ...]
    positions: np.ndarray  # in `samples`
    rounds: np.ndarray  # from 0
    log_probabilities: np.ndarray  # (rows, classes)
    novelty: np.ndarray  # above zero, the model abstained
    seconds: float
    notes: tuple[str, ...] = ()
    synthetic: bool = False

    def __repr__(self) -> str:
        size = f"{len(self.samples):,} images of {len(self.classes)} classes"
        return f"<Evaluation of {self.recipe.name} on {size}: {self.accuracy}>"

    def renamed(self, names: Mapping[str, str]) -> "Evaluation":
        """With these new names for classes, some of which may thereby merge."""
        now = [names.get(name, name) for name in self.classes]
        return replace(
            self,
            samples=tuple(replace(s, label=names.get(str(s.label), s.label)) for s in self.samples),
            classes=tuple(sorted(set(now))),
            log_probabilities=merge_classes(self.log_probabilities, now),
        )

    @cached_property
    def truth(self) -> np.ndarray:
        numbers = {label: number for number, label in enumerate(self.classes)}
        return np.array([numbers[str(sample.label)] for sample in self.samples])[self.positions]

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.log_probabilities.argmax(1)

    @cached_property
    def confidence(self) -> np.ndarray:
        return np.exp(self.log_probabilities.max(1))

    @cached_property
    def correct(self) -> np.ndarray:
        return self.predicted == self.truth

    @cached_property
    def groups(self) -> np.ndarray:
        return group_ids(self.samples)[self.positions]

    @cached_property
    def round_accuracies(self) -> np.ndarray:
        return np.bincount(self.rounds, self.correct) / np.bincount(self.rounds)

    @cached_property
    def accuracy(self) -> Estimate:
        """By image: the mean over the rounds."""
        images = len(np.unique(self.positions))
        return proportion(float(self.round_accuracies.mean()), self.correct, self.groups, images)

    @cached_property
    def specimen_accuracy(self) -> Estimate:
        """Each round's test images of a specimen give one verdict."""
        keys = np.column_stack([self.rounds, self.groups, self.truth])
        _, first, verdicts = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        members = np.split(verdicts.argsort(), np.bincount(verdicts).cumsum()[:-1])
        named = np.array([combine(self.log_probabilities[rows]).argmax() for rows in members])
        correct, groups = named == self.truth[first], self.groups[first]
        return proportion(float(correct.mean()), correct, groups, len(np.unique(groups)))

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts over all rounds; a row for each true class, a column for each predicted."""
        size = len(self.classes)
        return np.bincount(self.truth * size + self.predicted, minlength=size**2).reshape(size, -1)

    @cached_property
    def by_class(self) -> list[ClassMetrics]:
        return class_metrics(self.confusion, self.classes)

    def macro(self, metric: str) -> float:
        """The mean `precision`, `recall` or `f1` of the classes that were tested."""
        return float(np.mean([getattr(row, metric) or 0.0 for row in self.by_class if row.tested]))

    def summary(self) -> dict[str, Any]:
        """What `evaluate --json` prints."""
        return {
            "accuracy": self.accuracy.value,
            "accuracy_interval": [self.accuracy.low, self.accuracy.high],
            "specimen_accuracy": self.specimen_accuracy.value,
            "specimen_accuracy_interval": [self.specimen_accuracy.low, self.specimen_accuracy.high],
            "rounds": self.round_accuracies.tolist(),
            **{f"macro_{metric}": self.macro(metric) for metric in ("precision", "recall", "f1")},
            "calibration_error": calibration_error(self.confidence, self.correct),
            "refused": float((self.novelty > 0).mean()),
            "classes": {row.label: vars(row) for row in self.by_class},
            "confusion": self.confusion.tolist(),
            "protocol": self.protocol,
            "recipe": self.recipe.model_dump(mode="json"),
            "seconds": self.seconds,
            "notes": list(self.notes),
            "synthetic": self.synthetic,
        }
