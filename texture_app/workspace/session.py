"""What the app comes back to: the last collection and model, and how each one is cut."""

import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from texture_app.data.samples import Box
from texture_app.errors import UserError
from texture_app.labels import store
from texture_app.labels.store import LabelledCollection
from texture_app.leaves.framing import Windows
from texture_app.storage import workspace_folder
from texture_app.workspace.records import (
    DamagedRecord,
    parse_record,
    read_record,
    record_text,
    write_record,
)

DAMAGED_CUTTING = (
    "The record of this collection's windows and regions is damaged, so they are not used. "
    "Choose them again; the names of the leaves are kept."
)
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


def load_cutting(pages: LabelledCollection) -> WindowChoice:
    if not (text := store.read_record(pages.record).cutting):
        return WindowChoice()
    try:
        choice = parse_record(text, WindowChoice, "The cutting")
    except UserError as error:
        raise DamagedRecord(DAMAGED_CUTTING) from error
    now = {identity: image for image, identity in pages.identities.items()}
    return replace(choice, regions={now.get(key, key): box for key, box in choice.regions.items()})


def save_cutting(pages: LabelledCollection, choice: WindowChoice) -> None:
    regions = {pages.identities.get(image, image): box for image, box in choice.regions.items()}
    text = record_text(replace(choice, regions=regions))
    store.update_record(store.require_record(pages), cutting=text)
