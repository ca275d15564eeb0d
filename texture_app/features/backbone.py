"""A pretrained network ready to run, on whichever runtime is the faster on this machine."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import torch
from torch import Tensor

from texture_app.errors import UserError, is_out_of_memory
from texture_app.features.conversion import (
    Conversion,
    converted,
    formats_for,
    graph_of,
    program_of,
    run_compiled,
)
from texture_app.features.hardware import device, lane, precision
from texture_app.features.network import GLOBAL, Network, Size
from texture_app.features.passes import in_passes
from texture_app.features.runtime import Compiled, compiled
from texture_app.features.weights import weights_digest
from texture_app.progress import SILENT, Progress

_loading = threading.Lock()


class TorchBackbone:
    """For GPUs, ARM processors, images of many sizes, and networks that do not convert."""

    def __init__(self, network: Network, where: torch.device, dtype: torch.dtype) -> None:
        self.network, self.device = network, where
        self.channels, self.strides = network.channels, network.strides
        self.number_format = str(dtype).removeprefix("torch.")
        with lane(where):
            network.move(where, dtype)

    def prepare(self, layers: Sequence[int]) -> None:
        pass

    def __call__(self, pixels: Tensor, layers: Sequence[int]) -> list[Tensor]:
        """From (n, height, width, 3) bytes to an (n, rows, columns, channels) for each layer."""

        def run(some: Tensor) -> list[Tensor]:
            return [grid.cpu() for grid in self.network(some.to(self.device), layers)]

        return in_passes(run, pixels, self.device)


class ConvertedBackbone:
    """Compiled at its first use, so a job that finds all in the cache never waits for that."""

    def __init__(self, conversion: Conversion) -> None:
        self.conversion = conversion
        self.channels, self.strides = conversion.channels, conversion.strides
        self.number_format = conversion.number_format
        self._compiled: dict[frozenset[int], Compiled] = {}
        self._lock = threading.Lock()

    def prepare(self, layers: Sequence[int]) -> Compiled:
        outputs = frozenset(layers)
        if len(set(self.strides)) == 1:
            # A transformer's other layers come free, and then one compilation serves all callers.
            last = len(self.channels) - 1
            depth = last if GLOBAL in layers else max(layers)
            outputs = frozenset([*range(depth + 1), *[GLOBAL] * (depth == last)])
        with self._lock:
            if outputs not in self._compiled:
                program = program_of(self.conversion, outputs)
                self._compiled[outputs] = compiled(program, lambda: graph_of(self.conversion))
            return self._compiled[outputs]

    def __call__(self, pixels: Tensor, layers: Sequence[int]) -> list[Tensor]:
        return run_compiled(self.prepare(layers), pixels, layers)


Backbone = TorchBackbone | ConvertedBackbone


def load_backbone(
    name: str, weights: Path, size: Size | None, progress: Progress = SILENT, exact: bool = False
) -> Backbone:
    where = device()
    dtype = torch.float32 if exact else precision(where)
    formats = formats_for(name, size) if where.type == "cpu" else ()
    formats = formats[-1:] if exact else formats
    with _loading:
        slot = _slot(name, weights_digest(weights), size, formats, where, dtype)
        try:
            if not slot:
                conversion = converted(name, weights, size, formats, progress) if size else None
                slot.append(
                    ConvertedBackbone(conversion)
                    if conversion
                    else TorchBackbone(Network(name, weights, size), where, dtype)
                )
        except (RuntimeError, AssertionError, TypeError) as error:
            if is_out_of_memory(error):
                raise
            raise UserError(
                f"{name} cannot be run at {size or 'any size'} with the weights in {weights} "
                f"({str(error).splitlines()[0]}). Change the width, or delete the file to renew it."
            ) from error
        return slot[0]


@lru_cache(maxsize=6)
def _slot(*settings: object) -> list[Backbone]:
    """Where the backbone of these settings is kept, once it is loaded."""
    return []
