"""The images that were given to a run's model together, with their answers."""

import os
import shutil
import uuid
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from texture_app.data.samples import Box, Sample
from texture_app.model.prediction import Prediction, with_joint_verdicts
from texture_app.progress import Progress
from texture_app.workspace import runs
from texture_app.workspace.runs import Run

if TYPE_CHECKING:
    from texture_app.insight.explanation import Explanation

ORDERS: dict[str, Callable[[Prediction], Any]] = {
    "file": lambda answer: answer.file.casefold(),
    "species": lambda answer: (bool(answer.error), answer.unknown, answer.nearest or ""),
    "confidence": lambda answer: (not answer.error, not answer.unknown, answer.confidence or 0),
    "specimen": lambda answer: answer.specimen or "",
}


@dataclass
class Batch:
    run: Run
    paths: list[Path]
    base: Path  # names are shown from here down
    uploaded: bool  # if so, `base` is the app's own, and goes with the batch
    as_trained: list[Prediction] = field(default_factory=list)  # with the model's own names
    complete: bool = False
    regions: dict[Sample, Box] = field(default_factory=dict)  # chosen by hand, by page
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    _explained: dict[tuple[str, ...], "Explanation"] = field(default_factory=dict)

    @property
    def answers(self) -> list[Prediction]:
        names = runs.new_names(self.run)
        return [answer.renamed(names) for answer in self.as_trained]

    def rows(
        self, order: str, descending: bool, only: Collection[str] = ()
    ) -> list[tuple[int, Prediction]]:
        """The answers among `only` those species, in one of the `ORDERS`, with their positions."""
        answers = enumerate(answer.limited_to(only) for answer in self.answers)
        return sorted(answers, key=lambda row: ORDERS[order](row[1]), reverse=descending)

    def classify(self, progress: Progress) -> None:
        progress("Loading the model")
        from texture_app.model.classification import classify_pictures

        for answer in classify_pictures(runs.model_as_trained(self.run.id), self.paths, progress):
            self.as_trained.append(self._shortened(answer))
        self.complete = True

    def discard(self) -> None:
        if self.uploaded:
            shutil.rmtree(self.base, ignore_errors=True)

    def choose_region(self, page: Sample, region: Box | None) -> int:
        """Answer for this part of the page alone. Gives the position of the first new answer."""
        from texture_app.model.classification import classify_page

        answers = self.as_trained
        anew = classify_page(runs.model_as_trained(self.run.id), page, region)
        old = [at for at, answer in enumerate(answers) if answer.sample == page]
        answers[old[0] : old[-1] + 1] = anew
        count = len(answers)  # a running job may add more meanwhile
        answers[:count] = with_joint_verdicts(answers[:count])
        self.regions.pop(page, None)
        self.regions |= {page: region} if region else {}
        return old[0]

    def explain(self, window: Sample) -> None:
        from texture_app.insight.explanation import explain

        if not self.explanation(window):
            self._explained[self._subject(window)] = explain(runs.model_of(self.run.id), window)

    def explanation(self, window: Sample) -> "Explanation | None":
        return self._explained.get(self._subject(window))

    def _subject(self, window: Sample) -> tuple[str, ...]:
        names = runs.new_names(self.run)
        return window.key, *(names.get(name, name) for name in self.run.classes)

    def _shortened(self, answer: Prediction) -> Prediction:
        def short(text: str) -> str:
            bare = text.removeprefix(os.path.join(self.base, ""))  # noqa: PTH118
            return os.fsencode(bare).decode("utf-8", "replace")

        file, specimen = short(answer.file), answer.specimen and short(answer.specimen)
        page = answer.sample and replace(
            answer.sample, name=file, specimen=short(answer.sample.specimen)
        )
        return replace(answer, file=file, specimen=specimen, sample=page)
