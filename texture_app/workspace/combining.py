"""Several folders as one collection to train on."""

from collections.abc import Sequence
from dataclasses import replace

from texture_app.data.samples import Collection
from texture_app.labels.classes import class_names


def combined(collections: Sequence[Collection]) -> Collection:
    """Spellings of one species become one class. Each folder may have its own `leaf 1`."""
    if len(collections) == 1:
        return collections[0]
    classes = class_names(sample.label for one in collections for sample in one.samples)
    samples = (
        replace(
            sample,
            name=f"{number} {one.root.name}/{sample.name}",
            specimen=f"{number} {one.root.name}/{sample.specimen}",
            label=sample.label and classes[sample.label],
        )
        for number, one in enumerate(collections, 1)
        for sample in one.samples
    )
    synthetic = any(one.synthetic for one in collections)
    return Collection(collections[0].root, tuple(samples), synthetic=synthetic)


def with_unlabelled(collection: Collection, extra: Collection) -> Collection:
    """The collection with another folder's images, whose labels are not used.

    A specimen of one name in both is taken as one, so that no test learns from its other images.
    """
    own = {sample.image_id for sample in collection.samples}
    added = []
    for sample in extra.samples:
        name = f"unlabelled {extra.root.name}/{sample.name}"
        specimen = name if sample.specimen == sample.name else sample.specimen
        if sample.image_id not in own:
            added.append(replace(sample, name=name, specimen=specimen, label=None, columns={}))
    options = {**collection.options, "unlabelled": str(extra.root)}
    return replace(collection, samples=(*collection.samples, *added), options=options)
