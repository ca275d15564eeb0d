"""Variants side by side: each one's accuracy, and its paired difference from the first."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from texture_app.evaluation.comparison import conditions
from texture_app.plots.figures import mark_synthetic, percent_tick, styled
from texture_app.plots.marks import COLOURS, INK, MUTED

if TYPE_CHECKING:
    from texture_app.evaluation.comparison import Comparison


def comparison_figure(comparison: "Comparison") -> Figure:
    return variants_figure(comparison.rows(), comparison.evaluations[0].synthetic)


@styled()
def variants_figure(rows: Sequence[Mapping[str, Any]], synthetic: bool = False) -> Figure:
    """From `Comparison.rows()`."""
    names = [fill(row["variant"], 38, break_long_words=False) for row in rows]
    lines = max(name.count("\n") for name in names) + 1
    figure = Figure((7.2, 1.3 + len(rows) * (0.16 + 0.14 * lines)), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, key, scale in ((left, "accuracy", 1), (right, "difference", 100)):
        values, lows, highs = (
            [scale * r[key + end] for r in rows] for end in ("", "_low", "_high")
        )
        axes.hlines(range(len(rows)), lows, highs, colors=COLOURS[0], linewidths=1.5)
        axes.plot(values, range(len(rows)), "o")
        axes.grid(axis="y", color=MUTED, alpha=0.25, linewidth=0.6)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.tick_params(axis="y", length=0)
    left.set_yticks(range(len(rows)), names)
    left.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Accuracy, with 95% interval")
    left.xaxis.set_major_formatter(percent_tick)
    right.axvline(0, color=MUTED, linestyle="--", linewidth=1, zorder=0)
    right.set_xlabel("Difference from the first, in points")
    figure.supxlabel(fill(conditions(rows), 130, break_on_hyphens=False), size=7.5, color=INK)
    return mark_synthetic(figure, synthetic)
