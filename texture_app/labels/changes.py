"""The changes that can be made to a collection's labels. Their fields are the stored format.

An `image` is the identity that the collection's record gives a page.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from texture_app.data.naming import counted
from texture_app.data.samples import Box
from texture_app.data.sheets import SheetRow
from texture_app.labels.determinations import Determination


@dataclass(frozen=True)
class Naming:
    """A person gave a name, or took one away."""

    label: str | None
    targets: tuple[tuple[str, Box | None], ...]  # an image, and where the leaf lies if it is one
    specimens: tuple[str, ...]


@dataclass(frozen=True)
class Labelling:
    namings: tuple[Naming, ...]
    how: str
    seen: Mapping[str, tuple[Box, ...]] = field(default_factory=dict)  # all leaves of those images
    kind: Literal["labelling"] = "labelling"

    def __str__(self) -> str:
        specimens = [specimen for naming in self.namings for specimen in naming.specimens]
        what = counted(len(specimens), "specimen") if len(specimens) != 1 else specimens[0]
        if len(self.namings) != 1:
            return f"Named {what} as {len(self.namings)} species"
        label = self.namings[0].label
        return f"Named {what} as {label}" if label else f"Took the name off {what}"


@dataclass(frozen=True)
class Renaming:
    old: str
    new: str
    merged: bool
    spellings: tuple[str, ...] = ()  # the other ways in which `old` was written
    kind: Literal["renaming"] = "renaming"

    def __str__(self) -> str:
        verb, to = ("Merged", "into") if self.merged else ("Renamed", "to")
        return f"{verb} {self.old} {to} {self.new}"


@dataclass(frozen=True)
class SheetEntry:
    image: str
    file: str
    label: str | None
    specimen: str | None  # None where the row does not say, empty for the file by itself
    columns: Mapping[str, str]
    names: bool = True  # if not, the image's name stays as it is


@dataclass(frozen=True)
class SheetImport:
    """Rows that are added to what is there."""

    sheet: str
    entries: tuple[SheetEntry, ...]
    waiting: tuple[SheetRow, ...] = ()  # rows that have no image yet
    path: str | None = None  # relative if it lies among the images; None for an uploaded one
    digest: str = ""
    encoding: str | None = None
    update: bool = False  # only what is new since this sheet was last taken
    part_of: int | None = None  # the import that this carries on unasked, and is undone with
    kind: Literal["import"] = "import"

    def __str__(self) -> str:
        return f"Took the {'changes in' if self.update else 'labels of'} {self.sheet}"


@dataclass(frozen=True)
class SheetReplacement:
    """Format 1's import, which took the place of every earlier sheet and of the files' names."""

    sheet: str
    entries: tuple[SheetEntry, ...]
    kind: Literal["sheet"] = "sheet"

    def __str__(self) -> str:
        return f"Took the labels of {self.sheet}"


@dataclass(frozen=True)
class Adopted:
    image: str
    whole: Determination | None
    leaves: tuple[tuple[Box, Determination | None], ...]
    all_leaves: bool
    specimen: str | None
    columns: Mapping[str, str]


@dataclass(frozen=True)
class Adoption:
    """A copy of the names that another collection had for these images."""

    source: str
    images: tuple[Adopted, ...]
    renamed: Mapping[str, str]
    kind: Literal["adoption"] = "adoption"

    def __str__(self) -> str:
        return f"Took the names stored for {self.source}"


@dataclass(frozen=True)
class Joining:
    """New images of named specimens take the name that an earlier image bears at this moment."""

    earlier: Mapping[str, str]  # by the new image
    kind: Literal["joining"] = "joining"


Change = Labelling | Renaming | SheetImport | SheetReplacement | Adoption | Joining


@dataclass(frozen=True)
class Edit:
    number: int
    who: str
    when: datetime
    change: Change
    undone: bool

    @property
    def automatic(self) -> bool:
        """It only carries earlier edits over to new images, and so is no step of undo."""
        change = self.change
        return isinstance(change, Joining) or bool(
            isinstance(change, SheetImport) and change.part_of
        )
