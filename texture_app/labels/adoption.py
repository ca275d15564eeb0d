"""What a collection takes of the names that another has for the same images."""

from pathlib import Path

from texture_app.data.samples import Sample
from texture_app.labels.changes import Adopted, Adoption
from texture_app.labels.history import Standing
from texture_app.labels.identity import KnownImages
from texture_app.labels.labelled import standing_of
from texture_app.labels.places import same_leaves
from texture_app.labels.schema import Record, SeenImage
from texture_app.labels.store import LabelledCollection, read_history


def adoption(pages: LabelledCollection, record: Record, known: KnownImages) -> Adoption:
    """Whatever was named here stays. Only the names of folders and files give way."""
    theirs, ours = read_history(record.id).standing, standing_of(pages)
    files = {
        key: one
        for one in sorted(known.seen, key=lambda one: one.present)
        for key in (one.identity, (one.identity, one.file))
    }
    shared, apart = [], []
    for page in pages.as_found.values():
        if image := known.identity(page):
            there = files.get((image, page.name)) or files.get(image)
            shared.append((page, there or SeenImage(image, identity=image)))
        else:
            apart.append(page)
    # A renaming comes along, for images that are added later, if it touches no others.
    untouched = {page.label for page in apart} | {*ours.renamed}
    untouched |= {page.label for page, there in shared if there.file and there.label != page.label}
    renamed = {old: new for old, new in theirs.renamed.items() if old not in untouched}
    used = {ours.specimen(pages.identity(page), page) for page in apart}
    prefix = _printable(Path(record.root).name)
    adopted = (
        _adopted(pages.identity(page), page, there, ours, theirs, used, prefix)
        for page, there in shared
    )
    images = {one.image: one for one in adopted if one}
    return Adoption(_printable(record.title), tuple(images.values()), renamed)


def _adopted(
    image: str,
    page: Sample,
    there: SeenImage,
    ours: Standing,
    theirs: Standing,
    used: set[str],
    prefix: str,
) -> Adopted | None:
    """`used` are the specimens of other images here; `prefix` tells these from them."""
    file = there.file or page.name
    label = there.label if there.file else page.label
    as_there = Sample(page.path, file, page.digest, there.specimen or file, page.size, label)
    # Seen from a parent folder, the same folders and names are misread.
    below, above = page.name.endswith(f"/{file}"), file.endswith(f"/{page.name}")
    whole = theirs.beneath_leaves(there.identity, as_there)
    free = not ours.given(image, page.name) and page.label not in ours.renamed
    if whole.source == "names":
        better = below or not (page.label or above) or label in theirs.renamed
        free &= whole.label not in (None, page.label) and better
    own, other = ours.leaves.get(image, {}), theirs.leaves.get(there.identity, {})
    here = {box: at for at, box in same_leaves(own, other).items()}
    leaves = [(here.get(box, box), named) for box, named in other.items()]
    leaves = [] if ours.given(image, page.name) else [p for p in leaves if not own.get(p[0])]

    row = theirs.row(there.identity, file)
    specimen: str | None = theirs.specimen(there.identity, as_there)
    if specimen == file:
        specimen = "" if below and there.file else None
    elif specimen == page.specimen or not (below or row.specimen or page.specimen == page.name):
        specimen = None
    elif specimen in used:
        specimen = f"{prefix}/{specimen}"
    if not (free or leaves or specimen is not None or row.columns):
        return None
    all_leaves = bool(leaves) and there.identity in theirs.all_leaves
    taken = whole if free else None
    return Adopted(image, taken, tuple(leaves), all_leaves, specimen, row.columns)


def _printable(path: str) -> str:
    return path.encode(errors="replace").decode()
