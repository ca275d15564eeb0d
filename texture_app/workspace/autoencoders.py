"""Saved autoencoders: each a file, and a record that can be listed without torch."""

import shutil
import uuid
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from texture_app.errors import UserError
from texture_app.storage import workspace_folder
from texture_app.workspace.records import read_record, read_records, write_record

if TYPE_CHECKING:
    from texture_app.features.autoencoder import Autoencoder

History = tuple[tuple[int, float, float | None], ...]  # step, training and held-out loss


@dataclass(frozen=True)
class SavedAutoencoder:
    name: str
    folder: str | None = None  # of the images that it last trained on
    planned_steps: int = 0
    noise: float = 0.0
    skips: bool = True
    synthetic: bool = False
    images: int = 0
    history: History = ()
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat())

    @property
    def steps(self) -> int:
        return self.history[-1][0] if self.history else 0


def record_autoencoder(saved: SavedAutoencoder, latest: "Autoencoder") -> SavedAutoencoder:
    """Bring the record up to date with `latest`, which is now in the autoencoder's file."""
    saved = replace(
        saved,
        noise=latest.noise,
        skips=latest.skips,
        images=len(latest.seen),
        history=latest.history,
    )
    write_record(_record(saved.id), saved)
    return saved


def load_saved(saved_id: str) -> SavedAutoencoder:
    return read_record(_record(saved_id), SavedAutoencoder)


def list_autoencoders() -> tuple[list[SavedAutoencoder], list[str]]:
    """The autoencoders, newest first, and the reasons why any others cannot be read."""
    records = (workspace_folder() / "autoencoders").glob("*/record.json")
    found, faults = read_records(records, SavedAutoencoder)
    return sorted(found, key=lambda saved: saved.created, reverse=True), faults


def update_autoencoder(saved_id: str, **changes: Any) -> None:
    write_record(_record(saved_id), replace(load_saved(saved_id), **changes))


def delete_autoencoder(saved_id: str) -> None:
    _record(saved_id).unlink(missing_ok=True)
    shutil.rmtree(_record(saved_id).parent, ignore_errors=True)


def autoencoder_path(saved_id: str) -> Path:
    return _record(saved_id).with_name("texture.autoencoder")


@lru_cache(maxsize=1)
def autoencoder_of(saved: SavedAutoencoder) -> "Autoencoder":
    from texture_app.features.autoencoder import load_autoencoder

    return load_autoencoder(autoencoder_path(saved.id))


def _record(saved_id: str) -> Path:
    if not saved_id.isalnum():
        raise UserError(f"There is no autoencoder {saved_id!r}. Choose one from the list.")
    return workspace_folder() / "autoencoders" / saved_id / "record.json"
