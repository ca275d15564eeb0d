"""The held-out answers of one recipe. Every metric and figure derives from them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from texture_app.data.samples import Sample
from texture_app.data.splits import group_ids
from texture_app.evaluation import breakdown
from texture_app.evaluation.caveats import caveats
from texture_app.evaluation.likeness import Likeness, merged_distances
from texture_app.evaluation.metrics import (
    ClassMetrics,
    Estimate,
    calibration_error,
    class_metrics,
    proportion,
)
from texture_app.evaluation.provenance import Provenance, inputs_digest
from texture_app.model.prediction import combine, joint_novelty, merge_classes
from texture_app.recipes import Recipe

NEVER = -1e4  # the log-probability of a class that a split did not train on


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
    held_out: str | None = None  # the column whose values were each held out
    provenance: Provenance = field(default_factory=Provenance)
    distances: np.ndarray | None = None  # between the classes' textures
    margin: float = 0.0  # of the limit for a joint verdict, as the models' mean

    def __repr__(self) -> str:
        size = f"{len(self.samples):,} images of {len(self.classes)} classes"
        return f"<Evaluation of {self.recipe.name} on {size}: {self.accuracy}>"

    @property
    def rank(self) -> str:
        return self.provenance.options.get("rank", "species")

    def renamed(self, names: Mapping[str, str]) -> "Evaluation":
        """With these new names for classes, some of which may thereby merge."""
        now = [names.get(name, name) for name in self.classes]
        distances, stale = self.distances, set(caveats(self))
        if distances is not None:
            sizes = Counter(sample.label for sample in self.samples)
            distances = merged_distances(distances, now, np.array([sizes[c] for c in self.classes]))
        return replace(
            self,
            samples=tuple(replace(s, label=names.get(str(s.label), s.label)) for s in self.samples),
            classes=tuple(sorted(set(now))),
            log_probabilities=merge_classes(self.log_probabilities, now),
            distances=distances,
            notes=tuple(note for note in self.notes if note not in stale),
        ).with_notes()

    def with_notes(self, *notes: str) -> "Evaluation":
        """With these notes too, and those on what the accuracy does not show."""
        return replace(self, notes=tuple(dict.fromkeys([*self.notes, *notes, *caveats(self)])))

    def with_options(self, **options: object) -> "Evaluation":
        """With more options for the command that repeats it."""
        given = {key: str(value) for key, value in options.items() if value}
        merged = {**self.provenance.options, **given}
        return replace(self, provenance=replace(self.provenance, options=merged))

    def at_rank(self, rank: breakdown.Rank) -> "Evaluation":
        """The same answers read by `"genus"` or `"family"`."""
        return breakdown.at_rank(self, rank)

    def by_column(self, column: str) -> list[breakdown.ValueMetrics]:
        """The accuracy for each value of a column of the sheet or the pattern."""
        return breakdown.by_column(self, column)

    @cached_property
    def likeness(self) -> Likeness | None:
        """Of the species' textures: `classes`, `distances` and `newick()`."""
        found = None if self.distances is None else Likeness.of(self.classes, self.distances)
        return found if found and len(found.classes) > 1 else None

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
        """By image: the mean over the rounds, or over all answers if a column was held out, as
        one of its values may have a handful of images and the next a thousand."""
        mean = float((self.correct if self.held_out else self.round_accuracies).mean())
        return proportion(mean, self.correct, self.groups, len(np.unique(self.positions)))

    @property
    def refused(self) -> float:
        """The accuracy counts the nearest class of these answers too."""
        return float((self.novelty > 0).mean())

    @property
    def wrong_and_not_refused(self) -> float:
        return float((~self.correct & (self.novelty <= 0)).mean())

    @cached_property
    def specimen_accuracy(self) -> Estimate:
        """Each round's test images of a specimen give one verdict."""
        first = [rows[0] for rows in self._verdicts]
        named = np.array(
            [combine(self.log_probabilities[rows]).argmax() for rows in self._verdicts]
        )
        correct, groups = named == self.truth[first], self.groups[first]
        return proportion(float(correct.mean()), correct, groups, len(np.unique(groups)))

    @cached_property
    def specimens_refused(self) -> float:
        joint = (joint_novelty(self.novelty[rows].tolist(), self.margin) for rows in self._verdicts)
        return float(np.mean([novelty > 0 for novelty in joint]))

    @cached_property
    def _verdicts(self) -> list[np.ndarray]:
        """The rows of each specimen in each round."""
        keys = np.column_stack([self.rounds, self.groups, self.truth])
        verdicts = np.unique(keys, axis=0, return_inverse=True)[1]
        return np.split(verdicts.argsort(), np.bincount(verdicts).cumsum()[:-1])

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

    def summary(self, *columns: str) -> dict[str, Any]:
        """What `evaluate --json` prints, broken down by these `columns` too."""
        return {
            "accuracy": self.accuracy.value,
            "accuracy_interval": [self.accuracy.low, self.accuracy.high],
            "specimen_accuracy": self.specimen_accuracy.value,
            "specimen_accuracy_interval": [self.specimen_accuracy.low, self.specimen_accuracy.high],
            "rounds": self.round_accuracies.tolist(),
            **{f"macro_{metric}": self.macro(metric) for metric in ("precision", "recall", "f1")},
            "calibration_error": calibration_error(self.confidence, self.correct),
            "refused": self.refused,
            "specimens_refused": self.specimens_refused,
            "wrong_and_not_refused": self.wrong_and_not_refused,
            "classes": {row.label: vars(row) for row in self.by_class},
            "confusion": self.confusion.tolist(),
            "columns": {
                column: [value.row() for value in self.by_column(column)]
                for column in dict.fromkeys([*columns, *breakdown.usual_columns(self)])
            },
            "protocol": self.protocol,
            "hold_out": self.held_out,
            "recipe": self.recipe.model_dump(mode="json"),
            "seconds": self.seconds,
            "notes": list(self.notes),
            "synthetic": self.synthetic,
            "left_out": [vars(skipped) for skipped in self.provenance.left_out],
            "inputs_digest": inputs_digest(self.samples),
        }
