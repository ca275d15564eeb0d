"""Giving, changing and taking back names. Each call is stored at once, as one step of undo."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from texture_app.data.naming import clean_name
from texture_app.data.samples import Box, Collection, Sample
from texture_app.data.sheets import _MISSING as MISSING
from texture_app.errors import UserError
from texture_app.labels import store
from texture_app.labels.determinations import Determination
from texture_app.labels.history import (
    Edit,
    Labelling,
    Naming,
    Renaming,
    SheetEntry,
    SheetImport,
    Standing,
    replay,
)
from texture_app.labels.leaf_labels import read_leaf_labels

LONGEST_NAME = 200
Place = tuple[str, int | None]  # a file's name and a page


@dataclass(frozen=True, repr=False)
class LabelledCollection(Collection):
    """Remembers its pages as their folders and file names gave them, for undo to return to."""

    as_found: Mapping[Place, Sample] = field(default_factory=dict, compare=False, repr=False)


def with_stored_labels(collection: Collection) -> LabelledCollection:
    """The collection, whole or cut into windows, with its labels as they stand now."""
    standing, pages = replay(history(collection)), _as_found(collection)
    samples = []
    for sample, found in zip(collection.samples, _determine(collection, standing), strict=True):
        page = pages[sample.name, sample.page]
        entry = standing.entry(page)
        specimen = (entry.specimen or page.name) if entry else page.specimen
        if specimen == page.name and sample.specimen == f"{page.name} leaf {sample.leaf}":
            specimen = sample.specimen
        columns = entry.columns if entry else page.columns
        if (found.label, specimen, columns) != (sample.label, sample.specimen, sample.columns):
            sample = replace(sample, label=found.label, specimen=specimen, columns=columns)
        samples.append(sample)
    parts: dict[str, Any] = vars(collection) | {"samples": tuple(samples), "as_found": pages}
    return LabelledCollection(**parts)


def determinations(collection: Collection) -> list[Determination]:
    """For each sample, its name and on whose word it stands."""
    if not isinstance(collection, LabelledCollection):
        # Only a collection that was opened with a sheet passes the store by.
        return [
            Determination(sample.label, "sheet", leaves=read_leaf_labels(sample.columns))
            for sample in collection.samples
        ]
    standing, boxes = replay(history(collection)), _leaf_boxes(collection.samples)
    cut: dict[str, list[Box]] = defaultdict(list)
    for (image, _), box in boxes.items():
        cut[image].append(box)
    found = []
    for sample, one in zip(collection.samples, _determine(collection, standing), strict=True):
        page = collection.as_found[sample.name, sample.page]
        apart = standing.leaves_named_apart(page, cut[page.image_id])
        leaves = {box: standing.determination(page, box).label for box in apart}
        found.append(replace(one, leaves=leaves) if leaves else one)
    return found


def history(collection: Collection | Path) -> tuple[Edit, ...]:
    """Every change, the oldest first, with those that were undone."""
    return store.read_record(collection).edits


def renamed_since(collection: Collection | Path, created: str) -> dict[str, str]:
    """What the species of a model that was `created` then (ISO 8601) are called now."""
    moment = datetime.fromisoformat(created).astimezone()
    later = (e for e in history(collection) if e.when >= moment and isinstance(e.change, Renaming))
    return replay(later).renamed


def label_specimens(
    collection: Collection,
    names: Mapping[str, str | None],
    how: str = "",
    who: str | None = None,
) -> Edit:
    """Store a person's name for each specimen. None takes the name away."""
    members, boxes = collection.specimens, _leaf_boxes(collection.samples)
    if missing := [specimen for specimen in names if specimen not in members]:
        raise UserError(f"The collection has no specimen {missing[0]}. Open it again.")
    if not names:
        raise UserError("No specimen is chosen. Choose one or more.")
    spelling = {label.casefold(): label for label in with_stored_labels(collection).classes}
    on_page = defaultdict(set)
    for sample in collection.samples:
        on_page[sample.image_id, sample.name].add(sample.specimen)

    by_label = defaultdict(list)
    for specimen, typed in names.items():
        label = None if typed is None else _checked(typed)
        by_label[label and spelling.setdefault(label.casefold(), label)].append(specimen)
    namings = []
    for label, specimens in by_label.items():
        targets = dict.fromkeys(
            (s.image_id, boxes.get(_leaf(s)) if len(on_page[s.image_id, s.name]) > 1 else None)
            for specimen in specimens
            for s in map(collection.samples.__getitem__, members[specimen])
        )
        namings.append(Naming(label, tuple(targets), tuple(specimens)))
    return store.append(collection, Labelling(tuple(namings), how), who)


def rename_species(collection: Collection, old: str, new: str, who: str | None = None) -> Edit:
    """Rename a species, or merge it into another by giving that one's name."""
    classes, new = with_stored_labels(collection).classes, _checked(new)
    if old not in classes:
        raise UserError(f"No image is labelled {old}. Choose another species.")
    new = next((c for c in classes if c != old and c.casefold() == new.casefold()), new)
    if new == old:
        raise UserError(f"{old} has that name already. Type another.")
    return store.append(collection, Renaming(old, new, merged=new in classes), who)


def import_labels(from_sheet: Collection, sheet: Path | str) -> None:
    """Store what a collection got from a sheet. The sheet that already stands changes nothing."""
    entries = tuple(
        SheetEntry(
            s.image_id, s.name, s.label, None if s.specimen == s.name else s.specimen, s.columns
        )
        for s in from_sheet.samples
    )
    standing = replay(history(from_sheet)).sheet
    if not (standing and standing.entries == entries):
        store.append(from_sheet, SheetImport(Path(sheet).name, entries))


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


def _as_found(collection: Collection) -> Mapping[Place, Sample]:
    if isinstance(collection, LabelledCollection):
        return collection.as_found
    return {(sample.name, sample.page): sample for sample in collection.samples}


def _determine(collection: Collection, standing: Standing) -> list[Determination]:
    pages, boxes = _as_found(collection), _leaf_boxes(collection.samples)
    return [
        standing.determination(pages[sample.name, sample.page], boxes.get(_leaf(sample)))
        for sample in collection.samples
    ]


def _leaf(sample: Sample) -> tuple[str, int | None]:
    return sample.image_id, sample.leaf


def _leaf_boxes(samples: Sequence[Sample]) -> dict[tuple[str, int | None], Box]:
    """Where each leaf's windows lie. Unlike its number, this outlives another way of cutting."""
    boxes: dict[tuple[str, int | None], Box] = {}
    for sample in samples:
        if a := sample.box:
            b = boxes.get(_leaf(sample), a)
            joined = min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
            boxes[_leaf(sample)] = joined
    return boxes
