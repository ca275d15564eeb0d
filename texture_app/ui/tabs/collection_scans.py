"""What the model sees of each scan, and choosing windows or a region in its place."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from texture_app.data.samples import Box, Collection, Sample
from texture_app.errors import UserError
from texture_app.leaves.framing import cut_collection
from texture_app.leaves.pictures import chosen_part
from texture_app.leaves.windows import Windows
from texture_app.ui.panel import Panel, action
from texture_app.ui.rendering import paged
from texture_app.workspace.session import WindowChoice

_WORTH_CUTTING = 1.5 * Windows.size


class Scans(Panel):
    template = "collection_scans.html"

    def view(
        self, scan: int = 0, find: str = "", size: str = "", count: str = ""
    ) -> dict[str, Any]:
        """One scan and its pictures. Windows that are typed show before they are applied."""
        pages, cut, cutting = self.state.pages, self.state.collection, self.state.cutting
        has_cutouts = bool(cut and any(sample.outline for sample in cut.samples))
        if not (pages and cut and pages.samples):
            return {"page": None}
        if not (has_cutouts or any(max(p.size) > _WORTH_CUTTING for p in pages.samples)):
            return {"page": None}
        found = [page for page in pages.samples if find.casefold() in page.name.casefold()]
        scans = paged(found or pages.samples, scan, 1)
        (page,) = scans.items
        region = cutting.regions.get(page.image_id)
        windows = cutting.windows or Windows()
        seen, faults = _of_page(cut, page)
        tried: Sequence[Sample] = seen if cutting.windows else ()
        try:
            windows = Windows(_whole(size, windows.size), _whole(count, windows.count))
            if windows != (cutting.windows or Windows()):
                alone, regions = Collection(pages.root, (page,)), cutting.regions
                tried, faults = _of_page(cut_collection(alone, windows, regions), page)
        except UserError as error:
            faults = [str(error)]
        return {
            "page": page,
            "scans": scans,
            "find": find,
            "found": bool(found),
            "region": region,
            "has_cutouts": has_cutouts,
            "seen": seen,
            "windows": windows,
            "boxes": [sample for sample in tried if sample.box],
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
        cutting = self.state.cutting
        page = next((p for p in self.state.require_pages().samples if p.image_id == image), None)
        if not page:
            raise UserError("That scan is no longer open. Choose it again.")
        regions = {key: box for key, box in cutting.regions.items() if key != image}
        if region:
            chosen_part(page, region)  # refuses an empty region
            regions[image] = region
        self._apply(replace(cutting, regions=regions))

    def _apply(self, cutting: WindowChoice) -> None:
        state = self.state
        job = state.jobs.start("open", "Cutting the scans", lambda p: state.cut(cutting, p))
        job.ended.wait(0.3)


def _of_page(cut: Collection, page: Sample) -> tuple[list[Sample], list[str]]:
    """The page's pictures, and why it has no more."""
    pictures = [one for one in cut.samples if (one.name, one.page) == (page.name, page.page)]
    return pictures, [skipped.reason for skipped in cut.skipped if skipped.file == page.name]


def _whole(typed: str, otherwise: int) -> int:
    return int(typed) if typed.isdecimal() else otherwise
