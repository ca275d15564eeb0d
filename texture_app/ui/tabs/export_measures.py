"""Each leaf's area, length, width and perimeter as a table."""

from collections import defaultdict
from typing import Any, Literal

from texture_app.data.samples import Sample
from texture_app.export.tables import write_table
from texture_app.leaves.measures import COLUMNS, Row, require_resolution, rows_of
from texture_app.leaves.pictures import chosen_part
from texture_app.leaves.sheet import survey
from texture_app.ui.files import export_path
from texture_app.ui.panel import Panel, Reply, action
from texture_app.ui.rendering import title_of


class Measures(Panel):
    template = "export_measures.html"

    def view(self) -> dict[str, Any]:
        samples = self.state.collection.samples if self.state.collection else ()
        leaves = {(s.name, s.page, s.leaf): s for s in samples if s.leaf}.values()
        return {"leaves": len(leaves), "unscaled": sum(not leaf.dpi for leaf in leaves)}

    @action
    def save_measures(
        self, dpi: float | Literal[""] = "", form: Literal["csv", "xlsx"] = "xlsx"
    ) -> Reply:
        """A typed resolution holds for the images whose files state none."""
        stated = None if dpi == "" else dpi
        require_resolution(stated)
        pages = self.state.require_pages()
        named: dict[tuple[str, int | None], dict[int | None, Sample]] = defaultdict(dict)
        for sample in self.state.require_collection().samples:
            named[sample.name, sample.page][sample.leaf] = sample
        rows = (
            row
            for page in pages.samples
            for row in self._rows(page, named[page.name, page.page], stated)
        )
        path = export_path(f"{title_of(pages)} leaves.{form}")
        write_table(path, rows, (*COLUMNS[:3], "label", "specimen", *COLUMNS[3:]))
        return Reply(download=path)

    def _rows(self, page: Sample, leaves: dict[int | None, Sample], dpi: float | None) -> list[Row]:
        sheet = survey(chosen_part(page, self.state.cutting.regions.get(page.image_id)))
        rows = rows_of(page, sheet, page.dpi or dpi)
        owners = (leaves.get(row.get("leaf"), page) for row in rows)
        return [
            row | {"label": own.label, "specimen": own.specimen}
            for row, own in zip(rows, owners, strict=True)
        ]
