"""A map of the images as a figure."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.path import Path

from texture_app.plots.colouring import Colouring
from texture_app.plots.figures import mark_synthetic, new_figure, styled

_LEGEND_ROWS = 28


@styled()
def map_figure(
    points: np.ndarray, colouring: Colouring, method: str, synthetic: bool = False
) -> Figure:
    names = [group.name for group in colouring.groups]
    columns = math.ceil(len(names) / _LEGEND_ROWS)
    figure, axes = new_figure(5.4 + columns * (0.55 + 0.06 * max(map(len, names))), 5.2)
    area = float(np.clip(900 / math.sqrt(len(points)), 6, 45))
    handles = []
    for code, group in enumerate(colouring.groups):
        x, y = points[colouring.codes == code].T
        reach = np.abs(group.outline).max()  # matplotlib would scale every shape to one width
        handles.append(
            axes.scatter(
                x,
                y,
                area * reach**2 * 0.7,
                marker=Path([*group.outline, group.outline[0]], closed=True),
                facecolors="none" if group.hollow else group.colour,
                edgecolors=group.colour if group.hollow else "none",
                linewidths=0.6,
                alpha=0.85,
            )
        )
    axes.set(xticks=[], yticks=[], xlabel=f"{method} 1", ylabel=f"{method} 2")
    scale = math.sqrt(45 / area)
    figure.legend(
        handles, names, loc="outside right center", ncols=columns, fontsize=7.5, markerscale=scale
    )
    return mark_synthetic(figure, synthetic)
