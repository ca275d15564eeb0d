"""The reliability diagram and the learning curve."""

from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from texture_app.evaluation.metrics import reliability
from texture_app.evaluation.verdicts import Curve
from texture_app.plots.figures import mark_synthetic, new_figure, percent_tick, styled
from texture_app.plots.marks import MUTED

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation


@styled()
def reliability_figure(evaluation: "Evaluation") -> Figure:
    bins = reliability(evaluation.confidence, evaluation.correct)
    figure, axes = new_figure()
    axes.plot([0, 1], [0, 1], "--", color=MUTED, linewidth=1, label="Exactly as right as sure")
    areas = [14 + 220 * level.count / len(evaluation.correct) for level in bins]
    x, y = [level.confidence for level in bins], [level.accuracy for level in bins]
    axes.scatter(x, y, areas, zorder=3, clip_on=False, label="Answers, with their number")
    for level, area in zip(bins, areas, strict=True):
        place, above = (level.confidence, level.accuracy), (0, 3 + area**0.5 / 2)
        axes.annotate(
            f"{level.count:,}", place, above, textcoords="offset points", ha="center", size=7.5
        )
    axes.set(xlim=(0, 1.02), ylim=(0, 1.1), xlabel="Confidence", ylabel="Named right")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(percent_tick)
    figure.legend(loc="outside lower center", ncols=2, markerscale=0.5)
    return mark_synthetic(figure, evaluation.synthetic)


@styled()
def learning_figure(curve: Curve, synthetic: bool = False, with_unlabelled: Curve = ()) -> Figure:
    figure, axes = new_figure()
    lines = {"Labelled images alone" if with_unlabelled else "Accuracy": curve}
    lines |= {"With the others as unlabelled images": with_unlabelled} if with_unlabelled else {}
    for (title, line), style in zip(lines.items(), ("o-", "s--"), strict=False):
        specimens, estimates = zip(*line, strict=True)
        axes.plot(specimens, [e.value for e in estimates], style, clip_on=False, label=title)
        lows, highs = [e.low for e in estimates], [e.high for e in estimates]
        axes.fill_between(specimens, lows, highs, alpha=0.18, linewidth=0)
    axes.set_xscale("log")
    axes.set_xticks(specimens, [f"{round(count, 1):g}" for count in specimens])
    axes.minorticks_off()
    axes.set_ylim(top=1)
    axes.yaxis.set_major_formatter(percent_tick)
    axes.set(xlabel="Labelled specimens a species", ylabel="Accuracy by image, with 95% interval")
    figure.legend(loc="outside lower center", ncols=2)
    return mark_synthetic(figure, synthetic)
