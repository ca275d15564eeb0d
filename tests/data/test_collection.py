import os
import shutil
import unicodedata
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from texture_app.data import archives, catalogue, contents
from texture_app.data.collection import read_collection
from texture_app.data.demo import demo_folder, draw_window
from texture_app.data.folders import clean_path, find_images
from texture_app.data.readiness import readiness_notes, require_trainable
from texture_app.errors import Cancelled, UserError
from texture_app.progress import Progress

# By file: its label and its specimen, where that is not the file itself.
LAYOUTS = {
    "class folders": {"oak/IMG_6348.JPG": ("oak", None), "elm/IMG_6349.JPG": ("elm", None)},
    "specimen folders": {
        "oak/leaf1/a.png": ("oak", "oak/leaf1"),
        "oak/leaf1/b.png": ("oak", "oak/leaf1"),
        "elm/leaf1/a.png": ("elm", "elm/leaf1"),
    },
    "window names": {
        "c01_001_a_w01.png": ("c01", "c01_001"),
        "c01_001_b_w02.png": ("c01", "c01_001"),
        "Acer_rubrum_001_w01.png": ("Acer_rubrum", "Acer_rubrum_001"),
        "IMG_6348.JPG": (None, None),
        "IMG_6348_w01.png": (None, "IMG_6348"),
        "fabric_moderate_001_new.jpg": (None, None),
        "unlabelled/c01_002_a_w01.png": (None, "c01_002"),
    },
    "window names in a wrapper": {
        "1200tex/c01_001_a_w01.png": ("c01", "c01_001"),
        "1200tex/c02_001_a_w01.png": ("c02", "c02_001"),
    },
    "window names in class folders": {
        "oak/c01_001_a_w01.png": ("oak", "c01_001"),
        "elm/c02_001_a_w01.png": ("elm", "c02_001"),
        "c03_001_a_w01.png": (None, "c03_001"),
    },
    "numbering that starts again": {
        "oak/leaf_1_w1.png": ("oak", "oak/leaf_1"),
        "elm/leaf_1_w1.png": ("elm", "elm/leaf_1"),
    },
    "wrapper, train and test": {
        "cover.png": (None, None),
        "set/train/oak/1.png": ("oak", None),
        "set/train/elm/1.png": ("elm", None),
        "set/train/elm/2.png": ("elm", None),
        "set/test/Elm/1.png": ("elm", None),
        "set/test/1.png": (None, None),
        "set/_Unlabeled/box/1.png": (None, None),
    },
    "one class": {"oak/1.png": ("oak", None), "oak/2.png": ("oak", None)},
    "one class of specimens": {
        "oak/tree 1/a.png": ("oak", "oak/tree 1"),
        "oak/tree 2/a.png": ("oak", "oak/tree 2"),
    },
    "KTH-TIPS2-b": {
        "KTH-TIPS2-b/cork/sample_a/16a-scale_2_im_1_col.png": ("cork", "cork/sample_a"),
        "KTH-TIPS2-b/wool/sample_a/22a-scale_2_im_1_col.png": ("wool", "wool/sample_a"),
    },
    "UIUC in parts": {
        "T01-T05/T01_bark1/T01_01.jpg": ("T01_bark1", None),
        "T06-T10/T06_wood3/T06_01.jpg": ("T06_wood3", None),
    },
    "UIUC flat": {"T01_01.jpg": ("T01", None), "T02_01.jpg": ("T02", None)},
    "UMD": {"1/1.jpg": ("1", None), "2/1.jpg": ("2", None)},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(make_folder, layout):
    collection = read_collection(make_folder(*LAYOUTS[layout]))
    assert {s.name: (s.label, s.specimen) for s in collection.samples} == {
        name: (label, specimen or name) for name, (label, specimen) in LAYOUTS[layout].items()
    }


def test_masks_are_no_class(make_folder):
    names = [f"FMD/{kind}/{c}/{c}_001.jpg" for kind in ("image", "mask") for c in ("glass", "wood")]
    collection = read_collection(make_folder(*names))
    assert collection.classes == {"glass": 1, "wood": 1}
    assert "Left out 2 files in mask folders." in collection.notes


def test_notes_say_how_specimens_were_found(make_folder):
    folder = make_folder("oak/a/1.png", "oak/a/2.png", "elm/e_1_w1.png", "elm/x.png")
    assert read_collection(folder).notes[:2] == (
        "Found 2 classes, from folder names.",
        "Found 3 specimens, 1 from file names, 1 by taking each file as its own specimen, "
        "1 from sub-folders.",
    )


def test_a_pattern_gives_species_and_specimens(make_folder):
    folder = make_folder("day1/oak-1-top.png", "day2/oak-1-low.png", "day2/elm-1-top.png", "x.png")
    samples = read_collection(folder, pattern="{species}-{specimen}-*").samples
    assert [(s.label, s.specimen) for s in samples] == [
        ("oak", "oak_1"),
        ("elm", "elm_1"),
        ("oak", "oak_1"),
        (None, "x.png"),
    ]
    with pytest.raises(UserError, match="fits no file name"):
        read_collection(folder, pattern="{species}+{specimen}")


def test_a_pattern_for_specimens_alone_keeps_the_class_folders(make_folder):
    folder = make_folder("elm/1-top.png", "oak/1-low.png", "oak/1-top.png")
    samples = read_collection(folder, pattern="{specimen}-*").samples
    assert [(s.label, s.specimen) for s in samples] == [("elm", "elm/1"), *[("oak", "oak/1")] * 2]


def test_junk_is_ignored_and_other_losses_are_listed(make_folder):
    junk = ["oak/._1.png", "__MACOSX/oak/1.png", ".git/1.png", "oak/Thumbs.db", ".DS_Store"]
    folder = make_folder("oak/1.png", "oak/sheet.psd", *junk)
    (folder / "readme.txt").write_text("Collected in May")
    (folder / "oak/2.png").touch()
    before = sorted(folder.rglob("*"))
    collection = read_collection(folder)
    assert [s.name for s in collection.samples] == ["oak/1.png"]
    assert [s.file for s in collection.skipped] == ["oak/sheet.psd", "oak/2.png"]
    assert sorted(folder.rglob("*")) == before


def test_accents_in_either_form_are_one_class(make_folder):
    folder = make_folder("train/Ipê/1.png", unicodedata.normalize("NFD", "test/Ipê/2.png"))
    collection = read_collection(folder)
    assert collection.classes == {"Ipê": 2}
    assert collection.samples[0].name == "test/Ipê/2.png"


@pytest.mark.skipif(os.name == "nt", reason="making links needs a privilege")
def test_links_are_followed_once(make_folder, tmp_path):
    folder = make_folder("oak/1.png", "elm/1.png")
    (folder / "elm").rename(tmp_path / "elsewhere")
    links = {"elm": tmp_path / "elsewhere", "alias": "oak", "oak/up": "..", "oak/out": "../.."}
    for name, target in (links | {"self": "self", "gone.png": "nowhere"}).items():
        (folder / name).symlink_to(target)
    collection = read_collection(folder)
    assert collection.classes == {"elm": 1, "oak": 1}
    assert [s.file for s in collection.skipped] == ["gone.png", "self"]


def test_pasted_paths(make_folder, monkeypatch):
    folder = make_folder("my leaves/1.png") / "my leaves"
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(folder.parent))
    for text in (f' "{folder}" \n', f"'{folder}'", f"“{folder}”", "~/my leaves", folder.as_uri()):
        assert clean_path(text) == folder
    assert list(find_images(folder / "1.png")) == [folder / "1.png"]
    with pytest.raises(UserError, match="nothing at"):
        read_collection(folder / "absent")
    with pytest.raises(UserError, match="No path"):
        read_collection(" ")


