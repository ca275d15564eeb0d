import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import Mock

import pytest
import torch

from texture_app.data.demo import draw_window
from texture_app.features import conversion, hardware, runtime
from texture_app.features.backbone import ConvertedBackbone, load_backbone
from texture_app.features.conversion import converted, formats_for, graph_of
from texture_app.features.network import GLOBAL, Network
from texture_app.features.pixels import to_pixels
from texture_app.features.quantisation import round_weights
from texture_app.features.weights import find_weights
from texture_app.recipes import DINOV2_SMALL

RESNET, SIZE = "resnet18.a1_in1k", (112, 112)
on_openvino = pytest.mark.skipif(not hardware.has_avx2(), reason="torch serves this processor")


@pytest.fixture(autouse=True)
def on_the_processor(monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_DEVICE", "cpu")


@on_openvino
@pytest.mark.parametrize(
    ("name", "number_format", "most_error"),
    [(RESNET, "float32", 1e-4), (DINOV2_SMALL, "int8-float32", 0.1)],
)
def test_a_converted_network_gives_what_torch_gives(name, number_format, most_error, monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_BFLOAT16", "0")
    pixels = to_pixels([draw_window(species, 0, 0) for species in range(3)], SIZE)
    pixels[2, 20:] = 255
    backbone = load_backbone(name, find_weights(name), SIZE)
    network = Network(name, find_weights(name), SIZE)
    assert isinstance(backbone, ConvertedBackbone) and backbone.number_format == number_format
    assert (backbone.channels, backbone.strides) == (network.channels, network.strides)
    layers = [GLOBAL, 3]
    for found, expected in zip(backbone(pixels, layers), network(pixels, layers), strict=True):
        errors = (found - expected).flatten(1).norm(dim=1) / expected.flatten(1).norm(dim=1)
        assert errors.max() < most_error
    assert torch.equal(backbone(pixels[1:2], layers)[1][0], backbone(pixels, layers)[1][1])


@on_openvino
def test_a_converted_network_loads_neither_timm_nor_telemetry_and_stays_offline(
    monkeypatch, tmp_path
):
    backbone = load_backbone(DINOV2_SMALL, find_weights(DINOV2_SMALL), SIZE)
    graph = graph_of(backbone.conversion)
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path))
    monkeypatch.setattr(runtime.constants, "HF_ASSETS_CACHE", str(tmp_path))
    monkeypatch.setattr(runtime, "_used", set())
    runtime.STORE.put(graph, graph=conversion.program_of(backbone.conversion, []).graph)
    formats = formats_for(DINOV2_SMALL, SIZE)
    ConvertedBackbone(converted(DINOV2_SMALL, find_weights(DINOV2_SMALL), SIZE, formats)).prepare(
        [0]
    )
    script = f"""
import sys
events = []
sys.addaudithook(lambda event, _: event.startswith(("socket.", "os.fork")) and events.append(event))
from texture_app.features import runtime
runtime.compile_ahead()
assert runtime._guessed and "torch" not in sys.modules
from PIL import Image
from texture_app.features.sources import BackboneSource, SILENT
source = BackboneSource.of({DINOV2_SMALL!r}, {SIZE}, (), SILENT)
source.maps([Image.new("RGB", (8, 8))], [0])
assert not runtime._guessed and not events, events
assert not sys.modules.get("timm") and not sys.modules.get("openvino_telemetry")
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_neighbouring_weights_cannot_saturate_sixteen_bits():
    weights = torch.cat([torch.randn(200, 64), torch.ones(1, 64), torch.zeros(1, 64)])
    levels, scale = round_weights(weights)
    assert 255 * levels.int().unflatten(1, (-1, 2)).sum(2).abs().max() < 2**15
    assert ((levels * scale - weights).abs() <= 0.501 * scale).all()
    assert levels[:200].abs().amax(1).float().mean() > 90  # seven bits would give 63


@pytest.mark.parametrize(
    ("abilities", "variables", "transformer", "convolutional"),
    [
        ("avx2", {}, "int8-float32", "float32"),
        ("avx2 avx512_bf16", {}, "int8-bfloat16", "bfloat16"),
        ("avx2 avx512_bf16", {"TEXTURE_APP_BFLOAT16": "0"}, "int8-float32", "float32"),
        ("avx2 avx512_bf16", {"ONEDNN_MAX_CPU_ISA": "AVX2"}, "int8-float32", "float32"),
        ("avx2 amx_bf16", {"TEXTURE_APP_FLOAT32": "1"}, "float32", "float32"),
        ("neon", {}, None, None),
    ],
)
def test_the_number_format_follows_the_processor(
    abilities, variables, transformer, convolutional, monkeypatch
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(abilities.split(), 1))
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    first = [next(iter(formats_for(name, SIZE)), None) for name in (DINOV2_SMALL, RESNET)]
    assert first == [transformer, convolutional]


@pytest.fixture
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setattr(runtime.constants, "HF_ASSETS_CACHE", str(tmp_path))
    return tmp_path / "texture-app"


@on_openvino
def test_a_format_that_computes_wrongly_is_passed_over_and_damage_is_mended(
    empty_store, monkeypatch
):
    def faulty(program, graph):
        sound = runtime.Compiled(replace(program, bfloat16=False), graph)
        blind = Mock(shapes=sound.shapes, side_effect=lambda image, out: sound(0 * image, out))
        return blind if program.bfloat16 else sound

    monkeypatch.setattr(conversion, "Compiled", faulty)
    chosen = converted(RESNET, find_weights(RESNET), (32, 32), ("bfloat16", "float32"))
    assert chosen.number_format == "float32"
    whole = graph_of(chosen)
    largest = max(empty_store.iterdir(), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:1000])
    assert graph_of(chosen).partition(b"\0")[2] == whole.partition(b"\0")[2]


def test_a_network_that_does_not_convert_runs_on_torch_and_is_tried_once(empty_store, monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_FLOAT32", "1")
    monkeypatch.setattr(conversion, "convert", failing := Mock(side_effect=RuntimeError))
    backbone = load_backbone(RESNET, find_weights(RESNET), (48, 48))
    assert backbone(torch.zeros(1, 48, 48, 3, dtype=torch.uint8), [4])[0].shape == (1, 2, 2, 512)
    assert converted(RESNET, find_weights(RESNET), (48, 48), formats_for(RESNET, (48, 48))) is None
    assert failing.call_count == hardware.has_avx2()


def test_a_programs_first_call_runs_alone_and_later_ones_together(monkeypatch):
    program = runtime.Compiled.__new__(runtime.Compiled)
    program._has_run, inside, seen, together = False, [], [], threading.Barrier(3)

    def run(image, outputs):
        inside.append(image)
        if first := not program._has_run:
            time.sleep(0.1)  # room for the others to barge in
        else:
            together.wait(30)
        seen.append((first, len(inside)))

    monkeypatch.setattr(program, "_run", run)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(program, range(4), [{}] * 4))
    assert seen == [(True, 1), *[(False, 4)] * 3]
