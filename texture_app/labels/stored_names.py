"""Every stored set of names: seeing it, exporting it, and offering it to a folder of its images."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from texture_app.data.naming import counted
from texture_app.data.samples import Sample
from texture_app.errors import UserError
from texture_app.labels import store
from texture_app.labels.adoption import adoption
from texture_app.labels.changes import Adoption, Edit, Labelling
from texture_app.labels.database import reading
from texture_app.labels.identity import KnownImages, is_in_place
from texture_app.labels.labelled import standing_of, with_stored_labels
from texture_app.labels.offers import Offer, Taken
from texture_app.labels.schema import Record, SeenImage
from texture_app.labels.store import LabelledCollection


@dataclass(frozen=True)
class StoredNames(Offer):
    record: Record

    @cached_property
    def key(self) -> str:
        """Names that were declined are offered once more when their own folder has gone."""
        return f"names-{self.record.id}" + "-gone" * (not self.in_place)

    @cached_property
    def images(self) -> KnownImages:
        with reading() as db:
            return KnownImages(store.seen_images(db, self.record.id))

    @cached_property
    def in_place(self) -> bool:
        return is_in_place(self.record, self.images)

    @property
    def last_edit(self) -> Edit | None:
        edits = store.read_history(self.record.id).edits
        return next((edit for edit in reversed(edits) if not edit.automatic), None)

    def describe(self, pages: LabelledCollection) -> str:
        gone = "" if self.in_place else ", which is no longer there"
        shared = counted(self.shared_with(pages), "image")
        return f"The app knows {shared} of this collection from {self.record.title}{gone}."

    def shared_with(self, pages: LabelledCollection) -> int:
        return sum(self.images.identity(page) is not None for page in pages.as_found.values())

    def contradictions(self, pages: LabelledCollection) -> list[str]:
        """The files that were given another name there than here."""
        theirs, ours = store.read_history(self.record.id).standing, standing_of(pages)
        return [
            page.name
            for page in pages.as_found.values()
            if (own := ours.given(pages.identity(page), page.name))
            and (other := theirs.given(self.images.identity(page) or "", page.name))
            and other.label not in (None, own.label)
        ]

    def collection(self) -> LabelledCollection:
        """Its images as last seen, and named ones that had gone by then. They cannot be read."""
        history = store.read_history(self.record.id)
        standing, seen = history.standing, [one for one in self.images.seen if one.file]
        present = [one for one in seen if one.present]
        # Format 1 knew a named image by its content, its specimen and perhaps a sheet's row.
        known = {
            image: SeenImage(image, image, image) for image in (*standing.whole, *standing.leaves)
        }
        for edit in history.edits:
            for naming in edit.change.namings if isinstance(edit.change, Labelling) else ():
                if len(naming.specimens) in (1, len(naming.targets)):
                    for at, (image, box) in enumerate(naming.targets):
                        name = naming.specimens[at % len(naming.specimens)]
                        name = name.rpartition(" leaf ")[0] or name if box else name
                        known[image] = SeenImage(image, name, image, specimen=name)
        for image, rows in standing.rows.items():
            known[image] = SeenImage(image, next(iter(rows)) or image, image)
        known |= {one.identity: one for one in seen if one.identity in known}
        there = {one.identity for one in present}

        root, pages, identities = Path(self.record.root), {}, {}
        for one in (*present, *(one for image, one in known.items() if image not in there)):
            digest, _, number = one.image.partition("-p")
            page = int(number) if number else None
            name = f"{one.file} ({digest[:8]})" if (one.file, page) in pages else one.file
            specimen = name if one.specimen in (None, one.file) and one.pixels else one.specimen
            pages[name, page] = Sample(
                root / name, name, digest, specimen or name, (0, 0), one.label, page=page
            )
            identities[one.image] = one.identity
        return with_stored_labels(
            LabelledCollection(
                root,
                tuple(pages.values()),
                record=self.record.id,
                as_found=pages,
                identities=identities,
            )
        )

    def change(self, pages: LabelledCollection) -> Adoption:
        return adoption(pages, self.record, self.images)

    def take(self, pages: LabelledCollection, token: str | None = None) -> Taken:
        """The other record stays as it is. If its folder has gone, its runs come here."""
        if self.record.id == pages.record:
            raise UserError("These are this collection's own names.")
        if not (shared := self.shared_with(pages)):
            raise UserError(
                f"{pages.root.name} holds none of the images that were named in "
                f"{self.record.title}. Open a folder that does."
            )
        taken = super().take(pages, token)
        own = store.read_record(pages.record)
        found = list(pages.as_found.values())
        changes = {}
        if not own.cutting and (cutting := self.record.cutting) and 2 * shared > len(found):
            for page in found:  # its regions are stored by identity
                if (there := self.images.identity(page)) not in (None, pages.identity(page)):
                    cutting = cutting.replace(f'"{there}"', f'"{pages.identity(page)}"')
            changes["cutting"] = cutting
        if not own.pattern and self.record.pattern and self.images.are_exactly(found):
            changes["pattern"] = self.record.pattern
        store.update_record(own.id, terms={**self.record.terms, **own.terms}, **changes)
        if not self.in_place and self.images.share_in(found) > 0.5:
            store.update_record(self.record.id, heir=own.id)
        return taken

    def summary(self) -> dict[str, Any]:
        collection, last = self.collection(), self.last_edit
        return {
            "id": self.record.id,
            "folder": self.record.root,
            "in_place": self.in_place,
            "images": len(collection.samples),
            "named": len(collection.labelled),
            "species": [name for name, _ in Counter(collection.classes).most_common()],
            "changed": last and last.when.isoformat(),
            "changed_by": last and last.who,
        }


def stored_names() -> list[StoredNames]:
    """Every collection in which anything was named, the latest first."""
    with reading() as db:
        last = dict(db.execute("SELECT collection, max(number) FROM edits GROUP BY collection"))
        records = store.all_records(db)
    named = (r for r in records if (r.id in last or r.pattern) and not r.spare_of)
    return [StoredNames(r) for r in sorted(named, key=lambda r: last.get(r.id, 0), reverse=True)]


def find_stored_names(record: str) -> StoredNames:
    for names in stored_names():
        if names.record.id == record:
            return names
    raise UserError(f"No names are stored under {record}. `texture-app names` lists them.")


def names_on_offer(pages: LabelledCollection) -> list[StoredNames]:
    """Other collections' names for these images, where they would add to this one's."""
    declined = store.read_record(pages.record).declined
    return [
        names
        for names in (stored_names() if pages.record else ())
        if names.record.id != pages.record
        and names.shared_with(pages)
        and names.key not in declined
        and ((effect := names.effect(pages)).added or effect.changed or effect.cleared)
    ]
