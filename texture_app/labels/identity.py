"""Which stored collection a folder is, and which of its known images each page is.

A record follows a folder only where that is certain. Otherwise the folder gets a record of its
own, and `stored_names` offers it what other records know of its images.
"""

import os
import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path

from texture_app.data.contents import file_digest
from texture_app.data.levels import telling_folders
from texture_app.data.samples import Collection, Sample
from texture_app.labels.database import DamagedLabels, reading
from texture_app.labels.format_1 import stored_cutting
from texture_app.labels.history import Standing
from texture_app.labels.schema import MARK_LENGTH, Connection, Record, SeenImage, folder_key
from texture_app.labels.store import all_records, seen_images

_WITNESSES = 8


class _Evidence(IntEnum):
    NONE = 0
    SAME_CONTENT = 1  # the very images under the same names, and their folder has gone
    SAME_PATH = 2  # with much the same images, as after restoring it from a backup
    SAME_FILES = 3  # not copies of them


class KnownImages:
    """The images that a record has seen."""

    def __init__(self, seen: Sequence[SeenImage], standing: Standing | None = None) -> None:
        self.seen, self._standing = seen, standing or Standing()
        self.present = [one for one in seen if one.present]
        self.marks = {one.image[:MARK_LENGTH] for one in seen}
        self._unopened = {one.image for one in seen if not one.file}  # since format 1
        self._by_bytes = {one.image: one.identity for one in seen if one.file}
        self._by_pixels = {
            (one.pixels, file): one.identity
            for one in sorted(seen, key=lambda one: one.present)
            for file in (one.file, None)
            if one.pixels
        }

    def identity(self, page: Sample) -> str | None:
        """Bytes come first, as the digest of the pixels may change with the decoder."""
        if known := self._by_bytes.get(page.image_id):
            return known
        if page.digest[:MARK_LENGTH] in self._unopened:
            # It took a composite's channels for pages, any one of which may bear the name.
            given = {one: self._standing.given(one, page.name) for one in page.former_ids}
            named = (one for one, found in given.items() if found and found.label)
            return next(named, _first_identity(page))
        by_pixels = self._by_pixels.get
        return by_pixels((page.pixels, page.name)) or by_pixels((page.pixels, None))

    def share_in(self, pages: Iterable[Sample]) -> float:
        """How much of what its folder last held is among these pages."""
        here = {name for p in pages for name in (self.identity(p), p.digest[:MARK_LENGTH])}
        found = sum((one.identity or one.image) in here for one in self.present)
        return found / max(len(self.present), 1)

    def are_exactly(self, pages: Sequence[Sample]) -> bool:
        if not any(one.file for one in self.seen):
            return self.marks == {page.digest[:MARK_LENGTH] for page in pages}
        here = {(self.identity(page), page.name) for page in pages}
        return here == {(one.identity, one.file) for one in self.present}


@dataclass(frozen=True)
class Recognised:
    pages: tuple[Sample, ...]  # renamed files bear the labels that their earlier names gave
    identities: dict[str, str]  # by `image_id`, where they differ
    new: frozenset[str]  # identities
    kept: tuple[str, ...]  # those renamed files
    replaced: dict[str, str]  # files whose picture has changed, with the identity that they had


def claim_record(db: Connection, found: Collection) -> tuple[Record, str | None]:
    """The folder's record, made if it has none, and where it was if it has moved."""
    root, earlier = found.root, _find(db, found)
    first_here = not db.execute(
        "SELECT 1 FROM folders WHERE folder = ?", [folder_key(root)]
    ).fetchone()
    record = earlier or Record(_new_id(), cutting=stored_cutting(str(root)) if first_here else None)
    if earlier and not _has_its_files(earlier, root) and any(s for _, s in earlier.witnesses):
        _leave_spare(db, earlier)
    status = root.stat()
    record = replace(
        record,
        root=str(root),
        device=status.st_dev,
        inode=status.st_ino,
        witnesses=_witnesses(found),
        heir=None,
        spare_of=None,
    )
    db.save("collections", [record.row()] if record != earlier else [])
    db.save("folders", [(folder_key(root), record.id)] if first_here else [])
    return record, earlier.root if earlier and not _is_at(earlier, root) else None


