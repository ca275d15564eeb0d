"""An evaluation's figures, and all of them as files with the numbers behind each."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from texture_app.data.arguments import checked_path
from texture_app.evaluation.breakdown import usual_columns
from texture_app.export import evaluation_tables as tables
from texture_app.export.tables import write_table
from texture_app.storage import atomic_write

if TYPE_CHECKING:
    from texture_app.evaluation.likeness import Likeness
    from texture_app.evaluation.results import Evaluation


def figures_of(evaluation: "Evaluation") -> dict[str, Any]:
    from texture_app.plots.classes import classes_figure
    from texture_app.plots.confusion import confusion_figure
    from texture_app.plots.curves import reliability_figure
    from texture_app.plots.likeness import likeness_figure

    figures = {
        "confusion": confusion_figure(evaluation),
        "species": classes_figure(evaluation),
        "reliability": reliability_figure(evaluation),
    }
    if evaluation.likeness:
        figures["likeness"] = likeness_figure(evaluation.likeness, evaluation.synthetic)
    return figures


def write_figures(folder: Path | str, evaluation: "Evaluation", form: str = "png") -> None:
    """Write each figure, its numbers as CSV, the tree as Newick, and every held-out answer.

    Args:
        folder: Where they go. It is made if need be.
        evaluation: What `evaluate` gave.
        form: Of the figures: "png", "svg" or "pdf".
    """
    from texture_app.plots.figures import save_figure

    place = checked_path(folder, "a folder's path")
    for name, figure in figures_of(evaluation).items():
        save_figure(figure, place / f"{name}.{form}")
    numbers = {
        "answers": tables.answer_rows(evaluation),
        "confusion": tables.confusion_rows(evaluation),
        "species": tables.class_rows(evaluation),
        "reliability": tables.reliability_rows(evaluation),
    }
    if columns := usual_columns(evaluation):
        numbers["columns"] = tables.column_rows(evaluation, *columns)
    if evaluation.likeness:
        numbers["likeness"] = tables.likeness_rows(evaluation.likeness)
        write_newick(place / "likeness.nwk", evaluation.likeness)
    for name, rows in numbers.items():
        write_table(place / f"{name}.csv", rows)


def write_newick(path: Path, likeness: "Likeness") -> None:
    with atomic_write(path) as scratch:
        scratch.write_text(likeness.newick(), "utf-8")
