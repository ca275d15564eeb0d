"""The container of models and autoencoders: one safetensors file with JSON in its header."""

import hashlib
import json
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from texture_app.encoding.stage import Stage, pack, unpack
from texture_app.errors import UserError
from texture_app.migrations import FORMAT_VERSION, migrate
from texture_app.storage import atomic_write

S = TypeVar("S", bound=Stage)


def write_archive(path: Path, content: Stage) -> None:
    tensors: dict[str, torch.Tensor] = {}
    text = json.dumps(pack(content, tensors))
    header = {"texture-app": str(FORMAT_VERSION), "content": text, "sha256": _digest(text, tensors)}
    with atomic_write(path) as scratch:
        scratch.write_bytes(save(tensors, header))


def read_archive(path: Path, kind: type[S], noun: str) -> S:
    if not path.is_file():
        raise UserError(f"There is no {noun} file at {path}. Check the path.")
    try:
        with safe_open(path, "pt") as file:
            header = file.metadata() or {}
            if int(header["texture-app"]) > FORMAT_VERSION:
                raise UserError(
                    f"{path.name} was written by a newer Texture App (format "
                    f"{header['texture-app']}; this one reads {FORMAT_VERSION}). Upgrade it."
                )
            # Copies, so that the file can be replaced or deleted while its content is in use.
            tensors = {name: file.get_tensor(name).clone() for name in file.offset_keys()}
        if _digest(header["content"], tensors) != header["sha256"]:
            raise ValueError("its checksum does not match")
        packed = migrate(json.loads(header["content"]), tensors, int(header["texture-app"]))
        content: Any = unpack(packed, tensors)
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"{path.name} is damaged, or is no Texture App {noun} ({str(error).splitlines()[0]}). "
            "Copy it again from where it came, or make it anew."
        ) from error
    if not isinstance(content, kind):
        raise UserError(f"{path.name} is a Texture App file, but no {noun}. Choose another file.")
    return content


def _digest(text: str, tensors: dict[str, torch.Tensor]) -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(tensors):
        digest.update(tensors[name].flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
