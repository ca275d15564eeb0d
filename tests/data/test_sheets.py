import unicodedata

import openpyxl
import pytest
from PIL import Image

from texture_app.data.collection import read_collection
from texture_app.errors import UserError

CLEAN = "file,label,specimen\na/ação.png,Ipê roxo,1\na/2.png,Ipê roxo,1\nb/2.png,Götterbaum,2\n"
EXPECTED = {
    "a/ação.png": ("Ipê roxo", "1"),
    "a/2.png": ("Ipê roxo", "1"),
    "b/2.png": ("Götterbaum", "2"),
}
FORMS = {
    "clean": CLEAN.encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.replace(",", ";").encode("cp1252"),
    "sep line": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "title and gaps": ("Leaves, May\n\n" + CLEAN.replace("\n", "\n,,\n")).encode(),
    "spaces": CLEAN.replace(",", " , ").replace("ê r", "ê\u00a0 r").encode(),
    "nfd": unicodedata.normalize("NFD", CLEAN).encode(),
    "headers": CLEAN.replace("file,label,specimen", "File Name,scientificName,LEAF_ID").encode(),
    "portuguese": CLEAN.replace("file,label,specimen", "Arquivo,Espécie,Espécime").encode(),
    "windows paths": CLEAN.replace("a/", "C:\\Scans\\A\\").replace("b/", ".\\b\\").encode(),
    "no extensions": CLEAN.replace(".png", "").encode(),
    "letter case": CLEAN.replace("2.png,Ipê roxo", "2.PNG,IPÊ ROXO").encode(),
    "repeated": (CLEAN + CLEAN).encode(),
}


@pytest.fixture
def open_with(make_folder, tmp_path):
    def open_with(content, names=EXPECTED):
        sheet = tmp_path / "labels.csv"
        sheet.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_collection(make_folder(*names), sheet)

    return open_with


def labels(collection):
    return {s.name: (s.label, s.specimen) for s in collection.samples}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_what_a_clean_sheet_gives(open_with, form):
    assert labels(open_with(FORMS[form])) == EXPECTED


@pytest.mark.parametrize("label", ["Ipê", "Açaí", "É", "Weißdorn", "Salix × rubra", "’Rubra’ – 5°"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_one_accent_is_enough_to_tell_the_encoding(open_with, label, encoding):
    collection = open_with(f"file;label\n1.png;{label}\n".encode(encoding), ["1.png"])
    assert collection.classes == {label: 1}


def test_a_workbook(open_with, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Leaves"], [], [None, "filename", "Species", "specimen"]):
        sheet.append(row)
    for name, (label, specimen) in EXPECTED.items():
        sheet.append([None, name, label, float(specimen), "a remark with no heading"])
    book.save(tmp_path / "book.xlsx")
    assert labels(open_with((tmp_path / "book.xlsx").read_bytes())) == EXPECTED


def test_text_formulas_are_unwrapped_and_other_columns_kept(open_with):
    text = 'file,label,specimen,site\n1.png,"=""007""",="1-2","=""=say """"hi"""""""\n'
    [sample] = open_with(text.encode("utf-8-sig"), ["1.png"]).samples
    assert (sample.label, sample.specimen, sample.columns) == ("007", "1-2", {"site": '=say "hi"'})


def test_only_the_sheet_labels_and_both_kinds_of_gap_are_listed(open_with):
    names = ["elm/c02_001_a_w01.png", "elm/2.png", "oak/1.png", "oak/3.png"]
    text = "file,label\nc02_001_a_w01.png,ash\noak/2.png,oak\noak/3.png,NA\n,oak\n"
    collection = open_with(text, names)
    assert [(s.label, s.specimen) for s in collection.labelled] == [("ash", "c02_001")]
    assert collection.rows_without_image == ("oak/2.png", "row 5")
    assert collection.images_without_row == ("elm/2.png", "oak/1.png")


def test_paths_from_another_computer_find_their_images(open_with):
    text = "file,label\nD:\\old\\1.png,oak\n/home/ana/old/2.png,elm\n"
    assert open_with(text, ["new/1.png", "new/2.png"]).classes == {"elm": 1, "oak": 1}


def test_specimen_numbers_may_start_again_in_each_species(open_with):
    collection = open_with("file,label,specimen\n1.png,oak,1\n2.png,elm,1\n", ["1.png", "2.png"])
    assert list(collection.specimens) == ["oak/1", "elm/1"]


def test_one_specimen_with_two_names_is_a_conflict(open_with):
    text = "file,label,specimen\n1.png,oak,t1\n2.png,elm,t1\n3.png,elm,t2\n"
    collection = open_with(text, ["1.png", "2.png", "3.png"])
    assert list(collection.specimens) == ["t1", "t2"]
    assert "Specimens with more than one label: t1." in collection.notes


def test_an_epithet_is_joined_to_its_genus(open_with):
    text = "file,genus,species\n1.png,Salix,alba\n2.png,Populus,alba\n3.png,Salix,Salix alba\n"
    collection = open_with(text, ["1.png", "2.png", "3.png"])
    assert collection.classes == {"Populus alba": 1, "Salix alba": 2}


def test_pages_take_their_own_rows(open_with, make_folder):
    first, second = (Image.new("RGB", (4, 4), colour) for colour in ("green", "olive"))
    first.save(make_folder() / "s.tif", save_all=True, append_images=[second])
    collection = open_with("file,page,label\ns.tif,2,elm\ns.tif,1,oak\n", [])
    assert [(s.page, s.label) for s in collection.samples] == [(1, "oak"), (2, "elm")]
    assert len(collection.specimens) == 2
    assert open_with("file,label\ns.tif,elm\n", []).classes == {"elm": 2}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("name,kind\na/2.png,oak\n", "columns file and label, but its columns are name, kind"),
        ("file,species,taxon\na/2.png,oak,Quercus\n", "species or taxon"),
        ("file,label\n2.png,oak\n", "Row 2 .* could be a/2.png, b/2.png"),
        ("file,label\na/2.png,oak\na/2.png,elm\n", "Rows 2 and 3 .* different labels"),
        ("file,label\na/2.png,Quercus robur L., 1753\n", "Row 2 .* more cells"),
        ('file,label\na/2.png,"oak\nb/2.png,elm\n', "Row 2 .* never closes"),
        ("file,label,page\na/2.png,oak,first\n", "page 'first'"),
        ("file,label\nother.png,oak\n", "No row of labels.csv names an image"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "Save it again as XLSX"),
    ],
)
def test_an_unclear_sheet_is_refused_in_one_line(open_with, content, cause):
    with pytest.raises(UserError, match=cause) as error:
        open_with(content)
    assert "\n" not in str(error.value)
