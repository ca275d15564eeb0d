"""How alike the species' textures are: a dendrogram beside the matrix of distances."""

import numpy as np
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import dendrogram

from texture_app.evaluation.likeness import CAPTION, Likeness
from texture_app.plots.figures import mark_synthetic, styled
from texture_app.plots.marks import COLOURS, MUTED


@styled()
def likeness_figure(likeness: Likeness, synthetic: bool = False) -> Figure:
    drawn = dendrogram(likeness.linkage, no_plot=True)
    order, count = drawn["leaves"], len(likeness.classes)
    names = [likeness.classes[at] for at in order]
    side = count * float(np.clip(3.6 / count, 0.13, 0.45))  # of the matrix, in inches
    font = float(np.clip(50 * side / count, 6, 9))
    words = max(map(len, names)) * font / 115
    figure = Figure((side + words + 3.2, side + 1.3), layout="constrained")
    tree, matrix = figure.subplots(1, 2, sharey=True, width_ratios=(2.2, side))

    for rows, heights in zip(drawn["icoord"], drawn["dcoord"], strict=True):
        tree.plot(heights, (np.array(rows) - 5) / 10, color=COLOURS[0], linewidth=1.2)
    tree.set(xlim=(1.04 * likeness.linkage[:, 2].max() or 1, 0), xlabel="Distance")
    tree.set_title(CAPTION, loc="left", size=9)
    tree.spines["left"].set_visible(False)
    tree.tick_params(axis="y", left=False, labelleft=False)

    distances = np.ma.array(
        likeness.distances[np.ix_(order, order)], mask=np.eye(count, dtype=bool)
    )
    edges = np.arange(count + 1) - 0.5
    cells = matrix.pcolormesh(edges, edges, distances, cmap="Blues_r", rasterized=count > 30)
    matrix.set_facecolor(MUTED)  # the diagonal
    matrix.set(ylim=edges[[-1, 0]], xticks=(), xlabel="The same, in the same order")
    matrix.set_yticks(range(count), names)
    matrix.tick_params(axis="y", length=0, labelleft=True, labelsize=font)
    matrix.spines[:].set_visible(False)
    bar = figure.colorbar(cells, label="Distance", aspect=max(12, 8 * side))
    bar.solids.set_rasterized(False)  # type: ignore[union-attr]
    return mark_synthetic(figure, synthetic)
