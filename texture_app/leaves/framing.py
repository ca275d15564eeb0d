"""Whether pages are read whole, as cut-out leaves or as windows, in training and afterwards."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import prod, sqrt
from pathlib import Path
from statistics import median

from texture_app.data.depth import on_one_scale, on_scale, scales_of
from texture_app.data.images import UnreadableImage, keep_cutouts
from texture_app.data.naming import counted, listed
from texture_app.data.samples import Box, Collection, Sample, Skipped
from texture_app.errors import UserError
from texture_app.labels.labelled import name_leaves
from texture_app.leaves.pictures import (
    CUT_ALL_OVER,
    READ_WHOLE,
    WINDOWS_ACROSS,
    Pictures,
    chosen_part,
    cut_out,
    cut_windows,
    with_blade_windows,
)
from texture_app.leaves.profile import (
    ScanProfile,
    differences,
    has_other_dpi,
    tone_spans,
    usual_dpi,
)
from texture_app.leaves.sheet import (
    FINDING,
    LARGEST_READY_CUT,
    lie_on_a_ground,
    survey,
    survey_ahead,
)
from texture_app.leaves.windows import SMALLEST_WINDOW, Windows
from texture_app.progress import SILENT, Progress
from texture_app.recipes import RECIPES, Recipe

Regions = Mapping[str, Box]  # chosen by hand, by `image_id`

_ENOUGH_LABELLED = 6
_SLOW_TO_DECODE = 2_000_000  # pixels
_FINE_LEAF = 64 * WINDOWS_ACROSS  # the root of its area; a smaller one's outline shows it all


def as_seen(
    collection: Collection,
    recipe: Recipe = RECIPES["default"],
    regions: Regions | None = None,
    progress: Progress = SILENT,
) -> Collection:
    """The collection as this recipe reads it: with whole leaves cut out, or as it is.

    Windows stay as they are. Pages that have joined some cut-outs are cut out too.
    """
    samples = collection.samples
    has_cutouts = any(sample.outline for sample in samples)
    if not recipe.cut_out:
        return _uncut(collection) if has_cutouts else collection
    if "windows" in collection.options or any(s.leaf and not s.outline for s in samples):
        return collection
    if not (has_cutouts or _shows_whole_leaves(collection, progress.part(0, 0.05))):
        return collection
    survey_ahead(
        [page for page in samples if not page.box], progress.part(0.05, 0.95), _keep_leaves
    )
    cut, close_ups = _cut_pages(
        collection,
        lambda one: Pictures([[one]]) if one.outline else cut_out(one, ScanProfile()),
        regions,
        progress.part(0.95, 1),
    )
    profile = _profile_for_cutting(cut.labelled or cut.samples)
    cut = replace(cut, samples=tuple(with_blade_windows(one, profile) for one in cut.samples))
    if cut.samples == samples:
        return collection
    if not cut.samples:
        raise UserError(
            f"No leaf was found in any image of {collection.root.name}, only bare ground. To "
            "learn from the images as they are, set cut_out=false."
        )
    notes = [cutting_note(cut.samples)]
    if len(cut.specimens) > len(collection.specimens):
        notes.append(
            f"Loose leaves on one page are a specimen each, which makes {len(cut.specimens):,}."
        )
    if close_ups:
        notes.append(f"Read whole, for want of a plain background: {listed(close_ups)}.")
    if lost := _lost_species(collection, cut):
        notes.append(f"No leaf was found in any image of {lost}. Choose their regions by hand.")
    return replace(cut, notes=tuple(dict.fromkeys((*cut.notes, *notes))))


def cutting_note(samples: Sequence[Sample]) -> str:
    leaves = _leaves(sum(bool(sample.outline) for sample in samples))
    beside = ", each with windows from inside its blade" * any(s.blade_windows for s in samples)
    return f"Cut out {leaves}{beside}, so that nothing is learnt from the ground."


def as_seen_alone(part: Collection, recipe: Recipe, progress: Progress = SILENT) -> Collection:
    """Part of a collection as if it had been opened by itself: the other images have no say in
    its depth, in whether it is cut out, or in the windows beside its leaves."""
    part = replace(part, samples=tuple(on_one_scale(part.samples)))
    is_cut = recipe.cut_out and any(sample.outline for sample in part.samples)
    if is_cut and not _shows_whole_leaves(part, progress.part(0, 0)):
        return _uncut(part)
    return as_seen(part, recipe, progress=progress)


def cut_collection(
    collection: Collection,
    windows: Windows,
    regions: Regions | None = None,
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
    dpi = usual_dpi(collection.labelled or collection.samples)
    survey_ahead(
        [s for s in collection.samples if max(s.size) > 2 * windows.size], progress.part(0, 0.8)
    )
    cut, close_ups = _cut_pages(
        collection, lambda page: cut_windows(page, windows, dpi), regions, progress.part(0.8, 1)
    )
    whole = [sample.name for sample in cut.samples if not sample.leaf]
    leaves = len({(one.name, one.page, one.leaf) for one in cut.samples if one.leaf})
    notes = [
        f"Cut {counted(len(cut.samples) - len(whole), 'window')} of {windows.size} px from "
        f"{_leaves(leaves)}. A leaf's windows stay together as one specimen."
    ]
    if whole:
        notes.append(f"Used whole, being hardly larger than a window: {listed(whole)}.")
    if close_ups:
        notes.append(f"Cut all over, for want of a plain background: {listed(close_ups)}.")
    if lost := _lost_species(collection, cut):
        notes.append(f"No window fits any leaf of {lost}. Choose smaller windows.")
    options = {"windows": str(windows.size), "window-count": str(windows.count)}
    return replace(cut, notes=(*cut.notes, *notes), options={**cut.options, **options})


def scan_profile(samples: Sequence[Sample]) -> ScanProfile:
    """Small squares of one size count as ready-cut windows, unless they show whole leaves."""
    dpi = usual_dpi(samples)
    from_pages = 2 * sum(bool(sample.leaf) for sample in samples) > len(samples)
    whole = ScanProfile(
        dpi=dpi,
        grey=2 * sum(sample.grey for sample in samples) > len(samples),
        from_pages=from_pages,
        tones=tone_spans(samples),
        scales=scales_of(samples),
    )
    if sizes := [sqrt(sample.outline.area) for sample in samples if sample.outline]:
        return replace(
            whole,
            cut_out=True,
            blade_windows=any(sample.blade_windows for sample in samples),
            leaf_size=median(sizes),
            leaf_sizes=(min(sizes), max(sizes)),
        )
    if not samples:
        return whole
    alike = [sample for sample in samples if sample.dpi == dpi]
    (width, height), number = Counter(sample.extent for sample in alike).most_common(1)[0]
    ready_cut = width == height <= LARGEST_READY_CUT and number >= 0.8 * len(alike)
    if from_pages or (ready_cut and not lie_on_a_ground(samples)):
        return replace(whole, windows=True, size=width)
    return whole


def frame(
    sample: Sample, profile: ScanProfile, count: int = Windows.count, region: Box | None = None
) -> Pictures:
    """What to show a model of one page, or of the `region` of it that was chosen by hand."""
    sample = on_scale(sample, profile.scales)
    notes, page = differences(sample, profile), chosen_part(sample, region)
    if profile.cut_out:
        pictures = cut_out(page, profile)
    elif profile.windows and profile.size:
        windows = Windows(max(profile.size, SMALLEST_WINDOW), count)
        pictures = cut_windows(page, windows, profile.dpi)
        if any(window.leaf for leaf in pictures.leaves for window in leaf):
            notes += _scale_note(sample, profile)
    else:
        pictures = Pictures([[page]])
    return replace(pictures, notes=notes + pictures.notes) if pictures.leaves else pictures


def pictures_of(sample: Sample, profile: ScanProfile) -> Pictures:
    """What to show a model of one sample of a collection, however that was cut.

    A sheet of loose leaves has no one answer, and so gives nothing.
    """
    if sample.outline and profile.cut_out:
        return Pictures([[with_blade_windows(sample, profile)]])
    if sample.leaf and not sample.outline and profile.windows:
        scale = sample.dpi / profile.dpi if sample.dpi and profile.dpi else 1
        if abs(sample.extent[0] - (profile.size or 0) * scale) <= 1:
            return Pictures([[sample]])
    is_one_of_several = bool(sample.leaf) and len(survey(sample.whole_page).leaves) > 1
    region = sample.bounds if is_one_of_several else None if sample.leaf else sample.box
    found = frame(sample.whole_page, profile, region=region)
    pictures = [picture for leaf in found.leaves for picture in leaf]
    is_one = len(found.leaves) == 1 or found.one_plant or is_one_of_several
    return Pictures([pictures] if pictures and is_one else [], found.notes)


def cutting_profile(samples: Sequence[Sample], recipe: Recipe) -> ScanProfile:
    """How this recipe would cut these images out, for `one_picture_each`."""
    seen = as_seen(Collection(Path(), tuple(samples)), recipe).samples
    return scan_profile(seen) if any(sample.outline for sample in seen) else ScanProfile()


def one_picture_each(samples: Sequence[Sample], profile: ScanProfile) -> list[Sample]:
    """For tables with a row an image: its largest leaf, where the profile cuts leaves out."""
    samples = [on_scale(sample, profile.scales) for sample in samples]
    if not profile.cut_out:
        return [sample.whole_page if sample.outline else sample for sample in samples]
    survey_ahead([sample for sample in samples if not sample.box], SILENT)

    def largest(sample: Sample) -> Sample:
        leaves = [[sample]] if sample.leaf else cut_out(sample, profile).leaves or [[sample]]
        return max((leaf for (leaf,) in leaves), key=lambda s: s.outline.area if s.outline else 0)

    return [with_blade_windows(largest(sample), profile) for sample in samples]


def _shows_whole_leaves(collection: Collection, progress: Progress) -> bool:
    def pages(samples: Sequence[Sample]) -> list[Sample]:
        by_place = {(sample.name, sample.page): sample for sample in samples}
        return [one.whole_page if one.box else one for one in by_place.values()]

    # Unlabelled images may be of anything, so they decide only while there are few others.
    labelled = pages(collection.labelled)
    judged = labelled if len(labelled) >= _ENOUGH_LABELLED else pages(collection.samples)
    return lie_on_a_ground(judged, progress, _keep_leaves)


def _keep_leaves(page: Sample) -> None:
    """Cut a large page's leaves out while it is decoded, with the likeliest blade windows."""
    if prod(page.size) > _SLOW_TO_DECODE:
        pictures = cut_out(page, ScanProfile(dpi=page.dpi, blade_windows=True))
        keep_cutouts([leaf for (leaf,) in pictures.leaves if leaf.outline])


