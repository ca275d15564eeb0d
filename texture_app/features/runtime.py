"""Networks on OpenVINO, which serves x86 processors: converting one, and running the result."""

import sys
import tempfile
import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from texture_app.encoding.parallel import WORKERS, parallel_map
from texture_app.features.network import Network


@dataclass(frozen=True)
class Graph:
    """A network in OpenVINO's format, for one image. Its outputs are `Network.forward`'s."""

    structure: bytes
    weights: bytes


def convert(network: Network, example: Tensor) -> Graph:
    openvino = _openvino()
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
        traced = torch.jit.trace(network, example, check_trace=False, strict=False)
        model = openvino.convert_model(traced, example_input=example, input=list(example.shape))
        openvino.save_model(model, Path(folder, "graph.xml"), compress_to_fp16=False)
        return Graph(*(Path(folder, f"graph.{kind}").read_bytes() for kind in ("xml", "bin")))


class Compiled:
    """Some of a graph's layers. Any thread may call it, and each image takes one core."""

    def __init__(self, graph: Graph, layers: Sequence[int], bfloat16: bool) -> None:
        openvino = _openvino()
        whole = _core().read_model(graph.structure, graph.weights)
        results = [whole.get_results()[layer] for layer in layers]
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if bfloat16 else "f32",
            "INFERENCE_NUM_THREADS": WORKERS,
            "NUM_STREAMS": WORKERS,
            "ENABLE_CPU_PINNING": False,
        }
        self.layers = list(layers)
        self._model = _core().compile_model(
            openvino.Model(results, whole.get_parameters()), "CPU", settings
        )
        self._idle_requests: list[Any] = []
        self._lock = threading.Lock()

    def __call__(self, pixels: Tensor, layers: Sequence[int]) -> list[Tensor]:
        """From (n, height, width, 3) bytes to an (n, rows, columns, channels) for each layer."""
        places = [self.layers.index(layer) for layer in layers]
        maps = [torch.empty(len(pixels), *list(self._model.output(at).shape)[1:]) for at in places]

        def run(image: int) -> None:
            with self._lock:
                idle = self._idle_requests
                request = idle.pop() if idle else self._model.create_infer_request()
            found = request.infer([pixels[image : image + 1].numpy()], share_outputs=True)
            for grids, place in zip(maps, places, strict=True):
                grids.numpy()[image] = found[place][0]
            idle.append(request)

        list(parallel_map(run, range(len(pixels))))
        return maps


@cache
def _core() -> Any:
    return _openvino().Core()


@cache
def _openvino() -> Any:
    # Importing OpenVINO reports to Google Analytics through this package. Without it, OpenVINO
    # uses a stub of its own that sends nothing.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino
