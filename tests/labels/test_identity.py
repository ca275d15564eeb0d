"""Ordinary handling of files neither loses a name nor gives it to another image."""

import shutil

import pytest

from texture_app.labels import store
from texture_app.labels.editing import history, label_specimens, rename_species, renamed_since, undo
from texture_app.labels.labelled import determinations
from texture_app.labels.stored_names import names_on_offer, stored_names
from texture_app.leaves.framing import Windows
from texture_app.progress import SILENT
from texture_app.ui.state import State
from texture_app.workspace import session, uploads
from texture_app.workspace.collections import open_and_remember, open_collection
from texture_app.workspace.exports import table_rows
from texture_app.workspace.worklist import Worklist

NAMED = {"1.png": "oak", "2.png": "elm", "3.png": "oak", "4.png": None, "5.png": None}
UNNAMED = dict.fromkeys(NAMED)
LEFT, RIGHT = (0, 0, 100, 100), (200, 0, 300, 100)


@pytest.fixture
def named(scans):
    label_specimens(open_collection(scans), {k: v for k, v in NAMED.items() if v}, who="Inês")
    return scans


def labels(collection):
    return [sample.label for sample in collection.samples]


def take_offer(folder):
    pages = open_and_remember(folder)
    (offer,) = names_on_offer(pages)
    return offer.take(pages).effect


@pytest.mark.parametrize("new_one_first", [True, False])
def test_a_renamed_folder_keeps_its_names_beside_a_new_one_of_its_old_name(
    desk, named, new_one_first
):
    done = named.rename(named.with_name("done"))
    desk.fill(named, NAMED, first_seed=50)
    if new_one_first:
        label_specimens(open_collection(named), {"1.png": "ash"})
    assert f"was at {named}" in open_collection(done).notes[0]
    assert "was at" not in open_collection(done).notes[0]
    assert desk.names(done) == NAMED
    assert desk.names(named) == UNNAMED | {"1.png": "ash" if new_one_first else None}


def test_the_app_comes_back_to_a_folder_that_was_renamed_meanwhile(named):
    State().open(named, SILENT)
    done = named.rename(named.with_name("done"))
    (state := State()).resume()
    assert state.jobs.all()[0].ended.wait(60)
    assert (state.collection.root, labels(state.collection)) == (done, list(NAMED.values()))


def test_a_move_to_another_disk_is_followed_and_so_is_a_backup_put_back(desk, named, tmp_path):
    moved = shutil.copytree(named, tmp_path / "disk" / "2027")
    shutil.rmtree(named)
    assert desk.names(moved) == NAMED
    backup = shutil.copytree(moved, tmp_path / "backup")
    assert desk.names(shutil.copytree(moved, tmp_path / "copy")) == UNNAMED
    shutil.rmtree(moved)
    assert desk.names(backup.rename(moved)) == NAMED
    assert len(stored_names()) == 1


def test_a_copy_takes_nothing_while_the_original_may_be_on_an_unplugged_drive(
    desk, scans, tmp_path
):
    original = shutil.copytree(scans, tmp_path / "drive" / "2027")
    label_specimens(open_collection(original), {"1.png": "oak"})
    unplugged = original.parent.rename(tmp_path / "away")
    assert desk.names(scans) == UNNAMED and names_on_offer(open_and_remember(scans))
    unplugged.rename(original.parent)
    assert desk.names(original)["1.png"] == "oak"


def test_an_original_that_turns_up_after_its_copy_was_taken_for_it_has_its_names(
    desk, named, tmp_path
):
    copy = shutil.copytree(named, tmp_path / "copy")
    (tmp_path / "archive").mkdir()
    original = named.rename(tmp_path / "archive" / "2027")
    label_specimens(open_collection(copy), {"1.png": "ash"})
    assert desk.names(original) == NAMED
    label_specimens(open_collection(original), {"2.png": "fir"})
    assert desk.names(copy) == NAMED | {"1.png": "ash"}


