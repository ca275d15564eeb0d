"""Sheets in the app add to what is there."""

import csv
import shutil

import pytest

from texture_app.errors import UserError
from texture_app.labels.editing import history, label_specimens, rename_species, undo
from texture_app.labels.labelled import determinations, with_stored_labels
from texture_app.labels.sheets import offer_sheet
from texture_app.workspace import uploads
from texture_app.workspace.collections import offers_for, open_and_remember, open_collection
from texture_app.workspace.exports import export_labels, table_rows
from texture_app.workspace.worklist import Worklist

LEFT, RIGHT = (0, 0, 100, 100), (200, 0, 300, 100)


def write(path, *rows, header="file,label"):
    path.write_text("\n".join([header, *rows]) + "\n", "utf-8")
    return path


def edited_export(collection, path, file, **cells):
    export_labels(collection, path, plain=True)
    rows = list(csv.DictReader(path.read_text("utf-8").splitlines()))
    with path.open("w", encoding="utf-8", newline="") as sheet:
        writer = csv.DictWriter(sheet, rows[0])
        writer.writeheader()
        writer.writerows(row | cells if row["file"] == file else row for row in rows)
    return path


def test_images_with_no_row_keep_their_names_and_new_files_get_theirs(desk, tmp_path):
    folder = desk.fill(tmp_path / "scans", [f"c0{n}_001_w1.png" for n in (1, 2, 3)])
    pages = open_and_remember(folder, write(tmp_path / "few.csv", "c02_001_w1.png,oak"))
    assert pages.images_without_row == ("c01_001_w1.png", "c03_001_w1.png")
    open_and_remember(folder, write(tmp_path / "more.csv", "c03_001_w1.png,elm"))
    desk.draw(folder / "c04_001_w1.png", 9)
    assert list(desk.names(folder).values()) == ["c01", "oak", "elm", "c04"]


def test_an_import_does_what_its_preview_said_and_not_once_that_is_stale(desk, scans, tmp_path):
    pages = open_and_remember(scans)
    label_specimens(pages, {"1.png": "oak", "2.png": "elm", "3.png": "ash"})
    sheet = write(tmp_path / "s.csv", "1.png,OAK", "2.png,fir", "3.png,", "4.png,yew")
    offer = offer_sheet(pages, sheet)
    effect = offer.effect(pages)
    assert effect.added == (("4.png", None, "yew", False),)
    assert (effect.changed, effect.cleared) == ((("2.png", "elm", "fir", True),), ())
    assert len(history(pages)) == 1

    label_specimens(pages, {"4.png": "pine"})
    with pytest.raises(UserError, match="changed meanwhile"):
        offer.take(pages, effect.token)
    undo(pages)
    assert offer.take(pages, effect.token).effect == effect
    assert list(desk.names(scans).values()) == ["oak", "fir", "ash", "yew", None]
    assert [one.source for one in determinations(pages)][:2] == ["person", "sheet"]


def test_only_a_cell_that_was_emptied_in_an_export_clears_a_name(desk, scans, tmp_path):
    pages = open_and_remember(scans)
    label_specimens(pages, {"1.png": "oak", "2.png": "elm", "3.png": "ash"})
    sheet = edited_export(pages, tmp_path / "out.csv", "1.png", label="")
    label_specimens(pages, {"4.png": "named since"})
    pages = open_and_remember(scans, sheet)
    assert list(desk.names(scans).values()) == [None, "elm", "ash", "named since", None]
    status = [row["identificationVerificationStatus"] for row in table_rows(pages, "darwin-core")]
    assert status[:2] == ["unidentified", "confirmed"]

    open_and_remember(scans, edited_export(pages, tmp_path / "broken.csv", "2.png", label="#REF!"))
    assert desk.names(scans)["2.png"] == "elm"


def test_reading_again_labels_new_images_and_keeps_the_lists(desk, scans, tmp_path):
    sheet = write(tmp_path / "s.csv", "1.png,c01", "6.png,c01", "7.png,elm")
    rename_species(open_and_remember(scans, sheet), "c01", "oak")
    sheet.unlink()
    desk.draw(scans / "6.png", 60)
    for _ in range(2):
        pages = open_and_remember(scans)
        assert pages.samples[-1].label == "oak"
        assert pages.rows_without_image == ("7.png",)
        assert pages.images_without_row == ("2.png", "3.png", "4.png", "5.png")
    desk.draw(scans / "1.png", 70)
    assert desk.names(scans)["1.png"] is None
    undo(pages)
    undo(pages)
    assert set(desk.names(scans).values()) == {None}


