"""Images as a program hands them over: paths, PIL images and arrays."""

import hashlib
import io
import os
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from texture_app.data.folders import clean_path
from texture_app.data.images import probe
from texture_app.data.samples import Sample
from texture_app.errors import UserError, WrongType
from texture_app.storage import atomic_write

Picture = Path | str | Image.Image | np.ndarray
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")
_METADATA = ("dpi", "icc_profile", "transparency")


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def checked_path(value: Any, wanted: str) -> Path:
    if not is_path(value):
        raise WrongType(wanted, value)
    return clean_path(os.fspath(value))


def listed_pictures(pictures: Any) -> list[Picture]:
    """The items of a list, a stack of arrays or a column of paths; or the one that was given."""
    is_one_array = isinstance(pictures, np.ndarray) and pictures.dtype.kind in "biuf"
    if (
        is_path(pictures)
        or isinstance(pictures, Image.Image)
        or (is_one_array and pictures.ndim < 4)
    ):
        return [pictures]
    if isinstance(pictures, bytes | dict) or not hasattr(pictures, "__iter__"):
        raise WrongType("paths, PIL images or arrays", pictures)
    return list(np.ravel(pictures) if getattr(pictures, "shape", ())[1:] == (1,) else pictures)


def as_samples(pictures: Any) -> list[Sample]:
    """An unlabelled sample for each picture, each its own specimen."""
    samples = []
    for number, picture in enumerate(listed_pictures(pictures), 1):
        first, *others = probe(as_file(picture), f"image {number}")
        if others:
            raise UserError(f"{first.path.name} has several pages. Give each as a PIL image.")
        samples.append(first)
    return samples


def as_file(picture: Picture) -> Path:
    """Pixels become a file for the life of the process, so that they take a file's very path."""
    if isinstance(picture, np.ndarray):
        picture = _from_array(picture)
    if not isinstance(picture, Image.Image):
        return checked_path(picture, "a path, a PIL image or a (height, width, 3) array")
    content, form = io.BytesIO(), "PNG" if picture.mode in _PNG_MODES else "TIFF"
    kept = {key: picture.info[key] for key in _METADATA if key in picture.info}
    picture.load()  # a TIFF is set upright here
    exif = picture.getexif() if form == "PNG" else b""
    picture.save(content, form, compress_level=1, exif=exif, **kept)
    path = Path(_folder().name, hashlib.sha256(content.getbuffer()).hexdigest()[:32])
    with atomic_write(path, durable=False) as scratch:
        scratch.write_bytes(content.getbuffer())
    return path


def _from_array(array: np.ndarray) -> Image.Image:
    """White is 1 in floats, 65,535 in uint16 and 255 in other integers."""
    wanted = "a (height, width, 3) array of integers from 0 to 255, or of floats from 0 to 1"
    shaped = array.ndim in (2, 3) and array.shape[2:] in ((), (3,), (4,)) and array.size
    if not (shaped and array.dtype.kind in "iuf"):
        raise WrongType(wanted, array, f"{array.dtype} of shape {array.shape}")
    white = 1 if array.dtype.kind == "f" else 65535 if array.dtype == np.uint16 else 255
    if not 0 <= array.min() <= array.max() <= white:
        raise WrongType(wanted, array, f"{array.dtype} from {array.min()} to {array.max()}")
    return Image.fromarray((array * (255 / white)).round().astype(np.uint8))


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="texture-app-")
