"""What the app comes back to: the last collection and model, and how each folder is cut."""

import hashlib
import os
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from texture_app.data.samples import Box
from texture_app.leaves.framing import Windows
from texture_app.storage import workspace_folder
from texture_app.workspace.records import DamagedRecord, read_record, write_record

_MOST_RECENT = 6
_UPDATING = threading.Lock()


@dataclass(frozen=True)
class Session:
    folder: str | None = None
    demo: bool = False  # which is drawn again if the cache was cleared
    run: str | None = None
    recent: tuple[str, ...] = ()  # folders, the latest first


@dataclass(frozen=True)
class WindowChoice:
    windows: Windows | None = None  # None for whole images
    regions: dict[str, Box] = field(default_factory=dict)  # chosen by hand, by `image_id`


def load_session() -> Session:
    try:
        return read_record(workspace_folder() / "session.json", Session)
    except DamagedRecord:
        return Session()


def update_session(**changes: Any) -> None:
    with _UPDATING:
        write_record(workspace_folder() / "session.json", replace(load_session(), **changes))


def note_opened(root: Path, demo: bool) -> None:
    recent = load_session().recent
    if not demo:
        recent = tuple(dict.fromkeys((str(root), *recent)))[:_MOST_RECENT]
    update_session(folder=str(root), demo=demo, recent=recent)


def load_cutting(root: Path) -> WindowChoice:
    path = _cutting_path(root)
    return read_record(path, WindowChoice) if path.exists() else WindowChoice()


def save_cutting(root: Path, cutting: WindowChoice) -> None:
    write_record(_cutting_path(root), cutting)


def _cutting_path(root: Path) -> Path:
    name = hashlib.sha256(os.fsencode(root)).hexdigest()[:24]
    return workspace_folder() / "windows" / f"{name}.json"
