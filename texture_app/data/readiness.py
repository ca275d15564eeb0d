"""What can and cannot be done with a collection, in plain words."""

from collections import defaultdict
from collections.abc import Sequence

from texture_app.data.naming import counted, listed
from texture_app.data.samples import Collection, Sample
from texture_app.data.splits import group_ids, unnamed_shots
from texture_app.errors import UserError


def readiness_notes(collection: Collection) -> list[str]:
    """Empty when every class can be both trained and tested."""
    if not collection.samples and collection.skipped:
        return ["No file here could be read as an image. Mend the skipped files, then try again."]
    if obstacle := _obstacle(collection.samples):
        possible = "Meanwhile you can pretrain on these images, or classify them."
        return [obstacle, possible] if collection.samples else [obstacle]

    labelled = collection.labelled
    groups, labels = defaultdict(set), defaultdict(set)
    for sample, group in zip(labelled, group_ids(labelled), strict=True):
        groups[sample.label].add(group)
        labels[sample.key].add(sample.label)
    lone = [label for label in collection.classes if len(groups[label]) == 1]
    sentences = []
    if len(lone) == len(groups):
        sentences.append(
            "Every class has only one specimen, so a model can be trained but its accuracy cannot "
            "be measured. Add a second specimen of each class."
        )
    elif lone:
        sentences.append(
            f"Only one specimen of {listed(lone, 5)}: such a class is learnt but cannot be "
            "tested. Add a second specimen to measure its accuracy."
        )
    if clashes := [sample.name for sample in labelled if len(labels[sample.key]) > 1]:
        sentences.append(
            f"Identical images have different labels: {listed(clashes, 4)}. Keep the right ones."
        )
    if shots := unnamed_shots(labelled):
        first = next(iter(shots.values()))
        sentences.append(
            f"Files such as {listed(name for name, leaf in shots.items() if leaf == first)} seem "
            "to show one leaf, and stay on the same side of a split."
        )
    if unlabelled := len(collection.samples) - len(labelled):
        sentences.append(
            f"No label, and so no part in the accuracy: {counted(unlabelled, collection.unit)}."
        )
    return sentences


def require_trainable(samples: Sequence[Sample]) -> None:
    if obstacle := _obstacle(samples):
        raise UserError(obstacle)


def _obstacle(samples: Sequence[Sample]) -> str | None:
    labels = {sample.label for sample in samples if sample.label is not None}
    if len(labels) > 1:
        return None
    if labels:
        return (
            f"There is only one class, {labels.pop()}, and training needs two or more. "
            "Add or label images of another species."
        )
    if samples:
        return (
            "No image has a label, so nothing can be trained. Put each species in its own "
            "folder, give a label sheet, or label the images in the app."
        )
    return (
        "There are no images with labels here. Choose a folder that holds a folder of "
        "images for each species."
    )
