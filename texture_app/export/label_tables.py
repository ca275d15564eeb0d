"""Rows of labels, and of predictions beside them, by image or by specimen."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from texture_app.data.samples import Collection
from texture_app.export.determinations import (
    Determination,
    Prediction,
    Predictions,
    joint_determination,
)

Row = dict[str, Any]
SOURCES = {"person": "confirmed in the app", "sheet": "label sheet", "names": "folder or file name"}


def image_rows(
    collection: Collection, found: Sequence[Determination], predictions: Predictions | None = None
) -> Iterator[Row]:
    """A label sheet, with a row for each page. With predictions, each window has a row."""
    pages = defaultdict(list)
    for at, sample in enumerate(collection.samples):
        pages[sample.name, sample.page, sample.box if predictions else None].append(at)
    paged = any(page for _, page, _ in pages)
    for (name, page, box), members in pages.items():
        samples = [collection.samples[at] for at in members]
        one_specimen = len({sample.specimen for sample in samples}) == 1
        row: Row = {"file": name} | ({"page": page} if paged else {})
        row |= {"window": " ".join(map(str, box))} if box else {}
        row["specimen"] = samples[0].specimen if one_specimen else name
        joint = joint_determination([found[at] for at in members])
        if joint.label and not all(found[at].label for at in members):
            joint = Determination(None, "names", how=f"Only some of its leaves are {joint.label}")
        row |= _labelled(joint)
        if predictions:
            row |= _predicted(predictions.by_image[members[0]])
        own = row | _predicted(None)  # a sheet exported earlier may hold predictions, now stale
        yield row | {key: text for key, text in samples[0].columns.items() if key not in own}


def specimen_rows(
    collection: Collection, found: Sequence[Determination], predictions: Predictions | None = None
) -> Iterator[Row]:
    for specimen, members in collection.specimens.items():
        row = {"specimen": specimen} | _labelled(joint_determination([found[at] for at in members]))
        if predictions:
            row |= _predicted(predictions.by_specimen.get(specimen))
        yield row | {"images": list(dict.fromkeys(collection.samples[at].name for at in members))}


def _labelled(found: Determination) -> Row:
    return {
        "label": found.label,
        "label_source": SOURCES[found.source] if found.label else None,
        "labelled_by": found.who if found.label else None,
        "labelled_at": found.when if found.label else None,
        "label_note": found.how,
    }


def _predicted(prediction: Prediction | None) -> Row:
    return {
        "prediction": prediction and prediction.label,
        "confidence": prediction and round(prediction.confidence, 4),
        "unknown": prediction and prediction.unknown,
        "predicted_by": prediction and prediction.basis,
    }
