"""A name that an image bears, and on whose word."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from texture_app.labels.leaf_labels import LeafLabels

Source = Literal["person", "sheet", "names"]


@dataclass(frozen=True)
class Determination:
    label: str | None
    source: Source
    who: str | None = None  # these three are known only where a person gave the name in the app
    when: datetime | None = None
    how: str = ""
    leaves: LeafLabels = field(default_factory=dict)  # of its scan, where named one by one


def joint_determination(found: Sequence[Determination]) -> Determination:
    """A specimen's name: none if its images disagree, and confirmed only if they all are."""
    named = [one for one in found if one.label]
    if len(labels := sorted({str(one.label) for one in named})) > 1:
        return Determination(None, "names", how=f"Its images disagree: {', '.join(labels)}")
    unconfirmed = [one for one in named if one.source != "person"]
    return (unconfirmed or named or found)[0]
