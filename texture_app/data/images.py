"""The one decoder: any image file to upright 8-bit sRGB pages."""

import hashlib
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile, UnidentifiedImageError

from texture_app.data.colour import TWELVE_BIT_WHITE, is_grey, to_eight_bits, to_srgb
from texture_app.data.samples import Sample
from texture_app.errors import UserError

MAX_PIXELS = 700_000_000  # an A4 sheet at 2400 dpi has 557 million
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # refused below
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")  # odd tags

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000")
_PAGED_FORMATS = ("TIFF", "HEIF")  # the further frames of others are previews or animation
_TIFF_SUBFILE_TYPE, _PREVIEW_OR_MASK = 254, 0b101
_LOWEST_SCAN_DPI = 100  # editors and cameras write 1, 72 or 96 when they know no better
_ORIENTATION, _EXIF_TAGS, _EXPOSURE_TIME = 0x112, 0x8769, 0x829A
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_TOO_LARGE = f"It has over {MAX_PIXELS // 10**6} million pixels. Crop it or scan at a lower dpi."
_held: ContextVar[tuple[Sample, Image.Image] | None] = ContextVar("held page", default=None)


class UnreadableImage(UserError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"Cannot read {path.name}. {reason}")
        self.reason = reason


def read_image(path: Path, page: int | None = None) -> Image.Image:
    """One page (from 1; the first by default), upright, in sRGB, with transparency as white."""
    if (held := _held.get()) and (held[0].path, held[0].page) == (path, page):
        return held[1]
    with _opened(path) as image:
        frames = _page_frames(image)
        if page and page > len(frames):
            raise UnreadableImage(path, f"It has no page {page}. Open the folder again.")
        return _decode(image, frames[(page or 1) - 1], path)[0]


def read_samples(samples: Iterable[Sample]) -> Iterator[Image.Image]:
    """Each sample's pixels, in order. Consecutive windows of a page share one decoding."""
    for (path, page), run in groupby(samples, lambda sample: (sample.path, sample.page)):
        image = read_image(path, page)
        for sample in run:
            if sample.side:
                yield image.crop(sample.box).resize(sample.extent, Image.Resampling.BICUBIC)
            else:
                yield image.crop(sample.box) if sample.box else image
        del image  # or two large scans would be held at once


def probe(path: Path, name: str) -> list[Sample]:
    """An unlabelled sample for each page of a file, every one of which has been decoded."""
    return [page for page, _ in read_pages(path, name)]


def read_pages(path: Path, name: str) -> Iterator[tuple[Sample, Image.Image]]:
    """Each page with its pixels, which hold until the next page is asked for."""
    with _opened(path) as image:
        digest = file_digest(path)
        frames = _page_frames(image)
        for number, frame in enumerate(frames, 1):
            pixels, dpi = _decode(image, frame, path)
            page = number if len(frames) > 1 else None
            grey = is_grey(pixels)
            yield Sample(path, name, digest, name, pixels.size, None, dpi, grey, page), pixels


@contextmanager
def holding(page: Sample, pixels: Image.Image) -> Iterator[None]:
    """Meanwhile, this thread reads the page without decoding it again."""
    token = _held.set((page, pixels))
    try:
        yield
    finally:
        _held.reset(token)


def looks_like_image(path: Path) -> bool:
    with suppress(UnreadableImage), _opened(path):
        return True
    return False


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb", buffering=0) as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()[:32]


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    """Open by content, whatever the extension, and give every failure its cause."""
    try:
        file = path.open("rb")
    except OSError as error:
        reason = f"{error.strerror}. Check that the file is there and that you may read it."
        raise UnreadableImage(path, reason) from error
    with file:
        start = file.read(16)
        try:
            yield Image.open(file, formats=_heif_formats() if start[4:8] == b"ftyp" else _FORMATS)
        except UnreadableImage:
            raise
        except Exception as error:  # on damaged files, decoders raise errors of every type
            raise UnreadableImage(path, _cause(error, start)) from error


