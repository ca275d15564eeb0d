"""The numbers behind each figure of an evaluation, as rows for `write_table`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from texture_app.evaluation.confusions import class_order, row_shares
from texture_app.evaluation.metrics import reliability
from texture_app.evaluation.verdicts import Curve
from texture_app.model.prediction import Prediction

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation

Rows = Iterator[dict[str, Any]]


def class_rows(evaluation: "Evaluation") -> Rows:
    return map(vars, evaluation.by_class)


def confusion_rows(
    evaluation: "Evaluation", percentages: bool = False, together: bool = False
) -> Rows:
    counts, names = evaluation.confusion, evaluation.classes
    values = (100 * row_shares(counts)).round(2) if percentages else counts
    order = class_order(counts, together)
    for row in order:
        cells = {names[column]: values[row, column] for column in order}
        yield {"true species \\ named as": names[row], **cells}


def reliability_rows(evaluation: "Evaluation") -> Rows:
    return map(vars, reliability(evaluation.confidence, evaluation.correct))


def learning_rows(curve: Curve) -> Rows:
    for specimens, accuracy in curve:
        yield {
            "specimens_a_species": specimens,
            "accuracy": accuracy.value,
            "accuracy_low": accuracy.low,
            "accuracy_high": accuracy.high,
        }


def answer_rows(evaluation: "Evaluation") -> Rows:
    """A row for each time that an image was tested."""
    for row, position in enumerate(evaluation.positions):
        sample = evaluation.samples[position]
        place = {"page": sample.page, "leaf": sample.leaf, "window": sample.box}
        shares = np.exp(evaluation.log_probabilities[row])
        verdict = Prediction.of(evaluation.classes, shares, evaluation.novelty[row]).verdict()
        yield {
            "file": sample.name,
            **{key: value for key, value in place.items() if value},
            "specimen": sample.specimen,
            "round": evaluation.rounds[row] + 1,
            "label": sample.label,
            "named_as": verdict.pop("label"),
            **verdict,
            "correct": evaluation.correct[row],
        }
