"""What a collection's edits add up to."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from texture_app.data.samples import Box, Sample
from texture_app.labels.changes import (
    Adoption,
    Edit,
    Joining,
    Labelling,
    Renaming,
    SheetEntry,
    SheetImport,
    SheetReplacement,
)
from texture_app.labels.determinations import Determination, Source, joint_determination
from texture_app.labels.leaf_labels import COLUMN, read_leaf_labels
from texture_app.labels.places import fit, overlapping, same_leaves

LEAVES_DIFFER = Determination(None, "names", how=f"Its leaves differ; see {COLUMN}")
_SAME_LEAF, _SAME_OUTLINE = 0.5, 0.8  # fits of two boxes


class Row(NamedTuple):
    """What sheets have said of a file."""

    named: Determination | None = None
    specimen: str | None = None  # empty for the file by itself
    columns: Mapping[str, str] = {}
    written: str | None = None  # in the latest row


@dataclass
class TakenSheet:
    number: int  # of the edit that last took it at the user's wish
    latest: SheetImport
    entries: dict[tuple[str, str], SheetEntry] = field(default_factory=dict)  # by image and file
    renamed: dict[str, str] = field(default_factory=dict)  # since; the sheet has the old names


@dataclass
class Standing:
    """A leaf's own name lies over its image's, that over a sheet's, and that over the file's.

    Each `page` bears the label that its folder or file name gives.
    """

    leaves: dict[str, dict[Box, Determination | None]] = field(default_factory=dict)
    all_leaves: set[str] = field(default_factory=set)  # images whose unnamed leaves are listed too
    whole: dict[str, Determination] = field(default_factory=dict)
    rows: dict[str, dict[str, Row]] = field(default_factory=dict)  # by image, then by file
    renamed: dict[str, str] = field(default_factory=dict)  # for the names of folders and files
    sheets: dict[str, TakenSheet] = field(default_factory=dict)
    listed: set[str] = field(default_factory=set)  # images that have had a row

    def row(self, image: str, file: str) -> Row:
        """Identical files may have a row each, so the name decides among them."""
        rows = self.rows.get(image)
        return (rows.get(file) or next(iter(rows.values()))) if rows else _NO_ROW

    def given(self, image: str, file: str) -> Determination | None:
        """What a person or a sheet has said of the whole image."""
        return self.whole.get(image) or self.row(image, file).named

    def is_named(self, image: str, file: str) -> bool:
        return image in self.leaves or bool(self.given(image, file))

    def specimen(self, image: str, page: Sample) -> str:
        specimen = self.row(image, page.name).specimen
        return page.specimen if specimen is None else specimen or page.name

    def of_page(self, image: str, page: Sample) -> Determination:
        if image not in self.all_leaves:
            return self.beneath_leaves(image, page)
        return of_scan(list(self.of_leaves(image, page).values()))

    def of_leaves(
        self, image: str, page: Sample, cut: Collection[Box] = ()
    ) -> dict[Box, Determination]:
        """The leaves that are `cut` now, and any others that are known on the page."""
        beneath = self.beneath_leaves(image, page)
        known = {box: own or beneath for box, own in self.leaves.get(image, {}).items()}
        same = same_leaves(cut, known)
        others = {box: found for box, found in known.items() if box not in same.values()}
        found = {box: known[same[box]] if box in same else beneath for box in cut}
        for box, earlier in same.items():
            # Leaves that were named apart may be cut as one now.
            if others and fit(box, earlier) < _SAME_OUTLINE:
                inside = {one.label for at, one in others.items() if overlapping(at, box)}
                found[box] = LEAVES_DIFFER if inside - {found[box].label} else found[box]
        return others | found

    def beneath_leaves(self, image: str, page: Sample) -> Determination:
        return self.given(image, page.name) or _unsigned(
            page.label and self.renamed.get(page.label, page.label), "names"
        )

    def with_labellings(self, edits: Sequence[Edit]) -> "Standing | None":
        """A copy that has these edits too. None unless they all give names, which is quick."""
        leaves = {image: dict(own) for image, own in self.leaves.items()}
        copy = replace(self, leaves=leaves, all_leaves=set(self.all_leaves), whole=dict(self.whole))
        for edit in edits:
            if edit.undone or not isinstance(edit.change, Labelling):
                return None
            copy.label(edit.change, edit)
        return copy

    def label(self, labelling: Labelling, edit: Edit) -> None:
        for image, seen in labelling.seen.items():
            self._see(image, seen)
        for naming in labelling.namings:
            named = Determination(naming.label, "person", edit.who, edit.when, labelling.how)
            for image, box in naming.targets:
                if not box:
                    self.whole[image] = named
                    self._forget_leaves(image)
                elif image in labelling.seen:
                    self.leaves[image][box] = named
                else:  # format 1 did not list the leaves
                    others = self.leaves.get(image, {}).items()
                    self.leaves[image] = {b: d for b, d in others if fit(b, box) < _SAME_LEAF}
                    self.leaves[image][box] = named

    def rename(self, old: str, new: str) -> None:
        self.renamed = after_renaming(self.renamed, old, new)
        for sheet in self.sheets.values():
            sheet.renamed = after_renaming(sheet.renamed, old, new)
        for image, one in self.whole.items():
            if one.label == old:
                self.whole[image] = replace(one, label=new)
        for leaves in self.leaves.values():
            for box, own in leaves.items():
                if own and own.label == old:
                    leaves[box] = replace(own, label=new)
        for rows in self.rows.values():
            for file, row in rows.items():
                if row.named and row.named.label == old:
                    rows[file] = row._replace(named=_unsigned(new, "sheet"))

    def take(self, taken: SheetImport, number: int) -> None:
        sheet = self.sheets.get(taken.sheet) if taken.update else None
        sheet = self.sheets[taken.sheet] = sheet or TakenSheet(number, taken)
        sheet.latest, sheet.number = taken, taken.part_of or number
        rows: dict[str, dict[str, Row]] = {}
        for entry in taken.entries:
            image, earlier = entry.image, self.row(entry.image, entry.file)
            sheet.entries[image, entry.file] = entry
            named = self._take_names(entry, sheet.renamed) if entry.names else None
            rows.setdefault(image, {})[entry.file] = Row(
                named or earlier.named,
                earlier.specimen if entry.specimen is None else entry.specimen,
                {**earlier.columns, **entry.columns} if earlier.columns else entry.columns,
                entry.label,
            )
        self.rows |= rows
        self.listed |= rows.keys()

    def _take_names(self, entry: SheetEntry, renamed: Mapping[str, str]) -> Determination | None:
        """Names that agree with the row keep their author. Gives the row's name for the image."""

        def named(label: str | None) -> Determination:
            return _unsigned(label and renamed.get(label, label), "sheet")

        image, said, listed = entry.image, named(entry.label), read_leaf_labels(entry.columns)
        if listed:
            self._see(image, listed)
            earlier = self.leaves[image]
            self.leaves[image] = {box: named(label) for box, label in listed.items()}
            for box, one in self.leaves[image].items():
                if one and (own := earlier[box] or self.whole.get(image)):
                    self.leaves[image][box] = own if own.label == one.label else one
            if not said.label:
                return None
            self.all_leaves.discard(image)
        elif any(own and own.label != said.label for own in self.leaves.get(image, {}).values()):
            leaves = self.leaves[image].items()
            self.leaves[image] = {b: d if d and d.label == said.label else None for b, d in leaves}
        if image in self.whole and self.whole[image].label != said.label:
            del self.whole[image]
        return said

    def replace_sheets(self, taken: SheetReplacement) -> None:
        self.rows, self.renamed, self.sheets, self.listed = {}, {}, {}, set()
        for image, leaves in self.leaves.items():
            self.leaves[image] = {b: d for b, d in leaves.items() if d and d.source == "person"}
        self.all_leaves.clear()
        for entry in taken.entries:
            image, listed = entry.image, read_leaf_labels(entry.columns)
            named = _unsigned(entry.label, "sheet")
            row = Row(named, entry.specimen or "", entry.columns, entry.label)
            self.rows.setdefault(image, {})[entry.file] = row
            if entry.label or entry.columns:
                self.listed.add(image)
            if image in self.whole and entry.label not in (None, self.whole[image].label):
                del self.whole[image]
            leaves = self.leaves.pop(image, {})
            same = same_leaves(leaves, listed)
            for box, own in list(leaves.items()):
                said = listed[same[box]] if box in same else entry.label
                if own and said not in (None, own.label):
                    del leaves[box]
            for box in () if image in self.whole else listed.keys() - map(same.get, leaves):
                leaves[box] = _unsigned(listed[box], "sheet")
            if leaves:
                self.leaves[image] = leaves

    def adopt(self, adoption: Adoption) -> None:
        self.renamed = {**adoption.renamed, **self.renamed}
        for one in adoption.images:
            if one.whole:
                self.whole[one.image] = one.whole
            for box, own in one.leaves:
                leaves = self.leaves.setdefault(one.image, {})
                leaves[box] = leaves.get(box) or own
            if one.all_leaves and self.leaves.get(one.image):
                self.all_leaves.add(one.image)
            if one.specimen is not None or one.columns:
                self.rows[one.image] = {
                    file: Row(
                        row.named,
                        one.specimen if row.specimen is None else row.specimen,
                        {**one.columns, **row.columns},
                        row.written,
                    )
                    for file, row in self.rows.get(one.image, {"": _NO_ROW}).items()
                }

    def join(self, joining: Joining) -> None:
        for image, earlier in joining.earlier.items():
            if earlier in self.whole:
                self.whole[image] = self.whole[earlier]
            if earlier in self.rows and image not in self.rows:
                row = self.row(earlier, "")
                self.rows[image] = {"": Row(row.named, row.specimen)}

    def _see(self, image: str, seen: Collection[Box]) -> None:
        """The page's known leaves lie here now, and the others here have no name of their own."""
        known = self.leaves.get(image, {})
        same = same_leaves(seen, known)
        unseen = {box: own for box, own in known.items() if box not in same.values()}
        self.leaves[image] = unseen | {b: known[same[b]] if b in same else None for b in seen}
        self.all_leaves.add(image)

    def _forget_leaves(self, image: str) -> None:
        self.leaves.pop(image, None)
        self.all_leaves.discard(image)


_NO_ROW = Row()


def replay(edits: Iterable[Edit]) -> Standing:
    standing, undone = Standing(), set()
    for edit in edits:
        match edit.change:
            case _ if edit.undone:
                undone.add(edit.number)
            case Labelling() as labelling:
                standing.label(labelling, edit)
            case Renaming(old, new, _, spellings):
                for written in (old, *spellings):
                    standing.rename(written, new)
            case SheetImport() as taken if taken.part_of not in undone:
                standing.take(taken, edit.number)
            case SheetReplacement() as taken:
                standing.replace_sheets(taken)
            case Adoption() as adoption:
                standing.adopt(adoption)
            case Joining() as joining:
                standing.join(joining)
    return standing


def of_scan(leaves: Sequence[Determination]) -> Determination:
    joint = joint_determination(leaves)
    return joint if joint.label or not any(leaf.label for leaf in leaves) else LEAVES_DIFFER


def after_renaming(renamed: Mapping[str, str], old: str, new: str) -> dict[str, str]:
    """What each first name is now, once `old` has become `new`."""
    return {old: new} | {first: new if now == old else now for first, now in renamed.items()}


@lru_cache(maxsize=2**14)
def _unsigned(label: str | None, source: Source) -> Determination:
    return Determination(label, source)
