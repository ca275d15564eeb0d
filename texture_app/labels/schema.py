"""The label database's tables, and what a sound row of each is."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Annotated, Any, NamedTuple

from pydantic import Field, TypeAdapter

from texture_app.labels.changes import Change, Edit

FORMAT_VERSION = 2
MARK_LENGTH = 16  # format 1 kept this much of each file's digest
TABLES = {
    "collections": "id TEXT PRIMARY KEY, record TEXT NOT NULL",
    "edits": "number INTEGER, collection TEXT, who TEXT, made TEXT, change TEXT, undone_by TEXT,"
    " undone TEXT, PRIMARY KEY (collection, number)",
    "images": "collection TEXT, image TEXT, file TEXT, identity TEXT, pixels TEXT, label TEXT,"
    " specimen TEXT, kept INTEGER, present INTEGER, PRIMARY KEY (collection, image, file)",
    "folders": "folder TEXT PRIMARY KEY, collection TEXT NOT NULL",
    "settings": "name TEXT PRIMARY KEY, value TEXT NOT NULL",
}
CHANGE: TypeAdapter[Change] = TypeAdapter(Annotated[Change, Field(discriminator="kind")])
Row = tuple[Any, ...]


@dataclass(frozen=True)
class Record:
    """A collection. Its edits, its images and its runs refer to it by `id`."""

    id: str
    root: str = ""  # where it was last opened; empty if the row is damaged
    device: int | None = None
    inode: int | None = None
    witnesses: tuple[tuple[str, str], ...] = ()  # a few files below `root`, each with its stamp
    pattern: str | None = None
    cutting: str | None = None  # the text of a workspace record
    terms: Mapping[str, str] = field(default_factory=dict)  # for every row of an export
    declined: tuple[str, ...] = ()  # offers
    heir: str | None = None  # the collection that took its names after its folder had gone
    spare_of: str | None = None  # the record that left this copy behind, in case it was misled

    @property
    def title(self) -> str:
        return self.root or "a folder that is not known"

    def row(self) -> Row:
        return self.id, json.dumps(vars(self))


class SeenImage(NamedTuple):
    """A page as a file has held it. Format 1 left only `image`, and only its first letters."""

    image: str  # `Sample.image_id`
    file: str = ""
    identity: str = ""  # the `image` under which these pixels were first seen; edits use it
    pixels: str = ""
    label: str | None = None  # these two as its folder or file name gave them
    specimen: str | None = None
    kept: bool = False  # whether an earlier name of the file gave them
    present: bool = True  # when the folder was last opened


_RECORD = TypeAdapter(Record)
_SEEN = TypeAdapter(SeenImage)


class Connection(sqlite3.Connection):
    """Remembers its writes, so that they can be repeated in a backup."""

    def __init__(self, place: Path | str = ":memory:") -> None:
        super().__init__(place, timeout=30, isolation_level=None)
        self.text_factory = _text  # damaged text then fails its own row only
        self.writes: list[tuple[str, list[Row]]] = []

    def write(self, statement: str, rows: list[Row]) -> None:
        if rows:
            self.executemany(statement, rows)
            self.writes.append((statement, rows))

    def save(self, table: str, rows: list[Row]) -> None:
        if rows:
            self.write(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def rows(self, table: str) -> list[Row]:
        return self.execute(f"SELECT * FROM {table}").fetchall()

    def readable_rows(self, table: str) -> list[Row]:
        """Those before the first broken page."""
        rows: list[Row] = []
        with suppress(sqlite3.Error):
            rows.extend(self.execute(f"SELECT * FROM {table}"))
        return rows

    @property
    def version(self) -> int:
        return self.execute("PRAGMA user_version").fetchone()[0]


def empty_database() -> Connection:
    db = Connection()
    for table, columns in TABLES.items():
        db.execute(f"CREATE TABLE {table} ({columns})")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    return db


@lru_cache(maxsize=100_000)
def edit_of(row: Row) -> Edit | None:
    """None for a damaged row. Remembered, because every label reads the whole history again."""
    number, _, who, made, change, _, undone = row
    try:
        when = datetime.fromisoformat(made)
        parsed = CHANGE.validate_json(change)
        who.encode()
    except (ValueError, TypeError, AttributeError):
        return None
    return Edit(number, who, when, parsed, bool(undone)) if when.tzinfo else None


@lru_cache(maxsize=4096)
def record_of(row: Row) -> Record | None:
    try:
        return _RECORD.validate_python(json.loads(row[1]) | {"id": row[0]})
    except (ValueError, TypeError):
        return None


def image_of(row: Row) -> SeenImage | None:
    try:
        return _SEEN.validate_python(row[1:])
    except ValueError:
        return None


def is_sound(table: str, row: Row) -> bool:
    parsers: dict[str, Any] = {"edits": edit_of, "collections": record_of, "images": image_of}
    if table in parsers:
        return parsers[table](row) is not None
    return all(isinstance(cell, str) for cell in row)


def folder_key(root: PurePath | str) -> str:
    return hashlib.sha256(os.fsencode(root)).hexdigest()[:24]


def _text(stored: bytes) -> str | bytes:
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return stored
