"""Running images through a network in passes that fit the free memory."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psutil
import torch
from torch import Tensor

from texture_app.errors import is_out_of_memory
from texture_app.features.hardware import CPU, lane

BYTES_A_PIXEL = 600  # at the peak of VGG-19 in float32, the hungriest backbone of any recipe
CPU_PASS = 2  # more images at once fall out of the processor's caches


class Allowance:
    """Memory that threads share. One that asks for more than is left waits, unless it is alone."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._taken = self._total = 0

    @contextmanager
    def take(self, size: int) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._taken or self._taken + size <= self._total)
            if not self._taken:
                self._total = spare_memory(CPU)
            self._taken += size
        try:
            yield
        finally:
            with self._changed:
                self._taken -= size
                self._changed.notify_all()


_activations = Allowance()


def spare_memory(where: torch.device) -> int:
    """Half of what is free. Apple's GPU shares the processor's memory."""
    if where.type == "cuda":
        held_idle = torch.cuda.memory_reserved(where) - torch.cuda.memory_allocated(where)
        return (torch.cuda.mem_get_info(where)[0] + held_idle) // 2
    return psutil.virtual_memory().available // 2


def in_passes(
    run: Callable[[Tensor], list[Tensor]], pixels: Tensor, where: torch.device
) -> list[Tensor]:
    """What `run(pixels)` gives for (n, height, width, 3), a few images at a time."""
    each = BYTES_A_PIXEL * pixels.shape[1] * pixels.shape[2]
    results: list[list[Tensor]] = []
    with lane(where):
        most = CPU_PASS if where.type == "cpu" else len(pixels)
        count = max(1, min(most, spare_memory(where) // each))
        while len(some := pixels[:count]):
            try:
                with _activations.take(len(some) * each):
                    results.append(run(some))
                pixels = pixels[count:]
            except (MemoryError, RuntimeError) as error:
                if len(some) == 1 or not is_out_of_memory(error):
                    raise
                count = len(some) // 2
    return [torch.cat(pieces) for pieces in zip(*results, strict=True)]
