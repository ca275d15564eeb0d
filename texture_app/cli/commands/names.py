"""The names that are stored in the workspace: listing, exporting, attaching and restoring them."""

from argparse import Namespace

from texture_app.cli.outputs import TABLES, check_output
from texture_app.cli.printing import print_json, print_table, progress_bar, say
from texture_app.errors import UserError
from texture_app.labels import database, store
from texture_app.labels.offers import Effect
from texture_app.labels.stored_names import find_stored_names, stored_names
from texture_app.workspace.collections import open_and_remember


def names(arguments: Namespace) -> None:
    actions = {"export": _export, "attach": _attach, "leave": _leave, "restore": _restore}
    actions.get(arguments.action, _list)(arguments)


def _list(arguments: Namespace) -> None:
    rows = [names.summary() for names in stored_names()]
    say(*filter(None, [store.damage(None, everywhere=True)]))
    if arguments.json:
        print_json(rows)
    elif not rows:
        print("No names are stored. Give some in the app's Label tab.")
    else:
        print_table(
            ["id", "named", "images", "species", "changed", "folder"],
            (
                [
                    *(row[key] for key in ("id", "named", "images")),
                    len(row["species"]),
                    (row["changed"] or "")[:10],
                    row["folder"] + ("" if row["in_place"] else " (no longer there)"),
                ]
                for row in rows
            ),
        )


def _export(arguments: Namespace) -> None:
    from texture_app.workspace.exports import export_labels

    check_output(arguments, "output", *TABLES)
    export_labels(find_stored_names(arguments.id).collection(), arguments.output)
    say(f"Saved {arguments.output}.")


def _attach(arguments: Namespace) -> None:
    offer, pages = find_stored_names(arguments.id), _open(arguments)
    if arguments.dry_run:
        _print(effect := offer.effect(pages))
        say(f"Nothing is stored. Without --dry-run: {effect}.")
    else:
        edit, effect = offer.take(pages)
        _print(effect)
        say(f"{edit.change}: {effect}. The app's Label tab can undo it.")


def _leave(arguments: Namespace) -> None:
    find_stored_names(arguments.id).decline(pages := _open(arguments))
    say(f"These names are no longer offered to {pages.root.name}. They stay stored.")


def _restore(_: Namespace) -> None:
    say(database.restore())


def _open(arguments: Namespace) -> store.LabelledCollection:
    with progress_bar() as progress:
        pages = open_and_remember(arguments.folder, progress=progress)
    if not pages.samples:
        raise UserError(f"There are no images in {pages.root}. Choose another folder.")
    return pages


def _print(effect: Effect) -> None:
    if rows := [*effect.cleared, *effect.changed, *effect.added]:
        print_table(
            ["file", "before", "after"], ([r.file, r.before or "", r.after or ""] for r in rows)
        )
