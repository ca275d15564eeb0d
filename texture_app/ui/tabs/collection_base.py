"""What several panels of the Collection tab do: open a folder, and receive what is dropped."""

from pathlib import Path, PureWindowsPath

from texture_app.data.collection import read_collection
from texture_app.errors import UserError
from texture_app.labels.offers import Offer
from texture_app.labels.sheets import offer_sheet
from texture_app.progress import Progress
from texture_app.ui.files import Upload, gather, receive
from texture_app.ui.panel import Panel, Reply, action
from texture_app.workspace import uploads

_AT_ONCE_SECONDS = 0.3
FRESH_VIEW = dict.fromkeys(
    ("browse", "opening", "species", "page", "pattern", "scan", "find", "size", "count", "clear")
)


class Opens(Panel):
    @action
    def upload(self, files: list[Upload]) -> Reply:
        """A sheet by itself is offered to the open collection. Anything else is a collection."""
        if not all(uploads.is_sheet(PureWindowsPath(file.name)) for file in files):
            return self._open_upload(uploads.keep_upload(lambda folder: gather(files, folder)))
        if not (self.state.pages and self.state.pages.samples):
            raise UserError("A sheet holds no images. Open their folder, then drop the sheet here.")
        return self._offer_sheet(receive(files))

    def _open(self, folder: Path, pattern: str | None = None) -> Reply:
        def work(progress: Progress) -> None:
            self.state.open(folder, progress, pattern)

        job = self.state.jobs.start("open", f"Opening {folder.name}", work)
        job.ended.wait(_AT_ONCE_SECONDS if folder.exists() else None)
        return Reply() if job.status == "failed" else Reply(params=FRESH_VIEW)  # the form stays

    def _open_upload(self, folder: Path) -> Reply:
        def work(progress: Progress) -> None:
            with uploads.deleted_on_failure(folder):
                if not (read := read_collection(folder, progress=progress.part(0, 0.5))).samples:
                    why = "".join(f" {one.file}: {one.reason}" for one in read.skipped[:1])
                    raise UserError(f"There is no image in it that can be read.{why}")
                self.state.open(folder, progress.part(0.5, 1))

        with uploads.deleted_on_failure(folder):
            self.state.jobs.start("open", f"Opening {folder.name}", work)
        return Reply(params=FRESH_VIEW)

    def _offer_sheet(self, path: Path, encoding: str = "") -> Reply:
        return self._offer(offer_sheet(self.state.require_pages(), path, encoding.strip() or None))

    def _offer(self, offer: Offer) -> Reply:
        self.state.offers = [offer, *(o for o in self.state.offers if o.key != offer.key)]
        self.state.taken = None
        return Reply(params=dict.fromkeys(("opening", "clear")))
