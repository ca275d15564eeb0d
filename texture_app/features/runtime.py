"""OpenVINO, which serves x86 processors: its converted graphs, their store, and running them.

Nothing here needs torch, so a network can compile while torch is still being imported.
"""

import os
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import constants
from pydantic import TypeAdapter, ValidationError

from texture_app.cache import Cache


class _Store(Cache):
    """Beside the hub's weights, and like them shared by all workspaces, if that can be written."""

    @property
    def folder(self) -> Path:
        assets = Path(constants.HF_ASSETS_CACHE)
        nearest = next(place for place in (assets, *assets.parents) if place.exists())
        return assets / "texture-app" if os.access(nearest, os.W_OK) else super().folder


STORE = _Store("networks", 2e9)


@dataclass(frozen=True)
class Program:
    """What to compile."""

    graph: str  # its key in the store
    outputs: tuple[int, ...]
    bfloat16: bool
    streams: int  # how many images run at once, on a core each


_PROGRAM = TypeAdapter(Program)
_guessed: dict[Program, "Future[Compiled]"] = {}
_used: set[Program] = set()
_first_call = threading.Lock()


def convert(exported: Any) -> bytes:
    """The graph of what `torch.export` made: its XML, then weights."""
    openvino = _openvino()
    model = openvino.convert_model(exported, input=list(exported.example_inputs[0][0].shape))
    with tempfile.TemporaryDirectory() as folder:
        openvino.save_model(model, Path(folder, "graph.xml"), compress_to_fp16=False)
        return b"\0".join(Path(folder, f"graph.{kind}").read_bytes() for kind in ("xml", "bin"))


class Compiled:
    """Any thread may call it."""

    def __init__(self, program: Program, graph: bytes) -> None:
        whole = _core().read_model(*graph.split(b"\0", 1))
        results = [whole.get_results()[at] for at in program.outputs]
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if program.bfloat16 else "f32",
            "INFERENCE_NUM_THREADS": program.streams,
            "NUM_STREAMS": program.streams,
            "ENABLE_CPU_PINNING": False,
        }
        model = _openvino().Model(results, whole.get_parameters())
        self._model = _core().compile_model(model, "CPU", settings)
        self._places = {at: place for place, at in enumerate(program.outputs)}
        self.shapes = {at: list(self._model.output(p).shape)[1:] for at, p in self._places.items()}
        self._idle: list[Any] = []
        self._lock = threading.Lock()
        self._has_run = False

    def __call__(self, image: np.ndarray, outputs: dict[int, np.ndarray]) -> None:
        """Fills the outputs, which have the `shapes`."""
        # OpenVINO's bindings set up their tables at the first call, and let go of the interpreter
        # meanwhile. A second thread that enters then waits for them while holding it, for ever.
        with _first_call:
            if not self._has_run:
                self._run(image, outputs)
                self._has_run = True
                return
        self._run(image, outputs)

    def _run(self, image: np.ndarray, outputs: dict[int, np.ndarray]) -> None:
        with self._lock:
            request = self._idle.pop() if self._idle else self._model.create_infer_request()
        found = request.infer([image[None]], share_outputs=True)
        for at, output in outputs.items():
            output[...] = found[self._places[at]][0]
        self._idle.append(request)


def compile_ahead() -> None:
    """Start on the program that the last process wanted first, as this one likely will too."""
    if _is_memory_capped():  # OpenVINO's threads spin for ever where torch would fail plainly
        return
    with suppress(ValidationError):
        program = _PROGRAM.validate_json(STORE.get(program="first") or b"")
        if not (_used or _guessed) and (graph := STORE.get(graph=program.graph)):
            _core()  # two threads must not import at once
            _guessed[program] = ThreadPoolExecutor(1).submit(Compiled, program, graph)


def compiled(program: Program, graph: Callable[[], bytes]) -> Compiled:
    if not _used:
        STORE.put(_PROGRAM.dump_json(program), program="first")
    _used.add(program)
    guess = _guessed.pop(program, None)
    _guessed.clear()
    return guess.result() if guess else Compiled(program, graph())


def _is_memory_capped() -> bool:
    if sys.platform == "win32":
        return False
    import resource

    caps = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return any(cap != resource.RLIM_INFINITY for cap in caps)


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
