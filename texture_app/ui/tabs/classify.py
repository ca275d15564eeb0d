"""Naming new images with the chosen model, and showing why."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from texture_app.data.folders import clean_path, image_root
from texture_app.data.samples import Box, Sample
from texture_app.errors import UserError
from texture_app.export.tables import write_table
from texture_app.progress import Progress
from texture_app.ui import files as transfers
from texture_app.ui.browsing import list_folder
from texture_app.ui.downloads import saved_model
from texture_app.ui.evidence import evidence_layer, show_reference
from texture_app.ui.files import Upload
from texture_app.ui.panel import Panel, Reply, action, query
from texture_app.ui.rendering import paged
from texture_app.workspace import runs
from texture_app.workspace.batches import ORDERS, Batch

if TYPE_CHECKING:
    from texture_app.model.prediction import Prediction

_CANDIDATES, _ROWS_A_PAGE = 3, 50
_AT_ONCE_SECONDS = 1.0  # an answer within this time comes with no progress bar
_FRESH_ANSWER = dict.fromkeys(("row", "window", "species", "choosing"))
_FRESH_VIEW = _FRESH_ANSWER | dict.fromkeys(("browse", "page", "order", "descending"))


class Classify(Panel):
    template = "classify.html"
    script = "classify.js"
    batch: Batch | None = None

    def view(
        self,
        browse: str = "",
        row: int = 0,
        window: int | None = None,
        species: str | None = None,
        order: str = "file",
        descending: bool = False,
        page: int = 0,
        choosing: bool = False,
    ) -> dict[str, Any]:
        batch = self.batch
        values = {"runs": runs.list_runs()[0], "listing": list_folder(browse), "batch": batch}
        if not (batch and (answers := list(enumerate(batch.answers)))):
            return values | {"answer": None}
        row, answer = answers[row if row in range(len(answers)) else 0]
        rows = sorted(answers, key=lambda pair: ORDERS[order](pair[1]), reverse=descending)
        return values | {
            "answers": [one for _, one in answers],
            "row": row,
            "answer": answer,
            "leaves": [
                pair for pair in answers if answer.sample and pair[1].sample == answer.sample
            ],
            "rows": paged(rows, page, _ROWS_A_PAGE),
            "order": order,
            "choosing": choosing,
            "descending": descending,
            **(self._reasons(batch, answer, window, species) if answer.votes else {}),
        }

    def _reasons(
        self, batch: Batch, answer: "Prediction", window: int | None, species: str | None
    ) -> dict[str, Any]:
        """The slow parts are None until the page has asked for them with `explain`."""
        votes = answer.votes
        if window is None or window not in range(len(votes)):
            merit = [(vote.nearest == answer.nearest, vote.confidence or 0) for vote in votes]
            window = merit.index(max(merit))
        candidates = list(answer.probabilities)[:_CANDIDATES]
        species = species if species in candidates else candidates[0]
        values = {"window": window, "candidates": candidates, "species": species}
        if not ((shown := votes[window].window) and (found := batch.explanation(shown))):
            return values | {"layer": None, "references": None}
        references = {
            name: [
                show_reference(r, batch.run, self.state.find(r.key)) for r in found.references[name]
            ]
            for name in candidates
        }
        return values | {"layer": evidence_layer(found.evidence[species]), "references": references}

    @action
    def upload(self, files: list[Upload]) -> Reply:
        folder = transfers.scratch_folder()
        placed = transfers.gather(files, folder)
        if [path.suffix for path in placed] == [".model"]:
            return self._import(placed[0])
        return self._start(
            Batch(self.state.require_run(), sorted(folder.iterdir()), folder, uploaded=True)
        )

    @action
    def classify_folder(self, folder: str) -> Reply:
        path = clean_path(folder).absolute()
        if not path.exists():
            image_root(path)  # says what is wrong
        base = path.parent if path.is_file() else path
        return self._start(Batch(self.state.require_run(), [path], base, uploaded=False))

    @action
    def again(self) -> Reply:
        old = self._batch()
        return self._start(Batch(self.state.require_run(), old.paths, old.base, old.uploaded))

    @action
    def explain(self, row: int, window: int) -> None:
        batch = self._batch()
        for answer in batch.as_trained[row : row + 1]:  # another page may have moved on
            for vote in answer.votes[window : window + 1]:
                if vote.window:
                    batch.explain(replace(vote.window, specimen=answer.specimen or answer.file))

    @action
    def choose_region(self, row: int, region: Box | None = None) -> Reply:
        first = self._batch().choose_region(self._page(row), region)
        return Reply(params=_FRESH_ANSWER | {"row": first})

    @action
    def save_table(self, form: Literal["csv", "xlsx"]) -> Reply:
        from texture_app.model.prediction import COLUMNS

        path = transfers.export_path(f"answers.{form}")
        write_table(path, (answer.row() for answer in self._batch().answers), COLUMNS)
        return Reply(download=path)

    @query
    def prepare(self) -> None:
        """Load the model while the user looks for an image."""
        if model := self.state.model:
            model.prepare()

    @action
    def choose_model(self, run: str) -> None:
        self.state.use(runs.load_run(run))

    @action
    def save_model(self) -> Reply:
        return saved_model(self.state.require_run())

    @action
    def import_model(self, files: list[Upload]) -> Reply:
        return self._import(transfers.receive(files))

    def _import(self, path: Path) -> Reply:
        def work(progress: Progress) -> str:
            from texture_app import api

            try:
                model = api.load_model(path)
                model.prepare(progress)  # refuses it if the backbone's weights differ
                self.state.use(runs.save_run(runs.unused_name(path.stem), model))
            finally:
                path.unlink(missing_ok=True)
            return f"Imported a model of {len(model.classes)} species."

        self.state.jobs.start("import", f"Importing {path.name}", work)
        return Reply()

    def _start(self, batch: Batch) -> Reply:
        job = self.state.jobs.start("classify", "Classifying", batch.classify)
        old, self.batch = self.batch, batch
        if old and old.uploaded and old.base != batch.base:
            shutil.rmtree(old.base, ignore_errors=True)
        job.ended.wait(_AT_ONCE_SECONDS)
        return Reply(params=_FRESH_VIEW)

    def _batch(self) -> Batch:
        if not self.batch:
            raise UserError("No images have been named yet. Drop some on the page.")
        return self.batch

    def _page(self, row: int) -> Sample:
        for answer in self._batch().as_trained[row : row + 1]:
            if answer.sample:
                return answer.sample
        raise UserError("That image is no longer here. Drop it again.")


PANELS = (Classify,)
