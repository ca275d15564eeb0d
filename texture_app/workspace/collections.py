"""Opening a folder together with the labels that are stored for it."""

import posixpath
import warnings
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeVar

from texture_app.data.arguments import checked_path
from texture_app.data.collection import read_collection, with_pattern
from texture_app.data.folders import image_root
from texture_app.data.naming import counted, listed
from texture_app.data.samples import Collection, Sample
from texture_app.errors import UserError, WrongType
from texture_app.labels import store
from texture_app.labels.changes import Joining
from texture_app.labels.classes import class_names
from texture_app.labels.database import DamagedLabels, Unwritable, rehearsing, writing
from texture_app.labels.editing import history
from texture_app.labels.history import Standing
from texture_app.labels.identity import Recognised, claim_record, recognise_images
from texture_app.labels.labelled import standing_of, with_stored_labels
from texture_app.labels.offers import Offer
from texture_app.labels.schema import Connection
from texture_app.labels.sheets import follow_sheet, offer_sheet, sheet_updates
from texture_app.labels.store import LabelledCollection
from texture_app.labels.stored_names import names_on_offer
from texture_app.progress import SILENT, Progress
from texture_app.workspace.uploads import is_sheet, sheets_uploaded_with

_MOST_SHEETS = 5
T = TypeVar("T")


class MissingNames(UserWarning):
    """The label database is damaged, so a collection may lack names that were given to it."""


def open_collection(
    folder: Path | str,
    labels: Path | str | None = None,
    pattern: str | None = None,
    progress: Progress = SILENT,
    *,
    encoding: str | None = None,
) -> Collection:
    """Read a folder's images, with the labels that are stored in the app or else in their names.

    The collection's `notes` tell of a move, and of names that are stored for the same images in
    another folder. Those are not taken.

    Args:
        folder: A folder or a zip of images.
        labels: A label sheet. With one, labels come from it alone, and it is not stored.
        pattern: How file names are read, as in `{species}_{specimen}_*`. Without one, the pattern
            that was set in the app holds; an empty one asks for the built-in rules.
        progress: Hears how far the work is, and can stop it.
        encoding: That of a sheet in plain text, if it is neither Unicode nor Windows-1252.
    """
    path = checked_path(folder, "the path of a folder or zip")
    if not isinstance(pattern, str | None):
        raise WrongType("a pattern as text", pattern)
    if labels:
        sheet = checked_path(labels, "the path of a label sheet")

        def read(pattern: str | None) -> Collection:
            return read_collection(path, sheet, pattern, progress, encoding)

        found = read(pattern)
        with suppress(DamagedLabels):
            if pattern is None and found.samples:
                with rehearsing() as db:
                    record, _ = claim_record(db, found)
                found = _by_stored_pattern(found, record.pattern, read)
        return with_stored_labels(_recounted(found))

    pages = _open(path, pattern, progress)
    notes = []
    if fault := store.damage(pages):
        warnings.warn(fault, MissingNames, stacklevel=2)
        notes.append(fault)
    with suppress(DamagedLabels):
        notes += [
            f"{names.describe(pages)} Those names are not used. Take them in the Collection tab, "
            f"or with `texture-app names attach {names.record.id} FOLDER`."
            for names in names_on_offer(pages)
        ]
        notes += [
            f"{sheet.name} has changed since it was taken. The changes are not used. Take them in "
            "the Collection tab."
            for sheet in sheet_updates(pages)
        ]
    return replace(pages, notes=(*pages.notes, *notes))


def open_and_remember(
    folder: Path | str,
    labels: Path | str | None = None,
    pattern: str | None = None,
    progress: Progress = SILENT,
) -> LabelledCollection:
    """Open as the app does: the pattern and the sheet are stored, and hold from now on."""
    pages = _open(folder, pattern, progress)
    if pages.samples and pattern is not None and pattern.strip() != stored_pattern(pages):
        store.update_record(store.require_record(pages), pattern=pattern.strip() or None)
    if pages.samples and labels:
        offer_sheet(pages, Path(labels)).take(pages)
    return with_stored_labels(pages)


def offers_for(pages: LabelledCollection) -> list[Offer]:
    """What the app asks about: names stored elsewhere, changed sheets, and sheets that lie near."""
    if not pages.record:
        return []
    offers: list[Offer] = [*names_on_offer(pages), *sheet_updates(pages)]
    declined = store.read_record(pages.record).declined
    taken = {getattr(edit.change, "sheet", None) for edit in history(pages)}
    for path in sheets_near(pages):
        with suppress(UserError):  # it may be any other table
            if path.name not in taken:
                offer = offer_sheet(pages, path)
                offers += [offer] if offer.key not in declined and offer.effect(pages) else []
    return offers


