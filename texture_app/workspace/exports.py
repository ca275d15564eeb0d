"""Writing a collection's names, as they stand in the store, to a table."""

from collections.abc import Sequence
from pathlib import Path

from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.export.darwin_core import identification_rows
from texture_app.export.label_tables import image_rows, specimen_rows
from texture_app.export.tables import write_table
from texture_app.labels.labelled import determinations
from texture_app.model.prediction import Prediction

TABLES = {"images": image_rows, "specimens": specimen_rows, "darwin-core": identification_rows}


def table_rows(
    collection: Collection, kind: str = "images", predictions: Sequence[Prediction] | None = None
) -> Sequence[dict[str, object]]:
    if kind not in TABLES:
        raise UserError(f"There is no table called {kind}. Choose one of {', '.join(TABLES)}.")
    return list(TABLES[kind](collection, determinations(collection), predictions or ()))


def export_labels(
    collection: Collection,
    path: Path | str,
    kind: str = "images",
    predictions: Sequence[Prediction] | None = None,
    *,
    plain: bool = False,
) -> None:
    """Write a collection's labels as a table.

    Args:
        collection: What `open_collection` gave.
        path: A .csv or .xlsx file.
        kind: `images` (a label sheet), `specimens` or `darwin-core`.
        predictions: What `predict` gave, to stand beside the labels.
        plain: Write CSV for a database, not for Excel.
    """
    write_table(path, table_rows(collection, kind, predictions), plain=plain)
