"""A copy of a collection's files, in a folder for each species."""

import filecmp
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from pathlib import Path, PurePosixPath

from texture_app.data.patterns import read_name
from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.progress import SILENT, Progress
from texture_app.storage import atomic_write

UNLABELLED = "unlabelled"
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]+')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)
_LONGEST_BYTES = 120


def copy_by_species(collection: Collection, target: Path, progress: Progress = SILENT) -> int:
    """Copy each file, and return how many were not there yet. Nothing is overwritten."""
    target = target.resolve()
    species = _folder_names([UNLABELLED, *collection.classes])
    files = defaultdict(set)
    for sample in collection.samples:
        files[sample.specimen].add(sample.name)
    specimens = _folder_names(files)

    copies = {}
    for sample in collection.samples:
        folder = target / species[sample.label or UNLABELLED]
        # So that the copy, once opened, has the same specimens.
        if len(files[sample.specimen]) > 1 and read_name(sample.name).specimen != sample.specimen:
            folder /= specimens[sample.specimen]
        copies[sample.path, folder] = PurePosixPath(sample.name)
    if any(folder.resolve().is_relative_to(collection.root) for _, folder in copies):
        raise UserError(f"The copy would go inside {collection.root}. Choose a folder outside it.")
    return sum(
        _copy(source, folder, name)
        for (source, folder), name in progress.each(list(copies.items()), "Copying images")
    )


def safe_name(text: str) -> str:
    """One part of a path, on any system."""
    name = _FORBIDDEN.sub("_", text).encode()[:_LONGEST_BYTES].decode(errors="ignore").rstrip(". ")
    return f"_{name}" if not name or _DEVICE.match(name) else name


def _folder_names(names: Iterable[str]) -> dict[str, str]:
    """Safe names that differ in more than letter case."""
    folders: dict[str, str] = {}
    taken = set()
    for name in dict.fromkeys(names):
        base = safe_name(name)
        options = (base if number == 1 else f"{base} ({number})" for number in count(1))
        folders[name] = next(option for option in options if option.casefold() not in taken)
        taken.add(folders[name].casefold())
    return folders


def _copy(source: Path, folder: Path, name: PurePosixPath) -> bool:
    if not source.is_file():
        raise UserError(f"{source} is gone. Open the collection again, then copy it.")
    for number in count(1):
        path = folder / f"{safe_name(name.stem)}{f' ({number})' * (number > 1)}{name.suffix}"
        if not (path.exists() or path.is_symlink()):
            break
        if path.is_file() and filecmp.cmp(source, path, shallow=False):
            return False
    with atomic_write(path, durable=False) as scratch:
        shutil.copyfile(source, scratch)
    return True
