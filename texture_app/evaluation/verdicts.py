"""What the reliability diagram and the learning curve say, in a sentence."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from texture_app.evaluation.metrics import Estimate, calibration_error

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation

Curve = Sequence[tuple[float, Estimate]]  # training specimens a species, and the accuracy
_NOTABLE = 0.01
_MANY_REFUSED = 0.2
_WIDE = 0.1  # an interval that could hide any likely gain


def on_refusals(evaluation: "Evaluation") -> list[str]:
    """A warning, where they are so many that the accuracy alone would mislead."""
    named_right = (evaluation.correct & (evaluation.novelty <= 0)).mean()
    warning = (
        f"The model refused {evaluation.refused:.0%} of these images as unlike its own. "
        f"The accuracy counts their nearest species; Classify would name {named_right:.0%} of all "
        "the images rightly."
    )
    return [warning] * (evaluation.refused > _MANY_REFUSED)


def on_confidence(evaluation: "Evaluation") -> str:
    stated, right = evaluation.confidence.mean(), evaluation.correct.mean()
    gap = calibration_error(evaluation.confidence, evaluation.correct)
    return (
        f"On average the model was {stated:.1%} sure and {right:.1%} right. Level by level, "
        f"confidence and accuracy differ by {100 * gap:.1f} points (the calibration error)."
    )


def on_more_leaves(curve: Curve, with_unlabelled: Curve = ()) -> str:
    if len(curve) < 2:
        return "Probably: only one specimen a species is left to train on, too few for a curve."
    (fewer, before), (more, after) = curve[-2:]
    gain = after.value - before.value
    if gain < _NOTABLE and after.high - after.low > _WIDE:
        verdict = "There are too few specimens to tell, so more would at least sharpen the test."
    elif gain < _NOTABLE:
        verdict = "Not much: the curve has levelled off."
    elif before.value < after.low:
        verdict = "Yes: the curve is still rising."
    else:
        verdict = "Perhaps: the curve still rises, but by less than its uncertainty."
    verdict += (
        f" Going from {round(fewer, 1):g} to {round(more, 1):g} specimens a species changed the "
        f"accuracy by {100 * gain:+.1f} points."
    )
    if with_unlabelled:
        (fewest, alone), (_, helped) = curve[0], with_unlabelled[0]
        verdict += (
            f" With only {round(fewest, 1):g} named specimens a species, adding the rest unnamed "
            f"changed it by {100 * (helped.value - alone.value):+.1f} points."
        )
    return verdict
