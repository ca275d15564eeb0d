"""What every model learns from unlabelled images, shown on a folder of the user's own."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from texture_app.data.folders import clean_path
from texture_app.data.samples import Collection
from texture_app.progress import Progress
from texture_app.ui.browsing import list_folder
from texture_app.ui.panel import Panel, Reply, action
from texture_app.ui.rendering import title_of
from texture_app.workspace import collections

if TYPE_CHECKING:
    from texture_app.evaluation.learning_curve import CurvePoint
    from texture_app.insight.learnt import Learnt

_JOB = "neighbours"


@dataclass(frozen=True)
class Shown:
    title: str
    learnt: "Learnt"
    maps: tuple[str, ...]  # before and after, as SVG
    measured: bool = False
    gain: "CurvePoint | None" = None


class Neighbours(Panel):
    template = "pretrain_neighbours.html"
    shown: Shown | None = None

    def view(self, browse: str = "", choosing: str = "", folder: str = "") -> dict[str, Any]:
        return {
            "listing": list_folder(browse if choosing == "neighbours" else ""),
            "folder": folder,
            "busy": self.state.jobs.running(_JOB),
            "shown": self.shown,
        }

    @action
    def choose_folder(self, folder: str) -> Reply:
        return Reply(params={"folder": folder, "browse": None})

    @action
    def learn(self, folder: str) -> Reply:
        given = clean_path(folder) if folder.strip() else self.state.require_collection()

        def work(progress: Progress) -> None:
            from texture_app.insight.learnt import learn_from, measure_gain
            from texture_app.leaves.framing import as_seen

            images = given
            if not isinstance(images, Collection):
                images = collections.open_collection(images, progress=progress.part(0, 0.05))
            images = as_seen(images, progress=progress.part(0.05, 0.1))
            learnt = learn_from(images.samples, progress.part(0.1, 0.6))
            self.shown = shown = Shown(title_of(images), learnt, _maps(learnt, images.synthetic))
            self.state.changed()
            gain = measure_gain(images, progress.part(0.6, 1, "Measuring the gain"))
            self.shown = replace(shown, measured=True, gain=gain)

        self.state.jobs.start(_JOB, "Learning without names", work)
        return Reply(params={"browse": None})


def _maps(learnt: "Learnt", synthetic: bool) -> tuple[str, ...]:
    from texture_app.plots.colouring import by_name
    from texture_app.plots.figures import inline_svg
    from texture_app.plots.map import map_figure

    colouring = by_name([sample.label for sample in learnt.mapped], "Unlabelled")
    both = learnt.before, learnt.after
    return tuple(inline_svg(map_figure(points, colouring, "t-SNE", synthetic)) for points in both)
