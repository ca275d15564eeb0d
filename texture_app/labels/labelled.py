"""The one place where a sample gets its label."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from texture_app.data.naming import counted, listed
from texture_app.data.samples import Box, Collection, Sample
from texture_app.labels.changes import SheetEntry, SheetImport
from texture_app.labels.classes import class_names, name_notes
from texture_app.labels.determinations import Determination
from texture_app.labels.history import Standing
from texture_app.labels.leaf_labels import COLUMN
from texture_app.labels.places import Place, leaves_by_page
from texture_app.labels.store import LabelledCollection, read_history

CONFLICTS = "Specimens with more than one label"
Leaves = dict[Box, Determination]


def with_stored_labels(collection: Collection) -> LabelledCollection:
    """The collection, whole or cut, with its labels as they stand now."""
    collection = as_labelled(collection)
    return labelled_by(collection, standing_of(collection))


def labelled_by(collection: LabelledCollection, standing: Standing) -> LabelledCollection:
    found = list(_determine(collection, standing))
    written = [one.label for _, _, one, _ in found]
    classes = class_names(written)
    samples = []
    for sample, (page, image, one, _) in zip(collection.samples, found, strict=True):
        label = one.label and classes[one.label]
        specimen = standing.specimen(image, page)
        if specimen == page.name and sample.specimen == f"{page.name} leaf {sample.leaf}":
            specimen = sample.specimen
        columns = standing.row(image, page.name).columns
        columns = {**page.columns, **columns} if page.columns else columns
        if (label, specimen, columns) != (sample.label, sample.specimen, sample.columns):
            sample = replace(sample, label=label, specimen=specimen, columns=columns)
        samples.append(sample)

    notes = name_notes(written)
    if disputed := conflicts(samples):
        notes.append(f"{CONFLICTS}: {listed(map(describe_conflict, disputed.items()))}.")
    if collection.record:
        collection, said = _with_sheet_lists(collection, standing)
        notes = [*said, *notes]
        if standing != Standing():
            counts = len(set(classes.values()) - {None}), len({s.specimen for s in samples})
            sheets = f" and taken from {listed(standing.sheets)}" if standing.sheets else ""
            notes.insert(
                0,
                f"With the labels stored in the app{sheets}: {counts[0]:,} species and "
                f"{counted(counts[1], 'specimen')}.",
            )
    stale = (CONFLICTS, *collection.label_notes)
    return replace(
        collection,
        samples=tuple(samples),
        notes=(*(note for note in collection.notes if not note.startswith(stale)), *notes),
        label_notes=tuple(notes),
    )


def _with_sheet_lists(
    collection: LabelledCollection, standing: Standing
) -> tuple[LabelledCollection, list[str]]:
    waiting = (row for sheet in standing.sheets.values() for row in sheet.latest.waiting)
    rows = tuple(row.file or f"row {row.number}" for row in waiting)
    pages = collection.as_found.values() if standing.listed else ()
    files = (page.name for page in pages if collection.identity(page) not in standing.listed)
    images = tuple(dict.fromkeys(files))
    listings = {
        "Rows of the sheet with no readable image": rows,
        "Images with no row in the sheet, left as they were": images,
    }
    notes = [f"{what}: {listed(names)}." for what, names in listings.items() if names]
    return replace(collection, rows_without_image=rows, images_without_row=images), notes


def name_leaves(cut: Collection) -> Collection:
    """Give freshly cut leaves their own names. Pages that have no such names stay as they are."""
    if not isinstance(cut, LabelledCollection) and not any(
        sample.columns.get(COLUMN) for sample in cut.samples
    ):
        return cut
    labelled = as_labelled(cut)
    standing = standing_of(labelled)
    if not standing.leaves:
        return cut
    pairs = zip(cut.samples, labelled_by(labelled, standing).samples, strict=True)
    samples = (new if labelled.identity(old) in standing.leaves else old for old, new in pairs)
    return replace(cut, samples=tuple(samples))


def determinations(collection: Collection) -> list[Determination]:
    """For each sample, its name as it was written, and on whose word it stands."""
    collection = as_labelled(collection)
    standing, found = standing_of(collection), []
    for page, image, one, leaves in _determine(collection, standing):
        if image in standing.leaves:
            names = {box: d.label for box, d in (leaves or standing.of_leaves(image, page)).items()}
            if set(names.values()) != {standing.of_page(image, page).label}:
                one = replace(one, leaves=names)
        if written := standing.row(image, page.name).written:
            one = Determination(
                one.label, one.source, one.who, one.when, one.how, one.leaves, written
            )
        found.append(one)
    return found


def conflicts(samples: Iterable[Sample]) -> dict[str, list[str]]:
    """The specimens whose images bear different labels, with those labels."""
    labels = defaultdict(set)
    for sample in samples:
        if sample.label:
            labels[sample.specimen].add(sample.label)
    return {specimen: sorted(own) for specimen, own in labels.items() if len(own) > 1}


def describe_conflict(conflict: tuple[str, list[str]]) -> str:
    return f"{conflict[0]} ({' or '.join(conflict[1])})"


def standing_of(collection: LabelledCollection) -> Standing:
    return collection.fixed or read_history(collection.record).standing


def as_labelled(collection: Collection) -> LabelledCollection:
    """Any other collection has its labels from a sheet, and passes the store by."""
    if isinstance(collection, LabelledCollection):
        return collection
    pages = {(s.name, s.page): s.whole_page if s.box else s for s in collection.samples}
    entries = (SheetEntry(p.image_id, p.name, p.label, None, p.columns) for p in pages.values())
    standing = Standing()
    standing.take(SheetImport("", tuple(entries)), 0)
    return LabelledCollection(**vars(collection), fixed=standing, as_found=pages)


def _determine(
    collection: LabelledCollection, standing: Standing
) -> Iterator[tuple[Sample, str, Determination, Leaves]]:
    """For each sample: its page as found, that page's identity, its name, and the page's leaves."""
    cut = leaves_by_page(collection.samples)
    on_page: dict[Place, Leaves] = {}
    for sample in collection.samples:
        place = sample.name, sample.page
        page, image = collection.as_found.get(place, sample), collection.identity(sample)
        if not (sample.box and image in standing.leaves):
            yield page, image, standing.of_page(image, page), {}
            continue
        if place not in on_page:
            on_page[place] = standing.of_leaves(image, page, list(cut[place].values()))
        yield page, image, on_page[place][cut[place][sample.leaf]], on_page[place]
