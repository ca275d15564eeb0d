"""What each level of a collection's folders stands for."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from texture_app.data.naming import clean_name, listed, stem_of

Folders = tuple[str, ...]
ROLES = WRAPPER, SPECIES, SPECIMEN, NOTHING = "a wrapper", "species", "specimen", "nothing"

# Folders that sort images by something other than class. The last two are UIUC's and UMD's parts.
_PACKAGING = re.compile(
    r"train(ing)?|test(ing)?|val(id|idation)?|images?|scans|photos|labell?ed"
    r"|T\d\d-T\d\d|textures[-_ ]?\d",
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
_FAMILY = re.compile(
    r"[a-z]+aceae|compositae|cruciferae|gramineae|guttiferae|labiatae|leguminosae|palmae"
    r"|umbelliferae",
    re.IGNORECASE,
)
_SIDE = re.compile(
    r"(upper|lower|under|top|bottom|front|back|a[bd]axial|dorsal|ventral|recto|verso|frente"
    r"|ober|unter)[\W_]?(side|surface|seite)?",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"\D{3,}|\d+\W?dpi|(day|scan(ner)?|camera|light|session)[\W_]*\d+", re.I)
_ENOUGH_NAMESAKES = 0.2  # of the files, for folders to be views of the same leaves


def is_specimen_name(name: str) -> bool:
    return bool(_SPECIMEN.fullmatch(name) or _LEAF.fullmatch(name))


def telling_folders(name: str) -> Folders | None:
    """The folders of a file that may say something; None inside a folder of unlabelled images."""
    return _telling(name.rpartition("/")[0])


def level_roles(names: Sequence[str]) -> list[str]:
    """For each level of telling folders, one of the four roles above or the name of a column."""
    files = [(folders, stem_of(name)) for name in names if (folders := telling_folders(name))]
    paths = {folders for folders, _ in files}
    roles = [WRAPPER] * _wrappers(paths)
    for at in range(len(roles), max(map(len, paths), default=0)):
        if SPECIES not in roles:
            roles.append(_above_species(paths, at) or SPECIES)
        elif all(_SIDE.fullmatch(path[at]) for path in paths if path[at:]):
            roles.append("side")
        elif SPECIMEN in roles:
            roles.append(NOTHING)
        else:
            roles.append(f"folder {at + 1}" if _are_views(files, at) else SPECIMEN)
    return roles


def levels_note(names: Sequence[str]) -> str | None:
    """What each level was taken for, unless that goes without saying."""
    paths = sorted({folders for name in names if (folders := telling_folders(name))})
    levels = [
        (role, list(dict.fromkeys(path[at] for path in paths if path[at:])))
        for at, role in enumerate(level_roles(names))
        if role != WRAPPER
    ]
    if all(
        role == SPECIES or (role == SPECIMEN and all(map(is_specimen_name, folders)))
        for role, folders in levels
    ):
        return None
    words = {SPECIES: "the species", SPECIMEN: "the specimens", NOTHING: "nothing"}
    taken = [
        f"{listed(found)} for {words.get(role, f'the column {role}')}" for role, found in levels
    ]
    return (
        f"The levels of folders were taken thus: {'; '.join(taken)}. To read them otherwise, give "
        "a pattern such as {family}/{species}/{site}/{specimen}/*."
    )


@lru_cache(maxsize=1024)
def _telling(folder: str) -> Folders | None:
    parts = [part for part in map(clean_name, folder.split("/")) if part]
    if any(map(_UNLABELLED.fullmatch, parts)):
        return None
    return tuple(part for part in parts if not _PACKAGING.fullmatch(part))


def _wrappers(paths: set[Folders]) -> int:
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, zip(*paths, strict=False))))
    below = {path[shared] for path in paths if path[shared:]}
    several = len(below) > 1 and not (shared and all(map(_SPECIMEN.fullmatch, below)))
    return shared if several else max(shared - 1, 0)


def _above_species(paths: set[Folders], at: int) -> str | None:
    """The column that a level stands for, if the names in the next level may be of species."""
    pairs = [path[at : at + 2] for path in paths if path[at:]]
    if any(len(pair) < 2 or is_specimen_name(pair[1]) for pair in pairs):
        return None
    if all(_SIDE.fullmatch(upper) for upper, _ in pairs):
        return "side"
    if any(_SIDE.fullmatch(lower) or re.search(r"\d{2}|^\w?\d*$", lower) for _, lower in pairs):
        return None
    if all(_FAMILY.fullmatch(upper) for upper, _ in pairs):
        return "family"
    return "genus" if all(_is_species_of(*pair) for pair in pairs) else None


def _is_species_of(genus: str, name: str) -> bool:
    first, _, rest = name.replace("_", " ").partition(" ")
    other = _SIDE.fullmatch(rest) or re.search(r"\d|^\w{0,2}$", rest) or is_specimen_name(rest)
    return first.casefold() == genus.casefold() and not other


def _are_views(files: Sequence[tuple[Folders, str]], at: int) -> bool:
    """Whether a level's folders show the same leaves again, as `fresh/7.png` and `dry/7.png` do.

    Folders that are specimens repeat file names too, but are numbered, or differ by species.
    """
    inside = [(path[:at], path[at], path[at + 1 :], stem) for path, stem in files if path[at:]]
    parents, folders = defaultdict(set), defaultdict(set)
    for parent, folder, deeper, stem in inside:
        parents[folder].add(parent)
        folders[parent, deeper, stem].add(folder)
    if any(map(is_specimen_name, parents)):
        return False
    namesakes = Counter(len(found) > 1 for found in folders.values())
    if namesakes[True] < _ENOUGH_NAMESAKES * namesakes.total():
        return False
    if all(is_specimen_name(deeper[0] if deeper else stem) for _, deeper, stem in folders):
        return True
    recurring = sum(len(found) > 1 for found in parents.values()) >= len(parents) / 2
    few = len(parents) <= len({(deeper, stem) for _, deeper, stem in folders})
    return recurring and few and all(map(_CONDITION.fullmatch, parents))
