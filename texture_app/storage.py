"""Where the program keeps its files, and how it writes them without losing the old ones."""

import hashlib
import json
import os
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import platformdirs
import psutil

from texture_app.errors import UserError

_SCRATCH = re.compile(r"\.((?P<pid>\d{1,9})-)?[0-9a-f]{32}\.part")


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
    scratch = path.with_name(f".{os.getpid()}-{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        (_remove_leftovers if durable else _remove_leftovers_once)(path.parent)
        try:
            yield scratch
            if durable:
                with scratch.open("rb+") as file:
                    os.fsync(file.fileno())
            try:
                scratch.replace(path)
            except PermissionError as error:  # on Windows, while Excel or a viewer has it open
                if not (durable and path.is_file()):
                    raise
                kept = scratch.replace(path.with_stem(f"{path.stem} {time.strftime('%H.%M.%S')}"))
                raise UserError(
                    f"Cannot replace {path}, as it is open in another program or read-only. The "
                    f"new file is saved beside it as {kept.name}."
                ) from error
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror or error}. Free some space or choose another "
            "place; any older file there is unchanged."
        ) from error


def _remove_leftovers(folder: Path) -> None:
    """Delete the scratch files of writers that were killed."""
    with suppress(OSError):
        for name in os.listdir(folder):  # noqa: PTH208 (a Path for each of many files is slow)
            if (scratch := _SCRATCH.fullmatch(name)) and not (
                scratch["pid"] and psutil.pid_exists(int(scratch["pid"]))
            ):
                (folder / name).unlink(missing_ok=True)


_remove_leftovers_once = lru_cache(maxsize=4096)(_remove_leftovers)
