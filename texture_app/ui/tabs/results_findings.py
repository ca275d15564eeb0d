"""The Results tab's accuracy by a column, and its likeness of the species."""

from functools import lru_cache
from typing import Any, Literal

import numpy as np

from texture_app.data.columns import varying_columns
from texture_app.errors import UserError
from texture_app.evaluation.breakdown import Rank, usual_columns
from texture_app.evaluation.likeness import METHOD, Likeness
from texture_app.export import evaluation_tables as tables
from texture_app.export.evaluation_files import write_newick
from texture_app.ui.downloads import Form, saved
from texture_app.ui.files import export_path
from texture_app.ui.panel import Panel, Reply, query
from texture_app.ui.rendering import paged
from texture_app.ui.tabs.results_shown import chosen, file_name, shown

VALUES_A_PAGE = 25


class Columns(Panel):
    template = "results_columns.html"

    def view(self, rank: Rank = "species", column: str = "", values: int = 0) -> dict[str, Any]:
        evaluation = shown(self.state, rank)
        columns = evaluation and [*usual_columns(evaluation), *varying_columns(evaluation.samples)]
        if not (evaluation and columns):
            return {"columns": None}
        column = column if column in columns else columns[0]
        return {
            "columns": list(dict.fromkeys(columns)),
            "column": column,
            "rank": evaluation.rank,
            "held_out": column == evaluation.held_out,
            "trained": not evaluation.provenance.model,
            "page": paged(evaluation.by_column(column), values, VALUES_A_PAGE),
        }

    @query
    def save(self, form: Literal["csv"], column: str, rank: Rank) -> Reply:
        run, evaluation = chosen(self.state, rank)
        name = file_name(run, evaluation, f"accuracy for each {column}")
        return saved(name, form, lambda: tables.column_rows(evaluation, column))


class SpeciesLikeness(Panel):
    template = "results_likeness.html"

    def view(self, rank: Rank = "species") -> dict[str, Any]:
        evaluation = shown(self.state, rank)
        if not (evaluation and (likeness := evaluation.likeness)):
            return {"chart": None}
        chart = _chart(likeness.classes, likeness.distances.tobytes(), evaluation.synthetic)
        return {"chart": chart, "method": METHOD, "rank": evaluation.rank}

    @query
    def save(self, form: Form | Literal["newick"], rank: Rank) -> Reply:
        from texture_app.plots.likeness import likeness_figure

        run, evaluation = chosen(self.state, rank)
        if not (likeness := evaluation.likeness):
            raise UserError("This run has no likeness of its species. Train again.")
        name = file_name(run, evaluation, "likeness of texture")
        if form == "newick":
            write_newick(path := export_path(f"{name}.nwk"), likeness)
            return Reply(download=path)
        return saved(
            name,
            form,
            lambda: tables.likeness_rows(likeness),
            lambda: likeness_figure(likeness, evaluation.synthetic),
        )


@lru_cache(maxsize=2)
def _chart(classes: tuple[str, ...], distances: bytes, synthetic: bool) -> str:
    from texture_app.plots.figures import inline_svg
    from texture_app.plots.likeness import likeness_figure

    matrix = np.frombuffer(distances).reshape(len(classes), -1)
    return inline_svg(likeness_figure(Likeness(classes, matrix), synthetic))
