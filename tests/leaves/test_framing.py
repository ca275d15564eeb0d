from dataclasses import replace

import pytest
from PIL import Image

from texture_app.data.demo import draw_window
from texture_app.data.images import read_samples
from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.leaves.framing import (
    Pictures,
    ScanProfile,
    Windows,
    cut_collection,
    frame,
    scan_profile,
)

LARGE, OTHER, TINY = (190, 250, 400, 220, 70), (500, 230, 360, 170, 100), (660, 460, 50, 26, 0)
WINDOW_MODEL = ScanProfile(windows=True, size=48, dpi=600)


@pytest.fixture
def scan(draw_scan, save_sample):
    def scan(*leaves, name="scan.png", **options):
        return replace(save_sample(draw_scan(*leaves)[0], name, **options), label="oak")

    return scan


def collection_of(*samples):
    return Collection(samples[0].path.parent, samples)


def framing_of(samples):
    return replace(scan_profile(samples), tones=(), from_pages=False)


def sides(windows):
    return {(w.box[2] - w.box[0], w.box[3] - w.box[1]) for w in windows}


def test_each_leaf_becomes_a_specimen_and_small_ones_are_reported(scan):
    cut = cut_collection(collection_of(scan(LARGE, OTHER, TINY)), Windows(48, 5))
    assert {name: len(at) for name, at in cut.specimens.items()} == {
        "scan.png leaf 1": 5,
        "scan.png leaf 2": 5,
    }
    assert cut.classes == {"oak": 10} and sides(cut.samples) == {(48, 48)}
    [skipped] = cut.skipped
    assert skipped.reason.startswith("Leaf 3 is too small for a window of 48 px")
    assert framing_of(cut.samples) == ScanProfile(windows=True, size=48)


def test_a_named_specimen_stays_whole(scan):
    page = replace(scan(LARGE, OTHER), specimen="tree 7")
    assert list(cut_collection(collection_of(page), Windows(48, 2)).specimens) == ["tree 7"]


def test_mixed_resolutions_are_cut_to_one_scale(scan):
    pages = [scan(LARGE, name=f"{n}.png", dpi=(d, d)) for n, d in enumerate([300, 600, 600])]
    cut = cut_collection(collection_of(*pages), Windows(64, 1))
    assert [sides([window]) for window in cut.samples] == [{(32, 32)}, {(64, 64)}, {(64, 64)}]
    assert [image.size for image in read_samples(cut.samples)] == [(64, 64)] * 3
    assert framing_of(cut.samples) == ScanProfile(windows=True, size=64, dpi=600)


def test_one_small_picture_is_used_whole_and_the_rest_stay_windows(scan, draw_scan, save_sample):
    small = save_sample(draw_scan(LARGE, equipment=False)[0].resize((90, 72)), "small.png")
    cut = cut_collection(collection_of(scan(LARGE), small), Windows(64, 3))
    assert cut.notes[0].startswith("Cut 3 windows of 64 px from 1 leaf.")
    assert cut.notes[1] == "Used whole, being hardly larger than a window: small.png."
    assert framing_of(cut.samples) == ScanProfile(windows=True, size=64)


def test_a_region_chosen_by_hand(scan):
    page = scan(LARGE, OTHER)
    cut = cut_collection(collection_of(page), Windows(32, 4), {page.image_id: (700, 250, 400, -9)})
    assert len(cut.samples) == 4
    assert all(w.box[0] >= 400 and w.box[3] <= 250 for w in cut.samples)
    assert frame(page, ScanProfile(), region=(0, 0, 90, 9000)).leaves[0][0].box == (0, 0, 90, 640)
    with pytest.raises(UserError, match="holds no part"):
        frame(page, WINDOW_MODEL, region=(900, 0, 950, 50))


def test_ready_cut_windows_are_told_from_photos_and_small_whole_leaves(draw_scan, save_sample):
    window = save_sample(draw_window(0, 0, 0), "window.png", dpi=(1200, 1200))
    photo = save_sample(draw_window(0, 0, 0).crop((0, 0, 96, 128)).convert("L"), "photo.png")
    leaf = save_sample(draw_scan(LARGE, equipment=False)[0].resize((224, 224)), "leaf.png")
    assert framing_of([window]) == ScanProfile(windows=True, size=128, dpi=1200)
    assert framing_of([photo]) == ScanProfile(grey=True)
    assert framing_of([leaf]) == ScanProfile()


def test_sizes_alone_decide_that_an_image_is_used_whole(save_sample):
    window = save_sample(draw_window(0, 0, 0, 60))
    window.path.unlink()
    assert frame(window, WINDOW_MODEL) == Pictures([[window]])
    photo = replace(window, size=(4000, 3000))
    assert frame(photo, ScanProfile()) == Pictures([[photo]])


@pytest.mark.parametrize(
    ("dpi", "side", "words"), [(600, 48, ""), (300, 24, "300 dpi"), (72, 48, "pixel for pixel")]
)
def test_a_sheet_is_cut_at_the_training_scale(scan, dpi, side, words):
    framed = frame(scan(LARGE, OTHER, dpi=(dpi, dpi)), WINDOW_MODEL, count=3)
    assert [[window.leaf for window in leaf] for leaf in framed.leaves] == [[1] * 3, [2] * 3]
    assert sides(framed.leaves[0]) == {(side, side)}
    assert words in " ".join(framed.notes) and bool(framed.notes) == bool(words)


def test_a_difference_in_colour_mode_is_stated(save_sample):
    [note] = frame(save_sample(draw_window(0, 0, 0, 48).convert("L")), WINDOW_MODEL).notes
    assert note == "This image is grey, but the model learnt from colour images."


def test_a_large_close_up_is_cut_not_squashed(save_sample):
    [windows] = frame(save_sample(draw_window(0, 0, 0, 200)), WINDOW_MODEL, count=9).leaves
    assert len(windows) == 9 and sides(windows) == {(48, 48)}


def test_a_sheet_with_nothing_to_cut_gives_a_note(scan, save_sample):
    blank = save_sample(Image.new("RGB", (600, 800), "white"), "blank.png")
    for page, words in [(blank, "No leaf"), (scan(TINY), "too small")]:
        framed = frame(page, WINDOW_MODEL)
        assert framed.leaves == [] and words in framed.notes[0]


def test_impossible_windows_are_refused():
    with pytest.raises(UserError, match="16 px or more"):
        Windows(size=0)
