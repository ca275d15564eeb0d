"""Label sheets in the app: they add to what is there, and are followed as the folder grows."""

from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from texture_app.data.collection import match_sheet
from texture_app.data.contents import file_digest
from texture_app.data.folders import image_root
from texture_app.data.naming import relative_name
from texture_app.data.samples import Sample
from texture_app.data.sheets import SheetRow, read_sheet
from texture_app.errors import UserError
from texture_app.labels import store
from texture_app.labels.changes import SheetEntry, SheetImport
from texture_app.labels.history import Standing, TakenSheet
from texture_app.labels.labelled import labelled_by, standing_of
from texture_app.labels.leaf_labels import COLUMN, read_leaf_labels
from texture_app.labels.offers import Offer, effect_of
from texture_app.labels.store import LabelledCollection
from texture_app.storage import cache_folder

_SOURCE = "label_source"  # in a sheet that was exported, filled wherever there was a name


@dataclass(frozen=True)
class SheetOffer(Offer):
    name: str
    rows: Sequence[SheetRow]
    path: str | None
    digest: str
    encoding: str | None = None
    update: bool = False  # of a sheet that was taken before: only the rows that have changed count
    file: Path | None = None  # where it can be read again
    notes: tuple[str, ...] = ()  # on how it was read
    clear_empty: bool = False  # also where nothing shows that the cell was ever filled

    @property
    def key(self) -> str:
        return f"sheet-{self.digest}"

    def change(self, pages: LabelledCollection) -> SheetImport:
        standing = standing_of(pages)
        now = labelled_by(pages, standing)
        spelling = {label.casefold(): label for label in now.classes}
        matched, waiting = match_sheet(now, self.rows, Path(self.name))
        taken = standing.sheets.get(self.name)
        earlier = taken.entries if taken else {}
        by_image = {image: entry for (image, _), entry in earlier.items()}
        entries = []
        for at, row in matched.items():
            page = pages.as_found[now.samples[at].name, now.samples[at].page]
            image = pages.identity(page)
            label = row.label and spelling.get(row.label.casefold(), row.label)
            specimen = "" if row.specimen == page.name else row.specimen
            entry = SheetEntry(image, page.name, label, specimen, row.columns)
            last = earlier.get((image, page.name)) or by_image.get(image)
            if row.error and not row.label:  # a formula that failed is no emptied cell
                entries.append(replace(entry, names=False))
            elif not (self.update and last and _says(last) == _says(entry)):
                entries.append(self._weighed(entry, last, page, standing))
        where = self.path, self.digest, self.encoding
        return SheetImport(self.name, tuple(entries), tuple(waiting), *where, self.update)

    def _weighed(
        self, entry: SheetEntry, last: SheetEntry | None, page: Sample, standing: Standing
    ) -> SheetEntry:
        """The entry, told whether it is to name its image."""
        leaves = read_leaf_labels(entry.columns)
        if self.update and last and _says(last)[:2] == _says(entry)[:2]:
            return replace(entry, names=False)
        if not entry.label and entry.columns.get(_SOURCE):
            return replace(entry, columns={**entry.columns, COLUMN: ""}) if leaves else entry
        if not (entry.label or leaves):
            emptied = last and (last.label or last.columns.get(COLUMN))
            differed = COLUMN in entry.columns.get("label_note", "")  # as the export said
            return replace(entry, names=bool(emptied or differed or self.clear_empty))
        if _SOURCE in entry.columns:  # our own export coming back confirms nothing
            now = standing.of_leaves(entry.image, page, leaves)
            same_leaves = all(now[box].label == label for box, label in leaves.items())
            if same_leaves and standing.of_page(entry.image, page).label == entry.label:
                return replace(entry, names=False)
        return entry


def offer_sheet(pages: LabelledCollection, path: Path, encoding: str | None = None) -> SheetOffer:
    rows = read_sheet(path, encoding)
    name, place = relative_name(path, path.parent), _place(pages, path)
    offer = SheetOffer(name, rows, place, file_digest(path), encoding, False, path, (*rows.notes,))
    if not offer.change(pages).entries:
        example = (
            f": it has '{rows[0].file}', the folder has '{pages.samples[0].name}'" if rows else ""
        )
        cause = f"No row of {name} names an image in {pages.root.name}{example}."
        raise UserError(
            " ".join([cause, "Choose the matching folder or mend the names.", *rows.notes])
        )
    return offer


def follow_sheet(pages: LabelledCollection, sheet: TakenSheet, new: Container[str]) -> None:
    """Store, unasked, only what takes no name from an image: above all the rows of `new` ones."""
    last, standing = sheet.latest, standing_of(pages)
    # A row that has named one picture does not name another that comes under its file's name.
    spent = {file for _, file in sheet.entries}
    if offer := _if_changed(pages, sheet):
        change = offer.change(pages)
        fresh = [e for e in change.entries if e.image in new and e.file not in spent]
        rest = tuple(e for e in change.entries if e.image not in new or e.file in spent)
        if effect_of(pages, replace(change, entries=rest)):  # it counts as changed until asked
            change = replace(change, entries=tuple(fresh), digest=last.digest)
    elif last.waiting:
        offer = SheetOffer(last.sheet, last.waiting, last.path, last.digest, last.encoding, True)
        change = offer.change(pages)
        entries = (
            replace(e, names=False) if standing.is_named(e.image, e.file) else e
            for e in change.entries
            if e.file not in spent
        )
        change = replace(change, entries=tuple(entries))
    else:
        return
    if change.entries or (change.digest, _files(change)) != (last.digest, _files(last)):
        store.append(pages, replace(change, part_of=sheet.number))


def sheet_updates(pages: LabelledCollection) -> list[SheetOffer]:
    """The sheets that were taken and have changed since, unless the change was declined."""
    declined, offers = store.read_record(pages.record).declined, []
    for sheet in standing_of(pages).sheets.values():
        with suppress(UserError):  # opening has told of it
            offer = _if_changed(pages, sheet)
            if offer and offer.key not in declined and offer.effect(pages):
                offers.append(offer)
    return offers


def _if_changed(pages: LabelledCollection, sheet: TakenSheet) -> SheetOffer | None:
    last = sheet.latest
    try:
        digest = last.path and file_digest(path := image_root(pages.root) / last.path)
    except OSError:  # the rows that were taken stay
        return None
    if digest in (None, last.digest):
        return None
    rows = read_sheet(path, last.encoding)
    stored = last.path, str(digest), last.encoding
    return SheetOffer(last.sheet, rows, *stored, True, path, (*rows.notes,))


def _files(taken: SheetImport) -> list[str]:
    return [row.file for row in taken.waiting]


def _says(entry: SheetEntry) -> tuple[object, ...]:
    return entry.label, entry.columns.get(COLUMN, ""), entry.specimen, dict(entry.columns)


def _place(pages: LabelledCollection, path: Path) -> str | None:
    path, inside = path.resolve(), image_root(pages.root).resolve()
    if path.is_relative_to(inside):
        place = path.relative_to(inside).as_posix()
    elif path.is_relative_to(cache_folder().resolve()):  # uploaded
        return None
    else:
        place = str(path)
    return place if place.isprintable() else None
