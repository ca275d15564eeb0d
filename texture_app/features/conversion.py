"""Choosing a number format for this processor, and converting a network to it, once."""

import math
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from pydantic import TypeAdapter
from torch import Tensor

from texture_app.encoding.parallel import WORKERS, parallel_map
from texture_app.errors import is_out_of_memory
from texture_app.features.hardware import CPU, float32_only, has_avx2, precision
from texture_app.features.network import GLOBAL, Network, Size
from texture_app.features.quantisation import PICTURES, drawn_picture, quantise
from texture_app.features.runtime import STORE, Compiled, Program, convert
from texture_app.features.weights import weights_digest
from texture_app.progress import SILENT, Progress
from texture_app.recipes import DINOV2_BASE, DINOV2_SMALL
from texture_app.storage import named_digest

VERSION = 1  # raise it, and the caches', when a conversion would give other values
QUANTISED = (DINOV2_SMALL, DINOV2_BASE)  # whose accuracy in int8 has been measured
MOST_PIXELS = 400_000  # larger images go to torch, whose passes are sized by the free memory
MOST_ERROR = 0.15  # int8 gives about a third of this


@dataclass(frozen=True)
class Conversion:
    backbone: str
    weights: Path
    size: Size
    number_format: str
    channels: tuple[int, ...]
    strides: tuple[int, ...]


_CHOICE = TypeAdapter(tuple[str, tuple[int, ...], tuple[int, ...]] | None)


def formats_for(name: str, size: Size | None) -> tuple[str, ...]:
    """The formats that OpenVINO may run this in, the fastest first. With none, torch runs it."""
    if not size or math.prod(size) > MOST_PIXELS or not has_avx2():
        return ()
    floats = ("bfloat16", "float32") if precision(CPU) == torch.bfloat16 else ("float32",)
    in_int8 = name in QUANTISED and not float32_only()
    return (*(f"int8-{around}" for around in floats if in_int8), *floats)


def converted(
    name: str, weights: Path, size: Size, formats: tuple[str, ...], progress: Progress = SILENT
) -> Conversion | None:
    """In the first of the formats that converts and gives, on this machine, what timm gives."""

    def choose() -> tuple[str, tuple[int, ...], tuple[int, ...]] | None:
        stage = f"Preparing {name} for this processor, once only"
        progress(stage)
        network, picture = Network(name, weights, size), drawn_picture(PICTURES, size)
        layers = [len(network.channels) - 1, GLOBAL]
        expected = network(picture, layers)
        for number_format in formats:
            progress(stage, 0.3)
            conversion = Conversion(name, weights, size, number_format, (), ())
            try:
                program = Compiled(program_of(conversion, layers), graph_of(conversion))
                if all(map(_is_close, run_compiled(program, picture, layers), expected)):
                    return number_format, network.channels, network.strides
            except Exception as error:  # the exporter and the converter raise errors of every type
                if is_out_of_memory(error) or isinstance(error, OSError):
                    raise
        return None

    if not formats:
        return None
    key = _key(name, weights, size) | {"formats": formats, "torch": torch.__version__}
    choice = STORE.remembered(_CHOICE, choose, **key)
    return choice and Conversion(name, weights, size, *choice)


def program_of(conversion: Conversion, layers: Iterable[int]) -> Program:
    bfloat16 = "bfloat16" in conversion.number_format
    return Program(_graph_key(conversion), tuple(sorted(layers)), bfloat16, WORKERS)


def graph_of(conversion: Conversion) -> bytes:
    """Its outputs are `Network.forward`'s."""
    if stored := STORE.get(graph=_graph_key(conversion)):
        return stored
    network = Network(conversion.backbone, conversion.weights, conversion.size)
    if conversion.number_format.startswith("int8"):
        quantise(network, conversion.size)
    example = drawn_picture(0, conversion.size)
    with warnings.catch_warnings(action="ignore"):
        graph = convert(torch.export.export(network, (example,)))
    STORE.put(graph, graph=_graph_key(conversion))
    return graph


def run_compiled(program: Compiled, pixels: Tensor, layers: Sequence[int]) -> list[Tensor]:
    """As `Network.forward`, with an image on each core."""
    maps = {at: np.empty((len(pixels), *program.shapes[at]), np.float32) for at in layers}

    def run(image: int) -> None:
        program(pixels[image].numpy(), {at: grids[image] for at, grids in maps.items()})

    list(parallel_map(run, range(len(pixels))))
    return [torch.from_numpy(maps[at]) for at in layers]


def _graph_key(conversion: Conversion) -> str:
    key = _key(conversion.backbone, conversion.weights, conversion.size)
    return named_digest(int8=conversion.number_format.startswith("int8"), **key)


def _key(name: str, weights: Path, size: Size) -> dict[str, object]:
    return {
        "backbone": name,
        "weights": weights_digest(weights),
        "size": size,
        "versions": [VERSION, version("openvino")],
    }


def _is_close(found: Tensor, expected: Tensor) -> bool:
    return bool((found - expected).norm() <= MOST_ERROR * expected.norm())
