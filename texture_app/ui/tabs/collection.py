"""Opening a collection, seeing what is in it, and saying how to read and cut it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from texture_app.data.demo import demo_folder
from texture_app.data.folders import clean_path
from texture_app.data.framing import Windows, cut_collection
from texture_app.data.layouts import read_layout
from texture_app.data.readiness import advice
from texture_app.data.samples import Box, Collection, Sample
from texture_app.errors import UserError
from texture_app.progress import Progress
from texture_app.recipes import RECIPES
from texture_app.ui.browsing import list_folder
from texture_app.ui.files import Upload, gather, receive
from texture_app.ui.panel import Panel, Reply, action
from texture_app.ui.rendering import paged
from texture_app.ui.training import Training
from texture_app.workspace import collections, session, uploads
from texture_app.workspace.session import Cutting

_SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
_IMAGES_A_PAGE, _NAMES_PREVIEWED = 60, 6
_WORTH_CUTTING = 1.5 * Windows.size
_FRESH_VIEW = dict.fromkeys(
    ("browse", "opening", "species", "page", "pattern", "scan", "find", "size", "count")
)


class _Opens(Panel):
    def _open(self, folder: Path, pattern: str | None = None, sheet: Path | None = None) -> Reply:
        def work(progress: Progress) -> None:
            self.state.open(folder, progress, pattern, sheet)

        self.state.jobs.start("open", f"Opening {(sheet or folder).name}", work)
        return Reply(params=_FRESH_VIEW)


class Opener(_Opens):
    template = "collection_open.html"

    def view(self, browse: str = "", opening: bool = False) -> dict[str, Any]:
        kept = uploads.kept_uploads()
        recent = [path for path in map(Path, session.load_session().recent) if path not in kept]
        return {"listing": list_folder(browse), "opening": opening, "kept": kept, "recent": recent}

    @action
    def open(self, folder: str) -> Reply:
        return self._open(clean_path(folder))

    @action
    def upload(self, files: list[Upload]) -> Reply:
        return self._open(uploads.keep_upload(lambda folder: gather(files, folder)))

    @action
    def delete_upload(self, folder: Path) -> Reply:
        uploads.delete_upload(folder)
        if self.state.pages and self.state.pages.root == folder:
            self.state.close()
        recent = tuple(other for other in session.load_session().recent if other != str(folder))
        session.update_session(recent=recent)
        return Reply(toast=f"Deleted the app's copy of {folder.name}.")

    @action
    def demo(self) -> Reply:
        def work(progress: Progress) -> str:
            progress("Drawing synthetic leaves")
            self.state.open(demo_folder(), progress.part(0.05, 0.1))
            training = Training(self.state.require_collection(), RECIPES["quick"])
            return training.run(self.state, progress.part(0.1, 1))

        self.state.jobs.start("train", "Running the synthetic demo", work, "results")
        return Reply(params=_FRESH_VIEW)


class Contents(_Opens):
    template = "collection_contents.html"

    def view(self) -> dict[str, Any]:
        return {"advice": advice(self.state.collection) if self.state.collection else []}

    @action
    def read_again(self) -> Reply:
        return self._open(self.state.require_collection().root)


class Species(Panel):
    template = "collection_species.html"

    def view(self, species: str | None = None, page: int = 0) -> dict[str, Any]:
        """`species` is the class to show in full; an empty one means the unlabelled images."""
        collection = self.state.collection
        members: dict[str, list[Sample]] = defaultdict(list)
        for sample in collection.samples if collection else ():
            members[sample.label or ""].append(sample)
        if len(members) == 1:
            (species,) = members
        return {
            "members": dict(sorted(members.items())),
            "species": species if species in members else None,
            "shown": paged(members.get(species or "", []), page, _IMAGES_A_PAGE),
            "spread": _spread,
        }


class Naming(_Opens):
    template = "collection_naming.html"

    def view(self, pattern: str | None = None) -> dict[str, Any]:
        pages = self.state.pages
        if not (pages and pages.samples):
            return {}
        stored = collections.stored_pattern(pages)
        pattern = stored if pattern is None else pattern
        sheets = sorted(
            path for suffix in _SHEET_SUFFIXES for path in pages.root.glob(f"[!.~]*{suffix}")
        )
        values = {"pattern": pattern, "stored": stored, "sheets": sheets, "fault": None}
        names = list(dict.fromkeys(sample.name for sample in pages.samples))
        try:
            places = read_layout(names, pattern.strip() or None)
        except UserError as error:
            return values | {"fault": str(error)}
        return values | {
            "examples": _spread(list(zip(names, places, strict=True)), _NAMES_PREVIEWED),
            "classes": len({place.label for place in places} - {None}),
            "specimens": len({p.specimen or n for n, p in zip(names, places, strict=True)}),
            "unnamed": sum(place.label is None for place in places),
        }

    @action
    def use_pattern(self, pattern: str) -> Reply:
        return self._open(self.state.require_collection().root, pattern)

    @action
    def use_sheet(self, path: str) -> Reply:
        return self._open(self.state.require_collection().root, sheet=clean_path(path))

    @action
    def upload_sheet(self, files: list[Upload]) -> Reply:
        return self._open(self.state.require_collection().root, sheet=receive(files))


class Scans(Panel):
    template = "collection_scans.html"

    def view(
        self, scan: int = 0, find: str = "", size: str = "", count: str = ""
    ) -> dict[str, Any]:
        """The windows on one scan, under settings that may not have been applied yet."""
        pages, cut, cutting = self.state.pages, self.state.collection, self.state.cutting
        if not (pages and cut and any(max(p.size) > _WORTH_CUTTING for p in pages.samples)):
            return {"page": None}
        found = [page for page in pages.samples if find.casefold() in page.name.casefold()]
        scans = paged(found or pages.samples, scan, 1)
        (page,) = scans.items
        region = cutting.regions.get(page.image_id)
        windows = cutting.windows or self.state.suggested_windows or Windows()
        boxes: Sequence[Sample] = ()
        try:
            windows = Windows(_whole(size, windows.size), _whole(count, windows.count))
            here = cut if windows == cutting.windows else _preview(page, windows, region)
            boxes = [s for s in here.samples if s.image_id == page.image_id and s.name == page.name]
            faults = [skipped.reason for skipped in here.skipped if skipped.file == page.name]
        except UserError as error:
            faults = [str(error)]
        return {
            "page": page,
            "scans": scans,
            "find": find,
            "found": bool(found),
            "region": region,
            "windows": windows,
            "boxes": [sample for sample in boxes if sample.box],
            "faults": faults,
        }

    @action
    def cut(self, size: int, count: int) -> None:
        self._apply(replace(self.state.cutting, windows=Windows(size, count)))

    @action
    def use_whole(self) -> None:
        self._apply(replace(self.state.cutting, windows=None))

    @action
    def choose_region(self, image: str, region: Box | None = None) -> None:
        cutting, page = self.state.cutting, self.state.find(image)
        if not page:
            raise UserError("That scan is no longer open. Choose it again.")
        regions = {key: box for key, box in cutting.regions.items() if key != image}
        if region:
            _preview(page, cutting.windows or Windows(), region)  # refuses an empty region
            regions[image] = region
        self._apply(replace(cutting, regions=regions))

    def _apply(self, cutting: Cutting) -> None:
        pages = self.state.pages or self.state.require_collection()

        def work(progress: Progress) -> None:
            self.state.show(pages, cutting, progress)
            session.save_cutting(pages.root, cutting)

        self.state.jobs.start("open", "Cutting the scans", work).ended.wait(0.3)


@lru_cache(maxsize=32)
def _preview(page: Sample, windows: Windows, region: Box | None) -> Collection:
    regions = {page.image_id: region} if region else {}
    return cut_collection(Collection(page.path.parent, (page,)), windows, regions)


def _whole(typed: str, otherwise: int) -> int:
    return int(typed) if typed.isdecimal() else otherwise


def _spread(items: Sequence[Any], most: int) -> Sequence[Any]:
    """A few from the start to the end, which differ more than the first few do."""
    return items[:: max(1, len(items) // most)][:most]


PANELS = (Opener, Contents, Scans, Naming, Species)
