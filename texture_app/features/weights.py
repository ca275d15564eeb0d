"""Finding a backbone's weights on disk, and downloading them the first time.

Weights are known by a digest of their tensors, whatever file holds them. Models of format 1 know
only the SHA-256 of their file, so either digest finds them.
"""

import hashlib
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
from huggingface_hub import constants
from safetensors import SafetensorError, safe_open
from tqdm import tqdm

from texture_app.errors import Cancelled, UserError
from texture_app.features.network import published
from texture_app.progress import SILENT, Progress
from texture_app.storage import workspace_folder

HUB_FILE = "model.safetensors"

# The files that most models of format 1 name: their SHA-256, tensors' digest and revision.
KNOWN_FILES: dict[str, tuple[str, str]] = {
    "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081": (  # DINOv2-S
        "ebcfb11da06bb9d4cac834996bc2699b34cdf120f5b7f4cb8dbbed51da2979ef",
        "4610ca143709d58a633b6397a74412c2c3842454",
    ),
    "55cbb5d887b336d430e649c277b85a1429e724871f9d02ac16203235886d8c7b": (  # DINOv2-B
        "997ed4a07e3577a0ce1bcc168801e3b63efe857dc48ebac8ec1270c14f5c14da",
        "4685c99dabffe5affac90bd99dbffd25801ae58d",
    ),
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612": (  # ResNet-18
        "3d9fa0f4a505853f0766daa8b35ac39581611fb4956dffbf1f3fb0eea91febfd",
        "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    ),
    "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb": (  # ResNet-50
        "f3579337360ac47260b82db84a7848c8ff7067792cd94f19d5faccc826868acc",
        "767268603ca0cb0bfe326fa87277f19c419566ef",
    ),
}


def find_weights(name: str, progress: Progress = SILENT) -> Path:
    """The user's own copy, else the hub's cached one. Only a missing file touches the network."""
    own, repository = _places(name)
    if own.is_file():
        return own
    if not repository:
        raise UserError(f"No weights are published for {name}. Save your own as {own}.")
    cached = huggingface_hub.try_to_load_from_cache(repository, HUB_FILE)
    if isinstance(cached, str):
        return Path(cached)
    with _online(name, None):
        return _download(name, repository, None, progress)


def find_same_weights(
    name: str, digest: str, revision: str | None, progress: Progress = SILENT
) -> Path:
    """A file of just the weights with that digest: any on disk, else the hub's of that time."""
    digest, revision = KNOWN_FILES.get(digest, (digest, revision))
    own, repository = _places(name)
    on_disk = [path for path in (own, *_snapshots(repository)) if path.is_file()]
    for path in on_disk:
        if _holds(path, digest):
            return path
    if repository:
        with _online(name, revision, own if own.is_file() else None):
            revision = revision or _revision_with(repository, digest)
            path = _download(name, repository, revision, progress)
        if _holds(path, digest):
            return path
    raise UserError(
        f"The weights of {name} on this computer and on the hub differ from those that the model "
        f"was trained with. Save the original weights as {own}, or train the model again."
    )


def revision_of(path: Path) -> str | None:
    """The hub's commit that a cached file belongs to."""
    return path.parent.name if path.parent.parent.name == "snapshots" else None


def weights_digest(path: Path) -> str:
    status = path.stat()
    try:
        return _tensors_digest(path, status.st_size, status.st_mtime_ns)
    except SafetensorError as error:
        raise UserError(
            f"The weights in {path} are damaged ({error}). Delete the file to renew it."
        ) from error


@cache
def _tensors_digest(path: Path, size: int, modified: int) -> str:
    digest = hashlib.sha256()
    with safe_open(path, "pt") as file:
        for name in sorted(file.keys()):
            tensor = file.get_tensor(name)
            digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
            digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def _holds(path: Path, digest: str) -> bool:
    if weights_digest(path) == digest:
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == digest


def _places(name: str) -> tuple[Path, str | None]:
    """Where the user's own file would be, and the hub's repository."""
    repository: str | None = f"timm/{name}"
    if not (re.fullmatch(r"\w+\.[\w-]+", name) and _snapshots(repository)):
        config = published(name)  # asked only here, as it imports timm
        name = f"{config.architecture}.{config.tag}" if config.tag else name
        repository = config.hf_hub_id
    return workspace_folder() / "weights" / f"{name}.safetensors", repository


def _snapshots(repository: str | None) -> list[Path]:
    if not repository:
        return []
    folder = Path(constants.HF_HUB_CACHE, "--".join(["models", *repository.split("/")]))
    return sorted(folder.glob(f"snapshots/*/{HUB_FILE}"))


def _revision_with(repository: str, file_digest: str) -> str | None:
    for commit in huggingface_hub.list_repo_commits(repository):
        for file in huggingface_hub.get_paths_info(repository, HUB_FILE, revision=commit.commit_id):
            if (large := getattr(file, "lfs", None)) and large.sha256 == file_digest:
                return commit.commit_id
    return None


@contextmanager
def _online(name: str, revision: str | None, other: Path | None = None) -> Iterator[None]:
    for variable, address in list(os.environ.items()):
        if variable.lower().endswith("_proxy") and address.startswith("socks://"):
            os.environ[variable] = "socks5" + address.removeprefix("socks")  # as GNOME spells it
    try:
        yield
    except Cancelled:
        raise
    except Exception as error:  # the hub's client passes on the errors of several transports
        own, repository = _places(name)
        differ = f"The weights in {other} differ from those that the model was trained with. "
        raise UserError(
            f"{differ if other else ''}The weights {name} could not be downloaded "
            f"({type(error).__name__}). Connect to the internet, choose another backbone, or fetch "
            f"{HUB_FILE} from https://huggingface.co/{repository}/tree/{revision or 'main'} "
            f"elsewhere and save it as {own}."
        ) from error


def _download(name: str, repository: str, revision: str | None, progress: Progress) -> Path:
    stage = f"Downloading {name}, once only"

    class Reporter(tqdm):
        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO())

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            size = f" ({self.n / 1e6:.0f} of {(self.total or 0) / 1e6:.0f} MB)"
            progress(stage + size, self.n / self.total if self.total else 0)

    progress(stage)
    return Path(
        huggingface_hub.hf_hub_download(
            repository, HUB_FILE, revision=revision, tqdm_class=Reporter
        )
    )
