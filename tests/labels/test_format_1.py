"""Format 1's database, also in states that `tests/stored/1` does not show by itself."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import tifffile

from texture_app.data.collection import read_collection
from texture_app.labels import backups, database, store
from texture_app.labels.editing import history, label_specimens, rename_species, undo
from texture_app.labels.stored_names import stored_names
from texture_app.leaves.framing import Windows
from texture_app.progress import SILENT
from texture_app.ui.state import State
from texture_app.workspace import runs
from texture_app.workspace.collections import MissingNames, open_collection
from texture_app.workspace.session import WindowChoice

STORED = Path(__file__).parents[1] / "stored" / "1"
CLASSES = {"Synthética punctata": 3, "parallela": 3, "pilosa": 3}


@pytest.fixture
def old(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path / "old", ignore=shutil.ignore_patterns("*.model", "auto*"))
    monkeypatch.setenv("TEXTURE_APP_HOME", str(tmp_path / "old"))
    return tmp_path / "old"


def run(statement, *values):
    with closing(sqlite3.connect(database.store_path())) as db, db:
        db.execute(statement, values)


def test_it_is_copied_aside_and_its_runs_hang_on_the_record(old):
    collection = open_collection(old / "scans")
    aside = backups.backups_folder() / "labels-format-1.sqlite"
    assert aside.read_bytes() == (STORED / "workspace" / "labels.sqlite").read_bytes()
    (trained,), _ = runs.list_runs()
    assert store.belongs(collection, trained.collection, trained.folder)
    assert (collection.classes, store.labeller()) == (CLASSES, "demo")
    assert not collection.images_without_row


def test_names_whose_folder_is_never_opened_again_can_be_exported(old):
    (names,) = stored_names()
    collection = names.collection()
    assert (collection.classes, collection.samples[0].name[3:]) == (CLASSES, "_w1.png")


def test_folders_that_shared_a_history_each_get_their_own(old):
    a, b = old / "scans", shutil.copytree(old / "scans", old / "B")
    witnesses = [str(path) for path in b.iterdir()]
    lists = map(json.dumps, ([str(a), str(b)], witnesses))
    run("UPDATE collections SET roots = ?, witnesses = ?", *lists)
    rename_species(open_collection(b), "pilosa", "oak")
    assert open_collection(a).classes == CLASSES
    assert [len(history(open_collection(folder))) for folder in (a, b)] == [4, 5]


def test_leaves_keep_their_names_and_their_cutting_in_the_app(old, monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_HOME", str(old / "leaves"))
    (state := State()).open(old / "leaves" / "sheets", SILENT)
    then = json.loads((old / "more-answers.json").read_text("utf-8"))["leaves"]
    assert {(s.name, s.leaf, s.label) for s in state.collection.samples} == {
        (name, leaf, label) for name, leaf, _, label in then
    }


def test_a_damaged_row_or_windows_record_hinders_nothing_else(old):
    run("UPDATE edits SET change = 'x' WHERE number = 4")
    next(old.glob("workspace/windows/*")).write_bytes(b"\xff")
    with pytest.warns(MissingNames, match="1 damaged row"):
        assert open_collection(old / "scans").classes == {"c03": 3, "parallela": 3, "pilosa": 3}
    (state := State()).open(old / "scans", SILENT)
    assert any("windows and regions is damaged" in note for note in state.collection.notes)


def test_it_is_read_where_it_cannot_be_migrated(old, monkeypatch):
    def refuse():
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(database, "_lock", refuse)
    assert open_collection(old / "scans").classes == CLASSES
    assert database.store_path().read_bytes() == (STORED / "workspace/labels.sqlite").read_bytes()


def test_what_can_be_read_of_a_damaged_one_is_saved(old):
    run("DROP TABLE settings")
    with pytest.warns(MissingNames, match="There is no backup"):
        assert not open_collection(old / "scans").classes
    database.restore()
    assert open_collection(old / "scans").classes == CLASSES


def test_a_composite_keeps_a_name_that_one_of_its_channels_had(old):
    (folder := old / "composites").mkdir()
    channels = np.random.default_rng(0).integers(0, 256, (3, 8, 8), np.uint8)
    tifffile.imwrite(folder / "a.tif", channels, imagej=True)
    (page,) = read_collection(folder).samples
    lists = ([str(folder)], [str(page.path)], [page.digest[:16]])
    run("INSERT INTO collections VALUES (2, ?, ?, ?, NULL)", *map(json.dumps, lists))
    naming = {"label": "oak", "targets": [[f"{page.digest}-p2", None]], "specimens": ["a.tif"]}
    change = json.dumps({"kind": "labelling", "namings": [naming], "how": ""})
    run("INSERT INTO edits VALUES (9, 2, 'demo', '2027-01-04T12:00+00:00', ?, NULL, NULL)", change)
    assert [open_collection(folder).classes for _ in range(2)] == [{"oak": 1}] * 2


def test_names_follow_their_leaves_from_windows_to_cut_outs_and_regions(old, monkeypatch):
    def named():
        return {(s.name[-5], s.bounds[0] > 180): s.label for s in state.collection.samples}

    monkeypatch.setenv("TEXTURE_APP_HOME", str(old / "leaves"))
    (state := State()).open(old / "leaves" / "sheets", SILENT)
    as_windows, regions = named(), state.cutting.regions
    state.cut(WindowChoice(None, regions), SILENT)
    assert all(sample.outline for sample in state.collection.samples)
    assert named() == as_windows

    undo(state.collection)
    label_specimens(state.collection, {"sheet c.jpg": "oak"})
    state.cut(WindowChoice(Windows(32, 1)), SILENT)
    assert (named()["c", True], named()["c", False]) == ("oak", None)