def _cut_pages(
    collection: Collection,
    cut: Callable[[Sample], Pictures],
    regions: Regions | None,
    progress: Progress,
) -> tuple[Collection, list[str]]:
    """What `cut` makes of each page, and the names of the pages that have no ground."""
    sharing = Counter(sample.specimen for sample in collection.samples)
    samples: list[Sample] = []
    skipped, close_ups = list(collection.skipped), []
    for page in progress.each(collection.samples, FINDING):
        try:
            region = None if page.box else (regions or {}).get(page.image_id)
            pictures = cut(chosen_part(page, region))
        except UnreadableImage as error:
            skipped.append(Skipped(page.name, error.reason))
            continue
        for note in pictures.notes:
            if note in (READ_WHOLE, CUT_ALL_OVER):
                close_ups.append(page.name)
            else:
                skipped.append(Skipped(page.name, f"Page {page.page}: " * bool(page.page) + note))
        # A specimen that the user named stays whole; a sheet of loose leaves is several.
        unnamed = page.specimen == page.name and sharing[page.name] == 1
        apart = unnamed and len(pictures.leaves) > 1 and not pictures.one_plant
        samples += [
            replace(picture, specimen=f"{page.specimen} leaf {picture.leaf}") if apart else picture
            for leaf in pictures.leaves
            for picture in leaf
        ]
    cut_up = replace(collection, samples=tuple(samples), skipped=tuple(skipped))
    return name_leaves(cut_up), close_ups


