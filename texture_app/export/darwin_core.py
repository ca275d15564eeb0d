"""A row for each specimen in Darwin Core terms: occurrences, and Symbiota's determinations."""

import json
import re
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import PurePosixPath
from typing import Any

from texture_app.data.naming import counted
from texture_app.data.samples import Collection, Sample
from texture_app.errors import UserError
from texture_app.export.label_tables import OWN_COLUMNS, SOURCES
from texture_app.labels import checklist
from texture_app.labels.botanical import genus_of, is_no_name, parse_name
from texture_app.labels.classes import class_names
from texture_app.labels.determinations import Determination, joint_determination
from texture_app.labels.labelled import as_labelled
from texture_app.model.prediction import Prediction

Row = dict[str, Any]

REQUIRED = ("occurrenceID", "basisOfRecord", "scientificName", "eventDate")  # by GBIF's IPT
BASES = (
    "PreservedSpecimen",
    "LivingSpecimen",
    "MaterialSample",
    "HumanObservation",
    "MachineObservation",
    "Occurrence",
)
# What a new determination outdates.
_OF_THE_NAME = (
    *("scientificName", "scientificNameAuthorship", "taxonRank", "identifiedBy", "dateIdentified"),
    *("identificationVerificationStatus", "identificationRemarks", "identificationQualifier"),
    *("verbatimIdentification", "identificationID", "identifiedByID", "identificationReferences"),
    *("specificEpithet", "infraspecificEpithet", "cultivarEpithet", "verbatimTaxonRank", "taxonID"),
    *("scientificNameID", "acceptedNameUsage", "acceptedNameUsageID", "taxonomicStatus"),
    *("vernacularName", "namePublishedIn", "sciname", "species", "taxon"),
)
_OF_THE_GENUS = (
    "genus",
    "genericName",
    "subgenus",
    "tribe",
    "subfamily",
    "family",
    "order",
    "class",
    "phylum",
    "higherClassification",
)
_TERMS = {
    term.lower(): term
    for term in (
        *(*REQUIRED, *_OF_THE_NAME, *_OF_THE_GENUS, "catalogNumber", "institutionCode"),
        *("collectionCode", "associatedMedia", "previousIdentifications", "dynamicProperties"),
    )
}
_DATE = re.compile(r"\d{4}(-\d\d){0,2}(/\d{4}(-\d\d){0,2})?")


def occurrence_rows(
    collection: Collection,
    found: Sequence[Determination],
    predictions: Sequence[Prediction] = (),
    terms: Mapping[str, str] | None = None,
) -> Iterator[Row]:
    """The sheet's terms stand, but for those of a name that has changed since.

    `terms` fill the cells that the sheet leaves empty. With `predictions`, specimens that have no
    name get the machine's, marked as such.
    """
    numbers, given = _default_numbers(collection), checked_terms(terms or {})
    identity = as_labelled(collection).identity
    for specimen, members in collection.specimens.items():
        samples = [collection.samples[at] for at in members]
        sheet = _sheet_terms(samples)
        joint = joint_determination([found[at] for at in members])
        ours = _identification(joint, predictions[members[0]].joint if predictions else None)
        if collection.synthetic:
            ours["identificationRemarks"] += " Synthetic demo images, of no real plant."
        before = next(filter(None, (found[at].in_sheet for at in members)), None)
        if _differ(before, ours["verbatimIdentification"]):
            sheet = _superseded(sheet, before, ours)
        row = dict.fromkeys(("occurrenceID", "basisOfRecord", "catalogNumber", "eventDate"))
        if sheet.get("identifiedBy") or sheet.get("dateIdentified"):  # one determination has both
            ours |= {"identifiedBy": None, "dateIdentified": None}
        row |= ours | {term: text for term, text in sheet.items() if text or not ours.get(term)}
        row |= {term: value for term, value in given.items() if not row.get(term)}
        row["eventDate"] = row["eventDate"] or _date_from_parts(sheet)
        row["occurrenceID"] = row["occurrenceID"] or _minted_id(row, samples, identity)
        row["catalogNumber"] = row["catalogNumber"] or numbers[specimen]
        files = list(dict.fromkeys(sample.name for sample in samples))
        images = json.dumps({"images": files}, ensure_ascii=False)
        row["dynamicProperties"] = row.get("dynamicProperties") or images
        yield row


def determination_rows(occurrences: Sequence[Row]) -> Iterator[Row]:
    """What Symbiota's import of determinations takes, with its words for what is not known."""
    for row in occurrences:
        if name := parse_name(row["scientificName"] or ""):
            yield {
                "catalogNumber": row["catalogNumber"],
                "sciname": name.canonical,
                "scientificNameAuthorship": row["scientificNameAuthorship"],
                "identifiedBy": row["identifiedBy"] or "unknown",
                "dateIdentified": row["dateIdentified"] or "s.d.",
                "identificationQualifier": row["identificationQualifier"],
                "identificationRemarks": row["identificationRemarks"],
            }


def lacking(rows: Sequence[Row]) -> list[str]:
    """Why the IPT would not take these occurrences yet."""
    counts = {term: sum(not row[term] for row in rows) for term in REQUIRED}
    notes = [f"{term} is empty for {counted(n, 'specimen')}." for term, n in counts.items() if n]
    uses = Counter(row["occurrenceID"] for row in rows)
    return notes + [f"The occurrenceID {one} is repeated." for one, n in uses.items() if n > 1][:3]


