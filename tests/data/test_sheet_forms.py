"""Sheets as spreadsheets, R and herbaria write them."""

import csv
import datetime
import zipfile
from dataclasses import dataclass
from xml.sax.saxutils import escape

import numpy as np
import openpyxl
import pytest
import tifffile
import xlwt

from texture_app.data import tables, workbooks
from texture_app.data.cell_formats import shown
from texture_app.data.collection import match_sheet, read_collection, with_pattern
from texture_app.data.sheets import read_sheet
from texture_app.errors import UserError


@dataclass(frozen=True)
class Padded:
    """A number that its format shows with leading zeros."""

    value: int
    digits: int

    def __str__(self):
        return str(self.value).zfill(self.digits)


def write_xlsx(path, rows, merges):
    book = openpyxl.Workbook()
    book.create_sheet().sheet_state = "hidden"
    book.worksheets[1].append(["file", "label"])
    book.worksheets[1].append(["old.png", "old"])
    for top, row in enumerate(rows, 1):
        for left, value in enumerate(row, 1):
            cell = book.active.cell(top, left, getattr(value, "value", value))
            cell.number_format = "0" * value.digits if isinstance(value, Padded) else "General"
    for left, top, bottom in merges:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, left + 1)
    book.save(path)


def write_xls(path, rows, merges):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Leaves", cell_overwrite_ok=True)
    for top, row in enumerate(rows):
        for left, value in enumerate(row):
            form = "0" * value.digits if isinstance(value, Padded) else "General"
            sheet.write(top, left, getattr(value, "value", value), xlwt.easyxf("", form))
            if str(value).startswith("#"):
                sheet.row(top).set_cell_error(left, value)
    for left, top, bottom in merges:
        sheet.merge(top, bottom, left, left)
    book.save(str(path))


def write_ods(path, rows, merges):
    heights = {(top, left): bottom - top + 1 for left, top, bottom in merges}
    covered = {(row, left) for left, top, bottom in merges for row in range(top + 1, bottom + 1)}

    def cell(place, value):
        if place in covered:
            return "<t:covered-table-cell/>"
        number = f' o:value="{value.value}"' if isinstance(value, Padded) else ""
        text = escape(str(value)).replace(" ", "<x:s/>").replace("\n", "</x:p><x:p>")
        remark = "<o:annotation><x:p>checked</x:p></o:annotation>"
        span = f't:number-rows-spanned="{heights.get(place, 1)}"'
        return f"<t:table-cell {span}{number}>{remark}<x:p>{text}</x:p></t:table-cell>"

    padding = '<t:table-cell t:number-columns-repeated="16000"/>'
    body = "".join(
        f"<t:table-row>{''.join(cell((top, left), v) for left, v in enumerate(row))}{padding}"
        "</t:table-row>"
        for top, row in enumerate(rows)
    )
    body += f'<t:table-row t:number-rows-repeated="1000000">{padding}</t:table-row>'
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in {"o": "office", "t": "table", "x": "text"}.items()
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("content.xml", f"<o:body {spaces}><t:table>{body}</t:table></o:body>")


def write_text(path, rows, rng):
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    options = {"delimiter": rng.choice([*",;\t|"]), "lineterminator": rng.choice(["\n", "\r\n"])}
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, quoting=int(rng.integers(2)), **options).writerows(rows)


def write_as_r(path, rows, rng):
    header, *body = (row for row in rows if len(row) > 1)
    if rng.random() < 0.7:
        body = [[number, *row] for number, row in enumerate(body, 1)]
    separator = rng.choice([*" \t,;"])
    quoted = [['"{}"'.format(str(v).replace('"', '\\"')) for v in row] for row in (header, *body)]
    path.write_text("".join(separator.join(row) + "\n" for row in quoted), "utf-8")


WORKBOOKS = {"xlsx": write_xlsx, "xls": write_xls, "ods": write_ods}
LABELS = ["Ipê roxo", "Salix × rubra", "Quercus robur L., 1753", 'Acer "Bloodgood"', "a;b", "007"]
REMARKS = ["", "wet & <shady>", "two\nlines", "1-2", "12,5"]


@pytest.mark.parametrize("seed", range(80))
def test_a_table_in_any_spreadsheet_form_reads_back(tmp_path, seed):
    rng, path = np.random.default_rng(seed), tmp_path / "labels"
    order = rng.permutation(4).tolist()
    rows = [["Leaves of May"], []][: rng.integers(3)]
    rows.append([("file", "label", "specimen", "remark")[at] for at in order])
    expected, merges = [], []
    for _ in range(rng.integers(1, 5)):
        label, barcode = str(rng.choice(LABELS)), Padded(int(rng.integers(10**6)), 8)
        count = int(rng.integers(1, 4))
        if count > 1:
            merges += [(order.index(at), len(rows), len(rows) + count - 1) for at in (1, 2)]
        for _ in range(count):
            file = Padded(len(rows), 4) if rng.random() < 0.5 else f"oak/{len(rows)} a.png"
            cells = (file, label, barcode, str(rng.choice(REMARKS)))
            rows.append([cells[at] for at in order])
            expected.append((str(file), label, str(barcode), {"remark": cells[3]}))
        rows += [[]] * int(rng.integers(2))
    form = rng.choice([*WORKBOOKS, "text", "r"])
    if form in WORKBOOKS:
        WORKBOOKS[form](path, rows, merges)
    else:
        (write_text if form == "text" else write_as_r)(path, rows, rng)
    assert [(r.file, r.label, r.specimen, r.columns) for r in read_sheet(path)] == expected


