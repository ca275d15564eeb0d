"""The pictures that one page gives: its leaves cut out, or windows from inside them."""

from dataclasses import dataclass, replace
from math import sqrt

from pydantic import TypeAdapter

from texture_app.cache import Cache
from texture_app.data.cutouts import PANEL, SIDE_WITH_WINDOWS, WINDOW_CORNERS
from texture_app.data.images import read_page
from texture_app.data.naming import listed
from texture_app.data.samples import Box, Outline, Sample
from texture_app.errors import UserError
from texture_app.leaves.profile import ScanProfile
from texture_app.leaves.sheet import survey
from texture_app.leaves.windows import Blade, Windows

NO_LEAF = "No leaf was found. Scan it on a plain background or choose a region."
READ_WHOLE = "No plain background was found, so the image was read whole."
CUT_ALL_OVER = "No plain background was found, so windows were cut from all over the image."
WINDOWS_ACROSS = 8  # a leaf's size in blade windows, where no resolution is known
_STILL_ONE_WINDOW = 1.5  # times a window's side
_CUTS = Cache("cuts", 10**8)
_BOXES = TypeAdapter(list[Box])


@dataclass(frozen=True)
class Pictures:
    leaves: list[list[Sample]]  # the pictures to classify, by leaf
    notes: tuple[str, ...] = ()
    one_plant: bool = False  # a herbarium sheet, whose leaves share a verdict


def cut_out(page: Sample, profile: ScanProfile) -> Pictures:
    """Each leaf of the page, or of its `box`."""
    sheet = survey(page)
    if not sheet.has_ground:
        return Pictures([[page]], (READ_WHOLE,))
    leaves = [
        with_blade_windows(
            replace(page, leaf=n, box=leaf.box, bounds=leaf.box, outline=leaf), profile
        )
        for n, leaf in enumerate(sheet.leaves, 1)
    ]
    return Pictures([[leaf] for leaf in leaves], () if leaves else (NO_LEAF,), sheet.one_plant)


def with_blade_windows(sample: Sample, profile: ScanProfile) -> Sample:
    """A cut-out with the windows that the profile calls for, which may be none."""
    if not sample.outline:
        return sample
    if not profile.blade_windows:
        return replace(sample, side=PANEL, blade_windows=())
    windows = _blade_windows(sample, sample.outline, profile)
    return replace(sample, side=SIDE_WITH_WINDOWS, blade_windows=windows)


def cut_windows(page: Sample, windows: Windows, dpi: float | None) -> Pictures:
    """Windows that cover what `windows.size` pixels do at `dpi`. A leaf that is too small for
    one has none."""
    size = max(1, round(windows.size * page.dpi / dpi)) if page.dpi and dpi else windows.size
    if max(page.extent) <= _STILL_ONE_WINDOW * max(size, windows.size):
        return Pictures([[page]])
    sheet = survey(page)

    def place(leaf: Outline | None) -> list[Box]:
        key = {"page": page.key, "leaf": leaf and leaf.mask, "box": leaf and leaf.box}
        return _CUTS.remembered(
            _BOXES,
            lambda: _blade(page, leaf).windows(size, windows.count),
            **key,
            size=size,
            count=windows.count,
        )

    # The user's choice of a region holds even where no leaf is recognised in it.
    if not (sheet.leaves or page.box) and sheet.has_ground:
        return Pictures([], (NO_LEAF,))
    notes = () if sheet.leaves or page.box else (CUT_ALL_OVER,)
    side = None if size == windows.size else windows.size
    leaves = []
    for number, leaf in enumerate(sheet.leaves or [None], 1):
        bounds = leaf.box if leaf else page.box or (0, 0, *page.size)
        whole = replace(page, leaf=number, bounds=bounds, side=side)
        leaves.append([replace(whole, box=box) for box in place(leaf)])
    if small := [str(number) for number, cut in enumerate(leaves, 1) if not cut]:
        which = f"Leaves {listed(small, 8)} are" if small[1:] else f"Leaf {small[0]} is"
        notes = (
            f"{which if leaves[1:] else 'The leaf is'} too small for a window of {size} px. "
            "Scan at a higher resolution or use smaller windows.",
        )
    return Pictures(leaves if leaves[1:] or leaves[0] else [], notes, sheet.one_plant)


def chosen_part(page: Sample, region: Box | None) -> Sample:
    """The page with a region that was dragged in any direction as its `box`."""
    if not region:
        return page
    left, right = sorted(min(max(round(x), 0), page.size[0]) for x in region[0::2])
    top, bottom = sorted(min(max(round(y), 0), page.size[1]) for y in region[1::2])
    if left == right or top == bottom:
        raise UserError(f"The chosen region holds no part of {page.name}. Choose it again.")
    return replace(page, box=(left, top, right, bottom))


def _blade(page: Sample, leaf: Outline | None) -> Blade:
    if leaf:
        return Blade.of(leaf)
    return Blade.filling(page.box) if page.box else Blade.close_up(read_page(page))


def _blade_windows(page: Sample, leaf: Outline, profile: ScanProfile) -> tuple[Box, ...]:
    """At the training scale where both are known; else in proportion to the leaf."""
    if profile.dpi and page.dpi:
        exact = Windows.size * page.dpi / profile.dpi
    elif profile.dpi and profile.leaf_size:
        exact = Windows.size * sqrt(leaf.area) / profile.leaf_size
    else:
        exact = sqrt(leaf.area) / WINDOWS_ACROSS
    size = max(4, round(exact))
    return tuple(
        _CUTS.remembered(
            _BOXES,
            lambda: Blade.of(leaf).fullest_windows(size, len(WINDOW_CORNERS)),
            beside=leaf.mask,
            box=leaf.box,
            size=size,
        )
    )