def test_a_zip_opens_as_its_folder_does(make_folder, tmp_path):
    folder = make_folder("Ipê/1.png", "oak/1.png", "__MACOSX/oak/._1.png")
    archive = shutil.make_archive(tmp_path / "leaves", "zip", tmp_path, "folder")
    zipped, plain = read_collection(archive), read_collection(folder)
    assert [(s.label, s.digest) for s in zipped.samples] == [
        (s.label, s.digest) for s in plain.samples
    ]
    assert zipped.root.name == "leaves.zip"


@pytest.mark.parametrize(("system", "encoding"), [(0, "cp850"), (3, "utf-8")])
def test_accents_survive_zips_from_windows_and_macos(make_folder, tmp_path, system, encoding):
    path, name = tmp_path / "leaves.zip", "Mamão".encode(encoding)
    member = zipfile.ZipInfo("X" * len(name) + "/1.png")
    member.create_system = system
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(member, (make_folder("1.png") / "1.png").read_bytes())
    path.write_bytes(path.read_bytes().replace(b"X" * len(name), name))
    assert read_collection(path).classes == {"Mamão": 1}


def test_a_zip_writes_only_into_the_cache(make_folder, tmp_path, home):
    picture = (make_folder("1.png") / "1.png").read_bytes()
    with zipfile.ZipFile(tmp_path / "odd.zip", "w") as archive:
        for name in ("../../../up.png", "/rooted.png", "C:\\oak\\1.png"):
            archive.writestr(name, picture)
    found = list(find_images(tmp_path / "odd.zip"))
    assert [path.name for path in found] == ["1.png", "rooted.png"]
    assert all(path.is_relative_to(home.resolve()) for path in found)
    assert not list(home.rglob("up.png"))


def test_bad_zips_are_refused_with_the_cause(tmp_path, monkeypatch):
    path = tmp_path / "big.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("1.png", b"small")
        archive.filelist[0].file_size = 3 * 10**9
    with pytest.raises(UserError, match=r"unpack to 3\.0 GB, over its limit of 2 GB"):
        read_collection(path)
    monkeypatch.setattr(archives, "MAX_MEMBERS", 0)
    with pytest.raises(UserError, match="more than the limit"):
        read_collection(path)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(UserError, match="damaged or incomplete"):
        read_collection(path)


