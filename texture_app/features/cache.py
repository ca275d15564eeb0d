"""Descriptors kept by image content, weights, number format and preprocessing. Safe to delete."""

import os

from safetensors.torch import load, save
from torch import Tensor

from texture_app.cache import Cache
from texture_app.errors import UserError

Layers = dict[int, Tensor]

MEMORY_BYTES = 500_000_000  # beyond this, fresh memory costs more than reading the disk
DISK_GIGABYTES = 16


class FeatureCache:
    """Serves one job. What does not fit is computed again, so a full disk only costs time."""

    def __init__(self) -> None:
        self.disk = Cache("features", _cap())
        self.remembered: dict[tuple[str, str], Layers] = {}
        self.memory_left = MEMORY_BYTES

    def get(self, source: str, image: str) -> Layers:
        if (source, image) in self.remembered:
            return self.remembered[source, image]
        if not (stored := self.disk.get(source=source, image=image)):
            return {}
        layers = {int(layer): tensor for layer, tensor in load(stored).items()}
        self._remember((source, image), layers)
        return layers

    def put(self, source: str, image: str, layers: Layers) -> None:
        self._remember((source, image), layers)
        content = save({str(layer): tensor for layer, tensor in layers.items()})
        self.disk.put(content, source=source, image=image)

    def _remember(self, key: tuple[str, str], layers: Layers) -> None:
        self.memory_left += _size(self.remembered.pop(key, {}))
        size = _size(layers)
        if size <= self.memory_left:
            self.remembered[key] = layers
            self.memory_left -= size


def _cap() -> float:
    given = os.environ.get("TEXTURE_APP_CACHE_GB") or DISK_GIGABYTES
    try:
        return float(given) * 1e9
    except ValueError:
        raise UserError(f"TEXTURE_APP_CACHE_GB is {given!r}. Set a number, such as 2.5.") from None


def _size(layers: Layers) -> int:
    return sum(tensor.nbytes for tensor in layers.values())
