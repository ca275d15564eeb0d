"""Where an evaluation's images came from and what was done, so that a report can say it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from texture_app.data.changes import change_notes
from texture_app.data.naming import listed
from texture_app.data.readiness import readiness_notes
from texture_app.data.samples import Collection, Sample, Skipped

if TYPE_CHECKING:
    from texture_app.model.texture_model import TextureModel


@dataclass(frozen=True)
class Pretraining:
    """Of an autoencoder that was given. Its steps, noise and skips are in the recipe."""

    images: int | None = None  # runs of format 1 know neither this nor those settings
    own_images: int = 0  # of the evaluated collection
    source: str = ""  # its name in the app, and its folder


@dataclass(frozen=True)
class Network:
    name: str
    weights: str  # their digest
    revision: str | None
    size: tuple[int, int] | None  # of its input; None at several scales
    number_format: str


@dataclass(frozen=True)
class Fitting:
    """What the models really used, where a recipe gives a limit or leaves it to the machine."""

    networks: tuple[Network, ...] = ()
    copies: tuple[int, ...] = ()  # by round
    unlabelled: tuple[int, ...] = ()

    def with_model(self, model: "TextureModel", *copies: int) -> "Fitting":
        from texture_app.features.sources import BackboneSource

        networks = (
            Network(one.backbone, one.weights, one.revision, one.size, one.number_format)
            for one in model.describer.sources
            if isinstance(one, BackboneSource)
        )
        return Fitting(
            tuple(dict.fromkeys((*self.networks, *networks))),
            (*self.copies, *copies),
            (*self.unlabelled, model.card.unlabelled),
        )


@dataclass(frozen=True)
class Provenance:
    """Runs of format 1 have none of this."""

    folder: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)  # of the command that repeats it
    notes: tuple[str, ...] = ()  # on the collection
    left_out: tuple[Skipped, ...] = ()
    model: str | None = None  # in words, if one that was trained before was tested
    pretraining: Pretraining | None = None
    fitting: Fitting = Fitting()

    @classmethod
    def of(cls, collection: Collection, options: Mapping[str, str], trains: bool) -> "Provenance":
        tested = {sample.name for sample in collection.labelled}
        unlabelled = dict.fromkeys(  # of a page with several leaves, only those with no label
            f"{s.name} leaf {s.leaf}" if s.leaf and s.name in tested else s.name
            for s in collection.samples
            if s.label is None
        )
        left_out = [
            *collection.skipped,
            *(Skipped(name, "It has no label, so it was not tested.") for name in unlabelled),
            *(
                Skipped(row, "The sheet's row has no image.")
                for row in collection.rows_without_image
            ),
        ]
        notes = (*collection.notes, *(readiness_notes(collection) if trains else ()))
        return cls(str(collection.root), {**collection.options, **options}, notes, tuple(left_out))


def skipped_note(collection: Collection) -> list[str]:
    """Beside the accuracy, since the files that could not be used may be the hard ones."""
    names = dict.fromkeys(skipped.file for skipped in collection.skipped)
    note = f"Skipped, wholly or in part, and so not in the accuracy: {listed(names, 5)}."
    return [note] * bool(names) + change_notes(collection)


def inputs_digest(samples: Sequence[Sample]) -> str:
    """SHA-256 of the files' contents, labels and specimens, whatever their order."""
    lines = {f"{sample.image_id}\t{sample.label}\t{sample.specimen}\n" for sample in samples}
    return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()
