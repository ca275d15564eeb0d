"""A card for each class: a typical image, its recall and its precision."""

import math
from contextlib import suppress
from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from PIL import Image, ImageOps

from texture_app.data.naming import percent
from texture_app.data.thumbnails import thumbnail
from texture_app.errors import UserError
from texture_app.evaluation.confusions import typical_images
from texture_app.plots.figures import mark_synthetic, new_figure, styled

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation

_WIDTH, _HEIGHT = 1.45, 1.95  # of a card, in inches; its image takes 1.25 each way
_IMAGE = 1.25
_LETTER = 0.07  # inches; cards widen until the longest name fits


@styled()
def classes_figure(evaluation: "Evaluation") -> Figure:
    count = len(evaluation.classes)
    width = max(_WIDTH, _LETTER * max(map(len, evaluation.classes)))
    across = max(1, round((6 if count <= 36 else 10) * _WIDTH / width))
    rows = math.ceil(count / across)
    columns = math.ceil(count / rows)
    figure, axes = new_figure(columns * width, rows * _HEIGHT + 0.2)
    for number, metrics in enumerate(evaluation.by_class):
        left, top = number % columns * width, number // columns * _HEIGHT
        # A class with no image here, or whose image has gone since, gets a blank card.
        for sample in typical_images(evaluation, metrics.label, 1):
            with suppress(UserError), Image.open(thumbnail(sample)) as image:
                square = ImageOps.fit(image, (min(image.size),) * 2)
                extent = (left, left + _IMAGE, top + _IMAGE, top)
                axes.imshow(square, extent=extent, interpolation="none")
        axes.text(left, top + _IMAGE + 0.16, metrics.label, size=7, weight="bold", in_layout=False)
        figures = (
            f"Recall {percent(metrics.recall, 1)} ({metrics.correct}/{metrics.tested})\n"
            f"Precision {percent(metrics.precision, 1)} ({metrics.correct}/{metrics.predicted})"
        )
        axes.text(left, top + _IMAGE + 0.23, figures, size=6.5, va="top", in_layout=False)
    axes.set(xlim=(0, columns * width), ylim=(rows * _HEIGHT, 0), aspect="equal")
    axes.set_axis_off()
    return mark_synthetic(figure, evaluation.synthetic)
