"""Choosing between whole scans and windows, and seeing where the windows fall."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from texture_app.data.samples import Box, Collection, Sample
from texture_app.errors import UserError
from texture_app.leaves.framing import Windows, cut_collection
from texture_app.progress import Progress
from texture_app.ui.panel import Panel, action
from texture_app.ui.rendering import paged
from texture_app.workspace import session
from texture_app.workspace.session import WindowChoice

_WORTH_CUTTING = 1.5 * Windows.size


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

    def _apply(self, cutting: WindowChoice) -> None:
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
