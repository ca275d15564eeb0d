"""A figure, the numbers behind it, or a model, as a download."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from texture_app.export.tables import write_table
from texture_app.ui.files import export_path
from texture_app.ui.panel import Reply
from texture_app.workspace.runs import Run, model_of

Form = Literal["png", "svg", "pdf", "csv"]


def saved(
    name: str,
    form: Form,
    rows: Callable[[], Iterable[Mapping[str, Any]]] = tuple,
    figure: Callable[[], Any] | None = None,
) -> Reply:
    """Only the one of `rows` and `figure` that the form needs is made."""
    from texture_app.plots.figures import save_figure

    path = export_path(f"{name}.{form}")
    if figure and form != "csv":
        save_figure(figure(), path)
    else:
        write_table(path, rows())
    return Reply(download=path)


def saved_model(run: Run) -> Reply:
    model_of(run.id).save(path := export_path(f"{run.name}.model"))
    return Reply(download=path)
