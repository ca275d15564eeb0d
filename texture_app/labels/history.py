"""The changes that can be made to a collection's labels, and what they add up to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from texture_app.data.naming import counted
from texture_app.data.samples import Box, Sample
from texture_app.labels.determinations import Determination
from texture_app.labels.leaf_labels import read_leaf_labels

_SAME_LEAF = 0.5  # of the smaller box, shared


@dataclass(frozen=True)
class Naming:
    """A person gave a name, or took one away."""

    label: str | None
    targets: tuple[tuple[str, Box | None], ...]  # `image_id`, and a box for one leaf of several
    specimens: tuple[str, ...]


@dataclass(frozen=True)
class Labelling:
    namings: tuple[Naming, ...]
    how: str
    kind: Literal["labelling"] = "labelling"

    def __str__(self) -> str:
        specimens = [specimen for naming in self.namings for specimen in naming.specimens]
        what = counted(len(specimens), "specimen") if specimens[1:] else specimens[0]
        if len(self.namings) > 1:
            return f"Named {what} as {len(self.namings)} species"
        label = self.namings[0].label
        return f"Named {what} as {label}" if label else f"Took the name off {what}"


@dataclass(frozen=True)
class Renaming:
    old: str
    new: str
    merged: bool
    kind: Literal["renaming"] = "renaming"

    def __str__(self) -> str:
        verb, to = ("Merged", "into") if self.merged else ("Renamed", "to")
        return f"{verb} {self.old} {to} {self.new}"


@dataclass(frozen=True)
class SheetEntry:
    image: str
    file: str
    label: str | None
    specimen: str | None  # None where the file is a specimen by itself
    columns: Mapping[str, str]

    def label_of(self, leaf: Box | None) -> str | None:
        leaves = read_leaf_labels(self.columns) if leaf else {}
        same = _matching(leaves, leaf)
        return leaves[same] if same else self.label


@dataclass(frozen=True)
class SheetImport:
    sheet: str
    entries: tuple[SheetEntry, ...]
    kind: Literal["sheet"] = "sheet"

    def __str__(self) -> str:
        return f"Took the labels of {self.sheet}"


Change = Labelling | Renaming | SheetImport


@dataclass(frozen=True)
class Edit:
    number: int
    who: str
    when: datetime
    change: Change
    undone: bool


@dataclass
class Standing:
    """People's names lie over the latest sheet's, and those over the folders' and files'."""

    confirmed: dict[str, dict[Box | None, Determination]] = field(default_factory=dict)
    sheet: SheetImport | None = None
    entries: dict[str, list[SheetEntry]] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)  # for a sheet's or a folder's names

    def entry(self, page: Sample) -> SheetEntry | None:
        """Identical files may have a row each, so the name decides among them."""
        entries = self.entries.get(page.image_id, [])
        return next((e for e in entries if e.file == page.name), next(iter(entries), None))

    def determination(self, page: Sample, leaf: Box | None) -> Determination:
        """`page` bears the label that its folder or file name gives."""
        parts = self.confirmed.get(page.image_id, {})
        if same := _matching(parts, leaf):
            return parts[same]
        if None in parts:
            return parts[None]
        entry = self.entry(page)
        label = entry.label_of(leaf) if entry else None if self.sheet else page.label
        return Determination(
            label and self.renamed.get(label, label), "sheet" if self.sheet else "names"
        )

    def leaves_named_apart(self, page: Sample, cut: Iterable[Box]) -> list[Box]:
        """If any leaf of the page has a name of its own, all that are known or are `cut` now."""
        entry, parts = self.entry(page), self.confirmed.get(page.image_id, {})
        own = [box for box in parts if box]
        listed = read_leaf_labels(entry.columns) if entry and None not in parts else {}
        own += [box for box in listed if not _matching(own, box)]
        return own and own + [box for box in cut if not _matching(own, box)]

    def name(self, naming: Naming, determination: Determination) -> None:
        for image, box in naming.targets:
            others = self.confirmed.get(image, {}) if box else {}
            kept = {b: d for b, d in others.items() if not (b and box and _same_leaf(b, box))}
            self.confirmed[image] = kept | {box: determination}

    def rename(self, old: str, new: str) -> None:
        self.renamed = {old: new} | {a: new if b == old else b for a, b in self.renamed.items()}
        for parts in self.confirmed.values():
            parts.update({box: replace(d, label=new) for box, d in parts.items() if d.label == old})

    def take(self, sheet: SheetImport) -> None:
        self.sheet, self.entries, self.renamed = sheet, {}, {}
        for entry in sheet.entries:
            self.entries.setdefault(entry.image, []).append(entry)
            if parts := self.confirmed.get(entry.image):
                self.confirmed[entry.image] = {
                    box: d for box, d in parts.items() if entry.label_of(box) in (None, d.label)
                }


def replay(edits: Iterable[Edit]) -> Standing:
    standing = Standing()
    for edit in edits:
        match None if edit.undone else edit.change:
            case Labelling(namings, how):
                for naming in namings:
                    by = Determination(naming.label, "person", edit.who, edit.when, how)
                    standing.name(naming, by)
            case Renaming(old, new):
                standing.rename(old, new)
            case SheetImport() as sheet:
                standing.take(sheet)
    return standing


def _matching(boxes: Iterable[Box | None], leaf: Box | None) -> Box | None:
    shared = {box: _shared(box, leaf) for box in boxes if box and leaf}
    best = max(shared, key=shared.__getitem__, default=None)
    return best if best and shared[best][0] >= _SAME_LEAF else None


def _same_leaf(a: Box, b: Box) -> bool:
    return _shared(a, b)[1] >= _SAME_LEAF


def _shared(a: Box, b: Box) -> tuple[float, float]:
    """The area that two boxes share, as a part of the smaller and of the larger."""
    width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    smaller, larger = sorted((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b))
    area = max(width, 0) * max(height, 0)
    return area / smaller, area / larger
