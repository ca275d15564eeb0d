"""Migrating format 1, in which a record could serve several folders and cuttings lay in files."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from texture_app.labels.schema import Connection, Record, Row, SeenImage, empty_database, folder_key
from texture_app.storage import workspace_folder


def migrated(read: Callable[[str], list[Row]]) -> Connection:
    """The tables that `read` gives, in the present format. Edits are copied, damaged or not."""
    db = empty_database()
    db.save("settings", read("settings"))
    edits: dict[int, list[tuple]] = {}
    for number, collection, *rest in read("edits"):
        edits.setdefault(collection, []).append((number, *rest))
    rows = {number: rest for number, *rest in read("collections")}

    for number in sorted({*rows, *edits}):
        *lists, pattern = rows.get(number, [None] * 4)
        roots, witnesses, marks = map(_texts, lists)
        pattern = pattern if isinstance(pattern, str) else None
        # The witnesses lie in the folder that was opened last.
        holding = [root for root in roots if any(Path(w).is_relative_to(root) for w in witnesses)]
        last = max(holding or roots or [""], key=len)
        below = {os.path.relpath(w, last) for w in witnesses} if holding else set()
        main = folder_key(f"{number}{last}")[:8]
        # Any other folder that is still there may be in use too, and gets a history of its own.
        places = [last, *(root for root in roots if root != last and os.path.exists(root))]  # noqa: PTH110
        for root in places:
            former = [other for other in roots if other not in places and root == last]
            record = Record(
                folder_key(f"{number}{root}")[:8],
                root,
                witnesses=tuple((name, "") for name in sorted(below)),
                pattern=pattern,
                cutting=next(filter(None, map(stored_cutting, [root, *former])), None),
                spare_of=None if root == last else main,
            )
            db.save("collections", [record.row()])
            db.save("folders", [(folder_key(folder), record.id) for folder in (root, *former)])
            db.save("images", [(record.id, *SeenImage(mark)) for mark in marks])
            db.save("edits", [(at, record.id, *rest) for at, *rest in edits.get(number, [])])
    return db


def stored_cutting(root: str) -> str | None:
    """Its file is named by a hash of the folder, so it is found only once the folder is known."""
    try:
        content = (workspace_folder() / "windows" / f"{folder_key(root)}.json").read_bytes()
    except OSError:
        return None
    return content.decode(errors="replace") or "empty"


def _texts(stored: object) -> list[str]:
    try:
        return [text for text in json.loads(str(stored)) if isinstance(text, str)]
    except (ValueError, TypeError):
        return []
