"""The SQLite file that holds each collection's history of labels."""

import getpass
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter

from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.labels.history import Change, Edit
from texture_app.storage import workspace_folder

FORMAT_VERSION = 1
_SCHEMA = (
    "CREATE TABLE collections (id INTEGER PRIMARY KEY, roots TEXT NOT NULL DEFAULT '[]',"
    " witnesses TEXT NOT NULL DEFAULT '[]', images TEXT NOT NULL DEFAULT '[]', pattern TEXT)",
    "CREATE TABLE edits (number INTEGER PRIMARY KEY, collection INTEGER NOT NULL,"
    " who TEXT NOT NULL, made TEXT NOT NULL, change TEXT NOT NULL, undone_by TEXT, undone TEXT)",
    "CREATE INDEX edits_by_collection ON edits (collection)",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_CHANGE: TypeAdapter[Change] = TypeAdapter(Annotated[Change, Field(discriminator="kind")])
_WITNESSES = 8
_MARK_LENGTH = 16


@dataclass(frozen=True)
class Record:
    pattern: str | None = None
    edits: tuple[Edit, ...] = ()


def store_path() -> Path:
    return workspace_folder() / "labels.sqlite"


def read_record(collection: Collection | Path) -> Record:
    """That of a collection, or of the one that is or was in a folder."""
    with _transaction() as db:
        number = (
            _find(db, collection) if isinstance(collection, Collection) else _at(db, collection)
        )
        pattern = db.execute("SELECT pattern FROM collections WHERE id = ?", [number]).fetchone()
        rows = db.execute(
            "SELECT number, who, made, change, undone FROM edits WHERE collection = ? ORDER BY 1",
            [number],
        ).fetchall()
    edits = (
        Edit(at, who, datetime.fromisoformat(made), _parsed(change), bool(undone))
        for at, who, made, change, undone in rows
    )
    return Record(pattern and pattern[0], tuple(edits))


def note_location(collection: Collection) -> None:
    """Keep up with a stored collection's folder and contents, so that it can be found again."""
    if read_record(collection) != Record():
        with _transaction(write=True) as db:
            _claim(db, collection)


def append(collection: Collection, change: Change, who: str | None = None) -> Edit:
    who, now = who or labeller(), _now()
    with _transaction(write=True) as db:
        cursor = db.execute(
            "INSERT INTO edits (collection, who, made, change) VALUES (?, ?, ?, ?)",
            [_claim(db, collection), who, now.isoformat(), _CHANGE.dump_json(change).decode()],
        )
    return Edit(cursor.lastrowid or 0, who, now, change, False)


def set_undone(collection: Collection, number: int, undone: bool) -> None:
    marks = [labeller(), _now().isoformat()] if undone else [None, None]
    with _transaction(write=True) as db:
        db.execute(
            "UPDATE edits SET undone_by = ?, undone = ? WHERE number = ? AND collection = ?",
            [*marks, number, _find(db, collection)],
        )


def set_pattern(collection: Collection, pattern: str | None) -> None:
    with _transaction(write=True) as db:
        number = _claim(db, collection)
        db.execute("UPDATE collections SET pattern = ? WHERE id = ?", [pattern, number])


def revision() -> tuple[int, ...]:
    """Differs once any page or process has changed any label. Cheap enough to poll."""
    with _transaction() as db:
        return db.execute(
            "SELECT count(*), count(undone), total(iif(undone IS NULL, 0, number)) FROM edits"
        ).fetchone()


def labeller() -> str:
    """Who is labelling: the name last given in the app, else the account's."""
    with _transaction() as db:
        given = db.execute("SELECT value FROM settings WHERE name = 'labeller'").fetchone()
    try:
        return (given and given[0]) or getpass.getuser()
    except (KeyError, OSError):
        return "unnamed"


def set_labeller(name: str) -> None:
    with _transaction(write=True) as db:
        db.execute("INSERT OR REPLACE INTO settings VALUES ('labeller', ?)", [name])


def _find(db: sqlite3.Connection, collection: Collection) -> int | None:
    """The record of these images in this folder, else in a folder that they have left.

    A copy whose original is still in place is another collection.
    """
    marks, ranked = _marks(collection), []
    for number, roots, witnesses, images, edited in db.execute(
        "SELECT id, roots, witnesses, images, id IN (SELECT collection FROM edits) FROM collections"
    ):
        here = str(collection.root) in json.loads(roots)
        if here or not any(map(os.path.exists, json.loads(witnesses))):
            known = json.loads(images)
            shared = len(marks.intersection(known))
            if shared and (here or 2 * shared >= min(len(marks), len(known))):
                ranked.append((edited, here, shared, number))
    return max(ranked)[-1] if ranked else None


def _at(db: sqlite3.Connection, folder: Path) -> int | None:
    rows = db.execute("SELECT id, roots FROM collections ORDER BY id DESC")
    return next((number for number, roots in rows if str(folder) in json.loads(roots)), None)


def _claim(db: sqlite3.Connection, collection: Collection) -> int:
    number = _find(db, collection) or db.execute("INSERT INTO collections DEFAULT VALUES").lastrowid
    query = "SELECT roots, images FROM collections WHERE id = ?"
    roots, images = map(json.loads, db.execute(query, [number]).fetchone())
    samples = collection.samples[:: 1 + len(collection.samples) // _WITNESSES]
    witnesses = [collection.root] if collection.root.is_file() else [s.path for s in samples]
    lists = ({*roots, str(collection.root)}, map(str, witnesses), {*images, *_marks(collection)})
    db.execute(
        "UPDATE collections SET roots = ?, witnesses = ?, images = ? WHERE id = ?",
        [*(json.dumps(sorted(items)) for items in lists), number],
    )
    return number or 0


@lru_cache(maxsize=50_000)
def _parsed(change: str) -> Change:
    """Remembered, because every label reads the whole history again."""
    return _CHANGE.validate_json(change)


def _marks(collection: Collection) -> set[str]:
    return {sample.digest[:_MARK_LENGTH] for sample in collection.samples}


def _now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


@contextmanager
def _transaction(write: bool = False) -> Iterator[sqlite3.Connection]:
    """Reading makes no file: until the first write, it sees an empty store in memory."""
    path = store_path()
    try:
        if write:
            path.parent.mkdir(parents=True, exist_ok=True)
        place = path if write or path.exists() else ":memory:"
        with closing(sqlite3.connect(place, timeout=30, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE" if write or not _version(db) else "BEGIN")
            if _version(db) > FORMAT_VERSION:
                raise UserError(
                    f"The labels in {path} were stored by a newer Texture App. Upgrade to use them."
                )
            for statement in () if _version(db) else _SCHEMA:
                db.execute(statement)
            yield db
            db.execute("COMMIT")
    except (sqlite3.Error, OSError) as error:
        raise UserError(
            f"Cannot {'write' if write else 'read'} the labels in {path}: {error}. Check that the "
            "disk has room; if the file is damaged, put a backup in its place or move it away."
        ) from error


def _version(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]