def test_a_changed_sheet_is_noticed_and_only_its_changes_are_offered(desk, scans):
    write(scans / "s.csv", "1.png,oak", "2.png,oak", "3.png,oak")
    label_specimens(open_and_remember(scans, scans / "s.csv"), {"1.png": "corrected"})
    moved = scans.rename(scans.with_name("moved"))
    assert not offers_for(open_and_remember(moved))

    write(moved / "s.csv", "1.png,oak", "2.png,elm", "3.png,", "6.png,ash")
    desk.draw(moved / "6.png", 60)
    assert any("s.csv has changed" in note for note in open_collection(moved).notes)
    assert list(desk.names(moved).values()) == ["corrected", "oak", "oak", None, None, "ash"]
    (offer,) = offers_for(pages := open_and_remember(moved))
    assert str(offer.take(pages).effect) == "0 names added, 1 changed, 1 cleared"
    assert list(desk.names(moved).values()) == ["corrected", "elm", None, None, None, "ash"]
    assert not offers_for(open_and_remember(moved))


def test_the_same_sheet_can_be_taken_again_after_a_change_in_the_app(desk, scans, tmp_path):
    sheet = write(tmp_path / "s.csv", "1.png,oak", "2.png,elm")
    pages = open_and_remember(scans, sheet)
    label_specimens(pages, {"1.png": "ash"})
    rename_species(pages, "elm", "fir")
    assert list(open_and_remember(scans, sheet).classes) == ["elm", "oak"]


@pytest.mark.parametrize("inside", [True, False])
def test_a_sheet_inside_a_zip_or_dropped_with_it_is_offered(scans, tmp_path, inside):
    scans = scans.rename(tmp_path / "scans")
    sheet = write((scans if inside else tmp_path) / "names.csv", "1.png,oak")
    archive = shutil.make_archive(tmp_path / "scans", "zip", tmp_path, scans.name)

    def fill(folder):
        folder.mkdir(parents=True)
        for path in [archive] if inside else [archive, sheet]:
            shutil.copy(path, folder)

    pages = open_and_remember(uploads.keep_upload(fill))
    assert (len(pages.samples), pages.classes) == (5, {})
    (offer,) = offers_for(pages)
    offer.take(pages)
    assert with_stored_labels(pages).classes == {"oak": 1}
    assert not offers_for(pages)


def test_two_names_for_one_specimen_are_a_conflict_everywhere(scans, tmp_path):
    sheet = write(tmp_path / "s.csv", "1.png,oak,t1", "2.png,elm,t1", header="file,label,specimen")
    pages = open_and_remember(scans)
    conflict = {"t1": ["elm", "oak"]}
    assert offer_sheet(pages, sheet).take(pages).effect.conflicts == conflict
    pages = open_collection(scans)
    assert "Specimens with more than one label: t1 (elm or oak)." in pages.notes
    assert Worklist(pages).conflicts == conflict
    for kind in ("images", "specimens", "darwin-core"):
        assert "disagree: elm, oak" in str(table_rows(pages, kind)[0])
    label_specimens(pages, {"t1": "oak"})
    assert not any("more than one label" in note for note in with_stored_labels(pages).notes)


def test_names_given_leaf_by_leaf_come_through_a_sheet_for_one_command(desk, scans, tmp_path):
    both = desk.cut(open_collection(scans), "1.png", LEFT, RIGHT)
    label_specimens(both, {"1.png leaf 1": "oak", "1.png leaf 2": "elm"})
    export_labels(open_collection(scans), sheet := tmp_path / "out.csv")
    undo(both)
    cut = desk.cut(open_collection(scans, sheet), "1.png", (205, 5, 295, 95), LEFT)
    assert [sample.label for sample in cut.samples] == ["elm", "oak"]


def test_emptying_the_leaves_names_in_an_export_clears_them(desk, scans, tmp_path):
    both = desk.cut(open_collection(scans), "1.png", LEFT, RIGHT)
    label_specimens(both, {"1.png leaf 1": "oak", "1.png leaf 2": "elm"})
    pages = open_and_remember(scans)
    assert not offer_sheet(pages, edited_export(pages, tmp_path / "a.csv", "")).effect(pages)
    sheet = edited_export(pages, tmp_path / "b.csv", "1.png", leaf_labels="")
    assert len(offer_sheet(pages, sheet).take(pages).effect.cleared) == 2
    assert not desk.cut(open_collection(scans), "1.png", LEFT, RIGHT).classes


def test_a_sheets_encoding_holds_when_it_is_read_again(desk, scans):
    (sheet := scans / "s.csv").write_bytes("file,label\n1.png,дуб\n".encode("cp1251"))
    offer_sheet(pages := open_and_remember(scans), sheet, "cp1251").take(pages)
    sheet.write_bytes("file,label\n1.png,дуб\n6.png,вяз\n".encode("cp1251"))
    desk.draw(scans / "6.png", 60)
    assert list(open_collection(scans).classes) == ["вяз", "дуб"]
