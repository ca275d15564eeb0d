"""Several folders as one collection to train on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from texture_app.data.depth import on_one_scale
from texture_app.data.samples import Collection
from texture_app.labels.classes import class_names
from texture_app.labels.labelled import determinations
from texture_app.labels.leaf_labels import COLUMN, LeafLabels, write_leaf_labels


def combined(collections: Sequence[Collection]) -> Collection:
    """Spellings of one species become one class. Each folder may have its own `leaf 1`."""
    if len(collections) == 1:
        return collections[0]
    found = [determinations(one) for one in collections]
    of_leaves = [label for own in found for named in own for label in named.leaves.values()]
    classes = class_names([*(s.label for one in collections for s in one.samples), *of_leaves])
    samples = (
        replace(
            sample,
            name=f"{number} {one.root.name}/{sample.name}",
            specimen=f"{number} {one.root.name}/{sample.specimen}",
            label=sample.label and classes[sample.label],
            # For when its leaves are cut out, which is away from its folder's record.
            columns={}
            if sample.box
            else {COLUMN: write_leaf_labels(_spelt(named.leaves, classes))},
        )
        for number, (one, own) in enumerate(zip(collections, found, strict=True), 1)
        for sample, named in zip(one.samples, own, strict=True)
    )
    synthetic = any(one.synthetic for one in collections)
    return Collection(collections[0].root, tuple(on_one_scale([*samples])), synthetic=synthetic)


def _spelt(leaves: LeafLabels, classes: Mapping[str, str | None]) -> LeafLabels:
    return {box: label and classes[label] for box, label in leaves.items()}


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
