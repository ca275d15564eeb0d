"""The images that were last given to the Classify tab, with their answers."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from texture_app.data.samples import Box, Sample
from texture_app.progress import Progress
from texture_app.workspace import runs
from texture_app.workspace.runs import Run

if TYPE_CHECKING:
    from texture_app.insight.explanation import Explanation
    from texture_app.model.answers import Answer

ORDERS: dict[str, Callable[["Answer"], Any]] = {
    "file": lambda answer: answer.file.casefold(),
    "species": lambda answer: (bool(answer.error), answer.unknown, answer.label or ""),
    "confidence": lambda answer: (not answer.error, not answer.unknown, answer.confidence),
    "specimen": lambda answer: answer.specimen or "",
}


@dataclass
class Batch:
    run: Run
    paths: list[Path]
    base: Path  # names are shown from here down
    uploaded: bool  # if so, `base` is the app's own, and goes with the batch
    answers: list["Answer"] = field(default_factory=list)
    complete: bool = False
    regions: dict[Sample, Box] = field(default_factory=dict)  # chosen by hand, by page
    explained: dict[str, "Explanation"] = field(default_factory=dict)  # by the window's key

    def classify(self, progress: Progress) -> None:
        progress("Loading the model")
        from texture_app import api

        for answer in api.classify(runs.model_of(self.run.id), *self.paths, progress=progress):
            self.answers.append(self._shortened(answer))
        self.complete = True

    def choose_region(self, page: Sample, region: Box | None) -> int:
        """Answer for this part of the page alone. Gives the position of the first new answer."""
        from texture_app.model.classification import classify_page

        anew = list(map(self._shortened, classify_page(runs.model_of(self.run.id), page, region)))
        old = [at for at, answer in enumerate(self.answers) if answer.sample == page]
        self.answers[old[0] : old[-1] + 1] = anew
        self.regions.pop(page, None)
        self.regions |= {page: region} if region else {}
        return old[0]

    def explain(self, window: Sample) -> None:
        from texture_app.insight.explanation import explain

        if window.key not in self.explained:
            self.explained[window.key] = explain(runs.model_of(self.run.id), window)

    def _shortened(self, answer: "Answer") -> "Answer":
        def short(text: str) -> str:
            bare = text.removeprefix(os.path.join(self.base, ""))  # noqa: PTH118
            return os.fsencode(bare).decode("utf-8", "replace")

        file, specimen = short(answer.file), answer.specimen and short(answer.specimen)
        page = answer.sample and replace(answer.sample, name=file)
        return replace(answer, file=file, specimen=specimen, sample=page)
