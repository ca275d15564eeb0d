"""Names from elsewhere are offered with what they would do, and taken only when asked for."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from texture_app.data.naming import counted
from texture_app.errors import UserError
from texture_app.labels import store
from texture_app.labels.changes import Change, Edit
from texture_app.labels.history import Standing, replay
from texture_app.labels.labelled import conflicts, labelled_by
from texture_app.labels.store import LabelledCollection
from texture_app.storage import named_digest


class Difference(NamedTuple):
    file: str
    before: str | None
    after: str | None
    confirmed: bool  # whether a person gave the name that goes


@dataclass(frozen=True)
class Effect:
    """What a change does to a collection's images."""

    added: tuple[Difference, ...]
    changed: tuple[Difference, ...]
    cleared: tuple[Difference, ...]
    regrouped: int  # images that go to another specimen
    conflicts: dict[str, list[str]]  # specimens that come to bear several labels

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.cleared or self.regrouped)

    def __str__(self) -> str:
        names = counted(len(self.added), "name")
        said = f"{names} added, {len(self.changed):,} changed, {len(self.cleared):,} cleared"
        if self.regrouped:
            said += f"; {counted(self.regrouped, 'image')} put in another specimen"
        return said

    @property
    def token(self) -> str:
        """By which a page shows that this is the effect that the user saw."""
        return named_digest(**vars(self))


class Taken(NamedTuple):
    edit: Edit
    effect: Effect


class Offer(ABC):
    @property
    @abstractmethod
    def key(self) -> str:
        """Under which it is declined."""

    @abstractmethod
    def change(self, pages: LabelledCollection) -> Change:
        """What taking it would store, as the labels stand now."""

    def effect(self, pages: LabelledCollection) -> Effect:
        return effect_of(pages, self.change(pages))

    def take(self, pages: LabelledCollection, token: str | None = None) -> Taken:
        change = self.change(pages)
        effect = effect_of(pages, change)
        if token not in (None, effect.token):
            raise UserError("The names have changed meanwhile. Look at what this would do now.")
        return Taken(store.append(pages, change), effect)

    def decline(self, pages: LabelledCollection) -> None:
        record = store.read_record(store.require_record(pages))
        store.update_record(record.id, declined=(*record.declined, self.key))


def effect_of(pages: LabelledCollection, change: Change) -> Effect:
    edits, before, _ = store.read_history(pages.record)
    after = replay([*edits, Edit(0, "", datetime.now(), change, False)])
    found = list(dict.fromkeys(_differences(pages, before, after)))
    old, new = labelled_by(pages, before).samples, labelled_by(pages, after).samples
    disputed = conflicts(old)
    return Effect(
        tuple(one for one in found if not one.before),
        tuple(one for one in found if one.before and one.after),
        tuple(one for one in found if not one.after),
        sum(a.specimen != b.specimen for a, b in zip(old, new, strict=True)),
        {name: labels for name, labels in conflicts(new).items() if disputed.get(name) != labels},
    )


def _differences(pages: LabelledCollection, before: Standing, after: Standing) -> list[Difference]:
    found = []
    for page in pages.as_found.values():
        image, file = pages.identity(page), page.name + f" page {page.page}" * bool(page.page)
        pairs = {file: (before.of_page(image, page), after.of_page(image, page))}
        if boxes := sorted(after.leaves.get(image) or before.leaves.get(image, {})):
            old, new = before.of_leaves(image, page, boxes), after.of_leaves(image, page, boxes)
            if any(old[box].label != new[box].label for box in boxes):
                pairs = {f"{file}, leaf at {b[0]}, {b[1]}": (old[b], new[b]) for b in boxes}
        found += [
            Difference(where, a.label, b.label, a.source == "person")
            for where, (a, b) in pairs.items()
            if a.label != b.label
        ]
    return found
