import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from texture_app.errors import UserError
from texture_app.labels import store
from texture_app.labels.editing import (
    history,
    label_specimens,
    rename_species,
    restore,
    undo,
)
from texture_app.labels.labelled import determinations, with_stored_labels
from texture_app.workspace.collections import open_and_remember, open_collection


def draw(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)).save(path)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_HOME", str(tmp_path / "home"))
    for seed, name in enumerate(["elm/e-1.png", "oak/o-1.png", "oak/o-2.png", "x-1.png"]):
        draw(tmp_path / "scans" / name, seed)
    return tmp_path / "scans"


def labels(folder, **options):
    return [sample.label for sample in open_collection(folder, **options).samples]


def test_only_a_persons_name_counts_as_confirmed(folder):
    collection = open_collection(folder)
    label_specimens(collection, {"x-1.png": "  OAK "}, who="Inês")
    assert labels(folder) == ["elm", "oak", "oak", "oak"]
    *others, named = determinations(collection)
    assert (named.source, named.who, bool(named.when.tzinfo)) == ("person", "Inês", True)
    assert {(other.source, other.who) for other in others} == {("names", None)}


def test_labels_renames_and_merges_are_undone_in_turn(folder):
    collection = open_collection(folder)
    states = [labels(folder)]
    for change in (
        lambda: label_specimens(collection, {"x-1.png": "ash", "oak/o-2.png": None}),
        lambda: rename_species(collection, "oak", "Quercus robur"),
        lambda: rename_species(collection, "ash", "quercus ROBUR"),
        lambda: rename_species(collection, "Quercus robur", "elm"),
    ):
        change()
        states.append(labels(folder))
    assert states[3:] == [
        ["elm", "Quercus robur", None, "Quercus robur"],
        ["elm", "elm", None, "elm"],
    ]
    for state in states[-2::-1]:
        edit = undo(collection)
        collection = with_stored_labels(collection)
        assert [sample.label for sample in collection.samples] == state
    with pytest.raises(UserError, match="nothing to undo"):
        undo(collection)
    restore(collection, edit.number)
    assert labels(folder) == states[1]


def test_a_rename_confirms_nothing_and_covers_images_added_later(folder):
    rename_species(open_collection(folder), "oak", "Quercus")
    draw(folder / "oak" / "o-3.png", 9)
    assert labels(folder).count("Quercus") == 3
    assert {found.source for found in determinations(open_collection(folder))} == {"names"}


@pytest.mark.parametrize("name", ["", "  ", "NA", "x" * 201, "a\x00"])
def test_a_name_that_could_not_be_exported_is_refused(folder, name):
    with pytest.raises(UserError):
        label_specimens(open_collection(folder), {"x-1.png": name})
    assert not history(open_collection(folder))


def test_labels_follow_moved_images_and_a_moved_folder_but_not_a_copy(folder):
    label_specimens(open_collection(folder), {"x-1.png": "ash"})
    (folder / "x-1.png").rename(folder / "oak" / "z.png")
    assert labels(folder)[-1] == "ash"
    assert labels(shutil.copytree(folder, folder.with_name("copy")))[-1] == "oak"
    moved = folder.rename(folder.with_name("moved"))
    draw(folder / "oak" / "new.png", 20)
    assert not history(open_collection(folder))
    assert labels(moved)[-1] == "ash"


def test_an_image_that_changed_under_its_name_loses_its_label(folder):
    label_specimens(open_collection(folder), {"x-1.png": "ash"})
    draw(folder / "x-1.png", 50)
    assert labels(folder)[-1] is None


def test_processes_write_side_by_side_and_a_kill_loses_nothing(folder):
    script = (
        "import os, sys\n"
        "from texture_app.labels import editing, store\n"
        "from texture_app.workspace import collections\n"
        "collection = collections.open_collection(sys.argv[1])\n"
        "for n in range(15): editing.label_specimens(collection, {'x-1.png': f's{n}'})\n"
        "assert 'torch' not in sys.modules\n"
        "with store.writing() as db:\n"
        "    db.execute('DELETE FROM edits'); os._exit(9)\n"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, folder]) for _ in range(2)]
    assert [writer.wait() for writer in writers] == [9, 9]
    assert len(history(open_collection(folder))) == 30


def test_a_sheet_holds_for_one_command_unless_the_app_takes_it(folder):
    sheet = folder.with_name("sheet.csv")
    sheet.write_text("file,label,specimen,site\no-1.png,beech,t1,Rio\no-2.png,beech,t1,Rio\n")
    label_specimens(open_collection(folder), {"x-1.png": "ash", "oak/o-1.png": "fir"})
    assert labels(folder, labels=sheet) == [None, "beech", "beech", None]
    assert labels(folder) == ["elm", "fir", "oak", "ash"]

    collection = open_and_remember(folder, sheet)
    assert labels(folder) == ["elm", "beech", "beech", "ash"]
    assert [found.source for found in determinations(collection)][1:] == ["sheet"] * 2 + ["person"]
    assert open_collection(folder).specimens["t1"] == [1, 2]
    assert open_collection(folder).samples[1].columns == {"site": "Rio"}

    label_specimens(collection, {"t1": "yew"})
    assert open_and_remember(folder).samples[1].label == "yew"
    undo(collection)
    undo(collection)
    assert with_stored_labels(collection).samples == open_collection(folder).samples
    assert labels(folder) == ["elm", "fir", "oak", "ash"]


def test_the_apps_pattern_is_remembered_until_it_is_cleared(folder):
    open_and_remember(folder, pattern="{specimen}-*")
    moved = folder.rename(folder.with_name("moved"))
    assert list(open_collection(moved).specimens) == ["e", "o", "x"]
    assert len(open_collection(moved, pattern="").specimens) == 4
    open_and_remember(moved, pattern="")
    assert len(open_collection(moved).specimens) == 4


def test_each_leaf_of_a_sheet_keeps_its_own_name_however_it_is_cut(folder):
    whole = open_collection(folder)
    page = whole.samples[-1]

    def cut(*boxes):
        leaves = [
            replace(page, leaf=n, box=box, specimen=f"{page.name} leaf {n}")
            for n, box in enumerate(boxes, 1)
        ]
        return with_stored_labels(replace(whole, samples=tuple(leaves)))

    both = (0, 0, 100, 100), (200, 0, 300, 100)
    label_specimens(cut(*both), {"x-1.png leaf 2": "ash"})
    assert [sample.label for sample in cut(*both).samples] == [None, "ash"]
    assert cut((210, 10, 280, 80)).samples[0].label == "ash"
    assert labels(folder)[-1] is None


def test_a_newer_store_is_refused_and_left_alone(folder):
    label_specimens(open_collection(folder), {"x-1.png": "ash"})
    with closing(sqlite3.connect(store.store_path())) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match="newer"):
        open_collection(folder)
