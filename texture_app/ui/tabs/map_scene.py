"""A drawn map, with the labels and the model's answers that its images have now."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from texture_app.data.samples import Collection
from texture_app.model.prediction import Prediction
from texture_app.plots import colouring
from texture_app.plots.colouring import Colouring
from texture_app.workspace import runs
from texture_app.workspace.maps import ImageMap
from texture_app.workspace.runs import Run

_COLUMN = "column:"


@dataclass(frozen=True)
class Scene:
    map: ImageMap
    collection: Collection
    judge: Run | None = None  # the model that gave the answers
    as_trained: Mapping[str, Prediction] = field(default_factory=dict)  # by `Sample.key`

    @cached_property
    def answers(self) -> list[Prediction]:
        """An empty one where the model has no fair answer."""
        names = runs.new_names(self.judge) if self.judge else {}
        return [self.as_trained.get(key, Prediction()).renamed(names) for key in self.map.keys]

    @property
    def colourings(self) -> dict[str, str]:
        titles = {"species": "Species"}
        if self.judge:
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
