"""Other machines, by stand-ins."""

import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
import torch

from texture_app.errors import UserError
from texture_app.features import hardware, passes
from texture_app.features.hardware import CPU, device
from texture_app.features.passes import BYTES_A_PIXEL, in_passes

MPS = torch.device("mps")
PIXELS = torch.arange(8, dtype=torch.uint8).view(8, 1, 1, 1).expand(8, 10, 10, 3)
AN_IMAGE = 100 * BYTES_A_PIXEL


@pytest.fixture
def old_card(monkeypatch):
    fault = RuntimeError("CUDA error: no kernel image is available for execution on the device")
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(hardware, "_try_out", Mock(side_effect=fault))
    monkeypatch.delenv("TEXTURE_APP_DEVICE", raising=False)
    hardware._choose.cache_clear()
    yield
    hardware._choose.cache_clear()


def test_a_card_that_is_too_old_gives_way_to_the_processor_and_says_so(old_card, caplog):
    assert device() == device() == CPU
    (message,) = caplog.messages
    assert "no kernel image" in message and "the processor does the work" in message


@pytest.mark.parametrize(
    ("wanted", "message"),
    [("cuda", "no kernel image"), ("mps", "no such GPU"), ("gpu", "Set cpu, cuda or mps")],
)
def test_a_device_that_cannot_be_had_is_named(old_card, monkeypatch, wanted, message):
    monkeypatch.setenv("TEXTURE_APP_DEVICE", wanted)
    with pytest.raises(UserError, match=message):
        device()


def test_the_processor_can_be_chosen_without_touching_the_card(old_card, monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_DEVICE", "cpu")
    assert device() == CPU
    hardware._try_out.assert_not_called()


@pytest.mark.parametrize(
    ("where", "room", "most_passes", "most_images"),
    [(MPS, 100, 1, 8), (MPS, 3, 1, 3), (CPU, 4, 2, 4)],
)
def test_threads_together_keep_to_one_lane_and_to_the_memory(
    where, room, most_passes, most_images, monkeypatch
):
    monkeypatch.setattr(passes, "spare_memory", lambda _: room * AN_IMAGE)
    running, seen = [], []

    def run(some):
        running.append(len(some))
        seen.append(list(running))
        time.sleep(0.002)
        running.remove(len(some))
        return [some]

    with ThreadPoolExecutor(16) as pool:
        for (found,) in pool.map(lambda _: in_passes(run, PIXELS, where), range(16)):
            assert torch.equal(found, PIXELS)
    assert max(map(len, seen)) <= most_passes
    assert max(map(sum, seen)) <= most_images


def test_a_pass_is_halved_until_it_fits():
    def run(some):
        if len(some) > room:
            raise torch.OutOfMemoryError("MPS backend out of memory")
        return [some]

    room = 3
    assert torch.equal(in_passes(run, PIXELS, MPS)[0], PIXELS)
    room = 0
    with pytest.raises(torch.OutOfMemoryError):
        in_passes(run, PIXELS, MPS)
