"""Where the program keeps its files, and how it writes them without losing the old ones."""

import hashlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import platformdirs
from pydantic import TypeAdapter, ValidationError

from texture_app.errors import UserError

T = TypeVar("T")
_IN_USE_SECONDS = 24 * 3600


def workspace_folder() -> Path:
    """Holds what the user made: labels, models, runs and autoencoders."""
    return _home("workspace", platformdirs.user_data_path("texture-app", appauthor=False))


def cache_folder() -> Path:
    """Holds only what can be computed again."""
    return _home("cache", platformdirs.user_cache_path("texture-app", appauthor=False))


def _home(name: str, usual: Path) -> Path:
    home = os.environ.get("TEXTURE_APP_HOME")
    return Path(home).expanduser().resolve() / name if home else usual


def named_digest(**values: object) -> str:
    """A short hash of plain values, which neither their order nor any class's name affects."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:24]


@contextmanager
def atomic_write(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has finished.

    `durable=False` skips the flush to disk, for files that can be computed again.
    """
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            if durable:
                with scratch.open("rb+") as file:
                    os.fsync(file.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror or error}. Free some space or choose another "
            "place; any older file there is unchanged."
        ) from error


def remembered(path: Path, form: TypeAdapter[T], compute: Callable[[], T]) -> T:
    """What `compute` gives, from the JSON at `path` if that is whole; else it is put there."""
    with suppress(OSError, ValidationError):
        return form.validate_json(path.read_bytes())
    value = compute()
    with suppress(UserError, ValueError), atomic_write(path, durable=False) as scratch:
        scratch.write_bytes(form.dump_json(value))
    return value


def trim(folder: Path, most_bytes: int) -> None:
    """Delete a cache folder's oldest entries past a size, but none that may still be in use."""
    with suppress(OSError):  # another process may be trimming too
        kept = 0
        for changed, entry in sorted(
            ((entry.stat().st_mtime, entry) for entry in folder.iterdir()), reverse=True
        ):
            kept += sum(path.stat().st_size for path in (entry, *entry.rglob("*")))
            if kept > most_bytes and time.time() - changed > _IN_USE_SECONDS:
                (shutil.rmtree if entry.is_dir() else os.unlink)(entry)
