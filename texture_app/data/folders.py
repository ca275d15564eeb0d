"""Finding the image files under a path."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

from texture_app.data.archives import MAX_DEPTH, is_junk, unpack
from texture_app.data.images import looks_like_image
from texture_app.errors import UserError

IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".jp2"}
    | {".heic", ".heif", ".avif", ".ppm", ".pgm", ".pnm", ".pbm", ".pfm", ".pdf"}
    | {".j2k", ".j2c", ".jpf", ".jpx", ".btf", ".tf8"}
)
_NEEDS_CONVERTING = frozenset(
    {".psd", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2"}
)
_QUOTES = "\"'“”‘’"


def clean_path(text: str | Path) -> Path:
    """A path as people paste it: in quotes, with `~`, as a file address or shell-escaped."""
    typed = str(text)
    bare = typed.strip().strip(_QUOTES).strip()
    if not bare:
        raise UserError("No path was given. Type or paste the path of a folder or file.")
    if bare.startswith("file://"):
        from urllib.request import url2pathname

        bare = url2pathname(urlsplit(bare).path)
    readings = [Path(os.path.expanduser(t)) for t in (bare, typed, bare.replace("\\ ", " "))]  # noqa: PTH111 (Path's raises on "~name")
    return next(filter(os.path.exists, readings), readings[0])


def image_root(path: Path) -> Path:
    """The file or folder to read: `path` itself, or a zip's unpacked copy in the cache."""
    if not os.path.exists(path):  # noqa: PTH110 (Path's raises on overlong or forbidden paths)
        raise UserError(f"There is nothing at {path}. Check the path and that its drive is in.")
    return unpack(path) if path.suffix.lower() == ".zip" and path.is_file() else path


def given_images(
    given: Path, report: Callable[[Path, str], None], among_others: bool
) -> tuple[Path, list[Path]]:
    """The `image_root` and its images. A damaged zip is only reported if there are others."""
    try:
        root = image_root(given)
    except UserError as error:
        if not (among_others and given.is_file()):
            raise
        report(given, str(error))
        return given, []
    return root, list(find_images(root, report))


def find_images(
    path: Path, report: Callable[[Path, str], None] = lambda path, reason: None
) -> Iterator[Path]:
    """The images in a file, folder or zip, in name order, with linked folders last.

    `report(path, reason)` hears of whatever may hold pictures but is passed over.
    """
    root = image_root(path)
    if not root.is_dir():
        yield root
        return
    inside, visited, linked = root.resolve(), set(), deque([root])

    def walk(folder: Path) -> Iterator[Path]:
        real = folder.resolve()
        if real in visited or real in inside.parents:
            return
        visited.add(real)
        if len(folder.parts) - len(root.parts) > MAX_DEPTH:
            report(folder, f"It lies over {MAX_DEPTH} folders deep. Open it by itself.")
            return
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            report(folder, f"{error.strerror}. Check that you may read this folder.")
            return
        for entry in entries:
            if is_junk(entry.name):
                continue
            child = folder / entry.name
            suffix = child.suffix.lower()
            if entry.is_symlink() and not os.path.exists(child):  # noqa: PTH110
                report(child, "The link leads nowhere. Connect its drive or remove it.")
            elif entry.is_dir() and entry.is_symlink():
                linked.append(child)  # later, so that a folder keeps its own name over an alias
            elif entry.is_dir():
                yield from walk(child)
            elif suffix in IMAGE_SUFFIXES and entry.is_file():
                yield child
            elif suffix in _NEEDS_CONVERTING:
                report(child, f"{suffix[1:].upper()} files are not read. Export it as TIFF.")
            elif suffix == ".zip":
                report(child, "A zip inside a folder is not opened. Unpack it or open it alone.")
            elif entry.is_file() and looks_like_image(child):
                if suffix:  # perhaps a backup, a sidecar or a camera's raw file
                    report(child, f"It holds an image but ends in {suffix}. Rename it to use it.")
                else:
                    yield child

    while linked:
        yield from walk(linked.popleft())
