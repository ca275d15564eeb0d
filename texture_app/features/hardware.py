"""Which device and which number format this machine computes in."""

import os

import torch


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def precision(where: torch.device) -> torch.dtype:
    """bfloat16 where it is native; emulated, it is slower than float32."""
    if os.environ.get("TEXTURE_APP_FLOAT32"):
        return torch.float32
    if where.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        abilities = torch.cpu.get_capabilities() if where.type == "cpu" else {}
        native = bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
    return torch.bfloat16 if native else torch.float32
