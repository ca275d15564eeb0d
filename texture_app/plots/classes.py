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
from texture_app.plots.marks import shortened

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation

_WIDTH, _HEIGHT = 1.45, 1.95  # of a card, in inches; its image takes 1.25 each way
_IMAGE = 1.25


@styled()
def classes_figure(evaluation: "Evaluation") -> Figure:
    count = len(evaluation.classes)
    rows = math.ceil(count / (6 if count <= 36 else 10))
    columns = math.ceil(count / rows)
    figure, axes = new_figure(columns * _WIDTH, rows * _HEIGHT + 0.2)
    for number, metrics in enumerate(evaluation.by_class):
        left, top = number % columns * _WIDTH, number // columns * _HEIGHT
        (sample,) = typical_images(evaluation, metrics.label, 1)
        # An image that has gone since the run leaves its card blank.
        with suppress(UserError), Image.open(thumbnail(sample)) as image:
            square = ImageOps.fit(image, (min(image.size),) * 2)
            extent = (left, left + _IMAGE, top + _IMAGE, top)
            axes.imshow(square, extent=extent, interpolation="none")
        name = shortened(metrics.label, 30)
        size = min(8, 150 / len(name))
        axes.text(left, top + _IMAGE + 0.16, name, size=size, weight="bold", in_layout=False)
        figures = (
            f"Recall {percent(metrics.recall, 1)} ({metrics.correct}/{metrics.tested})\n"
            f"Precision {percent(metrics.precision, 1)} ({metrics.correct}/{metrics.predicted})"
        )
        axes.text(left, top + _IMAGE + 0.23, figures, size=6.5, va="top", in_layout=False)
    axes.set(xlim=(0, columns * _WIDTH), ylim=(rows * _HEIGHT, 0), aspect="equal")
    axes.set_axis_off()
    return mark_synthetic(figure, evaluation.synthetic)
