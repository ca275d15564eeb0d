import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data as photographs

from texture_app import api
from texture_app.data import images as decoder
from texture_app.data.demo import draw_window
from texture_app.errors import Cancelled, UserError
from texture_app.model import classification, describer
from texture_app.model.prediction import UNCALIBRATED
from texture_app.progress import Progress
from texture_app.recipes import make_recipe

PILOSA, PARALLELA, PUNCTATA, NEW_LEAF = 2, 4, 5, 20


def answers(model, folder, images):
    for name, image in images.items():
        (folder / name).parent.mkdir(exist_ok=True)
        image.save(folder / name)
    return list(api.classify(model, folder))


def subset(collection, wanted):
    return replace(collection, samples=tuple(filter(wanted, collection.samples)))


def test_new_leaves_are_named_and_a_leafs_windows_share_a_verdict(light_model, tmp_path):
    windows = {
        f"x{species}_001_a_w0{window}.png": draw_window(species, NEW_LEAF, window)
        for species in (PILOSA, PUNCTATA)
        for window in range(3)
    }
    found = answers(light_model, tmp_path, windows)
    assert [a.specimen_label for a in found] == [a.nearest for a in found]
    assert [a.nearest for a in found] == ["pilosa"] * 3 + ["punctata"] * 3
    assert len({(a.specimen, a.specimen_label, a.specimen_confidence) for a in found}) == 2
    assert not any(a.specimen_unknown for a in found)


@pytest.mark.parametrize("fisher_only", [False, True])
@pytest.mark.parametrize("classes", [("pilosa", "punctata"), ("parallela", "pilosa", "punctata")])
def test_what_is_no_known_species_gets_no_name(
    three_species, light_recipe, tmp_path, classes, fisher_only
):
    fisher = make_recipe("fv", {"backbone": "resnet18.a1_in1k", "width": 128})
    known = subset(three_species, lambda s: s.label in classes)
    model = api.train(known, fisher if fisher_only else light_recipe)
    noise = np.random.default_rng(0).integers(256, size=(128, 128, 3), dtype=np.uint8)
    strangers = {
        "blank.png": Image.new("RGB", (128, 128), "white"),
        "green.png": Image.new("RGB", (128, 128), (72, 116, 50)),
        "blank sheet.png": Image.new("RGB", (900, 1200), "white"),
        "noise.png": Image.fromarray(noise),
        "portrait.png": Image.fromarray(photographs.astronaut()).resize((128, 128)),
        "large portrait.png": Image.fromarray(photographs.astronaut()),
    }
    if not fisher_only:  # Fisher vectors alone do not tell this one from pilosa without its hairs
        strangers["other species.png"] = draw_window(0, 0, 0)
    found = answers(model, tmp_path, strangers)
    assert len(found) >= len(strangers)
    assert [a.file for a in found if not a.unknown] == []
    nothing = dict.fromkeys(("label", "confidence", "specimen_label", "second_confidence"))
    for answer in found:
        assert (answer.label, answer.confidence, answer.specimen_confidence) == (None, None, None)
        assert answer.row().items() >= nothing.items()
        assert answer.row()["nearest"] in (classes if answer.votes else [None])
    assert not next(a for a in found if a.file.endswith("blank sheet.png")).nearest


def test_one_specimen_a_class_is_uncalibrated_and_says_so(three_species, light_recipe, tmp_path):
    model = api.train(subset(three_species, lambda s: "leaf 1" in s.name), light_recipe)
    (answer,) = answers(model, tmp_path, {"new.png": draw_window(PILOSA, NEW_LEAF, 0)})
    assert answer.label == "pilosa"
    assert UNCALIBRATED in answer.notes


@pytest.fixture
def sheet():
    sheet, blade = Image.new("RGB", (1000, 560), "white"), Image.new("L", (400, 400))
    ImageDraw.Draw(blade).ellipse((0, 0, 400, 400), 255)
    for left, species in ((50, PILOSA), (540, PARALLELA)):
        sheet.paste(draw_window(species, 0, 9, 400), (left, 80), blade)
    return sheet


def test_a_sheet_is_cut_and_each_leaf_gets_its_own_verdict(light_model, sheet, tmp_path):
    found = answers(light_model, tmp_path, {"sheet.png": sheet})
    assert [(a.leaf, a.label) for a in found] == [(1, "pilosa"), (2, "parallela")]
    assert all(vote.window.extent == (128, 128) for a in found for vote in a.votes)
    assert "pixel for pixel" in found[0].row()["notes"]


def test_the_same_picture_gives_the_same_answer_in_any_form(light_model, tmp_path):
    image = draw_window(PUNCTATA, NEW_LEAF, 0)
    exif = Image.Exif()
    exif[0x0112] = 6
    image.rotate(90).save(tmp_path / "turned.png", exif=exif)
    image.save(tmp_path / "wrong.JPG", "BMP")
    image.save(tmp_path / "pages.tif", save_all=True, append_images=[image])
    (tmp_path / "empty.png").touch()
    rows = [answer.row() for answer in answers(light_model, tmp_path, {"clean.png": image})]
    good = [row for row in rows if "error" not in row]
    assert [set(row) for row in rows if row not in good] == [{"file", "error"}]
    assert sorted(row.get("page", 0) for row in good) == [0, 0, 0, 1, 2]
    assert {row["label"] for row in good} == {"punctata"}
    assert np.ptp([row["confidence"] for row in good]) < 0.005


