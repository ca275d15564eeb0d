"""A damaged store is told of, what is sound still opens, and there is a way back."""

import sqlite3
from contextlib import closing
from datetime import date

import pytest

from texture_app.errors import UserError
from texture_app.labels import backups, database, store
from texture_app.labels.database import store_path
from texture_app.labels.editing import label_specimens, undo
from texture_app.labels.stored_names import names_on_offer
from texture_app.progress import SILENT
from texture_app.ui.state import State
from texture_app.workspace import session
from texture_app.workspace.collections import MissingNames, open_and_remember, open_collection

NAMED = ["oak", "elm", None, None, None]


@pytest.fixture
def named(scans):
    pages = open_collection(scans)
    for specimen, label in {"1.png": "oak", "2.png": "elm", "3.png": "slip"}.items():
        label_specimens(pages, {specimen: label})
    undo(pages)
    return scans


def run(statement):
    with closing(sqlite3.connect(store_path())) as db, db:
        db.execute(statement)


def on_day(monkeypatch, day):
    monkeypatch.setattr(backups, "date", type("Day", (), {"today": lambda: date(2100, 1, day)}))


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"damaged" * 999),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        lambda path: path.write_bytes((whole := path.read_bytes())[:4096].ljust(len(whole), b"x")),
        lambda path: path.unlink(),
        lambda path: run("DROP TABLE images"),
    ],
)
def test_a_ruined_database_is_left_alone_until_the_backup_is_restored(desk, named, damage):
    damage(store_path())
    ruined = store_path().exists() and store_path().read_bytes()
    with pytest.warns(MissingNames, match=f"Restore the backup of {date.today()}"):
        collection = open_collection(named)
    assert len(collection.samples) == 5 and "names restore" in collection.notes[-1]
    (state := State()).open(named, SILENT)
    assert store.damage(state.pages)
    with pytest.raises(UserError, match="Restore the backup"):
        label_specimens(state.collection, {"4.png": "ash"})
    assert ruined == (store_path().exists() and store_path().read_bytes())

    database.restore()
    assert list(desk.names(named).values()) == NAMED
    aside = [path.read_bytes() for path in backups.backups_folder().glob("damaged-*")]
    assert aside == ([] if ruined is False else [ruined])


@pytest.mark.parametrize(
    "cells", ["change = '{\"kind'", "change = CAST(x'ff' AS TEXT)", "made = 'soon'", "who = NULL"]
)
def test_a_damaged_row_costs_only_its_own_name_and_is_mended(desk, named, cells, monkeypatch):
    run(f"UPDATE edits SET {cells} WHERE number = 1")
    on_day(monkeypatch, 1)
    with pytest.warns(MissingNames, match="1 damaged row"):
        collection = open_collection(named)
    assert collection.classes == {"elm": 1}
    label_specimens(collection, {"5.png": "ash"})
    assert len(backups.list_backups()) == 1  # the damage is not backed up
    database.restore()
    assert list(desk.names(named).values()) == ["oak", "elm", None, None, "ash"]


def test_the_names_of_a_damaged_record_are_offered_and_come_back(desk, named):
    run("UPDATE collections SET record = 'x'")
    pages = open_and_remember(named)
    assert store.damage(pages) and names_on_offer(pages)
    database.restore()
    assert list(desk.names(named).values()) == NAMED


def test_a_damaged_cutting_is_told_of_and_can_be_chosen_again(named):
    store.update_record(open_and_remember(named).record, cutting='{"format": 1, "content": [')
    (state := State()).open(named, SILENT)
    assert [sample.label for sample in state.collection.samples] == NAMED
    assert any("windows and regions is damaged" in note for note in state.collection.notes)
    state.cut(session.WindowChoice(), SILENT)
    assert not any("damaged" in note for note in state.collection.notes)
    assert session.load_cutting(state.pages) == session.WindowChoice()


def test_backups_rotate_and_an_older_one_serves_if_the_latest_is_ruined_too(
    desk, scans, monkeypatch
):
    pages = open_collection(scans)
    for day in range(1, 8):
        on_day(monkeypatch, day)
        label_specimens(pages, {"1.png": f"day {day}"})
    assert [path.stem[-2:] for path in backups.list_backups()] == ["03", "04", "05", "06", "07"]
    for path in (store_path(), backups.list_backups()[-1]):
        path.write_bytes(b"damaged" * 999)
    database.restore()
    assert desk.names(scans)["1.png"] == "day 6"


def test_a_workspace_that_cannot_be_written_is_still_read(desk, named, monkeypatch):
    def refuse():
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(database, "_lock", refuse)
    moved = named.rename(named.with_name("moved"))
    assert list(desk.names(moved).values()) == NAMED
    with pytest.raises(UserError, match="Cannot write the labels"):
        label_specimens(open_collection(moved), {"4.png": "ash"})