def sheets_near(pages: Collection) -> list[Path]:
    """Those at the top of the folder or zip, or that came with the zip."""
    found = sheets_uploaded_with(pages.root)
    with suppress(OSError, UserError, ValueError):
        top = image_root(pages.root)
        shared = PurePosixPath(posixpath.commonpath([page.name for page in pages.samples]))
        for folder in (*reversed(shared.parents), shared):  # a zip often holds a single folder
            found += sorted(filter(is_sheet, (top / folder).glob("*")))
        if pages.root.is_file():
            found += [
                p for p in pages.root.parent.iterdir() if p.stem == pages.root.stem and is_sheet(p)
            ]
    return sorted(found, key=lambda path: path.suffix.lower() == ".txt")[:_MOST_SHEETS]


def stored_pattern(collection: Collection) -> str:
    return store.read_record(store.record_id(collection)).pattern or ""


def _open(folder: Path | str, pattern: str | None, progress: Progress) -> LabelledCollection:
    found = read_collection(folder, None, pattern, progress)
    with suppress(DamagedLabels):
        if found.samples:
            record, was_at = _stored_if_possible(lambda db: claim_record(db, found))
            if pattern is None:
                found = _by_stored_pattern(found, record.pattern, partial(with_pattern, found))
            if was_at:
                note = f"This collection was at {was_at}. Its names and settings have come along."
                found = replace(found, notes=(note, *found.notes))
            return _on_record(_recounted(found), record.id)
    pages = {(page.name, page.page): page for page in found.samples}
    return with_stored_labels(LabelledCollection(**vars(found), fixed=Standing(), as_found=pages))


def _on_record(found: Collection, record: str) -> LabelledCollection:
    standing = store.read_history(record).standing
    images = _stored_if_possible(lambda db: recognise_images(db, record, found.samples, standing))
    pages = LabelledCollection(
        **vars(replace(found, samples=images.pages)),
        record=record,
        as_found={(page.name, page.page): page for page in images.pages},
        identities=images.identities,
    )
    notes = []
    for name, sheet in standing_of(pages).sheets.items():
        try:
            follow_sheet(pages, sheet, images.new)
        except DamagedLabels:
            raise
        except UserError as error:
            notes.append(f"{name} was not read again. {error}")
    with suppress(Unwritable):
        notes += _join_specimens(pages, images.new)
    notes += _image_notes(images, standing_of(pages))
    return with_stored_labels(replace(pages, notes=(*pages.notes, *notes)))


def _join_specimens(pages: LabelledCollection, new: frozenset[str]) -> list[str]:
    """A name belongs to its specimen, so a new image of the specimen takes it."""
    standing = standing_of(pages)
    members: dict[str, dict[str, Sample]] = defaultdict(dict)
    for page in pages.as_found.values() if new else ():
        image = pages.identity(page)
        for specimen in {page.specimen, standing.specimen(image, page)} - {page.name}:
            members[specimen][image] = page
    earlier: dict[str, str] = {}
    for images in members.values():
        known = {image: page for image, page in images.items() if image not in new}
        given = [standing.given(image, page.name) for image, page in known.items()]
        specimens = {standing.specimen(image, page) for image, page in known.items()}
        if all(given) and len({one and one.label for one in given}) == len(specimens) == 1:
            earlier |= dict.fromkeys(images.keys() - known, next(iter(known)))
    if not earlier:
        return []
    store.append(pages, Joining(earlier))
    return [f"Gave {counted(len(earlier), 'new image')} the name of the specimen that each shows."]


def _image_notes(images: Recognised, standing: Standing) -> list[str]:
    changed = [file for file, image in images.replaced.items() if standing.is_named(image, file)]
    listings = {
        "Renamed files that keep the label of their earlier name": images.kept,
        "Files that hold another picture than when they were named, and so count as new": changed,
    }
    return [f"{what}: {listed(files)}." for what, files in listings.items() if files]


def _recounted(found: Collection) -> Collection:
    """Reading counts each spelling as a class."""
    classes = set(class_names(page.label for page in found.samples).values()) - {None}
    read, joined = (f"Found {counted(len(names), 'class')}," for names in (found.classes, classes))
    return replace(found, notes=tuple(note.replace(read, joined) for note in found.notes))


def _by_stored_pattern(
    found: Collection, pattern: str | None, read: Callable[[str], Collection]
) -> Collection:
    try:
        return read(pattern) if pattern else found
    except UserError:
        note = f"The pattern {pattern} no longer fits the file names, and is not used."
        return replace(found, notes=(*found.notes, note))


def _stored_if_possible(work: Callable[[Connection], T]) -> T:
    """A workspace that cannot be written can still be read."""
    with suppress(Unwritable), writing() as db:
        return work(db)
    with rehearsing() as db:
        return work(db)
