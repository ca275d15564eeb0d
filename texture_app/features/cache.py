"""Descriptors kept on disk by image content, weights and preprocessing. Safe to delete."""

import os
import shutil
import zlib
from contextlib import suppress
from pathlib import Path

from safetensors.torch import load, save
from torch import Tensor

from texture_app.errors import UserError
from texture_app.storage import atomic_write, cache_folder

Layers = dict[int, Tensor]

MEMORY_BYTES = 500_000_000  # beyond this, fresh memory costs more than reading the disk
DISK_GIGABYTES = 16


class FeatureCache:
    """Serves one job. What does not fit is computed again, so a full disk only costs time."""

    def __init__(self) -> None:
        self.folder = cache_folder() / "features"
        self.remembered: dict[Path, Layers] = {}
        self.memory_left = MEMORY_BYTES
        self.disk_left = 0
        self.evictable: list[tuple[float, int, Path]] = []  # from other jobs, the oldest last
        self.used: set[Path] = set()
        cap = _cap()
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            found = [(path.stat(), path) for path in self.folder.glob("*/*")]
            self.evictable = sorted(((s.st_mtime, s.st_size, p) for s, p in found), reverse=True)
            taken = sum(size for _, size, _ in self.evictable)
            self.disk_left = (
                int(min(cap, (shutil.disk_usage(self.folder).free + taken) / 2)) - taken
            )

    def get(self, source: str, image: str) -> Layers:
        path = self.folder / source / image
        if path in self.remembered:
            return self.remembered[path]
        try:
            stored = path.read_bytes()
        except OSError:
            return {}
        with suppress(OSError):  # a read-only cache still serves
            os.utime(path)
        body = stored[4:]
        if not body or _checksum(body) != stored[:4]:
            return {}
        layers = {int(layer): tensor for layer, tensor in load(body).items()}
        self._remember(path, layers)
        return layers

    def put(self, source: str, image: str, layers: Layers) -> None:
        path = self.folder / source / image
        self._remember(path, layers)
        body = save({str(layer): tensor for layer, tensor in layers.items()})
        with suppress(OSError, UserError, IndexError):  # IndexError: nothing is left to evict
            while self.disk_left < len(body):
                _, size, oldest = self.evictable.pop()
                if oldest not in self.used:
                    oldest.unlink(missing_ok=True)
                    self.disk_left += size
            with atomic_write(path, durable=False) as scratch:
                scratch.write_bytes(_checksum(body) + body)
            self.disk_left -= len(body)

    def _remember(self, path: Path, layers: Layers) -> None:
        self.used.add(path)
        self.memory_left += _size(self.remembered.pop(path, {}))
        size = _size(layers)
        if size <= self.memory_left:
            self.remembered[path] = layers
            self.memory_left -= size


def _cap() -> float:
    given = os.environ.get("TEXTURE_APP_CACHE_GB") or DISK_GIGABYTES
    try:
        return float(given) * 1e9
    except ValueError:
        raise UserError(f"TEXTURE_APP_CACHE_GB is {given!r}. Set a number, such as 2.5.") from None


def _size(layers: Layers) -> int:
    return sum(tensor.nbytes for tensor in layers.values())


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(4)