def test_earlier_names_are_offered_to_a_copy_whose_original_was_deleted(desk, named, tmp_path):
    record = store.record_id(open_collection(named))
    copy = shutil.copytree(named, tmp_path / "disk" / "2027")
    pages = open_and_remember(copy)
    names_on_offer(pages)[0].decline(pages)
    label_specimens(pages, {"2.png": "ash", "4.png": "fir"})
    assert not names_on_offer(pages)
    shutil.rmtree(named)

    assert desk.names(copy) == UNNAMED | {"2.png": "ash", "4.png": "fir"}
    assert any("no longer there" in note for note in open_collection(copy).notes)
    assert str(take_offer(copy)) == "2 names added, 0 changed, 0 cleared"
    assert desk.names(copy) == NAMED | {"2.png": "ash", "4.png": "fir"}
    assert determinations(pages)[0].who == "Inês"
    assert not names_on_offer(pages)
    assert store.belongs(pages, record)
    undo(pages)
    assert desk.names(copy)["1.png"] is None and names_on_offer(pages)


def test_the_parent_of_a_labelled_folder_is_offered_its_names_and_specimens(desk, tmp_path):
    files = ["oak/tree 1/a.png", "oak/tree 1/b.png", "elm/tree 1/a.png", "elm/tree 2/a.png"]
    inner = desk.fill(tmp_path / "all" / "north", files)
    desk.fill(tmp_path / "all" / "south", ["x.png"], first_seed=20)
    rename_species(open_collection(inner), "oak", "Quercus")
    label_specimens(open_collection(inner), {"elm/tree 2": "ash"})
    before = desk.names(inner.parent)
    assert "ash" not in before.values()

    take_offer(inner.parent)
    inside = {f"north/{name}": label for name, label in desk.names(inner).items()}
    assert desk.names(inner.parent) == before | inside
    assert len(open_collection(inner.parent).specimens) == 4
    label_specimens(open_collection(inner), {"elm/tree 1": "yew"})
    assert "yew" not in desk.names(inner.parent).values()


def test_a_zip_that_is_uploaded_again_is_offered_its_names(desk, scans, tmp_path):
    archive = shutil.make_archive(tmp_path / "scans", "zip", scans)

    def upload():
        return uploads.keep_upload(lambda to: to.mkdir(parents=True) or shutil.copy(archive, to))

    label_specimens(open_collection(upload()), {"1.png": "oak"})
    again = upload()
    assert desk.names(again) == UNNAMED
    take_offer(again)
    assert desk.names(again)["1.png"] == "oak"
    assert desk.names(again.rename(tmp_path / "kept.zip"))["1.png"] == "oak"


@pytest.mark.parametrize("copies", [{"1.png": "b.png"}, {name: name for name in NAMED}])
def test_a_folder_of_copies_takes_nothing_when_the_original_is_renamed(desk, named, copies):
    (other := named.with_name("B")).mkdir()
    for name, copy in copies.items():
        shutil.copy(named / name, other / copy)
    renamed = named.rename(named.with_name("A"))
    assert set(desk.names(other).values()) == {None}
    label_specimens(open_collection(other), {copies["1.png"]: "ash"})
    assert desk.names(renamed) == NAMED
    assert len(history(open_collection(renamed))) == 1


def test_leaves_names_cutting_regions_and_runs_move_with_the_folder(desk, scans):
    pages = open_and_remember(scans)
    choice = session.WindowChoice(Windows(64, 2), {pages.samples[1].image_id: (0, 0, 4, 4)})
    session.save_cutting(pages, choice)
    both = desk.cut(pages, "1.png", LEFT, RIGHT)
    label_specimens(both, {"1.png leaf 1": "oak", "1.png leaf 2": "elm"})

    moved = scans.rename(scans.with_name("moved"))
    desk.draw(moved / "2.png", 1, keyword="checked")
    (state := State()).open(moved, SILENT)
    assert labels(desk.cut(state.pages, "1.png", LEFT, RIGHT)) == ["oak", "elm"]
    assert state.cutting.windows == choice.windows
    assert state.cutting.regions == {state.pages.samples[1].image_id: (0, 0, 4, 4)}
    rename_species(desk.cut(state.pages, "1.png", LEFT, RIGHT), "oak", "Quercus")
    assert renamed_since(pages.record, None, 0) == {"oak": "Quercus"}
    assert store.belongs(state.pages, None, str(scans))
    assert not store.belongs(open_collection(desk.fill(scans, NAMED, 50)), None, str(scans))


