import csv
import shutil
import zipfile
from pathlib import Path

import pytest
from dwca.darwincore.utils import qualname
from dwca.read import DwCAReader
from PIL import Image

from texture_app.cli import main
from texture_app.data.demo import demo_folder
from texture_app.errors import UserError
from texture_app.export.darwin_core import checked_terms, name_terms
from texture_app.labels.editing import label_specimens, rename_species
from texture_app.workspace.collections import open_and_remember, open_collection
from texture_app.workspace.exports import export_labels, store_terms, table_rows

HEADER = (
    "scientificName,catalogNumber,occurrenceID,family,eventDate,decimalLatitude,identifiedBy,"
    "dateIdentified"
)
NAMES = ("Quercus robur L.", "quercus_robur", "Platanus x hispanica", "indet.")
SHEET = [
    dict(
        zip(
            HEADER.split(","),
            (
                name,
                f"0010{n}",
                f"urn:x:{n}",
                "Fagaceae",
                "1998-05",
                "-42.10",
                "Determiner B",
                "2001-02-03",
            ),
            strict=True,
        )
    )
    for n, name in enumerate(NAMES)
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    images = sorted(demo_folder().rglob("*.png"))
    monkeypatch.setenv("TEXTURE_APP_HOME", str(tmp_path / "home"))
    (tmp_path / "scans").mkdir()
    for letter, image in zip("abcd", images, strict=False):
        shutil.copy(image, tmp_path / f"scans/{letter}.png")
    rows = (
        f"{letter}.png,{','.join(row.values())}" for letter, row in zip("abcd", SHEET, strict=True)
    )
    (tmp_path / "sheet.csv").write_text("\n".join([f"file,{HEADER}", *rows]))
    return tmp_path / "scans"


@pytest.fixture
def imported(folder):
    return open_and_remember(folder, folder.with_name("sheet.csv"))


def test_a_reader_of_darwin_core_gets_the_sheets_terms_unchanged(folder, tmp_path, capsys):
    command = [
        "export",
        str(folder),
        "--labels",
        str(tmp_path / "sheet.csv"),
        "--table",
        "darwin-core",
    ]
    command += ["-o", str(tmp_path / "occurrence.csv")]
    assert main(command) == 0
    assert "basisOfRecord is empty for 4 specimens" in capsys.readouterr().err
    assert (
        main([*command, "--term", "basisOfRecord=PreservedSpecimen", "--term", "eventDate=2026"])
        == 0
    )
    assert "IPT" not in capsys.readouterr().err
    with zipfile.ZipFile(tmp_path / "archive.zip", "w") as archive:
        archive.write(tmp_path / "occurrence.csv", "occurrence.csv")
    with DwCAReader(str(tmp_path / "archive.zip")) as reader:
        rows = [row.data for row in reader]
    assert [{term: row[term] for term in SHEET[0]} for row in rows] == SHEET
    assert {row["basisOfRecord"] for row in rows} == {"PreservedSpecimen"}
    assert (rows[0]["scientificNameAuthorship"], rows[0]["taxonRank"]) == ("L.", "species")
    assert all(map(qualname, set(rows[0]) - {"verbatimIdentification"}))  # newer than the reader


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "csv"])
def test_a_sheet_that_libreoffice_has_saved_comes_through_unchanged(folder, suffix):
    sheet = Path(__file__).with_name("libreoffice") / f"sheet.{suffix}"
    rows = table_rows(open_collection(folder, sheet), "darwin-core")
    assert [{term: row[term] for term in SHEET[0]} for row in rows] == SHEET


def test_a_new_name_replaces_the_old_determination_and_keeps_it(imported):
    label_specimens(imported, {"00100": "Acer rubrum L.", "00101": "Quercus robur"}, who="demo")
    rename_species(imported, "Platanus x hispanica", "Platanus orientalis")
    changed, confirmed, renamed, _ = table_rows(open_collection(imported.root), "darwin-core")
    assert [
        changed[term] for term in ("scientificName", "identifiedBy", "family", "eventDate")
    ] == ["Acer rubrum L.", "demo", None, "1998-05"]
    assert changed["previousIdentifications"] == "Quercus robur L. (det. Determiner B, 2001-02-03)"
    assert confirmed.items() >= SHEET[1].items()
    assert [renamed[term] for term in ("scientificName", "identifiedBy", "family")] == [
        "Platanus orientalis",
        None,
        "Fagaceae",
    ]


