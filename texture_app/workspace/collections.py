"""Opening a folder together with the labels that are stored for it."""

from pathlib import Path

from texture_app.data import collection as folders
from texture_app.data.samples import Collection
from texture_app.progress import SILENT, Progress


def open_collection(
    folder: Path | str,
    labels: Path | str | None = None,
    pattern: str | None = None,
    progress: Progress = SILENT,
) -> Collection:
    """Labels come from the sheet, else from those stored in the app, else from the names."""
    return folders.open_collection(folder, Path(labels) if labels else None, pattern, progress)
