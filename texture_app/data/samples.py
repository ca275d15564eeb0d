"""The types that name images: what the rest of the program knows of a user's files."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

Box = tuple[int, int, int, int]  # left, top, right, bottom, in the upright image's pixels


@dataclass(frozen=True)
class Depth:
    """The values taken for black and white in a deep image whose file does not state them."""

    scanner: str  # what the file says of how it was made
    black: float
    white: float
    certain: bool = False  # whether its own values prove it
    borrowed: bool = False  # from brighter images of the same scanner
    own: tuple[float, float] | None = None  # if so, the black and white that it shows alone


@dataclass(frozen=True)
class Outline:
    """Where a leaf lies on its page."""

    box: Box
    mask: str = field(repr=False)  # over `box`, as `cutouts.pack` writes it
    area: float  # in pixels of the page
    heading: float  # from its base to its tip, in degrees clockwise from the right
    stalked: bool = True  # if not, a roundish leaf's heading is only the way that it lay


@dataclass(frozen=True)
class Sample:
    """One picture to learn from or to name: a file, a page of one, a leaf on it, or a window."""

    path: Path
    name: str  # relative to the collection's folder, with forward slashes, in NFC
    digest: str  # of the file's bytes
    specimen: str  # unique within the collection
    size: tuple[int, int]  # of the whole upright page
    label: str | None = None
    dpi: float | None = None
    grey: bool = False
    page: int | None = None  # from 1, in files of several pages
    leaf: int | None = None  # from 1, for cut-outs and windows
    box: Box | None = None
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)  # from a label sheet
    side: int | None = None  # of a cut-out, or of a window that was cut at another resolution
    bounds: Box | None = None  # of the whole leaf that this was cut from
    outline: Outline | None = None  # set for a cut-out
    blade_windows: tuple[Box, ...] = ()  # shown beside a cut-out
    pixels: str = ""  # a digest of the decoded page, which new keywords or tags do not change
    former_ids: tuple[str, ...] = ()  # a composite's channels, which format 1 took for pages
    depth: Depth | None = None
    tone: tuple[int, int, int] | None = None  # the page's median colour, which shows its light

    @property
    def extent(self) -> tuple[int, int]:
        """The width and height of these pixels."""
        if self.side:
            return self.side, self.side
        left, top, right, bottom = self.box or (0, 0, *self.size)
        return right - left, bottom - top

    @property
    def image_id(self) -> str:
        """Names the page by its content, so that it outlives a move or a new name."""
        return f"{self.digest}-p{self.page}" if self.page else self.digest

    @property
    def key(self) -> str:
        """Names these very pixels. Safe as a file name."""
        resized = f"-to{self.side}" if self.side else ""
        depth = self.depth
        scaled = f"-of{depth.black:.0f}to{depth.white:.0f}" if depth and depth.borrowed else ""
        cut_out = ""
        if self.outline:
            shown = f"{self.outline.mask}{self.outline.heading}{self.blade_windows}"
            cut_out = f"-leaf{zlib.crc32(shown.encode()):x}"
        return "-".join([self.image_id, *map(str, self.box or ())]) + resized + scaled + cut_out

    @property
    def whole_page(self) -> "Sample":
        """The page that this was cut from."""
        alone = self.specimen == f"{self.name} leaf {self.leaf}"
        uncut = replace(self, leaf=None, box=None, side=None, bounds=None, outline=None)
        return replace(uncut, blade_windows=(), specimen=self.name if alone else self.specimen)


def are_cut_out(samples: Sequence[Sample]) -> bool:
    """Whether most of them are."""
    return 2 * sum(bool(sample.outline) for sample in samples) > len(samples)


@dataclass(frozen=True)
class Skipped:
    file: str
    reason: str


@dataclass(frozen=True, repr=False)
class Collection:
    root: Path
    samples: tuple[Sample, ...]
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()  # plain sentences, such as how the specimens were found
    synthetic: bool = False
    rows_without_image: tuple[str, ...] = ()  # the label sheet's file names that match nothing
    images_without_row: tuple[str, ...] = ()
    options: Mapping[str, str] = field(default_factory=dict, compare=False)  # it was opened with

    def __repr__(self) -> str:
        counts = f"{len(self.samples):,} images, {len(self.classes):,} classes"
        return f"<Collection {self.root.name}: {counts}, {len(self.specimens):,} specimens>"

    @property
    def labelled(self) -> tuple[Sample, ...]:
        return tuple(sample for sample in self.samples if sample.label is not None)

    @property
    def unit(self) -> str:
        """What a message calls one of the samples."""
        if any(sample.outline for sample in self.samples):
            return "leaf"
        return "window" if any(sample.leaf for sample in self.samples) else "image"

    @property
    def classes(self) -> dict[str, int]:
        """Images by label, in name order."""
        return dict(sorted(Counter(s.label for s in self.samples if s.label is not None).items()))

    @property
    def specimens(self) -> dict[str, list[int]]:
        """The positions in `samples` of each specimen's images."""
        members: dict[str, list[int]] = {}
        for position, sample in enumerate(self.samples):
            members.setdefault(sample.specimen, []).append(position)
        return members


@dataclass(frozen=True)
class Split:
    """Positions in a sequence of samples."""

    train: tuple[int, ...]
    test: tuple[int, ...]
