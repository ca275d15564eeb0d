"""What can be computed again, kept on disk under one rule for keys, damage and eviction."""

import mmap
import os
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError
from zlib_ng import zlib_ng

from texture_app.errors import UserError
from texture_app.storage import atomic_write, cache_folder, named_digest

T = TypeVar("T")

VERSION = 2  # in every key: raise it when decoding, cutting or preprocessing gives other values


class Cache:
    """Entries under keys of named values. A damaged, full or read-only cache only costs time.

    Past `most_bytes`, or half of the free space, the least recently used go. Those used since this
    object was made stay, and new ones are dropped instead: a job that is larger than the cache
    would otherwise evict each entry just before it needs it. `spare_seconds` reaches further back.
    """

    def __init__(self, kind: str, most_bytes: float, spare_seconds: float = 0) -> None:
        self.kind, self.most_bytes = kind, most_bytes
        self._spared_from = time.time() - spare_seconds
        self._room: float | None = None  # measured at the first write
        self._evictable: list[tuple[float, int, Path]] = []  # the oldest last
        self._lock = threading.Lock()

    @property
    def folder(self) -> Path:
        return cache_folder() / self.kind

    def path(self, **key: object) -> Path:
        """Where the entry is or would be. Asking counts as using it."""
        path, now = self.folder / named_digest(cache_version=VERSION, **key), time.time()
        with suppress(OSError):
            os.utime(path, (now, now))
        return path

    def get(self, **key: object) -> bytes | None:
        return bytes(content) if (content := self.view(**key)) else None

    def view(self, **key: object) -> memoryview | None:
        """The entry without a copy, which for a megabyte takes several times as long."""
        with suppress(OSError, ValueError), self.path(**key).open("rb", buffering=0) as file:
            stored = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
            if (content := stored[:-4]) and stored[-4:] == _checksum(content):
                return content
        return None

    def put(self, content: bytes, /, **key: object) -> bool:
        """Says whether it was stored."""
        with suppress(UserError):
            if self.make_room(len(content)):
                with atomic_write(self.path(**key), durable=False) as part, part.open("wb") as file:
                    file.writelines([content, _checksum(content)])
                return True
        return False

    def remembered(self, form: TypeAdapter[T], compute: Callable[[], T], /, **key: object) -> T:
        """What `compute` gives, kept as JSON."""
        with suppress(ValidationError):
            return form.validate_json(self.get(**key) or b"")
        value = compute()
        with suppress(ValueError):  # such as a file's name that is no text
            self.put(form.dump_json(value), **key)
        return value

    def discard(self, **key: object) -> None:
        with suppress(OSError):
            self.path(**key).unlink()

    def make_room(self, size: int) -> bool:
        """Evict until `size` more bytes fit, and say whether they do."""
        with self._lock:
            if self._room is None:
                self._room = self._measure()
            while self._room < size and self._evictable:
                used, freed, entry = self._evictable.pop()
                with suppress(OSError):  # another process may be evicting too
                    if entry.stat().st_mtime == used:
                        (shutil.rmtree if entry.is_dir() else os.unlink)(entry)
                        self._room += freed
            fits = self._room >= size
            self._room -= size * fits
            return fits

    def _measure(self) -> float:
        entries, free = [], 0
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            free = shutil.disk_usage(self.folder).free
            for entry in self.folder.iterdir():
                with suppress(OSError):
                    entries.append((entry.stat().st_mtime, _size(entry), entry))
        self._evictable = sorted((e for e in entries if e[0] < self._spared_from), reverse=True)
        taken = sum(size for _, size, _ in entries)
        return min(self.most_bytes, (free + taken) / 2) - taken


def _size(entry: Path) -> int:
    return sum(path.stat().st_size for path in (entry.rglob("*") if entry.is_dir() else [entry]))


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib_ng.crc32(content).to_bytes(4)  # several times as fast as zlib's
