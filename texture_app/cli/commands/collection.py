"""Commands on a folder and its labels."""

from argparse import Namespace

import texture_app as app
from texture_app.cli.opening import open_folder, skip_notes
from texture_app.cli.options import key_values
from texture_app.cli.outputs import TABLES, check_output
from texture_app.cli.printing import print_json, print_table, progress_bar, say
from texture_app.data.folders import clean_path
from texture_app.data.naming import counted
from texture_app.data.readiness import readiness_notes
from texture_app.export.darwin_core import checked_terms
from texture_app.export.vectors import write_vectors
from texture_app.labels.checklist import (
    checklist_in_use,
    checklist_notes,
    remove_checklist,
    use_checklist,
)


def check(arguments: Namespace) -> None:
    collection = open_folder(arguments, quietly=True)
    notes = [*collection.notes, *readiness_notes(collection)]
    notes += checklist_notes(collection.classes)
    if arguments.json:
        print_json(
            {
                "images": len(collection.samples),
                "classes": collection.classes,
                "specimens": len(collection.specimens),
                "unlabelled": len(collection.samples) - len(collection.labelled),
                "skipped": [vars(skipped) for skipped in collection.skipped],
                "rows_without_image": collection.rows_without_image,
                "images_without_row": collection.images_without_row,
                "notes": notes,
            }
        )
        return
    found = f"Found {counted(len(collection.samples), 'image')}."
    print(found, *notes, *skip_notes(collection), sep="\n")
    if collection.classes:
        print_table(["class", "images"], collection.classes.items())


def suspects(arguments: Namespace) -> None:
    collection = open_folder(arguments, recipe=app.make_recipe())
    with progress_bar() as progress:
        rows = [suspect.row() for suspect in app.suspects(collection, progress=progress)]
    if arguments.json:
        print_json(rows)
    elif rows:
        print_table(["file", "why"], ([row["file"], row["reason"]] for row in rows))
    else:
        print("No label is contradicted, and no image is repeated.")


def export(arguments: Namespace) -> None:
    check_output(arguments, "output", *TABLES)
    terms = checked_terms(key_values(arguments.term))
    collection, predictions = open_folder(arguments), None
    if arguments.model:
        with progress_bar() as progress:
            model = app.load_model(arguments.model)
            predictions = app.predict(collection, model, progress=progress)
    notes = app.export_labels(
        collection,
        arguments.output,
        arguments.table,
        predictions,
        plain=arguments.plain,
        terms=terms,
    )
    say(f"Saved {arguments.output}.")
    if notes:
        say(" ".join(["GBIF's IPT will not take it yet.", *notes]))
        say("Add columns to the label sheet, or give --term TERM=VALUE for all specimens.")


def embed(arguments: Namespace) -> None:
    check_output(arguments, "output", *TABLES)
    collection = open_folder(arguments)
    with progress_bar() as progress:
        vectors = app.embed(collection, arguments.model, progress=progress)
    write_vectors(arguments.output, collection.samples, vectors)
    say(
        f"Saved {arguments.output}: {counted(len(vectors), 'row')} of {vectors.shape[1]:,} numbers."
    )


def checklist(arguments: Namespace) -> None:
    if arguments.remove:
        remove_checklist()
    elif arguments.file:
        with progress_bar() as progress:
            use_checklist(clean_path(arguments.file), progress)
    used = checklist_in_use()
    print(
        f"The checklist is {used[0]}, with {counted(used[1], 'name')}."
        if used
        else "There is no checklist."
    )
