"""Whether pictures are used whole or as windows, in training and afterwards."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import median

from pydantic import TypeAdapter

from texture_app.cache import Cache
from texture_app.data.images import UnreadableImage, read_image
from texture_app.data.naming import counted, listed
from texture_app.data.samples import Box, Collection, Sample, Skipped
from texture_app.errors import UserError
from texture_app.leaves.finding import (
    Leaf,
    close_up,
    filled_with_leaf,
    find_leaves,
    leaves_on_sheet,
)
from texture_app.progress import SILENT, Progress

_SMALLEST_WINDOW = 16
_LARGEST_READY_CUT = 512
_STILL_ONE_WINDOW = 1.5  # times a window's side
_SAME_DPI = 1.05
_LOOKED_AT = 5
_NO_SHEET = "No plain background was found, so windows were cut from all over the image."
_WORTHWHILE_WINDOWS = 24  # room on a leaf; with less, its whole image shows the same detail
_CUTS = Cache("cuts", 10**8)
_Cut = tuple[dict[int, list[Box]], list[str]]  # the windows of each leaf, and notes
_CUT_FORMAT = TypeAdapter(_Cut)


@dataclass(frozen=True)
class Windows:
    size: int = 128
    count: int = 12  # on a leaf, at most

    def __post_init__(self) -> None:
        if self.size < _SMALLEST_WINDOW or self.count < 1:
            raise UserError(
                f"Cannot cut {self.count} windows of {self.size} px. Ask for one or more, of "
                f"{_SMALLEST_WINDOW} px or more."
            )


@dataclass(frozen=True)
class ScanProfile:
    """What a model remembers of the pictures that it learnt from."""

    windows: bool = False
    size: int | None = None  # of a window, in pixels at `dpi`
    dpi: float | None = None
    grey: bool = False


@dataclass(frozen=True)
class Pictures:
    leaves: list[list[Sample]]  # the pictures to classify, by leaf
    notes: tuple[str, ...] = ()


def has_whole_leaves(collection: Collection) -> bool:
    return bool(_typical_leaves(collection.samples))


def suggest_windows(collection: Collection) -> Windows | None:
    """Windows for whole leaves that are scanned finely enough to lose detail when shrunk."""
    windows = Windows()
    leaves = _typical_leaves(collection.samples)
    room = [len(leaf.windows(windows.size, _WORTHWHILE_WINDOWS)) for leaf in leaves]
    return windows if room and min(room) > 0 and median(room) == _WORTHWHILE_WINDOWS else None


def cut_collection(
    collection: Collection,
    windows: Windows,
    regions: Mapping[str, Box] | None = None,
    progress: Progress = SILENT,
) -> Collection:
    """Windows from inside the leaves, in place of each page.

    Pages at another resolution than most are cut so that all windows cover the same area of leaf.

    Args:
        collection: The whole pages, as `open_collection` gives them.
        windows: Their size in pixels, and how many a leaf gets at most.
        regions: The part of a page to use, as (left, top, right, bottom), by its `image_id`.
        progress: Is told how far the work is.
    """
    dpi = _usual_dpi(collection.labelled or collection.samples)
    sharing = Counter(sample.specimen for sample in collection.samples)
    samples: list[Sample] = []
    skipped = list(collection.skipped)
    leaves, close_ups = 0, []
    for page in progress.each(collection.samples, "Cutting windows"):
        try:
            cut = _cut(page, windows, dpi, (regions or {}).get(page.image_id))
        except UnreadableImage as error:
            skipped.append(Skipped(page.name, error.reason))
            continue
        where = f"Page {page.page}: " if page.page else ""
        skipped += [Skipped(page.name, where + note) for note in cut.notes if note != _NO_SHEET]
        close_ups += [page.name] * (_NO_SHEET in cut.notes)
        leaves += len(cut.leaves)
        # A specimen that the user named stays whole; a sheet of leaves is otherwise several.
        apart = len(cut.leaves) > 1 and page.specimen == page.name and sharing[page.name] == 1
        samples += [
            replace(window, specimen=f"{page.specimen} leaf {window.leaf}") if apart else window
            for leaf in cut.leaves
            for window in leaf
        ]
    whole = [sample.name for sample in samples if not sample.leaf]
    leaves -= len(whole)
    number = counted(len(samples) - len(whole), "window")
    notes = [
        f"Cut {number} of {windows.size} px from {leaves:,} "
        f"{'leaf' if leaves == 1 else 'leaves'}. A leaf's windows stay together as one specimen."
    ]
    if whole:
        notes.append(f"Used whole, being hardly larger than a window: {listed(whole)}.")
    if close_ups:
        notes.append(f"Cut all over, for want of a plain background: {listed(close_ups)}.")
    if lost := sorted(set(collection.classes) - {sample.label for sample in samples}):
        notes.append(f"No window fits any leaf of {listed(lost)}. Choose smaller windows.")
    return replace(
        collection,
        samples=tuple(samples),
        skipped=tuple(skipped),
        notes=(*collection.notes, *notes),
        options={
            **collection.options,
            "windows": str(windows.size),
            "window-count": str(windows.count),
        },
    )


def scan_profile(samples: Sequence[Sample]) -> ScanProfile:
    """Small squares of one size count as ready-cut windows, unless they show whole leaves."""
    dpi = _usual_dpi(samples)
    whole = ScanProfile(dpi=dpi, grey=2 * sum(sample.grey for sample in samples) > len(samples))
    if not samples:
        return whole
    alike = [sample for sample in samples if sample.dpi == dpi]
    (width, height), number = Counter(sample.extent for sample in alike).most_common(1)[0]
    cut_here = 2 * sum(bool(sample.leaf) for sample in samples) > len(samples)
    ready_cut = width == height <= _LARGEST_READY_CUT and number >= 0.8 * len(alike)
    if cut_here or (ready_cut and not _typical_leaves(samples)):
        return replace(whole, windows=True, size=width)
    return whole


def frame(
    sample: Sample, profile: ScanProfile, count: int = Windows.count, region: Box | None = None
) -> Pictures:
    """What to show a model of one page, or of the `region` of it that was chosen by hand."""
    notes = _differences(sample, profile)
    if not (profile.windows and profile.size):
        return Pictures(
            [[replace(sample, box=_within(sample, region)) if region else sample]], notes
        )
    cut = _cut(sample, Windows(max(profile.size, _SMALLEST_WINDOW), count), profile.dpi, region)
    if not cut.leaves:
        return cut
    if any(window.leaf for leaf in cut.leaves for window in leaf):
        notes += _scale_note(sample, profile)
    return Pictures(cut.leaves, notes + cut.notes)


def _cut(page: Sample, windows: Windows, dpi: float | None, region: Box | None) -> Pictures:
    """Windows that cover what `windows.size` pixels do at `dpi`."""
    size = max(1, round(windows.size * page.dpi / dpi)) if page.dpi and dpi else windows.size
    page = replace(page, box=_within(page, region)) if region else page
    if max(page.extent) <= _STILL_ONE_WINDOW * max(size, windows.size):
        return Pictures([[page]])
    key = {"page": page.key, "size": size, "count": windows.count}
    boxes, notes = _CUTS.remembered(
        _CUT_FORMAT, lambda: _find_boxes(page, size, windows.count), **key
    )
    side = None if size == windows.size else windows.size
    leaves = [[replace(page, leaf=n, box=box, side=side) for box in boxes[n]] for n in boxes]
    return Pictures(leaves, tuple(notes))


def _find_boxes(page: Sample, size: int, count: int) -> _Cut:
    notes = []
    image = read_image(page.path, page.page)
    leaves = leaves_on_sheet(image)
    if page.box:
        # The user's choice holds even where no leaf is recognised in it.
        leaves = [part for leaf in leaves or [] if (part := leaf.within(page.box))]
        leaves = leaves or [filled_with_leaf(page.box)]
    elif leaves is None:
        leaves = [close_up(image)]
        notes.append(_NO_SHEET)
    elif not leaves:
        return {}, ["No leaf was found. Scan it on a plain background or choose a region."]

    cuts = {number: leaf.windows(size, count) for number, leaf in enumerate(leaves, 1)}
    if small := [str(number) for number, cut in cuts.items() if not cut]:
        which = f"Leaves {listed(small, 8)} are" if small[1:] else f"Leaf {small[0]} is"
        notes = [
            f"{which if len(cuts) > 1 else 'The leaf is'} too small for a window of {size} px. "
            "Scan at a higher resolution or use smaller windows."
        ]
    return {number: boxes for number, boxes in cuts.items() if boxes}, notes


def _within(page: Sample, region: Box) -> Box:
    """A region dragged in any direction, clipped to the page."""
    left, right = sorted(min(max(round(x), 0), page.size[0]) for x in region[0::2])
    top, bottom = sorted(min(max(round(y), 0), page.size[1]) for y in region[1::2])
    if left == right or top == bottom:
        raise UserError(f"The chosen region holds no part of {page.name}. Choose it again.")
    return left, top, right, bottom


def _usual_dpi(samples: Sequence[Sample]) -> float | None:
    return Counter(sample.dpi for sample in samples).most_common(1)[0][0] if samples else None


def _other_dpi(sample: Sample, profile: ScanProfile) -> bool:
    if not (sample.dpi and profile.dpi):
        return False
    return not 1 / _SAME_DPI < sample.dpi / profile.dpi < _SAME_DPI


def _differences(sample: Sample, profile: ScanProfile) -> tuple[str, ...]:
    notes = []
    if sample.grey != profile.grey:
        own, learnt = ("grey", "colour") if sample.grey else ("in colour", "grey")
        notes.append(f"This image is {own}, but the model learnt from {learnt} images.")
    if _other_dpi(sample, profile):
        notes.append(
            f"This image is at {sample.dpi:g} dpi, but the model learnt at {profile.dpi:g} dpi."
        )
    return tuple(notes)


def _scale_note(sample: Sample, profile: ScanProfile) -> tuple[str, ...]:
    if sample.dpi and profile.dpi:
        return ("Windows were cut at the training scale.",) if _other_dpi(sample, profile) else ()
    unknown = "this image" if profile.dpi else "the training images"
    return (f"The resolution of {unknown} is not known, so windows were cut pixel for pixel.",)


def _typical_leaves(samples: Sequence[Sample]) -> list[Leaf]:
    """The largest leaf of each of a few pages; none unless most of those pages show leaves."""
    pages = [sample for sample in samples if sample.box is None]
    looked_at = pages[:: -(-len(pages) // _LOOKED_AT) or 1]
    leaves = [leaf for page in looked_at if (leaf := _largest_leaf(page))]
    return leaves if len(leaves) > 0.6 * len(looked_at) else []


@lru_cache(maxsize=2 * _LOOKED_AT)
def _largest_leaf(page: Sample) -> Leaf | None:
    try:
        leaves = find_leaves(read_image(page.path, page.page))
    except UnreadableImage:
        return None
    return max(leaves, key=lambda leaf: int(leaf.blade.sum()), default=None)
