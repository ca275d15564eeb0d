"""The latest comparison's table, kept because it can take an hour to make."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from texture_app.storage import workspace_folder
from texture_app.workspace.records import read_record, write_record


@dataclass(frozen=True)
class SavedComparison:
    collection: str  # its title
    created: str  # ISO 8601
    how: str
    synthetic: bool
    notes: tuple[str, ...]
    rows: list[dict[str, Any]]  # as `Comparison.rows()` gives them


def save_comparison(comparison: SavedComparison) -> None:
    write_record(_path(), comparison)


def load_comparison() -> SavedComparison | None:
    return read_record(_path(), SavedComparison) if _path().exists() else None


def _path() -> Path:
    return workspace_folder() / "comparison.json"