def _cause(error: Exception, start: bytes) -> str:
    if not start:
        return "The file is empty. Copy or scan it again."
    if isinstance(error, Image.DecompressionBombError):
        return _TOO_LARGE
    if isinstance(error, MemoryError):
        return "It does not fit in this computer's free memory. Crop it or scan at a lower dpi."
    if not isinstance(error, UnidentifiedImageError):
        return "The file is truncated or damaged. Copy or scan it again."
    if start.lstrip().startswith(b"<"):
        return "It is a web page or other text, not an image. Download the image itself."
    if start.startswith(b"%PDF"):
        return "It is a PDF, not an image. Save the scan as TIFF, PNG or JPEG."
    if start.startswith((b"II", b"MM")):
        return "The TIFF is truncated, damaged or of a rare kind. Save it again with 8 or 16 bits."
    return "It is not an image, or its start is damaged. Save it again as TIFF, PNG or JPEG."


@cache
def _heif_formats() -> tuple[str, ...]:
    import pillow_heif

    pillow_heif.register_heif_opener()
    return ("HEIF", "AVIF")


def _page_frames(image: ImageFile.ImageFile) -> list[int]:
    if image.format not in _PAGED_FORMATS:
        return [0]
    frames = []
    for frame in range(getattr(image, "n_frames", 1)):
        image.seek(frame)
        if not getattr(image, "tag_v2", {}).get(_TIFF_SUBFILE_TYPE, 0) & _PREVIEW_OR_MASK:
            frames.append(frame)
    return frames or [0]


def _decode(image: ImageFile.ImageFile, frame: int, path: Path) -> tuple[Image.Image, float | None]:
    """A frame's finished pixels, and its scan resolution."""
    image.seek(frame)
    if image.width * image.height > MAX_PIXELS:
        raise UnreadableImage(path, _TOO_LARGE)
    deep_colour = image.mode == "RGB" and any(";16" in str(tile.args) for tile in image.tile)
    image.load()
    turn, from_camera = _read_exif(image)
    # A camera's 180, 300 or 350 dpi is a print size and says nothing of the subject's scale.
    dpi = None if from_camera else _scan_dpi(image)
    underfilled = deep_colour and np.max(image.getextrema()) <= TWELVE_BIT_WHITE >> 8
    pixels = to_srgb(_with_low_bytes(image, frame, path) if underfilled else image)
    return pixels if turn is None else pixels.transpose(turn), dpi


def _read_exif(image: Image.Image) -> tuple[Image.Transpose | None, bool]:
    """The turn that sets a loaded image upright, and whether a camera took it."""
    turn, from_camera = None, False
    with suppress(Exception):  # damaged metadata is no reason to refuse sound pixels
        exif = image.getexif()
        turn = _TO_UPRIGHT.get(exif.get(_ORIENTATION, 1))
        from_camera = _EXPOSURE_TIME in exif.get_ifd(_EXIF_TAGS)
    return turn, from_camera


def _with_low_bytes(high_bytes: Image.Image, frame: int, path: Path) -> Image.Image:
    """Pillow keeps a 16-bit colour's high byte; told the other byte order, it keeps the low."""
    native = ";16L" if sys.byteorder == "little" else ";16B"

    def other_order(raw_mode: str) -> str:
        raw_mode = raw_mode.replace(";16N", native)
        return raw_mode[:-1] + ("B" if raw_mode.endswith("L") else "L")

    with _opened(path) as low_bytes:
        low_bytes.seek(frame)
        low_bytes.tile = [
            tile._replace(args=(other_order(tile.args[0]), *tile.args[1:]))
            if isinstance(tile.args, tuple)
            else tile._replace(args=other_order(str(tile.args)))
            for tile in low_bytes.tile
        ]
        low_bytes.load()
    values = np.asarray(high_bytes).astype(np.uint16)
    values <<= 8
    values |= np.asarray(low_bytes)
    image = Image.fromarray(to_eight_bits(values))
    image.info = high_bytes.info
    return image


def _scan_dpi(image: Image.Image) -> float | None:
    dpi = float(image.info.get("dpi", (0, 0))[0])
    return float(round(dpi)) if _LOWEST_SCAN_DPI - 0.5 <= dpi < float("inf") else None