def recognise_images(
    db: Connection, record: str, pages: Sequence[Sample], standing: Standing
) -> Recognised:
    known = KnownImages(seen_images(db, record), standing)
    identities: dict[str, str] = {}
    new: dict[str, str] = {}  # by pixels
    for page in pages:
        identities[page.image_id] = known.identity(page) or new.setdefault(
            page.pixels or page.image_id, _first_identity(page)
        )
    here = {(identities[page.image_id], page.name) for page in pages}
    files = defaultdict(list)  # of each image; those of the last opening come last
    for one in sorted(known.seen, key=lambda one: one.present):
        files[one.identity].append(one)

    now, kept = [], []
    for page in pages:
        identity = identities[page.image_id]
        seen = SeenImage(page.image_id, page.name, identity, page.pixels, page.label, page.specimen)
        if (
            not page.label and telling_folders(page.name) is not None
        ):  # not put among the unlabelled
            earlier = _earlier_file(page, files[identity], here)
            if earlier and earlier.label and (earlier.kept or earlier.file != page.name):
                grouped = page.specimen == page.name and earlier.specimen != earlier.file
                specimen = earlier.specimen if grouped else page.specimen
                seen = seen._replace(label=earlier.label, specimen=specimen, kept=True)
                page = replace(page, label=seen.label, specimen=specimen or page.name)
        now.append(seen)
        kept.append(page)

    keys, before = {one[:2] for one in now}, set(known.seen)
    gone = [one for one in known.present if one[:2] not in keys]
    changed = [one._replace(present=False) for one in gone] + [s for s in now if s not in before]
    db.save("images", [(record, *one) for one in changed])
    names, present = {page.name for page in pages}, set(identities.values())
    return Recognised(
        tuple(kept),
        {image: identity for image, identity in identities.items() if image != identity},
        frozenset(new.values()),
        tuple(dict.fromkeys(one.file for one in now if one.kept)),
        {
            one.file: one.identity
            for one in gone
            if one.file in names and one.identity not in present
        },
    )


def present_name(folder: str) -> Path:
    """The folder that was last opened at this path, also if it has been renamed since."""
    with suppress(DamagedLabels), reading() as db:
        for record in () if os.path.exists(folder) else all_records(db):  # noqa: PTH110
            if record.root == folder and (path := _renamed_to(record)):
                return path
    return Path(folder)


def is_in_place(record: Record, known: KnownImages) -> bool:
    """Whether its folder is where it was, and not merely another of that name."""
    root = Path(record.root)
    with suppress(OSError):
        if record.root and (root.is_file() or _has_its_files(record, root)):
            return True
        paths = [root / name for name, _ in record.witnesses if (root / name).is_file()]
        if paths and root.stat().st_ino == record.inode:
            return True
        return any(file_digest(path)[:MARK_LENGTH] in known.marks for path in paths)
    return False


def _find(db: Connection, found: Collection) -> Record | None:
    ranked, twins = [], 0
    for record in all_records(db):
        # Wherever a collection goes whole, the names of its files go with it.
        if _is_at(record, found.root) or _witnesses_at(record, found.root):
            known = KnownImages(seen_images(db, record.id))
            twins += not (record.spare_of or record.heir) and known.are_exactly(found.samples)
            if evidence := _evidence(record, known, found):
                shared = sum(known.identity(page) is not None for page in found.samples)
                ranked.append(((not record.spare_of, evidence, shared), record))
    if not ranked:
        return None
    (_, evidence, _), best = max(ranked, key=lambda pair: pair[0])
    return None if evidence == _Evidence.SAME_CONTENT and twins > 1 else best