def test_a_keyword_changes_no_name_but_another_picture_does_and_says_so(desk, named):
    for seed, name in enumerate(NAMED):
        desk.draw(named / name, seed, keyword="checked")
    assert desk.names(named) == NAMED
    label_specimens(open_collection(named), {"4.png": "ash"})
    desk.draw(named / "4.png", 3, keyword="twice")
    desk.draw(named / "1.png", 99)
    collection = open_collection(named)
    assert labels(collection) == [None, "elm", "oak", "ash", None]
    assert any("another picture" in note and "1.png" in note for note in collection.notes)


def test_a_renamed_file_keeps_the_label_of_its_earlier_name(desk, tmp_path):
    folder = desk.fill(tmp_path / "scans", ["c01_001_w1.png", "c01_001_w2.png", "c02_001_w1.png"])
    open_collection(folder)
    (folder / "c01_001_w1.png").rename(folder / "best.png")
    for _ in range(2):
        first = open_collection(folder).samples[0]
        assert (first.name, first.label, first.specimen) == ("best.png", "c01", "c01_001")
    (folder / "best.png").rename(folder / "c02_001_w2.png")
    assert desk.names(folder)["c02_001_w2.png"] == "c02"
    (folder / "unlabelled").mkdir()
    (folder / "c02_001_w2.png").rename(folder / "unlabelled" / "x.png")
    assert desk.names(folder)["unlabelled/x.png"] is None


def test_a_second_leaf_does_not_take_the_name_of_the_only_one_that_was_seen(desk, scans):
    label_specimens(desk.cut(open_collection(scans), "1.png", LEFT), {"1.png": "oak"})
    assert desk.names(scans)["1.png"] == "oak"
    nested = 70, 70, 95, 95
    found = determinations(desk.cut(open_collection(scans), "1.png", RIGHT, (5, 5, 90, 99), nested))
    assert [(one.label, one.source) for one in found] == [
        (None, "names"),
        ("oak", "person"),
        (None, "names"),
    ]


def test_leaves_that_were_named_apart_give_no_name_to_their_scan_or_to_both_as_one(desk, scans):
    both = desk.cut(open_collection(scans), "1.png", LEFT, RIGHT)
    label_specimens(both, {"1.png leaf 1": "oak", "1.png leaf 2": "elm"})
    assert desk.names(scans)["1.png"] is None
    assert labels(desk.cut(open_collection(scans), "1.png", (0, 0, 300, 100))) == [None]
    label_specimens(desk.cut(open_collection(scans), "1.png", (210, 5, 290, 95)), {"1.png": "oak"})
    assert desk.names(scans)["1.png"] == "oak"


def test_a_new_image_of_a_named_specimen_takes_its_name_everywhere(desk, tmp_path):
    folder = desk.fill(tmp_path / "scans", [f"007_w{n}.png" for n in (1, 2, 3)])
    label_specimens(open_collection(folder), {"007": "Quercus robur"})
    desk.draw(folder / "007_w4.png", 9)
    desk.draw(folder / "008_w1.png", 10)
    collection = open_collection(folder)
    assert labels(collection) == ["Quercus robur"] * 4 + [None]
    assert Worklist(collection).unlabelled == ["008"]
    row = table_rows(collection, "darwin-core")[0]
    assert row["identificationVerificationStatus"] == "confirmed"
    undo(collection)
    assert set(desk.names(folder).values()) == {None}


def test_a_specimen_that_is_named_only_in_part_is_unnamed_everywhere(desk, named):
    (named / "1.png").rename(named / "007_w1.png")
    (named / "4.png").rename(named / "007_w2.png")
    collection = open_collection(named)
    assert "007" in Worklist(collection).unlabelled
    row = table_rows(collection, "darwin-core")[0]
    assert row["identificationVerificationStatus"] == "unidentified"
    assert "named oak" in row["identificationRemarks"]


def test_a_label_that_is_given_while_the_folder_is_read_again_shows(scans, monkeypatch):
    (state := State()).open(scans, SILENT)
    load_cutting = session.load_cutting

    def meanwhile(pages):
        label_specimens(state.collection, {"1.png": "oak"})
        state.labels_changed()
        return load_cutting(pages)

    monkeypatch.setattr(session, "load_cutting", meanwhile)
    state.open(scans, SILENT)
    assert labels(state.collection)[0] == "oak"
