"""What folders and file names say of each image's class and specimen."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from texture_app.data.naming import clean_name, read_name, stem_of, unify_case
from texture_app.errors import UserError

# Folders that sort images by something other than class. The last two are UIUC's and UMD's parts.
_PACKAGING = re.compile(
    r"train(ing)?|test(ing)?|val(id|idation)?|images?|scans|photos|labell?ed"
    r"|T\d\d-T\d\d|textures_?\d",
    re.IGNORECASE,
)
_UNLABELLED = re.compile(
    r"[\W_]*(un[\W_]?labell?ed|unknowns?|unidentified|unsorted|unclassified|no[\W_]?labels?"
    r"|to[\W_]?(label|classify|identify)|sem[\W_]r[oó]tulos?|desconhecid[oa]s?|unbestimmt"
    r"|unbekannt)([\W_]+(images|scans|photos|leaves))?[\W_]*",
    re.IGNORECASE,
)
_SPECIMEN = re.compile(r"(sample|specimen|plant|tree|individual)[\W_]*(\d+|[a-z])", re.IGNORECASE)
_LEAF = re.compile(r"(leaf|folha|blatt)[\W_]*\d+", re.IGNORECASE)  # Swedish leaves' classes too
_MASKS = {"mask", "masks"}


@dataclass(frozen=True)
class Placement:
    label: str | None
    label_source: str
    specimen: str | None  # None where the file is a specimen by itself
    specimen_source: str


def mask_files(names: Sequence[str]) -> set[str]:
    """The files in `mask/` folders, provided that they are named after images elsewhere."""
    masks = {name for name in names if _MASKS.intersection(name.lower().split("/")[:-1])}
    stems = set(map(stem_of, masks))
    paired = masks and any(stem_of(name) in stems for name in names if name not in masks)
    return masks if paired else set()


def read_layout(names: Sequence[str], pattern: str | None = None) -> list[Placement]:
    readings = [read_name(name, pattern) for name in names]
    if pattern and names and not any(r.species or r.specimen for r in readings):
        raise UserError(
            f"The pattern {pattern} fits no file name, such as {names[0]}. Change or clear it."
        )
    folders = [_telling_folders(name.rpartition("/")[0]) for name in names]
    depth, several_classes = _class_depth({f for f in folders if f})
    # One folder around files that name several species is only a wrapper.
    names_label = not several_classes and (
        not any(folders) or len({r.species for r in readings} - {None}) > 1
    )
    if pattern:
        names_label = any(reading.species for reading in readings)

    classes = unify_case([f[depth] if f and len(f) > depth else None for f in folders])
    wrapper = "/".join(next(filter(None, folders), ())[:depth])
    label_source = "file names" if names_label else "folder names" + f" in {wrapper}" * bool(depth)
    named_specimens = [reading.specimen for reading in readings]
    if not names_label:
        named_specimens = tell_apart(named_specimens, classes)
    placements = []
    for reading, folder, label, specimen in zip(
        readings, folders, classes, named_specimens, strict=True
    ):
        if names_label:
            label = None if folder is None else reading.species
        source = "file names"
        if folder and folder[depth + 1 :] and not (pattern and (specimen or names_label)):
            specimen, source = "/".join(folder[depth : depth + 2]), "sub-folders"
        placements.append(Placement(label, label_source, specimen, source))
    return placements


def is_specimen_name(name: str) -> bool:
    return bool(_SPECIMEN.fullmatch(name) or _LEAF.fullmatch(name))


def specimen_folder(name: str) -> str | None:
    """The file's folder, if that is named like `leaf 3` or `tree_b`."""
    folder = name.rpartition("/")[0]
    return folder if is_specimen_name(folder.rpartition("/")[2]) else None


def tell_apart(specimens: Sequence[str | None], labels: Sequence[str | None]) -> list[str | None]:
    """Prefix specimens with their class where the numbering starts again in each class.

    Where few names are shared, each is one specimen with a wrong label, and must stay together.
    """
    classes = defaultdict(set)
    for specimen, label in zip(specimens, labels, strict=True):
        if specimen and label:
            classes[specimen].add(label)
    shared = sum(len(found) for found in classes.values() if len(found) > 1)
    if 2 * shared <= sum(map(len, classes.values())):
        return list(specimens)
    return [
        f"{label}/{specimen}" if specimen and label else specimen
        for specimen, label in zip(specimens, labels, strict=True)
    ]


@lru_cache(maxsize=1024)
def _telling_folders(folder: str) -> tuple[str, ...] | None:
    """The folders that may name a class or specimen; None inside a folder of unlabelled images."""
    parts = [part for part in map(clean_name, folder.split("/")) if part]
    if any(map(_UNLABELLED.fullmatch, parts)):
        return None
    return tuple(part for part in parts if not _PACKAGING.fullmatch(part))


def _class_depth(folders: set[tuple[str, ...]]) -> tuple[int, bool]:
    """How many wrapper folders lie above the classes, and whether there are several classes."""
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, zip(*folders, strict=False))))
    below = {folder[shared] for folder in folders if len(folder) > shared}
    if len(below) > 1 and not (shared and all(map(_SPECIMEN.fullmatch, below))):
        return shared, True
    return max(shared - 1, 0), False
