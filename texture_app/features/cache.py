"""Descriptors kept by image content, weights, number format and preprocessing. Safe to delete."""

import json
import os
from functools import cached_property
from pathlib import Path

import torch
from safetensors.torch import save
from torch import Tensor

from texture_app.cache import Cache
from texture_app.errors import UserError

Layers = dict[int, Tensor]  # each (positions, channels) in bfloat16

MEMORY_BYTES = 500_000_000  # for what the disk does not take
DISK_GIGABYTES = 16


class _Disk(Cache):
    @cached_property
    def folder(self) -> Path:  # finding it takes as long as reading an entry
        return super().folder


class FeatureCache:
    """Serves one job. What does not fit is computed again, so a full disk only costs time."""

    def __init__(self) -> None:
        self.disk = _Disk("features", _cap())
        self.unstored: dict[tuple[str, str], bytearray] = {}
        self.memory_left = MEMORY_BYTES

    def get(self, source: str, image: str) -> Layers:
        content = self.unstored.get((source, image)) or self.disk.view(source=source, image=image)
        return _layers_in(content) if content else {}

    def put(self, source: str, image: str, layers: Layers) -> None:
        content = save({str(layer): tensor for layer, tensor in layers.items()})
        self.memory_left += len(self.unstored.pop((source, image), b""))
        stored = self.disk.put(content, source=source, image=image)
        if not stored and len(content) <= self.memory_left:
            self.unstored[source, image] = bytearray(content)
            self.memory_left -= len(content)


def _layers_in(content: bytearray | memoryview) -> Layers:
    """Views of safetensors' format, whose own reader copies."""
    start = 8 + int.from_bytes(content[:8], "little")
    values = torch.frombuffer(content, dtype=torch.bfloat16, offset=start)
    layers = {}
    for layer, entry in json.loads(bytes(content[8:start])).items():
        first, last = entry["data_offsets"]
        layers[int(layer)] = values[first // 2 : last // 2].view(entry["shape"])
    return layers


def _cap() -> float:
    given = os.environ.get("TEXTURE_APP_CACHE_GB") or DISK_GIGABYTES
    try:
        return float(given) * 1e9
    except ValueError:
        raise UserError(f"TEXTURE_APP_CACHE_GB is {given!r}. Set a number, such as 2.5.") from None
