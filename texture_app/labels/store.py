"""Reading and writing collections' records and histories."""

import getpass
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from texture_app.data.naming import counted
from texture_app.data.samples import Collection, Sample
from texture_app.errors import UserError
from texture_app.labels.changes import Change, Edit
from texture_app.labels.database import DamagedLabels, change_stamp, reading, store_path, writing
from texture_app.labels.history import Standing, replay
from texture_app.labels.places import Place
from texture_app.labels.schema import (
    CHANGE,
    TABLES,
    Connection,
    Record,
    Row,
    SeenImage,
    edit_of,
    folder_key,
    image_of,
    record_of,
)


@dataclass(frozen=True, repr=False)
class LabelledCollection(Collection):
    """A collection whose samples get their labels from its record's history, or from `fixed`."""

    record: str | None = None
    fixed: Standing | None = field(default=None, compare=False)
    label_notes: tuple[str, ...] = ()  # those of `notes` that change with the labels
    # Its pages as their folders and file names gave them, for undo to return to.
    as_found: Mapping[Place, Sample] = field(default_factory=dict, compare=False)
    identities: Mapping[str, str] = field(default_factory=dict, compare=False)  # by `image_id`

    def identity(self, sample: Sample) -> str:
        return self.identities.get(sample.image_id, sample.image_id)


class History(NamedTuple):
    """Shared between callers, who must not change it."""

    edits: tuple[Edit, ...]  # the oldest first, with the undone and the automatic
    standing: Standing
    damaged: int  # rows that were left out


class _Read(NamedTuple):
    stamp: object
    rows: list[Row]
    history: History


_read: dict[str, _Read] = {}  # by record
_REMEMBERED = 8


def record_id(collection: Collection) -> str | None:
    """None for a collection that passes the store by, as one opened with a sheet does."""
    return collection.record if isinstance(collection, LabelledCollection) else None


def require_record(collection: Collection) -> str:
    if not (record := record_id(collection)):
        otherwise = "These images were opened without their stored names. Open them again."
        raise UserError(damage(collection) or otherwise)
    return record


def read_history(record: str | None) -> History:
    """Every label asks several times, so rows are read again only once the file has changed."""
    if not record:
        return History((), Standing(), 0)
    with reading() as db:
        stamp, earlier = change_stamp(db), _read.get(record)
        if earlier and earlier.stamp == stamp:
            return earlier.history
        query = "SELECT * FROM edits WHERE collection = ? ORDER BY number"
        rows = db.execute(query, [record]).fetchall()
    if earlier and rows[: len(earlier.rows)] == earlier.rows:
        history = _continued(earlier.history, rows[len(earlier.rows) :])
    else:
        history = _continued(read_history(None), rows)
    if record not in _read and len(_read) >= _REMEMBERED:
        _read.clear()
    _read[record] = _Read(stamp, rows, history)
    return history


def _continued(history: History, rows: list[Row]) -> History:
    new = tuple(filter(None, map(edit_of, rows)))
    edits = history.edits + new
    standing = history.standing.with_labellings(new) or replay(edits)
    return History(edits, standing, history.damaged + len(rows) - len(new))


def read_record(record: str | None) -> Record:
    if not record:
        return Record("")
    with reading() as db:
        return _record(db, record) or Record(record)


def all_records(db: Connection) -> list[Record]:
    """The oldest first. Of a damaged one, the names and images may still be there."""
    rows = db.execute("SELECT * FROM collections ORDER BY rowid")
    return [record_of(row) or Record(str(row[0])) for row in rows]


def seen_images(db: Connection, record: str) -> list[SeenImage]:
    rows = db.execute("SELECT * FROM images WHERE collection = ? ORDER BY rowid", [record])
    return list(filter(None, map(image_of, rows)))


def lineage(record: str | None, folder: str | None = None) -> list[Record]:
    """A run's record, then each that inherited from it. Format 1's runs know only their folder."""
    found: list[Record] = []
    with suppress(DamagedLabels), reading() as db:  # the Collection tab tells of damage
        if folder and not record:
            query = "SELECT collection FROM folders WHERE folder = ?"
            (record,) = db.execute(query, [folder_key(folder)]).fetchone() or [None]
        while record and (one := _record(db, record)) and one not in found:
            found.append(one)
            record = one.heir
    return found


def present_record(record: str | None, folder: str | None = None) -> Record | None:
    """The collection that a run belongs to now."""
    return next(reversed(lineage(record, folder)), None)


def belongs(collection: Collection, record: str | None, folder: str | None = None) -> bool:
    """Whether a run of that record, or in format 1 of that folder, was made on this collection."""
    present = present_record(record, folder)
    return bool(present and present.id == record_id(collection))


def update_record(record: str, **changes: Any) -> None:
    with writing() as db:
        db.save("collections", [replace(_required(db, record), **changes).row()])


def append(collection: Collection, change: Change, who: str | None = None) -> Edit:
    record, who, now = require_record(collection), who or labeller(), _now()
    content = CHANGE.dump_json(change).decode()
    with writing() as db:
        _required(db, record)
        (number,) = db.execute("SELECT coalesce(max(number), 0) + 1 FROM edits").fetchone()
        db.save("edits", [(number, record, who, now.isoformat(), content, None, None)])
    return Edit(number, who, now, change, False)


def set_undone(collection: Collection, number: int, undone: bool) -> None:
    marks = (labeller(), _now().isoformat()) if undone else (None, None)
    with writing() as db:
        db.write(
            "UPDATE edits SET undone_by = ?, undone = ? WHERE number = ? AND collection = ?",
            [(*marks, number, record_id(collection))],
        )


def revision() -> tuple[int, ...]:
    """Differs once any page or process has changed any label. Cheap enough to poll."""
    with reading() as db:
        undone = "SELECT count(*), total(number), total(number * number) FROM edits WHERE undone"
        (edits,) = db.execute("SELECT count(*) FROM edits").fetchone()
        return edits, *db.execute(undone).fetchone()


def damage(collection: Collection | None, everywhere: bool = False) -> str | None:
    """What is wrong with the database, or with this collection's part of it, and the way back."""
    record = record_id(collection) if collection else None
    try:
        with reading() as db:
            records = sum(record_of(row) is None for row in db.rows("collections"))
            if everywhere:
                records += sum(edit_of(row) is None for row in db.rows("edits"))
            if everywhere or (collection and collection.samples and not record):
                (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
                tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
                if verdict != "ok" or not tables >= TABLES.keys():
                    raise DamagedLabels("is damaged")
        if rows := records + read_history(record).damaged:
            raise DamagedLabels(f"has {counted(rows, 'damaged row')}, so names may be missing")
    except DamagedLabels as error:
        return str(error)
    return None


def labeller() -> str:
    """Who is labelling: the name last given in the app, else the account's."""
    with suppress(DamagedLabels), reading() as db:
        given = db.execute("SELECT value FROM settings WHERE name = 'labeller'").fetchone()
        if given and given[0] and isinstance(given[0], str):
            return given[0]
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unnamed"


def set_labeller(name: str) -> None:
    with writing() as db:
        db.save("settings", [("labeller", name)])


def _record(db: Connection, record: str) -> Record | None:
    row = db.execute("SELECT * FROM collections WHERE id = ?", [record]).fetchone()
    return row and (record_of(row) or Record(record))


def _required(db: Connection, record: str) -> Record:
    if not (found := _record(db, record)):
        raise UserError(f"This collection has no record in {store_path()}. Open it again.")
    return found


def _now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)
