"""The Map tab: every image as a point, with look-alikes close together."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from texture_app.data.naming import percent
from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.insight.projection import FEWEST_FOR_UMAP
from texture_app.model.prediction import Prediction
from texture_app.plots import colouring
from texture_app.plots.colouring import Colouring
from texture_app.plots.marks import INK, MUTED
from texture_app.progress import Progress
from texture_app.ui.downloads import Form, saved
from texture_app.ui.files import LARGE, thumbnail_url
from texture_app.ui.panel import Reply, action, query
from texture_app.ui.relabel import Relabelling
from texture_app.ui.rendering import paged, title_of
from texture_app.ui.state import State
from texture_app.workspace import runs
from texture_app.workspace.maps import ImageMap, pca_map, umap_map, viewpoints
from texture_app.workspace.runs import Run

PAGE = 16
_COLUMN = "column:"


@dataclass(frozen=True)
class Scene:
    """A map with the labels that its images have now."""

    map: ImageMap
    collection: Collection

    @cached_property
    def answers(self) -> list[Prediction]:
        """An empty one where the model has no fair answer."""
        names = runs.new_names(self.map.judge) if self.map.judge else {}
        return [self.map.answers.get(key, Prediction()).renamed(names) for key in self.map.keys]

    @property
    def colourings(self) -> dict[str, str]:
        titles = {"species": "Species"}
        if self.map.judge:
            titles |= {name: name.title() for name in ("prediction", "mistakes", "confidence")}
        columns = dict.fromkeys(name for s in self.collection.samples for name in s.columns)
        return titles | {_COLUMN + name: f"Sheet: {name}" for name in columns}

    def coloured(self, by: str) -> Colouring:
        samples = self.collection.samples
        if by.startswith(_COLUMN):
            return colouring.by_column([s.columns.get(by.removeprefix(_COLUMN)) for s in samples])
        if by == "species":
            return colouring.by_name([sample.label for sample in samples], "Unlabelled")
        if by == "prediction":
            return colouring.by_name(
                [one.label for one in self.answers], "No name given", list(self.collection.classes)
            )
        if by == "mistakes":
            pairs = zip(samples, (one.nearest for one in self.answers), strict=True)
            return colouring.by_mistake([s.label == n if s.label and n else None for s, n in pairs])
        return colouring.by_confidence([one.confidence for one in self.answers])

    def rows(self) -> Iterator[dict[str, Any]]:
        columns = zip(self.collection.samples, self.map.points, self.answers, strict=True)
        for sample, (x, y), answer in columns:
            where = {"file": sample.name, "specimen": sample.specimen, "x": x, "y": y}
            said = answer.verdict() if answer.probabilities else {"label": None}
            yield where | {"label": sample.label, "named_as": said.pop("label")} | said


class Map(Relabelling):
    template = "map.html"
    script = "map.js"
    how = "Corrected from the map"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.maps: dict[str, ImageMap] = {}  # by viewpoint
        # The viewpoint last drawn with each model in use, for a reloaded page to return to.
        self.latest: dict[str | None, str] = {}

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
        offered, own = viewpoints(), self._own_run()
        latest = self.latest.get(own.id if own else None, "")
        wanted = (source, latest if self._scene(latest) else "", own and own.id, "plain")
        source = next(name for name in wanted if name and name in offered)
        scene = self._scene(source)
        values = {"viewpoints": offered, "source": source, "scene": scene}
        if not scene:
            return values
        colour = colour if colour in scene.colourings else "species"
        marks = scene.coloured(colour)
        counts = np.bincount(marks.codes).tolist()
        # The points that were circled, if that was on this map.
        positions = set(chosen[1]) if chosen[0] == scene.map.id else set()
        samples = [s for at, s in enumerate(collection.samples) if at in positions]
        species = Counter(sample.label for sample in samples)
        samples.sort(key=lambda sample: species[sample.label])  # the odd ones out first
        layout = scene.map.id, scene.map.method, collection.samples
        return values | {
            "colour": colour,
            "legend": list(zip(marks.groups, counts, strict=True)),
            "only": only if any(group.name == only for group in marks.groups) else None,
            "stamp": hash((*layout, colour, marks.groups, marks.codes.tobytes())),
            "unfinished": scene.map.method == "PCA" and len(marks.codes) >= FEWEST_FOR_UMAP,
            "samples": samples,
            "species": species.most_common(),
            "ticking": ticking,
            "page": paged(samples, page, PAGE),
            "control": self.relabel_control(),
            "ink": INK,
        }

    @action
    def draw(self, source: str) -> None:
        collection, viewpoint = self.state.require_collection(), viewpoints().get(source)
        if not viewpoint:
            raise UserError("That model or autoencoder has been deleted. Choose another.")
        if len(collection.samples) < 3:
            raise UserError("A map needs three images or more. Open a larger folder.")
        own = self._own_run()

        def work(progress: Progress) -> None:
            drawn = pca_map(collection, viewpoint, viewpoint.run or own, progress)
            self.maps[source], self.latest[own.id if own else None] = drawn, source
            if len(drawn.keys) >= FEWEST_FOR_UMAP and not self.state.jobs.running("umap"):
                self.arrange(source)

        self.state.jobs.start("map", "Drawing the map", work)

    @action
    def arrange(self, source: str) -> None:
        """A job of its own: UMAP cannot tell how far it is, so no time left is shown."""
        if not (drawn := self.maps.get(source)):
            raise UserError("That map is gone. Draw it again.")

        def work(progress: Progress) -> None:
            arranged = umap_map(drawn, progress)
            if self.maps[source] is drawn:
                self.maps[source] = arranged

        self.state.jobs.start("umap", "Arranging the map", work)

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

    def _scene(self, source: str) -> Scene | None:
        drawn, collection = self.maps.get(source), self.state.collection
        if drawn and collection and drawn.keys == tuple(s.key for s in collection.samples):
            return Scene(drawn, collection)
        return None

    def _own_run(self) -> Run | None:
        """The model in use, if it was trained on the open collection."""
        run, collection = self.state.run, self.state.collection
        return run if run and collection and run.folder == str(collection.root) else None


PANELS = (Map,)
