"""Opening a folder or zip of images, with labels from its layout or from a sheet."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from texture_app.data.catalogue import probe_files
from texture_app.data.demo import is_demo
from texture_app.data.folders import clean_path, find_images, image_root
from texture_app.data.layouts import (
    SHEET,
    Placement,
    join_shots,
    layout_notes,
    mask_files,
    read_layout,
    specimen_folder,
    tell_apart,
)
from texture_app.data.naming import counted, listed, relative_name
from texture_app.data.samples import Collection, Sample, Skipped
from texture_app.data.sheets import SheetRow, match_rows, read_sheet
from texture_app.errors import UserError
from texture_app.progress import SILENT, Progress


def read_collection(
    folder: Path | str,
    labels: Path | None = None,
    pattern: str | None = None,
    progress: Progress = SILENT,
) -> Collection:
    """Every readable image under `folder`. With a sheet of `labels`, only it gives labels."""
    given = clean_path(folder).absolute()
    sheet = clean_path(labels) if labels else None
    rows = read_sheet(sheet) if sheet else []
    source = image_root(given).resolve()
    root = source if source.is_dir() else source.parent

    skipped: list[Skipped] = []

    def report(path: Path, reason: str) -> None:
        skipped.append(Skipped(relative_name(path, root) or path.name, reason))

    progress("Looking for images")
    files = {path: relative_name(path, root) for path in find_images(source, report)}
    masks = mask_files(list(files.values()))
    files = {path: name for path, name in files.items() if name not in masks}
    names = list(files.values())
    layout = dict(zip(names, read_layout(names, (pattern or "").strip() or None), strict=True))
    samples, unreadable = probe_files(source, files, progress)
    placements = [layout[sample.name] for sample in samples]

    matched: dict[int, SheetRow] = {}
    unmatched: list[SheetRow] = []
    if sheet:
        matched, unmatched = match_rows(sheet, rows, samples)
        if rows and samples and not matched:
            raise UserError(
                f"No row of {sheet.name} names an image in {given.name}: it has '{rows[0].file}', "
                f"the folder has '{samples[0].name}'. Choose the matching folder or mend the names."
            )
        placements = _placed_by_sheet(samples, placements, matched)
    placements = join_shots([sample.name for sample in samples], placements)

    collection = Collection(
        # A zip keeps its identity, and so its stored labels, when its contents change.
        root=given.resolve() if given.is_file() and source.is_dir() else root,
        samples=tuple(
            replace(
                sample,
                label=place.label,
                specimen=place.specimen or sample.name,
                columns={**place.columns, **(matched[at].columns if at in matched else {})},
            )
            for at, (sample, place) in enumerate(zip(samples, placements, strict=True))
        ),
        skipped=tuple(skipped + unreadable),
        synthetic=is_demo(root),
        options={
            k: str(v)
            for k, v in (("labels", sheet and sheet.absolute()), ("pattern", pattern))
            if v
        },
        rows_without_image=tuple(row.file or f"row {row.number}" for row in unmatched),
        images_without_row=tuple(
            dict.fromkeys(s.name for at, s in enumerate(samples) if sheet and at not in matched)
        ),
    )
    return replace(collection, notes=tuple(_notes(collection, placements, len(masks))))


def _placed_by_sheet(
    samples: Sequence[Sample], placements: Sequence[Placement], rows: dict[int, SheetRow]
) -> list[Placement]:
    labels = [rows[at].label if at in rows else None for at in range(len(samples))]
    specimens = [rows[at].specimen if at in rows else None for at in range(len(samples))]
    file_labels = defaultdict(set)
    for sample, label in zip(samples, labels, strict=True):
        file_labels[sample.name].add(label)

    # Folders `leaf 1`, `leaf 2` are classes to the layout; the sheet may show them to be leaves.
    folders = [specimen_folder(sample.name) for sample in samples]
    pairs = {pair for pair in zip(folders, labels, strict=True) if all(pair)}
    by_folder = len(dict(pairs)) >= 2 * len({label for _, label in pairs})

    placed = []
    for sample, place, label, specimen, folder in zip(
        samples, placements, labels, tell_apart(specimens, labels), folders, strict=True
    ):
        if by_folder and folder and not place.specimen:
            place = replace(place, specimen=folder, specimen_source="folders")
        if not specimen and len(file_labels[sample.name]) > 1:
            specimen = f"{sample.name} page {sample.page}"
        if specimen:
            placed.append(Placement(label, SHEET, specimen, SHEET, place.columns))
        else:
            placed.append(replace(place, label=label, label_source=SHEET))
    return placed


def _notes(collection: Collection, placements: Sequence[Placement], masks: int) -> list[str]:
    notes = []
    if collection.synthetic:
        notes.append("These images are synthetic: the program drew them.")
    if collection.labelled:
        classes = counted(len(collection.classes), "class")
        notes.append(f"Found {classes}, from {placements[0].label_source}.")
    if placements:
        sources = Counter(
            f"from {placements[first].specimen_source}" if placements[first].specimen else ""
            for first, *_ in collection.specimens.values()
        )
        ways = {how or "by taking each file as its own specimen": n for how, n in sources.items()}
        how = ", ".join(f"{n:,} {way}" if len(ways) > 1 else way for way, n in ways.items())
        notes.append(f"Found {counted(sources.total(), 'specimen')}, {how}.")

    samples = collection.samples
    notes += layout_notes([sample.name for sample in samples], placements)
    paged = Counter(sample.name for sample in samples if sample.page)
    listings = {
        "Files of several pages, each read as an image": list(paged),
        "Specimens with more than one label": [
            specimen
            for specimen, members in collection.specimens.items()
            if len({samples[at].label for at in members} - {None}) > 1
        ],
        "Rows of the sheet with no readable image": collection.rows_without_image,
        "Images with no row in the sheet, left unlabelled": collection.images_without_row,
    }
    notes += [f"{what}: {listed(names)}." for what, names in listings.items() if names]
    if masks:
        notes.append(f"Left out {counted(masks, 'file')} in mask folders.")
    return notes