def _evidence(record: Record, known: KnownImages, found: Collection) -> _Evidence:
    root, pages = found.root, found.samples
    here, same_files = _is_at(record, root), _has_its_files(record, root)
    from_format_1 = record.inode is None
    if same_files and here:
        return _Evidence.SAME_FILES
    if same_files:
        left = not _has_its_files(record, Path(record.root))
        return _Evidence.SAME_FILES if left and known.share_in(pages) > 0.5 else _Evidence.NONE
    if (record.spare_of and not (here and from_format_1)) or _renamed_to(record) not in (
        None,
        root,
    ):
        return _Evidence.NONE
    if here:
        share = max(known.share_in(pages), sum(bool(known.identity(p)) for p in pages) / len(pages))
        enough = share >= 0.5 or (share > 0 and root.stat().st_ino == record.inode)
        return _Evidence.SAME_PATH if enough else _Evidence.NONE
    gone = not is_in_place(record, known) and (from_format_1 or _drive_is_in(record))
    certain = gone and not record.heir and known.are_exactly(pages)
    return _Evidence.SAME_CONTENT if certain else _Evidence.NONE


def _is_at(record: Record, root: Path) -> bool:
    """A disk may ignore letter case, and a folder may be mounted twice."""
    with suppress(OSError):
        same_inode = record.inode == root.stat().st_ino  # or a drive that hangs would be asked
        return record.root == str(root) or (same_inode and root.samefile(record.root))
    return False


def _witnesses(found: Collection) -> tuple[tuple[str, str], ...]:
    if found.root.is_file():
        return ((".", _stamp(found.root)),)
    chosen = found.samples[:: 1 + len(found.samples) // _WITNESSES]
    return tuple((os.path.relpath(page.path, found.root), _stamp(page.path)) for page in chosen)


def _witnesses_at(record: Record, root: Path) -> bool:
    return any(os.path.isfile(root / name) for name, _ in record.witnesses)  # noqa: PTH113 (Path's raises)


def _has_its_files(record: Record, root: Path) -> bool:
    return any(stamp and _stamp(root / name) == stamp for name, stamp in record.witnesses)


def _stamp(path: Path) -> str:
    """Stays when a folder above the file is renamed, and differs in any copy.

    The inode alone would not do, as the next new file takes that of a deleted one.
    """
    try:
        status = path.stat()
    except OSError:
        return ""
    renamed_itself = path.suffix.lower() == ".zip"  # which changes its ctime
    return f"{status.st_ino}:{status.st_mtime_ns if renamed_itself else status.st_ctime_ns}"


def _renamed_to(record: Record) -> Path | None:
    """Its own folder, if that is still beside where it was. Any other can then only be a copy."""
    with suppress(OSError), os.scandir(Path(record.root).parent) as beside:
        same = (Path(entry) for entry in beside if entry.inode() == record.inode)
        return next((path for path in same if _witnesses_at(record, path)), None)
    return None


def _drive_is_in(record: Record) -> bool:
    """If not, the folder is only out of reach."""
    with suppress(OSError):
        return Path(record.root).parent.stat().st_dev == record.device
    return False


def _leave_spare(db: Connection, record: Record) -> None:
    """The record goes to a copy of its files. If the originals turn up, they keep their names."""
    edits = db.execute("SELECT * FROM edits WHERE collection = ?", [record.id]).fetchall()
    if not (edits or record.pattern or record.cutting):
        return
    earlier = (r.id for r in all_records(db) if r.spare_of == record.id and r.inode is not None)
    spare = replace(record, id=next(earlier, _new_id()), spare_of=record.id)
    db.save("collections", [spare.row()])
    db.save("edits", [(number, spare.id, *rest) for number, _, *rest in edits])
    db.save("images", [(spare.id, *one) for one in seen_images(db, record.id)])


def _earlier_file(
    page: Sample, files: Sequence[SeenImage], here: set[tuple[str, str]]
) -> SeenImage | None:
    """This file as it was last seen: under its name, else under one that no file has now."""
    last = [one for one in files if one.present] or files
    same = [one for one in last if one.file == page.name]
    vanished = [one for one in last if (one.identity, one.file) not in here]
    return next(reversed(same or vanished), None)


def _first_identity(page: Sample) -> str:
    """What format 1's edits call the page."""
    return page.former_ids[0] if page.former_ids else page.image_id


def _new_id() -> str:
    return uuid.uuid4().hex[:12]