def checked_terms(terms: Mapping[str, str]) -> dict[str, str]:
    checked = {_term(key): value.strip() for key, value in terms.items() if value.strip()}
    if own := {*_OF_THE_NAME[:3], "occurrenceID", "catalogNumber"} & set(checked):
        raise UserError(f"Each specimen has its own {own.pop()}. Put it in the label sheet.")
    if checked.get("basisOfRecord", BASES[0]) not in BASES:
        raise UserError(
            f"basisOfRecord cannot be {checked['basisOfRecord']}. Choose from {', '.join(BASES)}."
        )
    if not _is_date(checked.get("eventDate", "2000")):
        raise UserError(
            f"eventDate cannot be {checked['eventDate']}. Write it as 2026-05-31, 2026-05 or 2026, "
            "or as two of those with / between."
        )
    return checked


def name_terms(label: str | None) -> Row:
    """Darwin Core names a doubtful specimen to its genus, and puts the rest in the qualifier."""
    name, qualifier = parse_name(label or ""), None
    if name and name.doubt and name.epithet:
        qualifier = f"{name.doubt} {name.canonical.partition(name.genus)[2].strip()}"
        name = parse_name(name.genus)
    elif name:
        qualifier = f"{name.doubt} {name.qualifier}".strip()
    return {
        "scientificName": name and f"{name.canonical} {name.authors}".strip(),
        "scientificNameAuthorship": name and name.authors,
        "taxonRank": name and name.taxon_rank,
        "family": name and checklist.family_of(name.canonical),
        "identificationQualifier": qualifier,
        "verbatimIdentification": label,
    }


def _identification(joint: Determination, guess: Prediction | None) -> Row:
    if joint.label and is_no_name(joint.label):
        joint = replace(joint, label=None)
    label, who, day, remarks = joint.label, None, None, [f"{joint.how}."] if joint.how else []
    if label and joint.source == "person" and joint.when:
        status, who, day = "confirmed", joint.who, joint.when.date()
    elif label:
        status = "unverified"
        remarks = [f"Taken from a {SOURCES[joint.source]}; not confirmed in Texture App."]
    elif guess and guess.label:
        label, status, who, day = (
            guess.label,
            "machine suggestion",
            "Texture App (software)",
            date.today(),
        )
        remarks = [
            f"No person has confirmed it. Confidence {guess.confidence:.2f} ({guess.basis})."
        ]
    else:
        status = "unidentified"
        remarks += ["It looks like none of the known species."] * bool(guess and guess.nearest)
    if label and not parse_name(label):
        remarks.append("The label is a code or a working name, not a scientific name.")
    return name_terms(label) | {
        "identifiedBy": who,
        "dateIdentified": day and day.isoformat(),
        "identificationVerificationStatus": status,
        "identificationRemarks": " ".join(remarks),
    }


def _sheet_terms(samples: Sequence[Sample]) -> Row:
    """The first value that any of a specimen's rows gives; all of their `associatedMedia`."""
    values: dict[str, list[str]] = {}
    for sample in samples:
        for column, text in sample.columns.items():
            if column not in OWN_COLUMNS:
                values.setdefault(_term(column), []).extend(filter(None, [text]))
    return {
        term: " | ".join(list(dict.fromkeys(texts))[: None if term == "associatedMedia" else 1])
        for term, texts in values.items()
    }


def _differ(*labels: str | None) -> bool:
    classes = class_names(labels)
    return len({label and classes[label] for label in labels}) > 1


def _superseded(sheet: Row, before: str | None, ours: Row) -> Row:
    """The sheet's terms under a new name. The old one joins `previousIdentifications`."""
    name = parse_name(ours["verbatimIdentification"] or "")
    same_genus = name and name.genus == genus_of(before or "")
    parts = (
        {
            "genus": genus_of(name.genus),
            "specificEpithet": name.epithet,
            "infraspecificEpithet": name.lower_epithet,
        }
        if name
        else {}
    )
    outdated = _OF_THE_NAME + (() if same_genus or not before else _OF_THE_GENUS)
    row = sheet | {term: (parts | ours).get(term) for term in outdated if term in sheet}
    if before and not is_no_name(before):
        by = ", ".join(filter(None, (sheet.get("identifiedBy"), sheet.get("dateIdentified"))))
        earlier = f"{before} (det. {by})" if by else before, sheet.get("previousIdentifications")
        row["previousIdentifications"] = " | ".join(filter(None, earlier))
    return row


def _minted_id(row: Row, samples: Sequence[Sample], identity: Callable[[Sample], str]) -> str:
    """The same at every export: it follows the catalogue's numbers, else the first image."""
    triplet = [
        row.get(term) or "" for term in ("institutionCode", "collectionCode", "catalogNumber")
    ]
    first = min(samples, key=lambda sample: sample.name)
    seed = ":".join(triplet) if triplet[0] and triplet[2] else f"{identity(first)} {first.specimen}"
    return uuid.uuid5(uuid.NAMESPACE_URL, seed).urn


def _date_from_parts(sheet: Row) -> str | None:
    year, month, day = (sheet.get(part, "") for part in ("year", "month", "day"))
    text = "-".join(part.zfill(2) for part in (year, month, month and day) if part)
    return text if _is_date(text) else None


def _is_date(text: str) -> bool:
    try:
        for end in text.split("/"):
            date.fromisoformat(f"{end}-01-01"[:10])
    except ValueError:
        return False
    return bool(_DATE.fullmatch(text))


def _term(column: str) -> str:
    return _TERMS.get(re.sub(r"^dwc:|[\W_]", "", column.lower()), column)


def _default_numbers(collection: Collection) -> dict[str, str]:
    """Herbaria name a scan by its barcode, so a file's bare name serves where it is unique."""
    bare = {
        s.specimen: PurePosixPath(s.name).stem if s.specimen == s.name else s.specimen
        for s in collection.samples
    }
    uses = Counter(bare.values())
    return {specimen: name if uses[name] == 1 else specimen for specimen, name in bare.items()}
