"""Copies of the label database: one for each of the last days of use, the latest kept in step."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import date
from pathlib import Path

from texture_app.errors import UserError
from texture_app.labels.format_1 import migrated
from texture_app.labels.schema import TABLES, Connection, empty_database, is_sound
from texture_app.storage import atomic_write, workspace_folder

KEPT = 5


def backups_folder() -> Path:
    return workspace_folder() / "backups"


def list_backups() -> list[Path]:
    """The oldest first."""
    return sorted(backups_folder().glob("labels-????-??-??.sqlite"))


def back_up_daily(db: Connection) -> None:
    """A damaged database is not copied, or it would push the sound copies out."""
    path = backups_folder() / f"labels-{date.today()}.sqlite"
    with suppress(UserError, OSError, sqlite3.Error):  # a name matters more than its copy
        if path.exists() or db.execute("PRAGMA quick_check").fetchone() != ("ok",):
            return
        if list_backups() and not all(
            is_sound(table, row) for table in ("collections", "edits") for row in db.rows(table)
        ):
            return
        write_copy(db, path)
        for old in list_backups()[:-KEPT]:
            old.unlink()


def repeat_writes(db: Connection) -> None:
    """In the latest backup, which so lacks no name and never takes over any damage."""
    for path in list_backups()[-1:] if db.writes else ():
        with suppress(sqlite3.Error), closing(Connection(path)) as backup:
            backup.execute("BEGIN IMMEDIATE")
            for statement, rows in db.writes:
                backup.executemany(statement, rows)
            backup.execute("COMMIT")


def salvage(paths: Iterable[Path]) -> Connection:
    """A database of every sound row in these files. Of two versions of a row, the later wins."""
    whole = empty_database()
    for path in filter(Path.is_file, paths):
        with suppress(sqlite3.Error), closing(Connection(path)) as file:
            source = migrated(file.readable_rows) if file.version == 1 else file
            for table in TABLES if source.version == whole.version else ():
                rows = source.readable_rows(table)
                whole.save(table, [row for row in rows if is_sound(table, row)])
    return whole


def write_copy(db: Connection, path: Path) -> None:
    with atomic_write(path) as scratch, closing(Connection(scratch)) as copy:
        db.backup(copy)