@pytest.mark.parametrize("large", [False, True])
def test_reopening_decodes_only_what_changed(tmp_path, monkeypatch, large):
    monkeypatch.setattr(contents, "HELD_WHOLE_BELOW", 0 if large else 10**6)
    for name in "ab":
        Image.new("RGB", (8, 8), "green" if name == "a" else "olive").save(tmp_path / f"{name}.bmp")
    before = read_collection(tmp_path)
    probed, probe = [], catalogue.probe
    monkeypatch.setattr(catalogue, "probe", lambda p, name: probed.append(name) or probe(p, name))
    assert read_collection(tmp_path) == before and probed == []

    status = (tmp_path / "b.bmp").stat()
    Image.new("RGB", (8, 8), "red").save(tmp_path / "b.bmp")
    os.utime(tmp_path / "b.bmp", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert read_collection(tmp_path).samples[1].digest != before.samples[1].digest
    assert probed == ["b.bmp"]


def test_a_damaged_catalogue_is_made_again(make_folder, home):
    folder = make_folder("oak/1.png")
    before = read_collection(folder)
    for index in home.glob("cache/catalogues/*"):
        index.write_bytes(index.read_bytes().replace(b" 12,", b" 99,"))
    assert read_collection(folder) == before


def test_opening_can_be_cancelled(make_folder):
    def stop(stage, fraction):
        if fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        read_collection(make_folder("1.png"), progress=Progress(stop))


@pytest.mark.parametrize(
    ("names", "words", "trainable"),
    [
        ([], "no images", False),
        (["1.png"], "No image has a label", False),
        (["oak/1.png", "oak/2.png"], "only one class, oak", False),
        (["oak/1.png", "elm/1.png"], "Every class has only one specimen", True),
        (["oak/1.png", "oak/2.png", "elm/a/1.png", "elm/a/2.png"], "one specimen of elm", True),
    ],
)
def test_readiness_notes(make_folder, names, words, trainable):
    collection = read_collection(make_folder(*names))
    assert words in readiness_notes(collection)[0]
    if trainable:
        require_trainable(collection.labelled)
    else:
        with pytest.raises(UserError):
            require_trainable(collection.labelled)


def test_readiness_notes_names_copies_with_two_labels(make_folder):
    folder = make_folder("oak/1.png", "oak/2.png", "elm/1.png")
    shutil.copy(folder / "oak/1.png", folder / "elm/2.png")
    assert readiness_notes(read_collection(folder)) == [
        "Identical images have different labels: elm/2.png, oak/1.png. Keep the right ones."
    ]


def test_the_demo_is_synthetic_repeatable_and_mends_itself():
    demo = read_collection(demo_folder())
    assert demo.synthetic and readiness_notes(demo) == []
    assert list(demo.classes.values()) == [18] * 6 and len(demo.specimens) == 36
    assert len({s.digest for s in demo.samples}) == 108
    demo.samples[0].path.unlink()
    demo.samples[1].path.write_bytes(b"\x89PNG")
    assert read_collection(demo_folder()) == demo
    assert draw_window(5, 9, 9, size=40).size == (40, 40)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L"])
def test_webp_is_not_taken_for_damaged(tmp_path, mode):
    draw_window(0, 0, 0, 32).convert(mode).save(tmp_path / "leaf.webp")
    collection = read_collection(tmp_path)
    assert (len(collection.samples), collection.skipped) == (1, ())


@pytest.mark.parametrize(("labels", "specimens"), [("aabb", 4), ("abcd", 8)])
def test_a_sheet_shows_whether_leaf_folders_are_specimens(make_folder, tmp_path, labels, specimens):
    files = {f"leaf {n}/{side}.png": label for n, label in enumerate(labels) for side in "xy"}
    sheet = tmp_path / "labels.csv"
    sheet.write_text("\n".join(map(",".join, [("file", "label"), *files.items()])))
    assert len(read_collection(make_folder(*files), sheet).specimens) == specimens


def test_old_zips_leave_the_cache_but_those_in_use_stay(make_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(archives, "KEPT_BYTES", 0)
    zips = [shutil.make_archive(tmp_path / n, "zip", make_folder(f"{n}.png")) for n in "abc"]
    old, recent, reopened = (archives.unpack(Path(path)) for path in zips)
    for folder in (old, reopened):
        os.utime(folder, (0, 0))
    archives.unpack(Path(zips[2]))
    assert set(old.parent.iterdir()) == {recent, reopened}


def test_an_image_without_an_image_extension_is_not_lost(make_folder):
    folder = make_folder("oak/scan", "oak/scan.tif.bak")
    (folder / "oak/README").write_text("Collected in May")
    collection = read_collection(folder)
    assert [s.name for s in collection.samples] == ["oak/scan"]
    assert [s.file for s in collection.skipped] == ["oak/scan.tif.bak"]
