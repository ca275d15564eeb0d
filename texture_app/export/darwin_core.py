"""An identification table in Darwin Core terms, with a row for each specimen."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import PurePosixPath
from typing import Any

from texture_app.data.samples import Collection, Sample
from texture_app.export.label_tables import SOURCES
from texture_app.labels.determinations import (
    Determination,
    joint_determination,
)
from texture_app.model.prediction import Prediction

COLUMNS = (
    "catalogNumber",
    "scientificName",
    "identifiedBy",
    "dateIdentified",
    "identificationVerificationStatus",
    "identificationRemarks",
    "identificationQualifier",
    "verbatimIdentification",
    "associatedMedia",
)
_NAME = re.compile(
    r"(?P<genus>(×\s?)?[A-Z][a-zë-]+)"
    r"((?P<open> spp?\.?)( ?\d+)?|(?P<doubt> (cf|aff)\.)?(?P<epithet> (×\s?|x )?[a-zë][a-zë-]{2,})"
    r"(?P<rest>( (\D|\b1[7-9]\d\d\b|\b20\d\d\b)+)?)|(?<=aceae))"
)
_PLACEHOLDER = re.compile(
    r"\b(class|species|morpho\w*|group|type|taxon|sample|specimen|leaf|plant|tree|unknown|indet"
    r"|unidentified|other|not)\b",
    re.IGNORECASE,
)


def scientific_name(label: str) -> tuple[str, str] | None:
    """The name and its qualifier, if the label has the form of one. No checklist is consulted."""
    parts = _NAME.fullmatch(label)
    if not parts or _PLACEHOLDER.search(label) or "_" in label:
        return None
    name = parts["genus"] + (parts["epithet"] or "") + (parts["rest"] or "")
    qualifier = parts["doubt"] + parts["epithet"] if parts["doubt"] else parts["open"] or ""
    return (parts["genus"] if parts["doubt"] else name), qualifier.strip()


def identification_rows(
    collection: Collection, found: Sequence[Determination], predictions: Sequence[Prediction] = ()
) -> Iterator[dict[str, Any]]:
    """With `predictions`, specimens that have no name get the machine's, marked as such."""
    numbers = _default_numbers(collection)
    for specimen, members in collection.specimens.items():
        samples = [collection.samples[at] for at in members]
        joint = joint_determination([found[at] for at in members])
        guess = predictions[members[0]].joint if predictions else None
        label, status, who, day, remarks = _identify(joint, guess)
        name = scientific_name(label) if label else None
        if label and not name:
            remarks.append("The label is a code or a working name, not a scientific name.")
        if collection.synthetic:
            remarks.append("Synthetic demo images, of no real plant.")
        scientific, qualifier = name or (None, None)
        files = " | ".join(dict.fromkeys(sample.name for sample in samples))
        number = _catalogue_number(samples[0]) or numbers[specimen]
        cells = number, scientific, who, day, status, " ".join(remarks), qualifier, label, files
        yield dict(zip(COLUMNS, cells, strict=True))


def _identify(
    joint: Determination, guess: Prediction | None
) -> tuple[str | None, str, str | None, date | None, list[str]]:
    """The label, its status, who gave it and when, and remarks."""
    how = [f"{joint.how}."] if joint.how else []
    if joint.label and joint.source == "person" and joint.when:
        return joint.label, "confirmed", joint.who, joint.when.date(), how
    if joint.label:
        remark = f"Taken from a {SOURCES[joint.source]}; not confirmed in Texture App."
        return joint.label, "unverified", None, None, [remark]
    if guess and guess.label:
        remark = f"No person has confirmed it. Confidence {guess.confidence:.2f} ({guess.basis})."
        return guess.label, "machine suggestion", "Texture App (software)", date.today(), [remark]
    strange = ["It looks like none of the known species."] if guess and guess.nearest else []
    return None, "unidentified", None, None, how + strange


def _default_numbers(collection: Collection) -> dict[str, str]:
    """Herbaria name a scan by its barcode, so a file's bare name serves where it is unique."""
    bare = {
        s.specimen: PurePosixPath(s.name).stem if s.specimen == s.name else s.specimen
        for s in collection.samples
    }
    uses = Counter(bare.values())
    return {specimen: name if uses[name] == 1 else specimen for specimen, name in bare.items()}


def _catalogue_number(sample: Sample) -> str | None:
    columns = {re.sub(r"[\W_]", "", key).lower(): text for key, text in sample.columns.items()}
    return columns.get("catalognumber")
