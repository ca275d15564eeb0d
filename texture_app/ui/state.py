"""What is open in the app. It lives in the server, so every page and tab sees the same."""

import os
import threading
import uuid
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from texture_app.data.demo import demo_folder
from texture_app.data.samples import Collection, Sample
from texture_app.errors import UserError
from texture_app.labels import store
from texture_app.labels.database import DamagedLabels
from texture_app.labels.identity import present_name
from texture_app.labels.labelled import with_stored_labels
from texture_app.labels.offers import Offer, Taken
from texture_app.labels.store import LabelledCollection
from texture_app.leaves.framing import as_seen, cut_collection
from texture_app.progress import Progress
from texture_app.ui.jobs import Jobs
from texture_app.workspace import collections, runs, session
from texture_app.workspace.runs import Run
from texture_app.workspace.session import WindowChoice

if TYPE_CHECKING:
    from texture_app.evaluation.results import Evaluation
    from texture_app.model.texture_model import TextureModel


class State:
    def __init__(self) -> None:
        self.version = ""
        self.jobs = Jobs(self.changed, self._read_again)
        self.pages: LabelledCollection | None = None  # the open folder's whole images
        self.collection: Collection | None = None  # what trains: those, their leaves or windows
        self.cutting = WindowChoice()
        self.offers: list[Offer] = []  # names and sheets that wait for the user's word
        self.sheets: list[Path] = []  # that lie with the images
        self.taken: Taken | None = None  # what the last offer did
        self.run: Run | None = None
        self._by_key: dict[str, Sample] = {}
        self._revision: tuple[int, ...] = ()  # of the label store, when it was last read
        self._lock = threading.RLock()
        self.changed()

    def changed(self) -> None:
        """Every open page then shows the new state."""
        self.version = uuid.uuid4().hex

    def resume(self, folder: str | None = None) -> None:
        """Come back to the last collection and model, or open `folder`."""

        def work(progress: Progress) -> None:
            last = session.load_session()
            with suppress(UserError):  # deleted since
                self.run = runs.load_run(last.run) if last.run else None
            if folder:
                self.open(folder, progress)
            elif last.folder:
                path = demo_folder() if last.demo else present_name(last.folder)
                if not os.path.exists(path):  # noqa: PTH110 (Path's raises on forbidden paths)
                    raise UserError(
                        f"There is nothing at {path} now. Plug in its drive, or if you moved the "
                        "folder, open it at its new place: the names that you gave come along."
                    )
                self.open(path, progress)

        self.jobs.start("open", "Opening the collection", work)

    def open(
        self,
        folder: Path | str,
        progress: Progress,
        pattern: str | None = None,
        sheet: Path | None = None,
    ) -> None:
        """A `pattern` or a label `sheet` is stored, and holds for this folder from now on."""
        pages = collections.open_and_remember(folder, sheet, pattern, progress.part(0, 0.5))
        cutting, offers = WindowChoice(), []
        try:
            offers = collections.offers_for(pages)
            cutting = session.load_cutting(pages)
        except UserError as error:
            pages = replace(pages, notes=(*pages.notes, str(error)))
        self.show(pages, cutting, progress.part(0.5, 1))
        self.offers, self.sheets, self.taken = offers, collections.sheets_near(pages), None
        self.changed()
        session.note_opened(pages.root, pages.synthetic)

    def _read_again(self, changed: Path) -> None:
        if (pages := self.pages) and any(s.path == changed for s in pages.samples):
            with suppress(UserError):  # it is being opened already
                self.jobs.start("open", "Reading the folder again", partial(self.open, pages.root))

    def close(self) -> None:
        with self._lock:
            self.pages = self.collection = None
            self._by_key, self.offers = {}, []
        self.changed()
        session.update_session(folder=None, demo=False)

    def show(self, pages: Collection, cutting: WindowChoice, progress: Progress) -> None:
        try:
            if cutting.windows:
                cut = cut_collection(pages, cutting.windows, cutting.regions, progress)
            else:
                cut = as_seen(pages, regions=cutting.regions, progress=progress)
        except UserError as error:  # offline at first, say: the pages can still be labelled
            cut = pages = replace(pages, notes=(*pages.notes, str(error)))
        with self._lock:  # labels may have been given meanwhile
            self._set(pages, cut)
            self.cutting = cutting

    def cut(self, cutting: WindowChoice, progress: Progress) -> None:
        """Cut the open collection in this way from now on."""
        pages = self.require_pages()
        notes = tuple(note for note in pages.notes if note != session.DAMAGED_CUTTING)
        self.show(replace(pages, notes=notes), cutting, progress)
        session.save_cutting(pages, cutting)

    def labels_changed(self) -> None:
        """Take up the labels as they now stand in the store."""
        with self._lock:
            if self.pages and self.collection:
                self._set(self.pages, self.collection)

    def follow_labels(self) -> None:
        """Notice labels that another process has given."""
        with suppress(UserError):
            if self.pages and self._revision != store.revision():
                self.labels_changed()

    def _set(self, pages: Collection, cut: Collection) -> None:
        with suppress(DamagedLabels):
            self._revision = store.revision()  # first, so that no later label goes unnoticed
        labelled = with_stored_labels(pages)
        cut = labelled if cut is pages else with_stored_labels(cut)
        shown = labelled.samples if cut is labelled else (*labelled.samples, *cut.samples)
        self._by_key = {sample.key: sample for sample in shown}
        self.pages, self.collection = labelled, cut
        self.changed()

    def find(self, key: str) -> Sample | None:
        """The open collection's page, leaf or window with this `Sample.key`."""
        return self._by_key.get(key)

    def present(self, sample: Sample) -> Sample:
        """The image with the place and label that it has now."""
        return self.find(sample.key) or sample

    def require_collection(self) -> Collection:
        if not self.collection:
            raise UserError("No collection is open. Open one in the Collection tab.")
        return self.collection

    def require_pages(self) -> LabelledCollection:
        self.require_collection()
        return cast(LabelledCollection, self.pages)

    def require_run(self) -> Run:
        if not self.run:
            raise UserError("There is no model yet. Train one, or import a model file.")
        return self.run

    def update_run(self, run_id: str, **changes: Any) -> None:
        run = runs.update_run(run_id, **changes)
        if self.run and self.run.id == run_id:
            self.run = run
        self.changed()

    def use(self, run: Run | None) -> None:
        self.run = run
        self.changed()
        session.update_session(run=run.id if run else None)

    @property
    def model(self) -> "TextureModel | None":
        """The chosen run's model. The first use loads it, and torch."""
        return runs.model_of(self.run.id) if self.run else None

    @property
    def evaluation(self) -> "Evaluation | None":
        run = self.run
        return runs.evaluation_of(run.id) if run and run.accuracy is not None else None

    @property
    def outdated(self) -> bool:
        """Whether the open collection's labels have changed since the chosen run learnt them."""
        from texture_app.model.training import labels_digest

        run, collection = self.run, self.collection
        if not (run and collection) or not store.belongs(collection, run.collection, run.folder):
            return False
        return run.labels_digest != labels_digest(collection.samples)