def _profile_for_cutting(samples: Sequence[Sample]) -> ScanProfile:
    sizes = [sqrt(sample.outline.area) for sample in samples if sample.outline]
    typical = median(sizes or [0])
    return ScanProfile(
        dpi=usual_dpi(samples), blade_windows=typical > _FINE_LEAF, leaf_size=typical
    )


def _uncut(collection: Collection) -> Collection:
    """Pages in place of cut-outs. A sheet whose leaves have several names gets none."""
    by_page = defaultdict(list)
    for sample in collection.samples:
        by_page[sample.name, sample.page].append(sample)
    pages = (
        replace(own[0].whole_page, label=own[0].label if len({s.label for s in own}) == 1 else None)
        for own in by_page.values()
    )
    return replace(collection, samples=tuple(pages))


def _lost_species(pages: Collection, cut: Collection) -> str:
    lost = sorted(set(pages.classes) - set(cut.classes))
    return listed(lost) if lost else ""


def _leaves(count: int) -> str:
    return f"{count:,} {'leaf' if count == 1 else 'leaves'}"


def _scale_note(sample: Sample, profile: ScanProfile) -> tuple[str, ...]:
    if sample.dpi and profile.dpi:
        return ("Windows were cut at the training scale.",) * has_other_dpi(sample, profile)
    unknown = "this image" if profile.dpi else "the training images"
    return (f"The resolution of {unknown} is not known, so windows were cut pixel for pixel.",)
