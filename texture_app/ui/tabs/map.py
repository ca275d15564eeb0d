"""The Map tab: every image as a point, with look-alikes close together."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from texture_app.data.naming import percent
from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.insight.projection import FEWEST_FOR_UMAP
from texture_app.labels.store import belongs
from texture_app.model.prediction import Prediction
from texture_app.plots.marks import INK, MUTED
from texture_app.progress import Progress
from texture_app.ui.downloads import Form, saved
from texture_app.ui.files import LARGE, thumbnail_url
from texture_app.ui.panel import Reply, action, query
from texture_app.ui.relabel import Relabelling
from texture_app.ui.rendering import paged, title_of
from texture_app.ui.state import State
from texture_app.ui.tabs.map_scene import Scene
from texture_app.workspace import maps
from texture_app.workspace.maps import ImageMap, Viewpoint, keys_of, viewpoints
from texture_app.workspace.runs import Run

PAGE = 16


class Map(Relabelling):
    template = "map.html"
    script = "map.js"
    how = "Corrected from the map"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.maps: dict[str, ImageMap] = {}  # by viewpoint, the latest last
        # Of each run, for each collection's keys.
        self.answers: dict[tuple[str, tuple[str, ...]], dict[str, Prediction]] = {}
        self.tried: set[tuple[object, ...]] = set()

    def view(
        self,
        source: str = "",
        colour: str = "species",
        only: str | None = None,
        chosen: tuple[str, list[int]] = ("", []),
        page: int = 0,
        ticking: bool = False,
    ) -> dict[str, Any]:
        if not (collection := self.state.collection):
            return {}
        offered = viewpoints()
        source = source if source in offered else self._follow_the_model(collection, offered)
        scene, judge = self._scene(source), self._judge(offered[source])
        values = {"viewpoints": offered, "source": source, "scene": scene, "judge": judge}
        if not scene:
            return values
        if judge and not scene.judge:
            self._once("answers", judge.id, scene.map.keys, lambda: self.ask(source))
        colour = colour if colour in scene.colourings else "species"
        marks = scene.coloured(colour)
        counts = np.bincount(marks.codes).tolist()
        # The points that were circled, if that was on this map.
        positions = set(chosen[1]) if chosen[0] == scene.map.id else set()
        samples = [s for at, s in enumerate(collection.samples) if at in positions]
        species = Counter(sample.label for sample in samples)
        samples.sort(key=lambda sample: species[sample.label])  # the odd ones out first
        layout = scene.map.id, scene.map.method, scene.judge and scene.judge.id, collection.samples
        return values | {
            "colour": colour,
            "legend": list(zip(marks.groups, counts, strict=True)),
            "only": only if any(group.name == only for group in marks.groups) else None,
            "stamp": hash((*layout, colour, marks.groups, marks.codes.tobytes())),
            "unfinished": scene.map.method == "PCA" and len(marks.codes) >= FEWEST_FOR_UMAP,
            "samples": samples,
            "species": species.most_common(),
            "selection": hash(frozenset(sample.key for sample in samples)),
            "ticking": ticking,
            "page": paged(samples, page, PAGE),
            "control": self.relabel_control(),
            "ink": INK,
        }

    @action
    def draw(self, source: str) -> None:
        viewpoint = _viewpoint(source)
        if len(self.state.require_collection().samples) < 3:
            raise UserError("A map needs three images or more. Open a larger folder.")

        def work(progress: Progress) -> None:
            drawn = maps.pca_map(self.state.require_collection(), viewpoint, progress)
            offered = viewpoints()
            others = {k: v for k, v in self.maps.items() if k in offered and k != source}
            self.maps = others | {source: drawn}
            if len(drawn.keys) >= FEWEST_FOR_UMAP and not self.state.jobs.running("umap"):
                self.arrange(source)

        self.state.jobs.start("map", "Drawing the map", work, run=_run_id(viewpoint))

    @action
    def arrange(self, source: str) -> None:
        """A job of its own: UMAP cannot tell how far it is, so no time left is shown."""
        if not (drawn := self.maps.get(source)):
            raise UserError("That map is gone. Draw it again.")

        def work(progress: Progress) -> None:
            arranged = maps.umap_map(drawn, progress)
            if self.maps.get(source) is drawn:
                self.maps[source] = arranged

        self.state.jobs.start("umap", "Arranging the map", work, run=_run_id(_viewpoint(source)))

    @action
    def ask(self, source: str) -> None:
        judge = self._judge(_viewpoint(source)) or self.state.require_run()

        def work(progress: Progress) -> None:
            collection = self.state.require_collection()
            self.answers[judge.id, keys_of(collection)] = maps.fair_answers(
                judge, collection, progress
            )

        self.state.jobs.start("answers", "Naming the map's images", work, run=judge.id)

    @query
    def points(self, source: str, colour: str) -> Reply:
        """All that the canvas needs, so that moving over it asks for nothing but thumbnails."""
        if not (scene := self._scene(source)):
            return Reply()
        samples, marks = scene.collection.samples, scene.coloured(colour)
        x, y = scene.map.points.astype(float).round(4).T.tolist()
        answers = [
            f"Named {one.label}, {percent(one.confidence)} sure"
            if one.label
            else one.nearest and f"Not recognised; nearest: {one.nearest}"
            for one in scene.answers
        ]
        groups = [
            vars(group) | {"titled": marks.named_on_map and group.colour != MUTED}
            for group in marks.groups
        ]
        return Reply(
            data={
                "id": scene.map.id,
                "method": scene.map.method,
                "x": x,
                "y": y,
                "codes": marks.codes.tolist(),
                "groups": groups,
                "ink": INK,
                "large": LARGE,
                "names": [sample.name for sample in samples],
                "labels": [sample.label for sample in samples],
                "answers": answers,
                "thumbnails": [thumbnail_url(sample) for sample in samples],
            }
        )

    @action
    def save(self, form: Form, source: str, colour: str) -> Reply:
        from texture_app.plots.map import map_figure

        if not (scene := self._scene(source)):
            raise UserError("The collection has changed. Draw the map again.")
        drawn, synthetic = scene.map, scene.collection.synthetic
        return saved(
            f"{title_of(scene.collection)} map",
            form,
            scene.rows,
            lambda: map_figure(drawn.points, scene.coloured(colour), drawn.method, synthetic),
        )

    def _follow_the_model(self, collection: Collection, offered: dict[str, Viewpoint]) -> str:
        """The viewpoint while none is chosen. A map of an earlier model is drawn anew."""
        own, keys = self._own_run(), keys_of(collection)
        usual = own.id if own and own.id in offered else "plain"
        drawn = [source for source, one in self.maps.items() if one.keys == keys]
        for source in reversed(drawn):
            if source in offered and _run_id(offered[source]) in (None, usual):
                return source
        if drawn:
            self._once("map", usual, keys, lambda: self.draw(usual))
        return usual

    def _once(self, job: str, of: str, keys: tuple[str, ...], start: Callable[[], None]) -> None:
        """Start a job unasked, unless that was tried: what was cancelled stays cancelled."""
        attempt = job, of, keys
        if attempt not in self.tried and not self.state.jobs.running(job):
            self.tried.add(attempt)
            with suppress(UserError):  # another page was first
                start()

    def _scene(self, source: str) -> Scene | None:
        drawn, collection = self.maps.get(source), self.state.collection
        viewpoint = viewpoints().get(source)
        if not (viewpoint and drawn and collection and drawn.keys == keys_of(collection)):
            return None
        judge = self._judge(viewpoint)
        if judge and (answers := self.answers.get((judge.id, drawn.keys))) is not None:
            return Scene(drawn, collection, judge, answers)
        return Scene(drawn, collection)

    def _judge(self, viewpoint: Viewpoint) -> Run | None:
        return viewpoint.run or self._own_run()

    def _own_run(self) -> Run | None:
        """The model in use, if it was trained on the open collection."""
        run, collection = self.state.run, self.state.collection
        return (
            run if run and collection and belongs(collection, run.collection, run.folder) else None
        )


def _viewpoint(source: str) -> Viewpoint:
    if not (viewpoint := viewpoints().get(source)):
        raise UserError("That model or autoencoder has been deleted. Choose another.")
    return viewpoint


def _run_id(viewpoint: Viewpoint) -> str | None:
    return viewpoint.run.id if viewpoint.run else None


PANELS = (Map,)