def test_a_determination_is_never_made_of_two(folder):
    sheet = folder.with_name("sheet.csv")
    rows = ["file,label,identifiedBy,taxonRank", "a.png,Acer rubrum,Determiner B,"]
    sheet.write_text("\n".join([*rows, "b.png,Acer rubrum,,"]))
    names = dict.fromkeys(["a.png", "b.png"], "Acer rubrum")
    edit = label_specimens(open_and_remember(folder, sheet), names, who="demo")
    found = table_rows(open_collection(folder), "darwin-core")[:2]
    assert [[row[k] for k in ("identifiedBy", "dateIdentified", "taxonRank")] for row in found] == [
        ["Determiner B", None, "species"],
        ["demo", edit.when.date().isoformat(), "species"],
    ]


def test_an_occurrence_keeps_its_id_when_its_image_is_saved_again(folder):
    before = table_rows(open_collection(folder), "darwin-core")[0]
    Image.open(folder / "a.png").save(folder / "a.png", compress_level=0)
    after = table_rows(open_collection(folder), "darwin-core")[0]
    assert after["occurrenceID"] == before["occurrenceID"]


def test_terms_are_asked_once_and_nothing_else_is_made_up(folder, tmp_path):
    collection = open_collection(folder)
    first = table_rows(collection, "darwin-core")
    assert {
        (row["basisOfRecord"], row["eventDate"], row.get("associatedMedia")) for row in first
    } == {(None,) * 3}
    store_terms(collection, {"basisOfRecord": "LivingSpecimen", "eventDate": "2026-04/2026-06"})
    again = table_rows(open_collection(folder.rename(tmp_path / "moved")), "darwin-core")
    assert {(row["basisOfRecord"], row["eventDate"]) for row in again} == {
        ("LivingSpecimen", "2026-04/2026-06")
    }
    ids = [row["occurrenceID"] for row in first]
    assert len(set(ids)) == 4 and ids == [row["occurrenceID"] for row in again]


@pytest.mark.parametrize(
    "terms",
    [
        {"eventDate": "31/05/2026"},
        {"eventDate": "2026-13"},
        {"basisOfRecord": "leaf"},
        {"occurrenceID": "1"},
    ],
)
def test_a_term_that_would_not_load_is_refused(terms):
    with pytest.raises(UserError, match=next(iter(terms))):
        checked_terms(terms)


def test_symbiota_gets_its_four_fields_for_each_named_specimen(imported, tmp_path):
    rename_species(imported, "Platanus x hispanica", "Acer rubrum L.")
    export_labels(open_collection(imported.root), tmp_path / "table.csv", "symbiota")
    with (tmp_path / "table.csv").open(encoding="utf-8") as file:
        rows = [
            [row[k] for k in ("catalogNumber", "sciname", "identifiedBy", "dateIdentified")]
            for row in csv.DictReader(file)
        ]
    assert rows == [
        ["00100", "Quercus robur", "Determiner B", "2001-02-03"],
        ["00101", "Quercus robur", "Determiner B", "2001-02-03"],
        ["00102", "Acer rubrum", "unknown", "s.d."],
    ]


@pytest.mark.parametrize(
    ("label", "name", "rank", "qualifier"),
    [
        ("mentha_x_piperita", "Mentha × piperita", "species", ""),
        ("Quercus cf. robur", "Quercus", "genus", "cf. robur"),
        ("Miconia sp. 2", "Miconia", "genus", "sp."),
        ("Myrtaceae", "Myrtaceae", "family", ""),
        ("Red maple", None, None, None),
    ],
)
def test_a_label_as_terms(label, name, rank, qualifier):
    terms = name_terms(label)
    assert [terms[k] for k in ("scientificName", "taxonRank", "identificationQualifier")] == [
        name,
        rank,
        qualifier,
    ]
