"""The SQLite file of all labels: opening it, telling when it is damaged, and restoring it."""

import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from texture_app.errors import UserError
from texture_app.labels import backups
from texture_app.labels.format_1 import migrated
from texture_app.labels.schema import FORMAT_VERSION, Connection, empty_database
from texture_app.storage import atomic_write, workspace_folder

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)  # or no such table


class DamagedLabels(UserError):
    def __init__(self, what: str) -> None:
        where = "in the Collection tab or with `texture-app names restore`"
        if latest := backups.list_backups()[-1:]:
            day = latest[0].stem.removeprefix("labels-")
            remedy = f"Restore the backup of {day}, {where}; newer names that can be read are kept."
        else:
            remedy = f"There is no backup. Save what can still be read, {where}."
        super().__init__(f"The label database {store_path()} {what}. {remedy}")


class Unwritable(UserError):
    """The labels can perhaps still be read."""


def store_path() -> Path:
    return workspace_folder() / "labels.sqlite"


@contextmanager
def reading() -> Iterator[Connection]:
    with _explained("read"):
        with suppress(Unwritable):
            if _version() == 1:
                with writing():
                    pass
        with closing(_opened()) as db:
            db.execute("BEGIN")
            yield db


@contextmanager
def writing() -> Iterator[Connection]:
    """One transaction, which no other thread or process writes beside."""
    path = store_path()
    with _explained("write"), _lock():
        if (version := _version()) != FORMAT_VERSION:
            with closing(_opened()) as first:
                if version:
                    _set_aside(f"labels-format-{version}.sqlite")
                backups.write_copy(first, path)
        with closing(Connection(path)) as db:
            backups.back_up_daily(db)
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.save("settings", [("write", uuid.uuid4().hex)] if db.writes else [])
            db.execute("COMMIT")
            backups.repeat_writes(db)


@contextmanager
def rehearsing() -> Iterator[Connection]:
    """A copy in memory, to write to where the workspace is full or read-only."""
    with reading() as db, closing(Connection()) as copy:
        db.backup(copy)
        yield copy


def change_stamp(db: Connection) -> object:
    """Differs after any write of ours, however soon, and after one by another program."""
    write = db.execute("SELECT value FROM settings WHERE name = 'write'").fetchone()
    path = store_path()
    status = path.stat() if path.exists() else None
    return write, path, status and (status.st_ino, status.st_size, status.st_mtime_ns)


def restore() -> str:
    """Put together the backups and whatever can still be read. Gives a sentence on the result."""
    path = store_path()
    with _explained("write"), _lock():
        with suppress(DamagedLabels, sqlite3.Error):
            _version()  # refuses a newer format
        aside = _set_aside(f"damaged-{datetime.now():%Y-%m-%d-%H%M%S-%f}.sqlite")
        with closing(backups.salvage([*backups.list_backups(), path])) as whole:
            (edits,) = whole.execute("SELECT count(*) FROM edits").fetchone()
            backups.write_copy(whole, path)
    kept = f" The database as it was is kept as {aside}." if aside else ""
    return f"The label database is sound again, with {edits:,} stored changes.{kept}"


def _opened() -> Connection:
    """The database, or one in memory while there is none of the present format."""
    if (version := _version()) is None:
        return empty_database()
    if version == FORMAT_VERSION:
        return Connection(store_path())
    with closing(Connection(store_path())) as old:
        return migrated(old.rows) if old.version == version else Connection(store_path())


def _version() -> int | None:
    """None before the first use."""
    path, used = store_path(), backups.list_backups()
    if not path.exists():
        if used:
            raise DamagedLabels("is missing")
        return None
    with closing(Connection(path)) as db:
        version = db.version
    if version > FORMAT_VERSION:
        raise UserError(
            f"The labels in {path} were stored by a newer Texture App. Upgrade to use them."
        )
    if version < 1:  # it is written whole, so it is never without a version
        raise DamagedLabels("is empty")
    return version


def _lock() -> FileLock:
    workspace_folder().mkdir(parents=True, exist_ok=True)
    return FileLock(store_path().with_suffix(".lock"), timeout=60)


def _set_aside(name: str) -> Path | None:
    if not store_path().exists():
        return None
    path = backups.backups_folder() / name
    with atomic_write(path) as scratch:
        shutil.copyfile(store_path(), scratch)
    return path


@contextmanager
def _explained(verb: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError, UserError) as error:
        cause = (
            error.__cause__ if type(error) is UserError else error
        )  # `atomic_write` words its own
        if not isinstance(cause, sqlite3.Error | OSError):
            raise
        if getattr(cause, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
            raise DamagedLabels(f"is damaged ({cause})") from error
        raise (Unwritable if verb == "write" else UserError)(
            f"Cannot {verb} the labels in {store_path()}: {cause}. Check that the disk has room "
            f"and that you may {verb} there."
        ) from error
