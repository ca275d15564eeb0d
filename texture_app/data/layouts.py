"""What folders and file names say of each image's class and specimen."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from texture_app.data import levels
from texture_app.data.levels import is_specimen_name, level_roles, levels_note, telling_folders
from texture_app.data.naming import listed, stem_of, unify_case
from texture_app.data.patterns import pattern_columns, read_name
from texture_app.data.shots import shots_of_one_leaf
from texture_app.errors import UserError

_MASKS = {"mask", "masks"}
SHEET = "the label sheet"
_SHOTS = "the file names of a leaf's shots"


@dataclass(frozen=True)
class Placement:
    label: str | None
    label_source: str
    specimen: str | None  # None where the file is a specimen by itself
    specimen_source: str
    columns: Mapping[str, str] = field(default_factory=dict)  # further levels of folders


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
    folders, roles = [telling_folders(name) for name in names], level_roles(names)
    by_role = [dict(zip(roles, own or (), strict=False)) for own in folders]
    classes = unify_case([own.get(levels.SPECIES) for own in by_role])
    # One folder around files that name several species is only a wrapper.
    names_label = len({own.get(levels.SPECIES) for own in by_role} - {None}) < 2 and (
        not any(folders) or len({r.species for r in readings} - {None}) > 1
    )
    if pattern:
        names_label = any(reading.species for reading in readings)

    wrapper = "/".join(next(filter(None, folders), ())[: roles.count(levels.WRAPPER)])
    label_source = (
        "file names" if names_label else "folder names" + f" in {wrapper}" * bool(wrapper)
    )
    if pattern and names_label:
        label_source = "the pattern"
    specimens = [reading.specimen for reading in readings]
    if not names_label:
        specimens = tell_apart(specimens, classes)
    placements = []
    for at, (name, own) in enumerate(zip(names, by_role, strict=True)):
        label, specimen = classes[at], specimens[at]
        if names_label:
            label = None if folders[at] is None else readings[at].species
        source = "the pattern" if pattern else "file names"
        if levels.SPECIMEN in own and not (pattern and (specimen or names_label)):
            specimen, source = f"{own[levels.SPECIES]}/{own[levels.SPECIMEN]}", "sub-folders"
        columns = {role: folder for role, folder in own.items() if role not in levels.ROLES}
        if pattern:
            columns = ({} if names_label else columns) | pattern_columns(name, pattern)
        placements.append(Placement(label, label_source, specimen, source, columns))
    return placements


def join_shots(names: Sequence[str], placements: Sequence[Placement]) -> list[Placement]:
    """Labelled files that nothing has given a specimen get one, if they are shots of one leaf.

    Unlabelled ones do not, as a name given to one would go to all; splits still keep them together.
    """
    pairs = list(zip(names, placements, strict=True))
    leaves = shots_of_one_leaf({n: p.label for n, p in pairs if p.label and not p.specimen})
    return [
        replace(place, specimen=leaves[name], specimen_source=_SHOTS)
        if name in leaves and not place.specimen
        else place
        for name, place in pairs
    ]


def layout_notes(names: Sequence[str], placements: Sequence[Placement]) -> list[str]:
    """What was guessed from folders and names, and how to overrule it."""
    notes = []
    sources = {s for place in placements for s in (place.label_source, place.specimen_source)}
    if "the pattern" in sources:
        if columns := dict.fromkeys(column for place in placements for column in place.columns):
            notes.append(f"The pattern gives the columns {listed(columns, 8)}.")
    elif (SHEET not in sources or "sub-folders" in sources) and (note := levels_note(names)):
        notes.append(note)
    shots = {
        n: p.specimen for n, p in zip(names, placements, strict=True) if p.specimen_source == _SHOTS
    }
    if shots:
        first = next(iter(shots.values()))
        notes.append(
            f"Files such as {listed(name for name, leaf in shots.items() if leaf == first)} are "
            "taken for one specimen, and stay on the same side of a split. If they are different "
            "leaves, give a pattern or a sheet that names the specimens."
        )
    return notes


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
