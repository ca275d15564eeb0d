"""Opening the folder that a command was given."""

import warnings
from argparse import Namespace

import texture_app as app
from texture_app.cli.printing import progress_bar, say
from texture_app.data.readiness import readiness_notes
from texture_app.data.samples import Collection
from texture_app.leaves.framing import as_seen
from texture_app.recipes import Recipe
from texture_app.workspace.collections import MissingNames


def open_folder(
    arguments: Namespace, quietly: bool = False, recipe: Recipe | None = None
) -> Collection:
    with (
        progress_bar() as progress,
        warnings.catch_warnings(action="ignore", category=MissingNames),
    ):
        # The collection's notes say the same.
        collection = app.open_collection(
            arguments.folder,
            arguments.labels,
            arguments.pattern,
            progress,
            encoding=getattr(arguments, "encoding", None),
        )
    cut = {"size": arguments.windows, "count": arguments.window_count}
    if cut := {key: value for key, value in cut.items() if value is not None}:
        with progress_bar() as progress:
            collection = app.cut_collection(collection, app.Windows(**cut), progress=progress)
    if recipe:  # here, so that an image with no leaf is among the skipped
        with progress_bar() as progress:
            collection = as_seen(collection, recipe, progress=progress)
    if not quietly:
        say(*collection.notes, *skip_notes(collection))
        if len(collection.classes) > 1 and not getattr(arguments, "splits", None):
            say(*readiness_notes(collection))
    return collection


def skip_notes(collection: Collection) -> list[str]:
    return [f"Skipped {skipped.file}: {skipped.reason}" for skipped in collection.skipped]