@pytest.mark.parametrize(
    ("value", "form", "text"),
    [
        (12345, "00000000", "00012345"),
        (12345, '"BM"000000000', "BM000012345"),
        (12345, r"\K\-000\-000", "K-012-345"),
        (1234567, "000-000", "1234-567"),
        (101.0, "General", "101"),
        (0.1 + 0.2, "General", "0.3"),
        (4006381333931, "General", "4006381333931"),
        (4006381333931, "0.00E+00", "4006381333931"),
        (1.1, "0.00", "1.10"),
        (2.675, "0.0#", "2.68"),
        (-42.15, "0.0;[Red](0.0)", "(42.2)"),
        (-7, "0_);@", "-7"),
        (1234567, "#,##0", "1,234,567"),
        (0.256, "0%", "26%"),
        (7, "@", "7"),
        (7, 'General" m"', "7 m"),
        ("7a", '"NY "@', "NY 7a"),
        ("oak", "0.00", "oak"),
        (True, "General", "TRUE"),
        (datetime.datetime(1998, 5, 3), "mm-dd-yy", "1998-05-03"),
        (datetime.datetime(1998, 5, 1), "mmm yyyy", "1998-05"),
        (datetime.datetime(1998, 5, 3, 9, 30), "d/m/yy h:mm", "1998-05-03 09:30:00"),
    ],
)
def test_a_cell_reads_as_its_format_shows_it(value, form, text):
    assert shown(value, form) == text


@pytest.mark.parametrize("form", [*WORKBOOKS, "csv"])
def test_error_cells_are_no_species_and_their_rows_are_named(tmp_path, form):
    rows = [["file", "label"], ["1", "oak"], ["2", "#REF!"], ["3", "#NAME?"]]
    if form == "csv":
        (tmp_path / "a").write_text("\n".join(map(",".join, rows)))
    else:
        WORKBOOKS[form](tmp_path / "a", rows, [])
    sheet = read_sheet(tmp_path / "a")
    assert [row.label for row in sheet] == ["oak", None, None]
    assert "row 3 (#REF!), row 4 (#NAME?)" in sheet.notes[0]


def test_a_formula_that_was_never_calculated_is_named(tmp_path):
    write_xlsx(tmp_path / "a", [["file", "label"], ["1", "oak"], ["2", "=B2"]], [])
    [note] = read_sheet(tmp_path / "a").notes
    assert "row 3" in note and "calculate its formulas" in note


@pytest.fixture
def sheet_of(tmp_path):
    def sheet_of(text, written_in="utf-8", encoding=None):
        (tmp_path / "labels.csv").write_bytes(text.encode(written_in))
        return read_sheet(tmp_path / "labels.csv", encoding)

    return sheet_of


@pytest.mark.parametrize(
    ("written", "file"),
    [("101.0", "101.png"), ('"101,0"', "101.png"), ("7", "0007.png"), ("0007", "7.png")],
)
def test_a_number_finds_its_file(make_folder, sheet_of, tmp_path, written, file):
    sheet_of(f"file,label\n{written},oak\n")
    [sample] = read_collection(make_folder(file, "1010.png"), tmp_path / "labels.csv").labelled
    assert sample.name == file


def test_an_exact_name_beats_an_equal_number(make_folder, sheet_of, tmp_path):
    sheet_of("file,label\n007,oak\n7,elm\n")
    collection = read_collection(make_folder("007.png"), tmp_path / "labels.csv")
    assert collection.classes == {"oak": 1} and collection.rows_without_image == ("7",)


@pytest.mark.parametrize("column", ["species", "specificEpithet"])
@pytest.mark.parametrize(
    ("epithet", "label"),
    [
        ("alba L.", "Quercus alba"),
        ("alba (L.) Münchh.", "Quercus alba"),
        ("Alba", "Quercus alba"),
        ("Q. alba", "Quercus alba"),
        ("sp.", "Quercus sp."),
        ("sp. A", "Quercus sp. A"),
        ("cf. robur", "Quercus cf. robur"),
        ("× rosacea Bechst.", "Quercus × rosacea"),
        ("ilex L. subsp. ballota", "Quercus ilex L. subsp. ballota"),
        ("robur 'Fastigiata'", "Quercus robur 'Fastigiata'"),
        ("Quercus alba L.", "Quercus alba L."),
        ("Lithocarpus edulis", "Lithocarpus edulis"),
        ("", None),
    ],
)
def test_a_genus_is_joined_to_its_epithet(sheet_of, column, epithet, label):
    [row] = sheet_of(f"file,genus,{column}\n1,Quercus,{epithet}\n")
    assert (row.label, row.columns) == (label, {"genus": "Quercus", column: epithet})


