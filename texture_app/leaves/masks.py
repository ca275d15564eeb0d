"""Masks of a page's leaves as PNG files."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from texture_app.data.cutouts import unpack
from texture_app.data.samples import Sample
from texture_app.errors import UserError
from texture_app.leaves.sheet import Sheet
from texture_app.storage import atomic_write

_SIGNATURE = "Software", "Texture App, a mask of leaves"  # no file without it is ever replaced


def page_mask(size: tuple[int, int], sheet: Sheet) -> Image.Image:
    """Zero off the leaves. The first leaf is 255, the second 254, and so on."""
    mask = Image.new("L", size)
    for number, leaf in enumerate(sheet.leaves):
        left, top, right, bottom = leaf.box
        smooth = unpack(leaf.mask).resize((right - left, bottom - top), Image.Resampling.BILINEAR)
        mask.paste(max(255 - number, 1), leaf.box, smooth.point(lambda level: 255 * (level > 127)))
    return mask


class MaskFolder:
    """Names each mask by its image's stem. A stem that was taken gets a counter."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise UserError(f"{folder} is a file. Give a folder for the masks.")
        self.folder = folder
        self._taken: set[str] = set()

    def holds(self, path: Path) -> bool:
        return path.parent.resolve() == self.folder.resolve() and _is_mask(path)

    def write(self, page: Sample, sheet: Sheet) -> None:
        stem = Path(page.name).stem + (f"-p{page.page}" if page.page else "")
        names = (f"{stem}-{number}.png" if number > 1 else f"{stem}.png" for number in count(1))
        path = self.folder / next(name for name in names if name.casefold() not in self._taken)
        if path.exists() and not _is_mask(path):
            raise UserError(
                f"Writing {path} would replace one of your own files. Choose another folder."
            )
        self._taken.add(path.name.casefold())
        signature = PngInfo()
        signature.add_text(*_SIGNATURE)
        with atomic_write(path, durable=False) as scratch:
            page_mask(page.size, sheet).save(scratch, "PNG", pnginfo=signature, compress_level=3)


def _is_mask(path: Path) -> bool:
    with suppress(OSError), Image.open(path, formats=["PNG"]) as image:
        return image.info.get(_SIGNATURE[0]) == _SIGNATURE[1]
    return False
