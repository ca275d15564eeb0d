"""Levels of folders, further columns, and shots of one leaf."""

from dataclasses import replace

import pytest

from texture_app.data.collection import read_collection
from texture_app.data.layouts import read_layout
from texture_app.data.levels import level_roles
from texture_app.data.readiness import readiness_notes
from texture_app.data.shots import shots_of_one_leaf
from texture_app.data.splits import group_ids


def grid(form, *values):
    names = [form]
    for own in values:
        names = [name.replace("{}", str(value), 1) for name in names for value in own]
    return names


TREES, SIDES = ("oak", "elm"), ("upper", "lower")


@pytest.mark.parametrize(
    ("names", "roles"),
    [
        (grid("{}/{}/{}.png", TREES, SIDES, "12"), "species, side"),
        (grid("{}/{}/{}.png", SIDES, TREES, "12"), "side, species"),
        (grid("{}/{}.png", SIDES, "12"), "species"),
        (grid("{}/{}/leaf{}/a.png", TREES, SIDES, "12"), "species, side, specimen"),
        (grid("{}/{}/{}.png", TREES, ("fresh", "dry"), "123"), "species, folder 2"),
        (grid("{}/v{}/leaf{}.png", TREES, "12", "123"), "species, folder 2"),
        (grid("{}/t{}/{}.png", TREES, "12", "123"), "species, specimen"),
        (grid("{}/leaf {}/{}.png", TREES, "123", SIDES), "species, specimen"),
        (grid("{}/site{}/x{}/a.png", TREES, "12", "12"), "species, specimen, nothing"),
        (["textures-1/1/1.jpg", "textures-2/6/1.jpg"], "species"),
        (["Fagaceae/oak/1.png", "Ulmaceae/elm/1.png"], "family, species"),
        (["Fagaceae/ny1079/1.png", "Ulmaceae/ny1080/1.png"], "species, specimen"),
        (["Acer/Acer rubrum/1.png", "Pinus/Pinus_nigra/1.png"], "genus, species"),
        (["oak/oak_7/1.png", "elm/elm_7/1.png"], "species, specimen"),
    ],
)
def test_what_each_level_is_taken_for(names, roles):
    assert ", ".join(level_roles(names)) == roles


def test_a_leafs_sides_are_one_specimen_and_the_levels_are_shown(make_folder):
    collection = read_collection(make_folder(*grid("{}/{}/{}.png", TREES, SIDES, "12")))
    assert sorted(collection.specimens) == ["elm/1", "elm/2", "oak/1", "oak/2"]
    assert collection.samples[0].columns == {"side": "lower"}
    notes = " ".join(collection.notes)
    assert "elm, oak for the species; lower, upper for the column side" in notes
    assert "elm/lower/1.png, elm/upper/1.png are taken for one specimen" in notes


def test_a_pattern_names_further_levels():
    (place,) = read_layout(
        ["2024/Fagaceae/oak/Kew/7/a.png"], "{family}/{species}/{site}/{specimen}/*"
    )
    assert (place.label, place.specimen) == ("oak", "oak_7")
    assert place.columns == {"family": "Fagaceae", "site": "Kew"}


@pytest.mark.parametrize(
    ("names", "leaves"),
    [
        (grid("ny1079-0{}-{}.jpg", "123", "1234"), 3),
        (grid("ny1079-0{}-{}.jpg", "12", "34"), 2),
        (grid("leaf{}{}.jpg", "12", "ab"), 2),
        (grid("107{}_shot{}.jpg", "12", "12"), 2),
        (grid("IMG_634{}{}.jpg", "12", ("", " (2)")), 2),
        (grid("IMG_63{}{}.jpg", "45", "1234"), 0),
        (grid("{}_0{}.jpg", ("DSC", "IMG"), "1234"), 0),
        (grid("oak_{}.jpg", "1234") + grid("copy_{}.jpg", "12"), 0),
        (grid("iPAD2_C11_EX0{}.jpg", "12345"), 0),
        (grid("t{}_{}.jpg", "12", range(1, 12)), 0),
        (grid("2024-0{}-0{}.jpg", "56", "123"), 0),
        (grid("{}/oak/{}.jpg", ("train", "test"), "12"), 0),
    ],
)
def test_runs_of_shots_are_told_from_running_numbers(names, leaves):
    assert len(set(shots_of_one_leaf(dict.fromkeys(names, "oak")).values())) == leaves


def test_shots_labelled_later_stay_together_but_are_named_apart(make_folder):
    found = read_collection(make_folder(*grid("p{}-{}.png", "1234", "12")))
    assert len(found.specimens) == 8
    labels = ["oak", "oak", "oak", None, "elm", "elm", "elm", "elm"]
    samples = tuple(replace(s, label=x) for s, x in zip(found.samples, labels, strict=True))
    assert group_ids(samples).tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert "p1-1.png, p1-2.png seem" in " ".join(readiness_notes(replace(found, samples=samples)))
