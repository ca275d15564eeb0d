"""Giving, changing and taking back names. Each call is stored at once, as one step of undo."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime

from texture_app.data.naming import clean_name
from texture_app.data.samples import Box, Collection
from texture_app.data.sheets import MISSING
from texture_app.errors import UserError
from texture_app.labels import store
from texture_app.labels.changes import Edit, Labelling, Naming, Renaming
from texture_app.labels.classes import class_names
from texture_app.labels.history import replay
from texture_app.labels.labelled import as_labelled, determinations, standing_of
from texture_app.labels.places import leaves_by_page

LONGEST_NAME = 200


def history(collection: Collection) -> tuple[Edit, ...]:
    """Every change that a person made, the oldest first, with those that were undone."""
    edits = store.read_history(store.record_id(collection)).edits
    return tuple(edit for edit in edits if not edit.automatic)


def latest_edit(collection: Collection) -> int:
    """A number that every later edit exceeds."""
    return max((edit.number for edit in history(collection)), default=0)


def renamed_since(record: str | None, folder: str | None, since: int | str) -> dict[str, str]:
    """What the species of a model are called now. `since` is an edit's number, or ISO 8601.

    `folder` finds the collection of a run of format 1, which knows no `record`.
    """
    moment = datetime.fromisoformat(since).astimezone() if isinstance(since, str) else None
    later = [
        edit
        for one in store.lineage(record, folder)
        for edit in store.read_history(one.id).edits
        if isinstance(edit.change, Renaming)
        and (edit.when >= moment if moment else edit.number > int(since))
    ]
    return replay(later).renamed


def label_specimens(
    collection: Collection,
    names: Mapping[str, str | None],
    how: str = "",
    who: str | None = None,
) -> Edit:
    """Store a person's name for each specimen. None takes the name away."""
    collection, members = as_labelled(collection), collection.specimens
    if missing := [specimen for specimen in names if specimen not in members]:
        raise UserError(f"The collection has no specimen {missing[0]}. Open it again.")
    if not names:
        raise UserError("No specimen is chosen. Choose one or more.")
    given = standing_of(collection).whole.values()  # perhaps since this collection was read
    known = {*collection.classes, *filter(None, {one.label for one in given})}
    spelling = {name.casefold(): name for name in (*sorted(known), *collection.classes)}
    by_label = defaultdict(list)
    for specimen, typed in names.items():
        label = None if typed is None else _checked(typed)
        by_label[label and spelling.setdefault(label.casefold(), label)].append(specimen)

    cut, namings = leaves_by_page(collection.samples), []
    seen: dict[str, tuple[Box, ...]] = {}
    for label, specimens in by_label.items():
        targets: dict[tuple[str, Box | None], None] = {}
        for specimen in specimens:
            for sample in map(collection.samples.__getitem__, members[specimen]):
                image, leaves = collection.identity(sample), cut.get((sample.name, sample.page), {})
                # A scan's only leaf is named as a leaf too: another cut may show a second.
                alone = len(leaves) == 1 and specimen == sample.name and not sample.page
                if sample.box and (alone or specimen == f"{sample.name} leaf {sample.leaf}"):
                    seen[image] = tuple(leaves.values())
                    targets[image, leaves[sample.leaf]] = None
                else:
                    targets[image, None] = None
        namings.append(Naming(label, tuple(targets), tuple(specimens)))
    return store.append(collection, Labelling(tuple(namings), how, seen), who)


def rename_species(collection: Collection, old: str, new: str, who: str | None = None) -> Edit:
    """Rename a species in all its spellings, or merge it into another by giving that one's name."""
    found, new = determinations(collection), _checked(new)
    classes = class_names(one.label for one in found)
    if old not in classes.values():
        raise UserError(f"No image is labelled {old}. Choose another species.")
    others = {name.casefold(): name for name in classes.values() if name and name != old}
    new = others.get(new.casefold(), new)
    spellings = tuple(sorted(w for w, name in classes.items() if name == old and w != old))
    if new == old and not spellings:
        raise UserError(f"{old} has that name already. Type another.")
    return store.append(collection, Renaming(old, new, new in others.values(), spellings), who)


def undo(collection: Collection, number: int | None = None) -> Edit:
    """Take back the edit of that number, or else the latest that stands."""
    edit = _latest(collection, number, undone=False, otherwise="There is nothing to undo.")
    store.set_undone(collection, edit.number, True)
    return edit


def restore(collection: Collection, number: int) -> Edit:
    edit = _latest(collection, number, undone=True, otherwise="That change stands already.")
    store.set_undone(collection, edit.number, False)
    return edit


def _latest(collection: Collection, number: int | None, undone: bool, otherwise: str) -> Edit:
    for edit in reversed(history(collection)):
        if edit.undone == undone and number in (None, edit.number):
            return edit
    raise UserError(otherwise)


def _checked(typed: str) -> str:
    name = clean_name(typed)
    if not name:
        raise UserError("The name is empty. Type the name of a species.")
    if name in MISSING:
        raise UserError(f"{name} means 'no name' in a spreadsheet. Type another name.")
    if len(name) > LONGEST_NAME or not name.isprintable():
        raise UserError(f"A name is up to {LONGEST_NAME} printable characters. Type another.")
    return name
