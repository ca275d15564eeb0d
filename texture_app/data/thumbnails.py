"""Small JPEG copies that any browser can show, kept in the cache."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from PIL import Image

from texture_app.data.images import read_samples
from texture_app.data.samples import Sample
from texture_app.progress import SILENT, Progress
from texture_app.storage import atomic_write, cache_folder, trim

KEPT_BYTES = 10**9
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"


def thumbnail_folder() -> Path:
    return cache_folder() / "thumbnails"


def thumbnail(sample: Sample, side: int = 192) -> Path:
    """A JPEG of the sample whose longer side is at most `side`."""
    return thumbnails([sample], side)[0]


def thumbnails(
    samples: Sequence[Sample], side: int = 192, progress: Progress = SILENT
) -> list[Path]:
    _trim_once(thumbnail_folder())
    missing = list({s.key: s for s in samples if not cached_thumbnail(s.key, side)}.values())
    stage = progress.each(missing, "Making previews")
    for sample, image in zip(stage, read_samples(missing), strict=True):
        with atomic_write(_path(sample.key, side), durable=False) as scratch:
            shrink(image, side).save(scratch, "JPEG", quality=88)
    return [_path(sample.key, side) for sample in samples]


def cached_thumbnail(key: str, side: int = 192) -> Path | None:
    """The thumbnail made earlier for `Sample.key`, if it is still there and whole."""
    path = _path(key, side)
    try:
        content = path.read_bytes()
    except OSError:
        return None
    return path if content.startswith(_JPEG_START) and content.endswith(_JPEG_END) else None


def shrink(image: Image.Image, side: int) -> Image.Image:
    """The image with its longer side at most `side`."""
    scale = min(1, side / max(image.size))
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1.5)


@cache
def _trim_once(folder: Path) -> None:
    trim(folder, KEPT_BYTES)


def _path(key: str, side: int) -> Path:
    return thumbnail_folder() / Path(f"{key}-{side}.jpg").name
