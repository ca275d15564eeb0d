"""The confusion matrix: blue for right answers, orange for mistakes."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.collections import PatchCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from texture_app.evaluation.confusions import class_order, row_shares
from texture_app.plots.figures import mark_synthetic, new_figure, styled
from texture_app.plots.marks import INK, RIGHT, WRONG, cell_strength, cell_text

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation


@styled()
def confusion_figure(
    evaluation: "Evaluation", percentages: bool = False, together: bool = False
) -> Figure:
    order = class_order(evaluation.confusion, together)
    counts = evaluation.confusion[np.ix_(order, order)]
    shares, size = row_shares(counts), len(order)
    names = [evaluation.classes[at] for at in order]
    cell = float(np.clip(5 / size, 0.15, 0.8))  # inches
    font = float(np.clip(34 * cell, 5.5, 9))
    side = size * cell + 0.6 + max(map(len, names)) * font / 115
    figure, axes = new_figure(max(side, 3.2), max(side, 3.2))

    squares, colours = [], []
    for row, column in np.argwhere(counts):
        strength = cell_strength(shares[row, column])
        colours.append(1 - strength * (1 - np.array(to_rgb(RIGHT if row == column else WRONG))))
        squares.append(Rectangle((column - 0.5, row - 0.5), 1, 1))
        text = cell_text(counts[row, column], shares[row, column], percentages)
        fitted = min(font, 100 * cell / len(text))
        ink = "white" if strength > 0.75 else INK
        axes.text(
            column, row, text, ha="center", va="center", size=fitted, color=ink, in_layout=False
        )
    axes.add_collection(PatchCollection(squares, facecolors=colours, linewidths=0))
    edges = np.arange(size + 1) - 0.5
    for lines in (axes.hlines, axes.vlines):
        lines(edges, edges[0], edges[-1], colors="#e2e2e2", linewidths=0.4, clip_on=False)

    axes.set(xlim=edges[[0, -1]], ylim=edges[[-1, 0]], aspect="equal", ylabel="True species")
    axes.set_xlabel(f"Named as ({'% of the row' if percentages else 'number of tests'})")
    axes.set_xticks(range(size), names, rotation=90, size=font)
    axes.set_yticks(range(size), names, size=font)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return mark_synthetic(figure, evaluation.synthetic)
