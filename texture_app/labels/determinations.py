"""A name that an image bears, and on whose word."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from texture_app.labels.classes import class_names
from texture_app.labels.leaf_labels import LeafLabels

Source = Literal["person", "sheet", "names"]


@dataclass(frozen=True)
class Determination:
    label: str | None  # as it was written; `Sample.label` is its class
    source: Source
    who: str | None = None  # these three are known only where a person gave the name in the app
    when: datetime | None = None
    how: str = ""
    leaves: LeafLabels = field(default_factory=dict)  # of its scan, where named one by one
    in_sheet: str | None = None  # what its row of a label sheet said, whatever was done since


def joint_determination(found: Sequence[Determination]) -> Determination:
    """A specimen's name: the one that all of its images bear, confirmed only if they all are."""
    labels = {one.label for one in found}
    if len(labels) > 1:
        labels = set(map(class_names(labels).get, labels))  # type: ignore[arg-type]
    if len(labels) == 1:
        return next((one for one in found if one.source != "person"), found[0])
    names = ", ".join(sorted(filter(None, labels)))
    if len(labels - {None}) == 1:
        return Determination(None, "names", how=f"Only some of its images are named {names}")
    return Determination(None, "names", how=f"Its images disagree: {names}")