def test_a_column_called_label_stands_unless_it_holds_epithets(sheet_of):
    rows = sheet_of("file,genus,label\n1,Quercus,alba\n2,Populus,alba\n")
    assert [row.label for row in rows] == ["Quercus alba", "Populus alba"]
    rows = sheet_of("file,genus,species,label\n1,Quercus,alba,oak\n2,Fagus,alba,oak\n")
    assert [row.label for row in rows] == ["oak", "oak"]


def test_a_darwin_core_sheet(sheet_of):
    header = "file,class,genus,specificEpithet,taxonRank,infraspecificEpithet"
    [row] = sheet_of(f"{header}\n1,Pinopsida,Pinus,nigra,subspecies,laricio\n")
    assert row.label == "Pinus nigra subsp. laricio"

    header = "file,dwc:scientificName,species,catalogNumber,occurrenceID,note,note"
    rows = sheet_of(f"{header}\n1,Pinus nigra L.,Pinus nigra,007,u:1,a,b\n2,Pinus,,,u:2,,\n")
    assert [(row.label, row.specimen) for row in rows] == [
        ("Pinus nigra L.", "007"),
        ("Pinus", "u:2"),
    ]
    assert list(rows[0].columns.values()) == [
        "Pinus nigra L.",
        "Pinus nigra",
        "007",
        "u:1",
        "a",
        "b",
    ]

    with pytest.raises(UserError, match="Darwin Core's rank"):
        sheet_of("file,class,family\n1,Pinopsida,Pinaceae\n")
    assert sheet_of("file,class,family\n1,pine,Pinaceae\n")[0].label == "pine"


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Jatobá", "mac-roman"), ("Ipê", "mac-roman"), ("Dąb", "windows-1250"), ("Дуб", "cp1251")],
)
def test_another_code_page_is_pointed_out_and_can_be_named(sheet_of, name, encoding):
    text = f"file;label\n1.png;{name}\n"
    try:
        sheet = sheet_of(text, encoding)
        said = sheet.notes[0]
        assert sheet[0].label in said
    except UserError as error:
        said = str(error)
    assert "Windows-1252" in said and "encoding" in said and "damaged" not in said
    assert sheet_of(text, encoding, encoding)[0].label == name
    saved_again = sheet_of(text, "utf-8", encoding)
    assert saved_again[0].label == name and not saved_again.notes
    with pytest.raises(UserError, match="no encoding called 'czech'"):
        sheet_of(text, encoding, "czech")


@pytest.mark.parametrize("limit", ["MAX_SHEET_BYTES", "MAX_ROWS", "MAX_CELLS", "MAX_XML_BYTES"])
@pytest.mark.parametrize("form", ["xlsx", "ods"])
def test_a_sheet_over_a_limit_is_refused(tmp_path, monkeypatch, limit, form):
    WORKBOOKS[form](tmp_path / "a", [["file", "label"], *[[n, "oak"] for n in range(99)]], [])
    monkeypatch.setattr(workbooks if "XML" in limit else tables, limit, 40)
    with pytest.raises(UserError, match="over the limits"):
        read_sheet(tmp_path / "a")


def test_rows_for_a_composites_former_pages_label_it(make_folder, sheet_of, tmp_path):
    tifffile.imwrite(make_folder() / "a.tif", np.zeros((3, 8, 8), "u1"), imagej=True)
    sheet_of("file,page,label\na.tif,2,oak\na.tif,3,oak\n")
    assert read_collection(make_folder(), tmp_path / "labels.csv").classes == {"oak": 1}


def test_a_pattern_or_a_sheet_applies_to_an_open_collection(make_folder, sheet_of, tmp_path):
    folder, pattern = (
        make_folder("elm-1-a.png", "oak-1-a.png", "oak-1-b.png"),
        "{species}-{specimen}-*",
    )
    opened = read_collection(folder)
    assert with_pattern(opened, pattern) == read_collection(folder, pattern=pattern)
    rows = sheet_of("file,label,specimen\noak-1-a,oak,7\noak-1-b,elm,7\ngone,ash,8\n")
    placed, unmatched = match_sheet(opened, rows, tmp_path / "labels.csv")
    assert {at: row.specimen for at, row in placed.items()} == {1: "7", 2: "7"}
    assert [row.file for row in unmatched] == ["gone"]
