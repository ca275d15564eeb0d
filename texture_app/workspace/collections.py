"""Opening a folder together with the labels that are stored for it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from texture_app.data.collection import read_collection
from texture_app.data.naming import counted
from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.labels import store
from texture_app.labels.editing import history, import_labels, with_stored_labels
from texture_app.labels.history import replay
from texture_app.progress import SILENT, Progress


def open_collection(
    folder: Path | str,
    labels: Path | str | None = None,
    pattern: str | None = None,
    progress: Progress = SILENT,
) -> Collection:
    """Labels come from the sheet, else from those stored in the app, else from the names.

    Without a `pattern`, the one set in the app holds; an empty one asks for the built-in rules.
    """
    found = _read(folder, labels, pattern, progress)
    return found if labels else _with_store(found)


def open_and_remember(
    folder: Path | str,
    labels: Path | str | None = None,
    pattern: str | None = None,
    progress: Progress = SILENT,
) -> Collection:
    """Open as the app does: the pattern and the sheet are stored, and hold from now on."""
    found = _read(folder, None, pattern, progress)
    from_sheet = _read(folder, labels, pattern, progress) if labels else None
    if found.samples and pattern is not None and pattern.strip() != stored_pattern(found):
        store.set_pattern(found, pattern.strip() or None)
    if labels and from_sheet and from_sheet.samples:
        import_labels(from_sheet, labels)
        return replace(
            with_stored_labels(found),
            notes=from_sheet.notes,
            rows_without_image=from_sheet.rows_without_image,
            images_without_row=from_sheet.images_without_row,
        )
    return _with_store(found)


def stored_pattern(collection: Collection) -> str:
    return store.read_record(collection).pattern or ""


def _read(
    folder: Path | str, labels: Path | str | None, pattern: str | None, progress: Progress
) -> Collection:
    sheet = Path(labels) if labels else None
    found = read_collection(folder, sheet, pattern, progress)
    if pattern is None and (stored := stored_pattern(found)):
        try:
            return read_collection(folder, sheet, stored, progress)
        except UserError:
            note = f"The pattern {stored} no longer fits the file names, and is not used."
            return replace(found, notes=(*found.notes, note))
    return found


def _with_store(found: Collection) -> Collection:
    with suppress(UserError):  # a workspace that cannot be written can still be read
        store.note_location(found)
    edits = [edit for edit in history(found) if not edit.undone]
    collection = with_stored_labels(found)
    if not edits:
        return collection
    sheet = replay(edits).sheet
    note = (
        f"With the labels stored in the app{f' and taken from {sheet.sheet}' if sheet else ''}: "
        f"{len(collection.classes):,} species and "
        f"{counted(len(collection.specimens), 'specimen')}."
    )
    return replace(collection, notes=(*collection.notes, note))
