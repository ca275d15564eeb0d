"""A copy of a collection's files, in a folder for each species."""

import filecmp
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path, PurePosixPath

from texture_app.data.patterns import read_name
from texture_app.data.samples import Collection
from texture_app.errors import UserError
from texture_app.progress import SILENT, Progress
from texture_app.storage import atomic_write

UNLABELLED = "unlabelled"
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]+')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)
_NUMBERED = re.compile(r"( \(\d+\))+$")
_LONGEST_BYTES = 120


def copy_by_species(collection: Collection, target: Path, progress: Progress = SILENT) -> int:
    """Copy each file, and return how many were not there yet. Nothing is overwritten."""
    copies = _places(collection, target.resolve())
    if any(folder.resolve().is_relative_to(collection.root) for _, folder in copies):
        raise UserError(f"The copy would go inside {collection.root}. Choose a folder outside it.")
    return sum(
        _copy(source, folder, name)
        for (source, folder), name in progress.each(list(copies.items()), "Copying images")
    )


def outdated_copies(collection: Collection, target: Path) -> Counter[str]:
    """How many files each folder in `target` holds that now belong to another species."""
    target = target.resolve()
    rightful: dict[Path, set[str]] = defaultdict(set)
    for source, folder in _places(collection, target):
        rightful[source].add(folder.relative_to(target).parts[0])
    by_size = defaultdict(list)
    for source in rightful:
        by_size[source.stat().st_size].append(source)

    outdated: Counter[str] = Counter()
    for path in chain(target.glob("*/*"), target.glob("*/*/*")):
        species = path.relative_to(target).parts[0]
        if not path.is_file() or path.is_relative_to(collection.root):
            continue
        stem = _NUMBERED.sub("", path.stem)
        originals = [
            source
            for source in by_size[path.stat().st_size]
            if _NUMBERED.sub("", safe_name(source.stem)) == stem and filecmp.cmp(source, path)
        ]
        if originals and not any(species in rightful[source] for source in originals):
            outdated[species] += 1
    return outdated


def _places(collection: Collection, target: Path) -> dict[tuple[Path, Path], PurePosixPath]:
    """The name of each copy, by its source and its folder."""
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
    return copies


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
