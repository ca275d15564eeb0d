"""Writing a collection's names, as they stand in the store, to a table."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.export.darwin_core import (
    checked_terms,
    determination_rows,
    lacking,
    occurrence_rows,
)
from texture_app.export.label_tables import image_rows, specimen_rows
from texture_app.export.tables import write_table
from texture_app.labels import store
from texture_app.labels.labelled import determinations
from texture_app.model.prediction import Prediction

TABLES = ("images", "specimens", "darwin-core", "symbiota")


def table_rows(
    collection: Collection,
    kind: str = "images",
    predictions: Sequence[Prediction] | None = None,
    terms: Mapping[str, str] | None = None,
) -> Sequence[dict[str, object]]:
    if kind not in TABLES:
        raise UserError(f"There is no table called {kind}. Choose one of {', '.join(TABLES)}.")
    found, guesses = determinations(collection), predictions or ()
    if kind in ("images", "specimens"):
        return list((image_rows if kind == "images" else specimen_rows)(collection, found, guesses))
    rows = list(
        occurrence_rows(collection, found, guesses, {**stored_terms(collection), **(terms or {})})
    )
    return rows if kind == "darwin-core" else list(determination_rows(rows))


def stored_terms(collection: Collection) -> Mapping[str, str]:
    """The Darwin Core terms that the user has given for all of its specimens."""
    return store.read_record(store.record_id(collection)).terms


def store_terms(collection: Collection, terms: Mapping[str, str]) -> None:
    store.update_record(store.require_record(collection), terms=checked_terms(terms))


def export_labels(
    collection: Collection,
    path: Path | str,
    kind: str = "images",
    predictions: Sequence[Prediction] | None = None,
    *,
    plain: bool = False,
    terms: Mapping[str, str] | None = None,
) -> list[str]:
    """Write a collection's labels as a table. Gives what Darwin Core still lacks for GBIF.

    Args:
        collection: What `open_collection` gave.
        path: A .csv or .xlsx file.
        kind: `images` (a label sheet), `specimens`, `darwin-core` or `symbiota`.
        predictions: What `predict` gave, to stand beside the labels.
        plain: Write CSV for a database, not for Excel. The last two kinds always are.
        terms: Darwin Core terms for every specimen whose sheet does not give them.
    """
    rows = table_rows(collection, kind, predictions, terms)
    if kind == "symbiota" and not rows:
        raise UserError(
            "No specimen has a scientific name, so Symbiota would take no row. Name some."
        )
    write_table(path, rows, plain=plain or kind in ("darwin-core", "symbiota"))
    return lacking(rows) if kind == "darwin-core" else []
