"""Finding a backbone's weights on disk, and downloading them the first time."""

import hashlib
import io
from functools import cache
from pathlib import Path
from typing import Any

import huggingface_hub
from tqdm import tqdm

from texture_app.errors import Cancelled, UserError
from texture_app.progress import Progress
from texture_app.storage import workspace_folder

HUB_FILE = "model.safetensors"


def weights_file(name: str, repository: str | None, progress: Progress) -> Path:
    """The user's own copy, else the hub's cached one. Only a missing file touches the network."""
    own = workspace_folder() / "weights" / f"{name}.safetensors"
    if own.is_file():
        return own
    if not repository:
        raise UserError(f"No weights are published for {name}. Save your own as {own}.")
    cached = huggingface_hub.try_to_load_from_cache(repository, HUB_FILE)
    if isinstance(cached, str):
        return Path(cached)
    try:
        return _download(name, repository, progress)
    except Cancelled:
        raise
    except Exception as error:  # the hub's client passes on the errors of several transports
        raise UserError(
            f"The weights {name} could not be downloaded ({type(error).__name__}). Connect to the "
            f"internet, choose another backbone, or fetch {HUB_FILE} from "
            f"https://huggingface.co/{repository} elsewhere and save it as {own}."
        ) from error


def _download(name: str, repository: str, progress: Progress) -> Path:
    stage = f"Downloading {name}, once only"

    class Reporter(tqdm):
        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO())

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            size = f" ({self.n / 1e6:.0f} of {(self.total or 0) / 1e6:.0f} MB)"
            progress(stage + size, self.n / self.total if self.total else 0)

    progress(stage)
    return Path(huggingface_hub.hf_hub_download(repository, HUB_FILE, tqdm_class=Reporter))


def weights_digest(path: Path) -> str:
    status = path.stat()
    return _sha256(path, status.st_size, status.st_mtime_ns)


@cache
def _sha256(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
