"""The only files that pass between page and server: thumbnails, exports and uploads."""

import base64
import io
import os
import shutil
import tempfile
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from urllib.parse import quote

from PIL import Image
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from texture_app.data.samples import Sample
from texture_app.data.thumbnails import cached_thumbnail, thumbnails
from texture_app.errors import UserError
from texture_app.storage import cache_folder, workspace_folder

MAX_UPLOAD_BYTES = 4 * 10**9  # a 16-bit A4 scan at 2400 dpi has 3.4 GB
SMALL, LARGE = 192, 1024
_ABANDONED_SECONDS = 7 * 24 * 3600

# By digest, path and key: an earlier upload of the same bytes may have been deleted.
_shown: dict[str, dict[Path, dict[str, Sample]]] = defaultdict(lambda: defaultdict(dict))
_exports: dict[str, Path] = {}
_decoding = threading.Lock()  # one whole scan in memory at a time


@dataclass(frozen=True)
class Upload:
    path: Path  # where Gradio put it
    name: str  # as on the user's computer, with its folders


@contextmanager
def scratch_space() -> Iterator[None]:
    """Holds uploads and exports, for their owner alone, until the app stops.

    A later start clears what a kill left.
    """
    parent = cache_folder() / "scratch"
    # The cache also holds the uploads' thumbnails, and what was unpacked from their zips.
    for private in (cache_folder(), parent, workspace_folder() / "uploads"):
        with suppress(OSError):
            private.mkdir(parents=True, exist_ok=True)
            private.chmod(0o700)
    for old in parent.iterdir():
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(old)
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder:
        os.environ["GRADIO_TEMP_DIR"] = folder
        yield


def scratch_folder() -> Path:
    """A new, empty folder that goes when the app stops."""
    folder = _scratch_root() / uuid.uuid4().hex
    folder.mkdir(parents=True)
    return folder


def gather(uploads: Sequence[Upload], folder: Path) -> list[Path]:
    """Move uploaded files into `folder`, under the names and sub-folders that they had."""
    placed: dict[Path, Path] = {}  # Gradio keeps one copy of files with the same name and bytes
    targets = []
    for upload in uploads:
        name = PureWindowsPath(upload.name)
        parts = [part.replace(":", "_") for part in name.parts[bool(name.anchor) :]]
        source = placed.get(upload.path, upload.path)
        uploaded = upload.path.resolve().is_relative_to(_scratch_root().resolve())
        if not (uploaded and source.is_file() and parts) or ".." in parts:
            raise UserError(f"{upload.name} did not arrive. Upload it again.")
        target = wanted = folder.joinpath(*parts)
        for number in range(2, len(uploads) + 2):
            if not target.exists():
                break
            target = wanted.with_stem(f"{wanted.stem} ({number})")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            (shutil.copyfile if upload.path in placed else shutil.move)(source, target)
        except OSError as error:
            raise UserError(f"Cannot keep {upload.name}: {error.strerror}.") from error
        placed[upload.path] = target
        targets.append(target)
    return targets


def receive(uploads: Sequence[Upload]) -> Path:
    """The one file that was asked for, under its own name, until the app stops."""
    if len(uploads) != 1:
        raise UserError(f"That is {len(uploads)} files. Choose one.")
    return gather(uploads, scratch_folder())[0]


def export_path(name: str) -> Path:
    """Where to write a file that an action then hands over with `Reply(download=...)`."""
    safe = "".join(c if c.isalnum() or c in " ._-,()+" else "_" for c in name)
    return scratch_folder() / safe[-120:].lstrip(". ")


def export_copy(path: Path, name: str) -> Path:
    try:
        return Path(shutil.copyfile(path, export_path(name)))
    except OSError as error:
        raise UserError(f"Cannot copy {path}: {error.strerror}.") from error


def picture_url(image: Image.Image) -> str:
    """For a small picture that the app has drawn itself."""
    content = io.BytesIO()
    image.save(content, "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(content.getvalue()).decode()}"


def download_url(path: Path) -> str:
    token = uuid.uuid4().hex
    _exports[token] = path
    return f"/exports/{token}/{quote(path.name)}"


def thumbnail_url(sample: Sample, side: int = SMALL) -> str:
    """Costs nothing: the thumbnail is made when a browser first asks for it."""
    _shown[sample.digest][sample.path][sample.key] = sample
    return f"/thumbnails/{side}/{sample.key}"


def cached_thumbnail_url(key: str) -> str | None:
    """For an image that is known only by its key, such as a model's reference."""
    return f"/thumbnails/{SMALL}/{quote(key)}" if cached_thumbnail(key) else None


def _scratch_root() -> Path:
    return Path(os.environ["GRADIO_TEMP_DIR"])


def _serve_thumbnail(request: Request) -> Response:
    key, side = request.path_params["key"], min(request.path_params["side"], 2 * LARGE)
    if jpeg := _thumbnail(key, side):
        return Response(jpeg, 200, {"Cache-Control": "private, max-age=86400"}, "image/jpeg")
    return Response(status_code=404)


def _thumbnail(key: str, side: int) -> bytes | None:
    with suppress(OSError):  # evicted just now
        if path := cached_thumbnail(key, side):
            return path.read_bytes()
    for copy in list(_shown.get(key.partition("-")[0], {}).values()):
        if key in (of_file := dict(copy)):
            # A scan is slow to decode, so its other windows get their small thumbnails too.
            others = list(of_file.values()) if side == SMALL else []
            with _decoding, suppress(UserError):
                return thumbnails([of_file[key], *others], side)[0].getvalue()
    return None


def _serve_export(request: Request) -> Response:
    path = _exports.get(request.path_params["token"])
    if path and path.is_file():
        return FileResponse(path, filename=path.name)
    return Response(status_code=404)


ROUTES = (
    Route("/thumbnails/{side:int}/{key}", _serve_thumbnail),
    Route("/exports/{token}/{name}", _serve_export),
)
