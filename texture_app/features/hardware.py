"""Which device and which number format this machine computes in."""

import logging
import os
import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch

from texture_app.errors import UserError

CPU = torch.device("cpu")
_DEVICES = ("cpu", "cuda", "mps")
_BFLOAT16_LIMITS = ("BF16", "FP16", "AMX", "AVX10", "ALL", "DEFAULT")  # in oneDNN's names
_lane = threading.RLock()


def device() -> torch.device:
    """The one named by TEXTURE_APP_DEVICE, else a GPU that works, else the processor."""
    return _choose(os.environ.get("TEXTURE_APP_DEVICE", "").strip().lower())


def lane(where: torch.device) -> AbstractContextManager[Any]:
    """Hold it while using the device. Two threads on Apple's GPU at once kill the process."""
    return nullcontext() if where.type == "cpu" else _lane


def precision(where: torch.device) -> torch.dtype:
    """bfloat16 where it is native; emulated, it is slower than float32."""
    if float32_only() or os.environ.get("TEXTURE_APP_BFLOAT16") == "0":
        return torch.float32
    if where.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = where.type == "cpu" and _processor_has_bfloat16()
    return torch.bfloat16 if native else torch.float32


def float32_only() -> bool:
    return bool(os.environ.get("TEXTURE_APP_FLOAT32"))


def has_avx2() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx2"))


def _processor_has_bfloat16() -> bool:
    abilities = torch.cpu.get_capabilities()
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA") or "ALL"
    allowed = any(name in limit.upper() for name in _BFLOAT16_LIMITS)
    return allowed and bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))


@cache
def _choose(wanted: str) -> torch.device:
    if wanted and wanted not in _DEVICES:
        raise UserError(f"TEXTURE_APP_DEVICE is {wanted!r}. Set cpu, cuda or mps, or unset it.")
    if wanted == "cpu":
        return CPU
    found = torch.accelerator.current_accelerator(check_available=True) or CPU
    if wanted and found.type != wanted:
        raise UserError(
            f"TEXTURE_APP_DEVICE is {wanted}, but torch finds no such GPU here. Set cpu, or "
            "unset it."
        )
    if found == CPU:
        return CPU
    try:
        with lane(found):
            _try_out(found)
    except RuntimeError as error:
        cause = f"torch cannot use this computer's GPU ({str(error).splitlines()[0]})"
        if wanted:
            raise UserError(f"{cause}. Set TEXTURE_APP_DEVICE to cpu, or unset it.") from error
        logging.getLogger("texture_app").warning("%s, so the processor does the work.", cause)
        return CPU
    return found


def _try_out(where: torch.device) -> None:
    """A card that is too old for torch's build counts as available until something runs on it."""
    x = torch.ones(1, 1, 4, 4, device=where)
    torch.conv2d(x @ x, x).cpu()