def test_an_interrupted_folder_is_picked_up(light_model, three_species, tmp_path, monkeypatch):
    for number, sample in enumerate(three_species.samples[::6]):
        shutil.copy(sample.path, tmp_path / f"{'abcdefghi'[number]}.png")
    judged, judge = [], classification._judge
    monkeypatch.setattr(classification, "CHUNK_FILES", 3)
    monkeypatch.setattr(
        classification, "_judge", lambda *given: (judge(*given), judged.extend(given[1]))[0]
    )
    with pytest.raises(Cancelled):
        list(api.classify(light_model, tmp_path, progress=Progress(cancelled=lambda: judged[5:])))
    resumed = [answer.row() for answer in api.classify(light_model, tmp_path)]
    assert len(judged) == 9
    assert resumed == [answer.row() for answer in api.classify(light_model, tmp_path)]


def test_a_folder_without_images_is_an_error(light_model, tmp_path):
    with pytest.raises(UserError, match="no images"):
        list(api.classify(light_model, tmp_path))


@pytest.mark.parametrize(("given", "sizes"), [("", [3] * 6), ("leaf 2", [3])])
def test_a_folder_named_as_a_leaf_gets_a_joint_verdict(light_model, three_species, given, sizes):
    found = api.classify(light_model, three_species.root / "pilosa" / given)
    assert list(Counter(answer.specimen for answer in found).values()) == sizes


def test_files_of_one_name_in_two_folders_are_two_specimens(light_model, tmp_path):
    paths = [tmp_path / folder / "x_001_a_w01.png" for folder in "ab"]
    for path, species in zip(paths, (PILOSA, PUNCTATA), strict=True):
        path.parent.mkdir()
        draw_window(species, NEW_LEAF, 0).save(path)
    assert [a.specimen_label for a in api.classify(light_model, *paths)] == ["pilosa", "punctata"]


def test_a_large_page_is_decoded_once(light_model, sheet, tmp_path, monkeypatch):
    window = draw_window(PUNCTATA, NEW_LEAF, 0)
    window.save(tmp_path / "pages.tif", save_all=True, append_images=[sheet, window])
    sizes, to_srgb = [], decoder.to_srgb
    monkeypatch.setattr(classification, "LARGE_PAGE", 100_000)
    monkeypatch.setattr(decoder, "to_srgb", lambda page: sizes.append(page.size) or to_srgb(page))
    found = [answer.label for answer in api.classify(light_model, tmp_path)]
    assert found == ["punctata", "pilosa", "parallela", "punctata"]
    assert sizes.count(sheet.size) == 1


def test_a_cache_that_cannot_be_written_stops_nothing(
    three_species, light_recipe, tmp_path, monkeypatch
):
    (tmp_path / "cache").touch()
    monkeypatch.setenv("TEXTURE_APP_HOME", str(tmp_path))
    monkeypatch.setattr(describer, "VECTOR_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(classification, "CHUNK_FILES", 2)
    model = api.train(subset(three_species, lambda s: "leaf 1" in s.name), light_recipe)
    found = api.classify(model, three_species.root / "pilosa/leaf 1")
    assert [answer.label for answer in found] == ["pilosa"] * 3


def test_a_file_that_goes_and_a_damaged_zip_stop_nothing(light_model, tmp_path, monkeypatch):
    for number in range(3):
        draw_window(number, 0, 0, 64).save(tmp_path / f"{number}.png")
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04")
    given, predict = sorted(tmp_path.iterdir()), classification.predict_pages
    monkeypatch.setattr(
        classification, "predict_pages", lambda *a: given[1].unlink(missing_ok=True) or predict(*a)
    )
    failed = {one.file: bool(one.error) for one in api.classify(light_model, given)}
    assert [failed[str(path)] for path in given] == [False, True, False, True]


def test_files_that_are_overwritten_and_restored_poison_nothing(
    three_species, light_recipe, tmp_path
):
    for sample in three_species.samples[::2]:  # under new bytes, so that none is in the cache
        (tmp_path / sample.name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / sample.name).write_bytes(sample.path.read_bytes() + b"new")
    opened = api.open_collection(tmp_path)
    victims = [sample for sample in opened.samples if sample.label == "pilosa"]
    originals = [sample.path.read_bytes() for sample in victims]
    for victim, other in zip(victims, opened.samples, strict=False):
        shutil.copy(other.path, victim.path)
    with pytest.warns(UserWarning, match="Read again: pilosa"):
        api.train(opened, light_recipe)
    for victim, original in zip(victims, originals, strict=True):
        victim.path.write_bytes(original)
    answers = api.classify(api.train(opened, light_recipe), tmp_path / "pilosa")
    assert {answer.nearest for answer in answers} == {"pilosa"}
